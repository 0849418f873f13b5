"""Training the transition parser (the paper's section 4.1): a hinge loss at every step.

    loss = max(0, 1 - the best correct move's score + the best wrong move's score)

The dynamic oracle says which moves are correct, even after the parser has followed a wrong one.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from barchybrid.oracle import ANY_LABEL, Oracle
from barchybrid.scorer import BatchScorer, Scorer
from barchybrid.search import Search, Step
from bist.analysis.batch import Batch
from bist.analysis.engine import as_masks
from bist.core.arrays import Floats, Indices
from bist.core.example import Example
from bist.core.settings import Objective, Shape
from bist.core.vocab import Vocabulary
from bist.nn import network
from bist.nn.encoder import EncodedBatch
from bist.nn.losses import MARGIN, Loss, cross_entropy, hinge, marginal_cross_entropy


class _Choices(NamedTuple):
    """What the parser had to choose from, in each of n configurations."""

    tokens: Indices  # (n, slots): the features
    is_correct: NDArray[np.bool_]  # (n, moves)
    best_correct: Indices  # (n,): a move
    best_wrong: Indices  # (n,): a move
    lead: Floats  # (n,): best_correct's score minus best_wrong's; infinite if no move is wrong


class Losses:
    def __init__(
        self, scorer: Scorer, shape: Shape, objective: Objective, vocabulary: Vocabulary
    ) -> None:
        self.search = Search(shape, vocabulary)
        self._scorer = scorer
        self._objective = objective
        self._vocabulary = vocabulary

    def __call__(self, encoded: EncodedBatch, rng: np.random.Generator) -> Iterator[list[Loss]]:
        scorer = self._scorer.on(encoded)
        oracles = [self._oracle(example) for example in encoded.batch.examples]
        choices = self._parse(encoded.batch, scorer, oracles, rng)
        if self._objective.loss == "hinge":
            yield _hinge_losses(scorer, choices)
        else:
            is_partial = any(oracle.is_partial for oracle in oracles)
            yield [_cross_entropy_loss(scorer, choices, is_partial)]

    def _oracle(self, example: Example) -> Oracle:
        label_ids = self._vocabulary.label_ids
        labels = [label_ids.get(label, ANY_LABEL) for label in example.labels]
        return Oracle(example.heads, labels, len(label_ids))

    def _parse(
        self, batch: Batch, scorer: BatchScorer, oracles: list[Oracle], rng: np.random.Generator
    ) -> _Choices:
        """Parse the batch with error exploration, and return the choices of all steps together."""
        history = []
        for step in self.search.steps(batch, self.search.initial(batch)):
            choices = self._choices(step, scorer, oracles)
            history.append(choices)
            explores = self._explores(choices.lead, rng)
            moves = np.where(explores, choices.best_wrong, choices.best_correct).tolist()
            for configuration, move in zip(step.configurations, moves, strict=True):
                configuration.apply(move)
        arrays_by_field = zip(*history, strict=True)
        return _Choices(*map(np.concatenate, arrays_by_field))

    def _choices(self, step: Step, scorer: BatchScorer, oracles: list[Oracle]) -> _Choices:
        scores = scorer.moves(step.tokens).array()  # (configurations, moves)
        is_correct = np.zeros(scores.shape, bool)
        for row, configuration in enumerate(step.configurations):
            oracle = oracles[step.sentences[row]]
            for move in oracle.correct_moves(configuration):
                is_correct[row, move] = True
        is_legal = self.search.legal.training[step.legality_rows]
        correct_scores = np.where(is_correct, scores, -np.inf)
        wrong_scores = np.where(is_legal & ~is_correct, scores, -np.inf)
        return _Choices(
            tokens=step.tokens,
            is_correct=is_correct,
            best_correct=correct_scores.argmax(axis=1),
            best_wrong=wrong_scores.argmax(axis=1),
            lead=correct_scores.max(axis=1) - wrong_scores.max(axis=1),
        )

    def _explores(self, lead: Floats, rng: np.random.Generator) -> NDArray[np.bool_]:
        """Decide which configurations follow their best wrong move.

        Error exploration follows it if it outscores the best correct move. Aggressive exploration
        also follows it, with the probability p_agg, if it trails by less than the margin.
        """
        is_aggressive = rng.random(len(lead)) < self._objective.aggressive_exploration
        if not self._objective.exploration:
            return np.zeros(len(lead), bool)
        return lead < np.where(is_aggressive, MARGIN, 0)


def _hinge_losses(scorer: BatchScorer, choices: _Choices) -> list[Loss]:
    """Build the loss for just the configurations in which it is not zero."""
    violations = np.flatnonzero(choices.lead < MARGIN)
    if not violations.size:
        return []
    scores = scorer.moves_unfactored(choices.tokens[violations])
    return [hinge(scores, choices.best_correct[violations], choices.best_wrong[violations])]


def _cross_entropy_loss(scorer: BatchScorer, choices: _Choices, is_partial: bool) -> Loss:
    """Beyond the paper: learn the best correct move; or, with partial trees, any correct move."""
    scores = scorer.moves(choices.tokens).expression
    if is_partial:
        return marginal_cross_entropy(scores, as_masks(choices.is_correct))
    return cross_entropy(scores, choices.best_correct.tolist())


LOSSES: type[network.Losses] = Losses
