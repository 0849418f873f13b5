"""The arc-hybrid transition system (Kuhlmann et al., 2011), with ROOT last in the buffer.

Words are numbered from 0 here, and ROOT comes after the last. A *move* is a number: 0 is SHIFT,
and label l gives LEFT as 2l + 1 and RIGHT as 2l + 2, so that new labels only add moves.
"""

from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bist.settings import MAX_STACK_ITEMS
from bist.vocab import Vocabulary

SHIFT, LEFT, RIGHT = range(3)
FINISHED = 3  # the situation with an empty stack and only ROOT in the buffer
MISSING = -1  # in each place of a stack item that is not there

_BELOW_STACK = [MISSING] * 3 * MAX_STACK_ITEMS


def arc_move(direction: int, label: int) -> int:
    return 2 * label + direction


class Configuration:
    """A stack, a buffer (the words from `front` to ROOT), and the arcs made so far.

    `items` has three numbers for each word on the stack, from the bottom up, and then for the
    front: the word, its leftmost child and its rightmost one (or descendant; the word itself while
    it has none). Below the stack it has MISSING, so a feature is a fixed place from its end.
    """

    __slots__ = "depth", "descendants", "front", "heads", "items", "labels", "root"

    def __init__(self, length: int, descendants: bool = False) -> None:
        self.items = [*_BELOW_STACK, 0, 0, 0]
        self.depth = self.front = 0
        self.root = length
        self.heads = [length] * length
        self.labels = [0] * length
        self.descendants = descendants

    @property
    def stack(self) -> list[int]:
        return self.items[len(_BELOW_STACK) : -3 : 3]

    def apply(self, move: int) -> None:
        items = self.items
        if move == SHIFT:
            self.depth += 1
            self.front = front = self.front + 1
            items += front, front, front
            return
        self.depth -= 1
        word, leftmost, rightmost = items[-6:-3]
        del items[-6:-3]
        self.labels[word] = (move - 1) // 2
        # Children are attached from the inside out, so the newest is the outermost.
        if move % 2 == LEFT:
            self.heads[word], items[-2] = self.front, leftmost if self.descendants else word
        else:
            self.heads[word], items[-4] = items[-6], rightmost if self.descendants else word

    def situation(self) -> int:
        """All that decides which moves are legal, as a row of `legal_moves`."""
        return (self.depth if self.depth < 2 else 2) + (3 if self.front == self.root else 0)

    def conll_heads(self) -> list[int]:
        return [0 if head == self.root else head + 1 for head in self.heads]


class LegalMoves(NamedTuple):
    """Two tables of shape (situations, moves)."""

    training: NDArray[np.bool_]  # unconstrained, since only then are the oracle's costs exact
    parsing: NDArray[np.bool_]  # with one root, and with labels only where they were seen


def legal_moves(vocabulary: Vocabulary) -> LegalMoves:
    training, parsing = np.zeros((2, 6, 2 * len(vocabulary.labels) + 1), bool)
    for situation, (at_root, depth) in enumerate(product((False, True), range(3))):
        training[situation, SHIFT] = parsing[situation, SHIFT] = not at_root
        if depth >= 1:
            training[situation, LEFT::2] = True
            if not (at_root and depth > 1 and vocabulary.single_root):
                parsing[situation, LEFT::2] = vocabulary.allowed_labels(from_root=at_root)
        if depth >= 2:
            training[situation, RIGHT::2] = True
            parsing[situation, RIGHT::2] = vocabulary.allowed_labels(from_root=False)
    return LegalMoves(training, parsing)
