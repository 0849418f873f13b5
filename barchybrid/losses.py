"""What the transition parser learns by: a margin at each step, under the dynamic oracle."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from barchybrid.oracle import ANY_LABEL, Oracle
from barchybrid.scorer import Scorer
from barchybrid.search import Search, Step
from bist.analysis.engine import as_masks
from bist.core.arrays import Floats
from bist.core.settings import Objective, Shape
from bist.core.trees import NO_HEAD
from bist.core.vocab import Vocabulary
from bist.nn import network
from bist.nn.encoder import EncodedBatch
from bist.nn.losses import MARGIN, Loss, cross_entropy, hinge, marginal_cross_entropy


class Losses:
    def __init__(
        self, scorer: Scorer, shape: Shape, objective: Objective, vocabulary: Vocabulary
    ) -> None:
        self.scorer, self.objective, self.vocabulary = scorer, objective, vocabulary
        self.search = Search(shape, vocabulary)

    def __call__(self, encoded: EncodedBatch, rng: np.random.Generator) -> Iterator[list[Loss]]:
        batch, ids, scorer = encoded.batch, self.vocabulary.label_ids, self.scorer.on(encoded)
        oracles = [
            Oracle(e.heads, [ids.get(label, ANY_LABEL) for label in e.labels], len(ids))
            for e in batch.examples
        ]
        history = []
        for step in self.search.steps(batch, self.search.initial(batch)):
            scores = scorer.moves(step.tokens).array()
            correct = _correct_moves(step, oracles, scores.shape[1])
            rights = np.where(correct, scores, -np.inf)
            wrongs = np.where(
                self.search.legal.training[step.legality_rows] & ~correct, scores, -np.inf
            )
            right, wrong = rights.argmax(axis=1), wrongs.argmax(axis=1)
            lead = rights.max(axis=1) - wrongs.max(axis=1)
            history.append((step.tokens, correct, right, wrong, lead))
            moves = np.where(self._explores(lead, rng), wrong, right).tolist()
            for configuration, move in zip(step.configurations, moves, strict=True):
                configuration.apply(move)

        tokens, correct, right, wrong, lead = map(np.concatenate, zip(*history, strict=True))
        if self.objective.loss == "hinge":
            bad = np.flatnonzero(lead < MARGIN)
            yield (
                [hinge(scorer.moves_unfactored(tokens[bad]), right[bad], wrong[bad])]
                if bad.size
                else []
            )
        elif any(NO_HEAD in oracle.heads or ANY_LABEL in oracle.labels for oracle in oracles):
            yield [marginal_cross_entropy(scorer.moves(tokens).expression, as_masks(correct))]
        else:
            yield [cross_entropy(scorer.moves(tokens).expression, right.tolist())]

    def _explores(self, lead: Floats, rng: np.random.Generator) -> NDArray[np.bool_]:
        """Where to follow the wrong move: if it wins, and sometimes if it is within the margin."""
        aggressive = rng.random(len(lead)) < self.objective.aggressive_exploration
        return (lead < np.where(aggressive, MARGIN, 0)) & self.objective.exploration


def _correct_moves(step: Step, oracles: list[Oracle], moves: int) -> NDArray[np.bool_]:
    """(configurations, moves)"""
    correct = np.zeros((len(step.sentences), moves), bool)
    for row, configuration in enumerate(step.configurations):
        for move in oracles[step.sentences[row]].correct_moves(configuration):
            correct[row, move] = True
    return correct


LOSSES: type[network.Losses] = Losses
