"""Beyond the paper: the Chu-Liu-Edmonds decoder, for trees whose arcs may cross.

Every word takes its best head. If that makes a cycle, the cycle is contracted into one node, and
the smaller graph is solved in the same way. Then the cycles are expanded again, the last first.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bist.core.arrays import Floats, Indices
from bist.core.trees import find_cycle


def edmonds(scores: Sequence[Floats], single_root: bool) -> list[list[int]]:
    """Return the heads of each sentence's best tree. `scores` are as for `eisner`."""
    return [_decode(matrix, single_root) for matrix in scores]


def _decode(scores: Floats, single_root: bool) -> list[int]:
    size = len(scores) + 1
    arcs = np.zeros((size, size))  # [dependent, head]; ROOT's row makes it square
    arcs[1:] = scores
    arcs.ravel()[size + 1 :: size + 1] = -np.inf  # the diagonal: no word is its own head
    heads: list[int] = arcs.argmax(axis=1).tolist()
    if find_cycle(heads):
        heads = _best_tree(arcs.copy())
    if single_root and heads[1:].count(0) > 1:
        # If an arc from ROOT costs more than any arc can gain, the best tree has only one.
        arcs[1:, 0] -= 3 * float(np.abs(scores).max()) + 1
        heads = _best_tree(arcs)
    return heads[1:]


class _Contraction(NamedTuple):
    """What it takes to expand a cycle again. While it is contracted, cycle[0] stands for it."""

    cycle: Indices
    cycle_heads: Indices  # each member's head within the cycle
    entries: Indices  # entries[h]: the member that is attached to h, if h becomes the cycle's head
    exits: Indices  # exits[d]: the member that becomes d's head, if d depends on the cycle


def _best_tree(arcs: NDArray[np.float64]) -> list[int]:
    """Return every node's head, with a meaningless one for ROOT. This overwrites `arcs`."""
    heads = arcs.argmax(axis=1)
    contractions = []
    while cycle := find_cycle(heads.tolist()):
        contractions.append(_contract(np.array(cycle), arcs, heads))

    for contraction in reversed(contractions):
        node = contraction.cycle[0]
        outside_head = heads[node]
        heads = np.where(heads == node, contraction.exits, heads)
        # All members keep their heads, except the one at which the cycle is broken.
        heads[contraction.cycle] = contraction.cycle_heads
        heads[contraction.entries[outside_head]] = outside_head
    tree: list[int] = heads.tolist()
    return tree


def _contract(cycle: Indices, arcs: NDArray[np.float64], heads: Indices) -> _Contraction:
    """Merge a cycle into its first member, by changing `arcs` and `heads` in place."""
    node = cycle[0]
    cycle_heads = heads[cycle]
    # (members, nodes): what a member gains by giving up its head in the cycle for that node.
    entering = arcs[cycle] - arcs[cycle, cycle_heads][:, None]
    # (nodes, members): each node's score for that member as its head.
    leaving = arcs[:, cycle]
    entries = cycle[entering.argmax(axis=0)]
    exits = cycle[leaving.argmax(axis=1)]

    arcs[:, cycle] = -np.inf
    arcs[:, node] = leaving.max(axis=1)
    arcs[node] = entering.max(axis=0)
    arcs[node, cycle] = -np.inf

    has_head_in_cycle = (heads[:, None] == cycle).any(axis=1)
    heads[has_head_in_cycle] = node
    heads[cycle] = 0  # under ROOT, the other members can be in no further cycle
    heads[node] = arcs[node].argmax()
    return _Contraction(cycle, cycle_heads, entries, exits)
