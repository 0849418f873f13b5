"""The arc-hybrid transition system (Kuhlmann et al., 2011; the paper's section 4).

With s0 and s1 for the top two words of the stack, and b0 for the front of the buffer:

    SHIFT    moves b0 to the stack
    LEFT     pops s0, and makes it a dependent of b0
    RIGHT    pops s0, and makes it a dependent of s1

Words are numbered from 0 here, and ROOT comes after the last. A *move* is a transition with its
label, as one number: 0 is SHIFT, and label l gives LEFT as 2l + 1 and RIGHT as 2l + 2. So new
labels only add moves at the end. A move's *kind* is SHIFT, LEFT or RIGHT, without the label.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bist.core.arrays import Floats, Indices
from bist.core.vocab import Vocabulary

SHIFT = 0
LEFT = 1
RIGHT = 2
KINDS = 3

MISSING = -1  # stands for a stack item that is not there

# Which moves are legal depends on just two things, so `LegalMoves` has six *legality rows*:
#
#     words on the stack            0   1   2 or more
#     b0 is a word          row     0   1   2
#     b0 is ROOT            row     3   4   5
_LEGALITY_ROWS = 6
_FIRST_ROW_AT_ROOT = 3
FINISHED = _FIRST_ROW_AT_ROOT  # the row of a terminal configuration


def arc_move(kind: int, label: int) -> int:
    """Return the LEFT or RIGHT move with this label."""
    return 2 * label + kind


def arc_moves(kind: int) -> slice:
    """Select the LEFT or the RIGHT moves, in the order of their labels, from a row of all moves."""
    return slice(kind, None, 2)


def arc_kind(move: int) -> int:
    """Tell whether a move other than SHIFT is a LEFT or a RIGHT."""
    return LEFT if move % 2 else RIGHT


def arc_label(move: int) -> int:
    """Return the label of a move other than SHIFT."""
    return (move - 1) // 2


def count_moves(label_count: int) -> int:
    return 2 * label_count + 1


def move_kinds(label_count: int) -> Indices:
    """Return the kind of every move."""
    return np.array([SHIFT] + [LEFT, RIGHT] * label_count)


def kind_matrix(label_count: int) -> Floats:
    """Return (kinds, moves), with 1 where a move is of that kind, and 0 elsewhere."""
    return np.eye(KINDS, dtype=np.float32)[:, move_kinds(label_count)]


class Configuration:
    """A stack, a buffer, and the arcs made so far (the paper's Figure 1).

    s0 is stack[-1] and b0 is buffer[-1], so the buffer lists its words backwards. `leftmost` and
    `rightmost` hold each word's outermost child, or the word itself while it has none. With
    `descendants`, they hold the end of the word's left or right spine instead.
    """

    def __init__(self, length: int, descendants: bool = False) -> None:
        self.root = length
        self.stack: list[int] = []
        self.buffer = list(range(self.root, -1, -1))
        self.heads = [self.root] * length
        self.labels = [0] * length
        self.attached: list[int] = []  # the words that have a head, in the order of their moves
        # The extra last item makes leftmost[MISSING] and rightmost[MISSING] be MISSING too.
        self.leftmost = [*range(length + 1), MISSING]
        self.rightmost = self.leftmost.copy()
        self.descendants = descendants

    def apply(self, move: int) -> None:
        # This runs twice for every word, so `arc_kind` and `arc_label` are written out.
        if move == SHIFT:
            self.stack.append(self.buffer.pop())
            return
        dependent = self.stack.pop()
        if move % 2:  # LEFT
            head = self.buffer[-1]
            outermost = self.leftmost
        else:
            head = self.stack[-1]
            outermost = self.rightmost
        self.heads[dependent] = head
        self.labels[dependent] = (move - 1) // 2
        self.attached.append(dependent)
        # Children are attached from the inside out, so the newest is the outermost.
        outermost[head] = outermost[dependent] if self.descendants else dependent

    def legality_row(self) -> int:
        """Return the row of `LegalMoves` that applies to this configuration."""
        depth = len(self.stack)
        row = depth if depth < 2 else 2  # faster than min()
        return row + _FIRST_ROW_AT_ROOT if len(self.buffer) == 1 else row

    def conll_heads(self) -> list[int]:
        """Return the heads as CoNLL numbers them: 0 is ROOT, and the words follow."""
        return [0 if head == self.root else head + 1 for head in self.heads]


class LegalMoves(NamedTuple):
    """Two tables of shape (legality rows, moves)."""

    training: NDArray[np.bool_]  # all that the system allows, as the oracle's costs assume
    parsing: NDArray[np.bool_]  # with one root, and with labels only where training saw them


def legal_moves(vocabulary: Vocabulary) -> LegalMoves:
    """Build the tables: ROOT is never shifted, LEFT needs one stack item, and RIGHT two."""
    training = np.zeros((_LEGALITY_ROWS, count_moves(len(vocabulary.labels))), bool)
    parsing = training.copy()
    for row in range(_LEGALITY_ROWS):
        at_root = row >= _FIRST_ROW_AT_ROOT
        depth = row % _FIRST_ROW_AT_ROOT
        if not at_root:
            training[row, SHIFT] = True
            parsing[row, SHIFT] = True
        if depth >= 1:
            training[row, arc_moves(LEFT)] = True
            # If s0 became a root now, a word below it would have to become another.
            forces_second_root = at_root and depth > 1
            if not (forces_second_root and vocabulary.single_root):
                parsing[row, arc_moves(LEFT)] = vocabulary.allowed_labels(from_root=at_root)
        if depth >= 2:
            training[row, arc_moves(RIGHT)] = True
            parsing[row, arc_moves(RIGHT)] = vocabulary.allowed_labels(from_root=False)
    return LegalMoves(training, parsing)
