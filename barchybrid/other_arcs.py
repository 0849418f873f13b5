"""Beyond the paper: what else a word's arc could be, for a parse that breaks a constraint."""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from barchybrid.transitions import SHIFT
from bist.analysis.engine import ClassScores, OtherArcs
from bist.core.arrays import Indices
from bist.core.trees import Tree

# A greedy parser has no score for another head. Going up the tree mends arcs that cross, and
# dependents of words that may have none.
_COST_OF_A_LEVEL, _LEVELS = 3.0, 3


class Decision(NamedTuple):
    """One step of a batch: each list has an item for each sentence that was still running."""

    sentences: list[int]
    tokens: Indices
    moves: list[int]


class History:
    def __init__(
        self, decisions: list[Decision], trees: list[Tree], score: Callable[[Indices], ClassScores]
    ) -> None:
        self._decisions, self._trees, self._score = decisions, trees, score

    @cached_property
    def _arc_steps(self) -> tuple[Indices, Indices, Indices]:
        sentences, tokens, moves = map(np.concatenate, zip(*self._decisions, strict=True))
        made_arc = moves != SHIFT
        return sentences[made_arc], tokens[made_arc], moves[made_arc]

    def other_arcs(self, attached: list[list[int]], sentence: int, word: int) -> OtherArcs:
        """Its head and that one's ancestors, with the labels as its move scored them.

        `attached` has each sentence's words in the order in which they got their heads.
        """
        sentences, tokens, moves = self._arc_steps
        step = np.flatnonzero(sentences == sentence)[attached[sentence].index(word)]
        labels = self._score(tokens[step, None]).array()[0, 2 - moves[step] % 2 :: 2]
        parents = self._trees[sentence].heads
        heads = [parents[word]]
        while heads[-1] and len(heads) < _LEVELS:
            heads.append(parents[heads[-1] - 1])
        levels = np.arange(len(heads), dtype=np.float32)[:, None]
        return OtherArcs(heads, _COST_OF_A_LEVEL * levels + labels.max() - labels)
