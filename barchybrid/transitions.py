"""The arc-hybrid transition system (Kuhlmann et al., 2011), with ROOT last in the buffer.

Words are numbered from 0 here, and ROOT comes after the last. A *move* is a number: 0 is SHIFT,
and label l gives LEFT as 2l + 1 and RIGHT as 2l + 2, so that new labels only add moves.
"""

from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bist.core.arrays import Floats
from bist.core.vocab import Vocabulary

SHIFT, LEFT, RIGHT = range(3)
FINISHED = 3  # the legality row of an empty stack and only ROOT in the buffer
MISSING = -1  # a stack item that is not there


def arc_move(direction: int, label: int) -> int:
    return 2 * label + direction


def kinds_of_moves(labels: int) -> Floats:
    """(3, moves): 1 where a move is a SHIFT, a LEFT or a RIGHT."""
    return np.eye(3, dtype=np.float32)[:, [SHIFT, *[LEFT, RIGHT] * labels]]


class Configuration:
    """The paper's Figure 1: a stack, a buffer, and the arcs made so far.

    The stack's top and the buffer's front are the ends of their lists. `leftmost` and `rightmost`
    hold each word's outermost child (or descendant), and the word itself while it has none.
    """

    def __init__(self, length: int, descendants: bool = False) -> None:
        self.stack: list[int] = []
        self.buffer = list(range(length, -1, -1))
        self.root = length
        self.heads = [length] * length
        self.labels = [0] * length
        self.attached: list[int] = []  # the words that have a head, in the order of their moves
        self.leftmost = [*range(length + 1), MISSING]  # so that MISSING's children are MISSING
        self.rightmost = self.leftmost.copy()
        self.descendants = descendants

    def apply(self, move: int) -> None:
        if move == SHIFT:
            self.stack.append(self.buffer.pop())
            return
        self.attached.append(word := self.stack.pop())
        if move % 2 == LEFT:
            head, outermost = self.buffer[-1], self.leftmost
        else:
            head, outermost = self.stack[-1], self.rightmost
        self.heads[word], self.labels[word] = head, (move - 1) // 2
        # Children are attached from the inside out, so the newest is the outermost.
        outermost[head] = outermost[word] if self.descendants else word

    def legality_row(self) -> int:
        """All that decides which moves are legal, as a row of `legal_moves`."""
        depth = len(self.stack)
        return (depth if depth < 2 else 2) + (3 if len(self.buffer) == 1 else 0)

    def conll_heads(self) -> list[int]:
        return [0 if head == self.root else head + 1 for head in self.heads]


class LegalMoves(NamedTuple):
    """Two tables of shape (legality_rows, moves)."""

    training: NDArray[np.bool_]  # unconstrained, since only then are the oracle's costs exact
    parsing: NDArray[np.bool_]  # with one root, and with labels only where they were seen


def legal_moves(vocabulary: Vocabulary) -> LegalMoves:
    training, parsing = np.zeros((2, 6, 2 * len(vocabulary.labels) + 1), bool)
    for legality_row, (at_root, depth) in enumerate(product((False, True), range(3))):
        training[legality_row, SHIFT] = parsing[legality_row, SHIFT] = not at_root
        if depth >= 1:
            training[legality_row, LEFT::2] = True
            if not (at_root and depth > 1 and vocabulary.single_root):
                parsing[legality_row, LEFT::2] = vocabulary.allowed_labels(from_root=at_root)
        if depth >= 2:
            training[legality_row, RIGHT::2] = True
            parsing[legality_row, RIGHT::2] = vocabulary.allowed_labels(from_root=False)
    return LegalMoves(training, parsing)
