"""Beyond the paper: the Chu-Liu-Edmonds decoder, for trees whose arcs may cross."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from bist.core.arrays import Floats
from bist.core.trees import find_cycle


def edmonds(scores: Sequence[Floats], single_root: bool) -> list[list[int]]:
    """The heads of each sentence's best tree; `scores` are as for `eisner`."""
    trees = []
    for matrix in scores:
        arcs = np.zeros((len(matrix) + 1,) * 2)  # [dependent, head]
        arcs[1:] = matrix
        arcs.ravel()[len(arcs) + 1 :: len(arcs) + 1] = -np.inf  # no word is its own head
        heads = arcs.argmax(axis=1).tolist()
        heads = _best_tree(arcs.copy()) if find_cycle(heads) else heads[1:]
        if single_root and heads.count(0) > 1:
            # If an arc from ROOT costs more than any arc can gain, the best tree has only one.
            arcs[1:, 0] -= 3 * float(np.abs(matrix).max()) + 1
            heads = _best_tree(arcs)
        trees.append(heads)
    return trees


def _best_tree(arcs: NDArray[np.float64]) -> list[int]:
    """Contract each cycle of best heads into its first node, in place; then undo that in turn."""
    heads = arcs.argmax(axis=1)
    contractions = []
    while members := find_cycle(heads.tolist()):
        cycle, node = np.array(members), members[0]
        entering = arcs[cycle] - arcs[cycle, heads[cycle]][:, None]  # the gain of breaking in here
        leaving = arcs[:, cycle]
        entries, exits = cycle[entering.argmax(axis=0)], cycle[leaving.argmax(axis=1)]
        contractions.append((cycle, heads[cycle], entries, exits))

        arcs[:, cycle] = -np.inf
        arcs[:, node] = leaving.max(axis=1)
        arcs[node] = entering.max(axis=0)
        arcs[node, cycle] = -np.inf
        heads[(heads[:, None] == cycle).any(axis=1)] = node
        heads[cycle] = 0  # the other members are out of play
        heads[node] = arcs[node].argmax()

    for cycle, cycle_heads, entries, exits in reversed(contractions):
        outside_head = heads[cycle[0]]
        heads = np.where(heads == cycle[0], exits, heads)
        heads[cycle] = cycle_heads
        heads[entries[outside_head]] = outside_head
    tree: list[int] = heads[1:].tolist()
    return tree
