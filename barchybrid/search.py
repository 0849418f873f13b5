"""Greedy transition-based parsing (the paper's Algorithm 1).

All sentences of a batch advance together, so that one call to the network scores a whole step.
"""

from collections.abc import Iterator
from typing import ClassVar, NamedTuple, Protocol

import numpy as np

from barchybrid.evidence import Evidence
from barchybrid.features import Features
from barchybrid.lifting import lift, lower
from barchybrid.other_arcs import Decision, History
from barchybrid.transitions import FINISHED, MISSING, SHIFT, Configuration, legal_moves
from bist.analysis import engine
from bist.analysis.batch import Batch
from bist.analysis.engine import ClassScores, SearchResult, as_masks
from bist.core.arrays import Indices
from bist.core.settings import Shape
from bist.core.trees import NO_HEAD, Tree, nonprojective_words, projective_conflict
from bist.core.vocab import Vocabulary


class MoveScores(Protocol):
    """What the search asks of an engine."""

    def moves(self, tokens: Indices) -> ClassScores:
        """Score all moves of the configurations whose features are these, as in `Step.tokens`."""


class Step(NamedTuple):
    """The sentences of a batch that are still being parsed. Every field has an item for each."""

    sentences: list[int]  # their places in the batch
    configurations: list[Configuration]
    tokens: Indices  # (sentences, slots): the batch's token in each slot, or batch.size for the pad
    legality_rows: list[int]  # of `LegalMoves`


class Search:
    root_first: ClassVar[bool] = False

    def __init__(self, shape: Shape, vocabulary: Vocabulary) -> None:
        self.legal = legal_moves(vocabulary)
        self._legal_masks = as_masks(self.legal.parsing)
        self._features = Features(shape)
        self._shape = shape
        self._vocabulary = vocabulary

    def __call__(self, batch: Batch, scores: MoveScores, evidence: bool) -> SearchResult:
        """Parse a batch by always taking the best legal move."""
        configurations = self.initial(batch)
        # Beyond the paper: what confidence and the repair of violations need to know afterwards.
        recorder = Evidence(batch, len(self._vocabulary.labels)) if evidence else None
        decisions = []

        # With an empty stack, the only legal move is SHIFT, so it is taken without scoring.
        for configuration in configurations:
            configuration.apply(SHIFT)
        for step in self.steps(batch, configurations):
            move_scores = scores.moves(step.tokens)
            moves = move_scores.best(self._legal_masks, step.legality_rows)
            decisions.append(Decision(step.sentences, step.tokens, moves))
            if recorder:
                legal_scores = move_scores.array() + self._legal_masks[step.legality_rows]
                recorder.record(step.sentences, step.configurations, legal_scores, moves)
            for configuration, move in zip(step.configurations, moves, strict=True):
                configuration.apply(move)
                if not configuration.stack and len(configuration.buffer) > 1:
                    configuration.apply(SHIFT)

        trees = [self._tree(configuration) for configuration in configurations]
        attached = [configuration.attached for configuration in configurations]
        history = History(decisions, attached, trees, scores.moves)
        return SearchResult(trees, history.other_arcs, recorder.of_words() if recorder else None)

    def initial(self, batch: Batch) -> list[Configuration]:
        return [Configuration(length, self._shape.descendants) for length in batch.lengths]

    def steps(self, batch: Batch, configurations: list[Configuration]) -> Iterator[Step]:
        """Yield the unfinished configurations until none is left.

        After each step, the caller must apply a move to every configuration in it.
        """
        sentences = sorted(range(len(configurations)), key=lambda index: -batch.lengths[index])
        # The inner loop takes steps until some sentence is finished, and the outer one drops it.
        while sentences:
            unfinished = [configurations[sentence] for sentence in sentences]
            first_tokens = batch.starts[sentences, None]
            while True:
                legality_rows = [configuration.legality_row() for configuration in unfinished]
                if FINISHED in legality_rows:
                    break
                words = self._features(unfinished)
                tokens = np.where(words == MISSING, batch.size, first_tokens + words)
                yield Step(sentences, unfinished, tokens, legality_rows)
            sentences = [
                sentence
                for sentence, row in zip(sentences, legality_rows, strict=True)
                if row != FINISHED
            ]

    def _tree(self, configuration: Configuration) -> Tree:
        label_names = self._vocabulary.labels
        labels = [label_names[label] for label in configuration.labels]
        tree = Tree(configuration.conll_heads(), labels)
        return lower(tree) if self._shape.nonprojective else tree  # lowering is beyond the paper

    @staticmethod
    def learnable(tree: Tree, shape: Shape) -> Tree | None:
        """Return a gold tree in a form that moves can build, or None if it has to be skipped."""
        if NO_HEAD in tree.heads:  # a partial tree, which cannot be lifted
            return None if projective_conflict(tree.heads) else tree
        if shape.nonprojective:
            return lift(tree)
        return None if nonprojective_words(tree.heads) else tree


SEARCH: type[engine.Search] = Search
