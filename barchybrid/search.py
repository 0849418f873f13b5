"""The greedy transition parser (the paper's section 4). All sentences of a batch move in step."""

from collections.abc import Iterator
from functools import partial
from typing import ClassVar, NamedTuple, Protocol

import numpy as np

from barchybrid.features import Features
from barchybrid.lifting import lift, lower
from barchybrid.other_arcs import Decision, History
from barchybrid.transitions import FINISHED, MISSING, SHIFT, Configuration, legal_moves
from bist.analysis import engine
from bist.analysis.batch import Batch
from bist.analysis.confidence import SURE, log_odds
from bist.analysis.engine import FORBIDDEN, ClassScores, Found, as_masks
from bist.core.arrays import Floats, Indices
from bist.core.settings import Shape
from bist.core.trees import NO_HEAD, Tree, nonprojective_words, projective_conflict
from bist.core.vocab import Vocabulary


class MoveScores(Protocol):
    def moves(self, tokens: Indices) -> ClassScores:
        """Of configurations with these (configurations, slots); the pad follows the last token."""


class Step(NamedTuple):
    """The sentences of a batch that are still being parsed."""

    sentences: list[int]  # their places in the batch
    configurations: list[Configuration]
    tokens: Indices  # (sentences, slots): their features
    legality_rows: list[int]


class Search:
    root_first: ClassVar[bool] = False

    def __init__(self, shape: Shape, vocabulary: Vocabulary) -> None:
        self.shape, self.vocabulary = shape, vocabulary
        self.features = Features(shape)
        self.legal = legal_moves(vocabulary)
        self._masks = as_masks(self.legal.parsing)

    @staticmethod
    def learnable(tree: Tree, shape: Shape) -> Tree | None:
        if NO_HEAD in tree.heads:  # lifting needs the whole tree
            return None if projective_conflict(tree.heads) else tree
        if shape.nonprojective:
            return lift(tree)
        return None if nonprojective_words(tree.heads) else tree

    def __call__(self, batch: Batch, scores: MoveScores, evidence: bool) -> Found:
        configurations = self.initial(batch)
        odds = np.full((batch.size, 3), SURE, np.float32)
        decisions = []
        for configuration in configurations:
            configuration.apply(SHIFT)
        for step in self.steps(batch, configurations):
            move_scores = scores.moves(step.tokens)
            moves = move_scores.best(self._masks, step.legality_rows)
            decisions.append(Decision(step.sentences, step.tokens, moves))
            if evidence:
                legal_scores = move_scores.array() + self._masks[step.legality_rows]
                _note_odds(odds, step, batch.starts[step.sentences], legal_scores, np.array(moves))
            for configuration, move in zip(step.configurations, moves, strict=True):
                configuration.apply(move)
                if not configuration.stack and len(configuration.buffer) > 1:
                    configuration.apply(SHIFT)  # the only legal move needs no score
        names = self.vocabulary.labels
        trees = [
            Tree(c.conll_heads(), [names[label] for label in c.labels]) for c in configurations
        ]
        trees = list(map(lower, trees)) if self.shape.nonprojective else trees
        history = History(decisions, trees, scores.moves)
        others = partial(history.other_arcs, [each.attached for each in configurations])
        return Found(trees, others, odds[batch.words] if evidence else None)

    def initial(self, batch: Batch) -> list[Configuration]:
        return [Configuration(length, self.shape.descendants) for length in batch.lengths]

    def steps(self, batch: Batch, configurations: list[Configuration]) -> Iterator[Step]:
        """Yield the unfinished configurations until none is left; the caller moves each once."""
        sentences = sorted(range(len(configurations)), key=lambda index: -batch.lengths[index])
        while sentences:
            active, starts = [configurations[i] for i in sentences], batch.starts[sentences, None]
            while FINISHED not in (legality_rows := [each.legality_row() for each in active]):
                words = self.features(active)
                tokens = np.where(words == MISSING, batch.size, words + starts)
                yield Step(sentences, active, tokens, legality_rows)
            sentences = [
                i for i, now in zip(sentences, legality_rows, strict=True) if now != FINISHED
            ]


def _note_odds(odds: Floats, step: Step, starts: Indices, scores: Floats, moves: Indices) -> None:
    """Beyond the paper: note how sure a step was, in the (tokens, 3) rows of its words.

    A word's head is decided by the move that pops it. But a SHIFT while it is the stack's top
    or the buffer's front may have passed up the right one.
    """
    every_move = np.arange(scores.shape[1])
    kinds = np.where(every_move == SHIFT, SHIFT, 2 - every_move % 2)
    same_kind = kinds == kinds[moves, None]
    of_kind = log_odds(scores, same_kind)
    of_label = log_odds(np.where(same_kind, scores, np.float32(FORBIDDEN)), moves)
    tops, fronts = starts + np.array([(c.stack[-1], c.buffer[-1]) for c in step.configurations]).T
    pops = moves != SHIFT
    odds[tops[pops], :2] = np.column_stack([of_kind, of_label])[pops]
    for words in tops[~pops], fronts[~pops]:
        odds[words, 2] = np.minimum(odds[words, 2], of_kind[~pops])


SEARCH: type[engine.Search] = Search
