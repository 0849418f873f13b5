"""Beyond the paper: the alternatives to a word's arc, for repairing a constraint's violation."""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from barchybrid.transitions import SHIFT, arc_kind, arc_moves
from bist.analysis.engine import ClassScores, OtherArcs
from bist.core.arrays import Floats, Indices
from bist.core.trees import Tree

# A greedy parser has no score for another head, so the candidates are the head and its nearest
# ancestors. Attaching higher up can undo a crossing, or relieve a word that must be a leaf.
_CANDIDATE_HEADS = 3
_COST_PER_LEVEL = 3.0  # in units of a move's score


class Decision(NamedTuple):
    """One step of a batch. Each field has an item for each sentence that was still unfinished."""

    sentences: list[int]
    tokens: Indices  # (sentences, slots): the features
    moves: list[int]


class _ArcDecisions(NamedTuple):
    """All the LEFT and RIGHT moves of a batch, in the order in which they were made."""

    sentences: Indices
    tokens: Indices
    moves: Indices


class History:
    """How a batch was parsed, from which the step that attached a word can be scored again.

    `attached` has each sentence's words in the order in which they got their heads.
    """

    def __init__(
        self,
        decisions: list[Decision],
        attached: list[list[int]],
        trees: list[Tree],
        score_moves: Callable[[Indices], ClassScores],
    ) -> None:
        self._decisions = decisions
        self._attached = attached
        self._trees = trees
        self._score_moves = score_moves

    def other_arcs(self, sentence: int, word: int) -> OtherArcs:
        """Return the candidate heads of a word (counted from 0), each with every label's cost."""
        heads = self._trees[sentence].heads
        candidates = [heads[word]]
        while candidates[-1] != 0 and len(candidates) < _CANDIDATE_HEADS:
            candidates.append(heads[candidates[-1] - 1])
        levels = np.arange(len(candidates), dtype=np.float32)[:, None]
        label_scores = self._label_scores(sentence, word)
        return OtherArcs(candidates, _COST_PER_LEVEL * levels + label_scores.max() - label_scores)

    def _label_scores(self, sentence: int, word: int) -> Floats:
        """Score every label for the move that attached this word."""
        decisions = self._arc_decisions
        sentence_rows = np.flatnonzero(decisions.sentences == sentence)
        row = sentence_rows[self._attached[sentence].index(word)]
        move_scores = self._score_moves(decisions.tokens[row : row + 1]).array()  # (1, moves)
        return move_scores[0, arc_moves(arc_kind(decisions.moves[row]))]

    @cached_property
    def _arc_decisions(self) -> _ArcDecisions:
        sentences = np.concatenate([decision.sentences for decision in self._decisions])
        tokens = np.concatenate([decision.tokens for decision in self._decisions])
        moves = np.concatenate([decision.moves for decision in self._decisions])
        made_arc = moves != SHIFT
        return _ArcDecisions(sentences[made_arc], tokens[made_arc], moves[made_arc])
