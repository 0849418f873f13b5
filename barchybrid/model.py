"""The greedy transition parser (the paper's section 4). All sentences of a batch move in step."""

from collections.abc import Iterator
from typing import ClassVar, NamedTuple

import numpy as np

from barchybrid.features import Features
from barchybrid.lifting import lift, lower
from barchybrid.oracle import Oracle
from barchybrid.scorer import MoveScorer, MoveWeights
from barchybrid.transitions import FINISHED, MISSING, SHIFT, Configuration, legal_moves
from bist.backend import FORBIDDEN, best_rows, from_numpy, gather, to_numpy
from bist.encoder import Batch, Encoding
from bist.losses import MARGIN, Loss, cross_entropy, hinge
from bist.settings import Settings
from bist.trees import Tree, nonprojective_words
from bist.vocab import Indices, Vocabulary
from bist.weights import Weights


class Step(NamedTuple):
    """The sentences of a batch that are still being parsed."""

    sentences: list[int]  # their places in the batch
    configurations: list[Configuration]
    tokens: Indices  # (sentences, slots): their features
    situations: list[int]


class Model:
    root_first: ClassVar[bool] = False

    def __init__(self, weights: Weights, settings: Settings, vocabulary: Vocabulary) -> None:
        self.settings, self.vocabulary = settings, vocabulary
        self.features = Features(settings)
        self.weights = MoveWeights(weights, settings, self.features.slots, len(vocabulary.labels))
        self.legal = legal_moves(vocabulary)
        self.parsing_masks = np.where(self.legal.parsing, 0, FORBIDDEN).astype(np.float32)

    @staticmethod
    def learnable(tree: Tree, settings: Settings) -> Tree | None:
        if settings.nonprojective:
            return lift(tree)
        return None if nonprojective_words(tree.heads) else tree

    def floats(self, length: int) -> int:
        settings, moves = self.settings, 2 * len(self.vocabulary.labels) + 1
        products = self.features.slots * 2 * settings.hidden
        step = products + 8 * settings.hidden + 4 * settings.hidden2 + 4 * moves
        return (length + 1) * products + 2 * length * step

    def trees(self, encoding: Encoding) -> list[Tree]:
        scorer = MoveScorer(self.weights, encoding.vectors)
        masks = from_numpy(self.parsing_masks)
        configurations = self._initial(encoding.batch)
        for configuration in configurations:
            configuration.apply(SHIFT)
        for step in self._steps(encoding.batch, configurations):
            moves = best_rows(scorer(step.tokens) + gather(masks, step.situations))
            for configuration, move in zip(step.configurations, moves, strict=True):
                configuration.apply(move)
                if not configuration.depth and configuration.front != configuration.root:
                    configuration.apply(SHIFT)  # the only legal move needs no score
        names = self.vocabulary.labels
        trees = [
            Tree(c.conll_heads(), [names[label] for label in c.labels]) for c in configurations
        ]
        return list(map(lower, trees)) if self.settings.nonprojective else trees

    def losses(self, encoding: Encoding, rng: np.random.Generator) -> list[Loss]:
        scorer = MoveScorer(self.weights, encoding.vectors)
        ids = self.vocabulary.label_ids
        oracles = [
            Oracle(example.heads, [ids[label] for label in example.labels])
            for example in encoding.batch.examples
        ]
        history = []
        for step in self._steps(encoding.batch, self._initial(encoding.batch)):
            right, wrong, lead = self._best_moves(step, scorer, oracles)
            history.append((step.tokens, right, wrong, lead))
            moves = np.where(self._explores(lead, rng), wrong, right).tolist()
            for configuration, move in zip(step.configurations, moves, strict=True):
                configuration.apply(move)

        tokens, right, wrong, lead = map(np.concatenate, zip(*history, strict=True))
        if self.settings.loss != "hinge":
            return [cross_entropy(scorer(tokens), right.tolist())]
        if not (violated := lead < MARGIN).any():
            return []
        return [hinge(scorer.directly(tokens[violated]), right[violated], wrong[violated])]

    def _initial(self, batch: Batch) -> list[Configuration]:
        return [Configuration(length, self.settings.descendants) for length in batch.lengths]

    def _steps(self, batch: Batch, configurations: list[Configuration]) -> Iterator[Step]:
        """Yield the unfinished configurations until none is left; the caller moves each once."""
        sentences = sorted(range(len(configurations)), key=lambda index: -batch.lengths[index])
        while sentences:
            active, starts = [configurations[i] for i in sentences], batch.starts[sentences, None]
            while FINISHED not in (situations := [each.situation() for each in active]):
                words = self.features(active)
                tokens = np.where(words == MISSING, batch.packing.size, words + starts)
                yield Step(sentences, active, tokens, situations)
            sentences = [i for i, now in zip(sentences, situations, strict=True) if now != FINISHED]

    def _best_moves(
        self, step: Step, scorer: MoveScorer, oracles: list[Oracle]
    ) -> tuple[Indices, Indices, np.ndarray]:
        """Each configuration's best correct and best wrong move, and the former's lead."""
        scores = to_numpy(scorer(step.tokens))
        correct = np.zeros(scores.shape, bool)
        for row, configuration in enumerate(step.configurations):
            for move in oracles[step.sentences[row]].correct_moves(configuration):
                correct[row, move] = True
        right = np.where(correct, scores, -np.inf)
        wrong = np.where(self.legal.training[step.situations] & ~correct, scores, -np.inf)
        return right.argmax(axis=1), wrong.argmax(axis=1), right.max(axis=1) - wrong.max(axis=1)

    def _explores(self, lead: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Where to follow the wrong move: if it wins, and sometimes if it is within the margin."""
        aggressive = rng.random(len(lead)) < self.settings.aggressive_exploration
        return (lead < np.where(aggressive, MARGIN, 0)) & self.settings.exploration
