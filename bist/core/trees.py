"""Properties of dependency trees.

A tree is a list of heads as in CoNLL: `heads[i]` belongs to word i + 1, and 0 is ROOT.
"""

from collections.abc import Sequence
from typing import NamedTuple

# In a partial tree, these stand for a head or a label that is not annotated.
NO_HEAD = -1
NO_LABEL = ""


class Tree(NamedTuple):
    heads: list[int]
    labels: list[str]


def find_cycle(parents: Sequence[int]) -> list[int]:
    """Return the nodes of one cycle, or [] if there is none.

    Unlike a list of heads, `parents` starts with an entry for ROOT, which is ignored.
    """
    # Walk up from every node. A walk that meets its own trail has found a cycle.
    first_reached_from = [0] * len(parents)
    for start in range(1, len(parents)):
        node = start
        while node and not first_reached_from[node]:
            first_reached_from[node] = start
            node = parents[node]
        if node and first_reached_from[node] == start:
            cycle = [node]
            while parents[cycle[-1]] != node:
                cycle.append(parents[cycle[-1]])
            return cycle
    return []


def descendants(heads: Sequence[int], word: int) -> list[int]:
    """Return the sorted indices (from 0) of the subtree of `word`, which is an ID (from 1)."""
    children: dict[int, list[int]] = {}
    for child, head in enumerate(heads, 1):
        children.setdefault(head, []).append(child)
    subtree = [word]
    for parent in subtree:  # breadth first: the list grows while it is read
        subtree += children.get(parent, ())
    return sorted(word_id - 1 for word_id in subtree)


def is_projective(heads: Sequence[int]) -> bool:
    """Return whether the arcs nest like brackets, so that no two cross."""
    # An arc is (start, -end): sorted, the longer of two arcs with one start comes first.
    arcs = [(head, -word) if head < word else (word, -head) for word, head in enumerate(heads, 1)]
    open_ends = [len(heads) + 1]  # a stack, with the innermost open arc last
    for start, negated_end in sorted(arcs):
        end = -negated_end
        while open_ends[-1] <= start:
            open_ends.pop()
        if end > open_ends[-1]:
            return False
        open_ends.append(end)
    return True


def nonprojective_words(heads: Sequence[int]) -> list[int]:
    """Return the IDs of the words whose arc spans a word that does not descend from their head."""
    if is_projective(heads):
        return []
    # Sets of words are integers here: bit d of below[h] is set if word d descends from h.
    below = [0] * (len(heads) + 1)
    for word in range(1, len(heads) + 1):
        ancestor = word
        while ancestor:
            ancestor = heads[ancestor - 1]
            below[ancestor] |= 1 << word
    words = []
    for word, head in enumerate(heads, 1):
        # The bits of the words that lie strictly between the arc's ends.
        between = (1 << max(word, head)) - (2 << min(word, head))
        if between & ~below[head]:
            words.append(word)
    return words


def projective_conflict(heads: Sequence[int]) -> tuple[int, int] | None:
    """Return the IDs of two words whose arcs cannot both be in a projective tree, if there are any.

    `heads` is a partial tree without a cycle.
    """
    arcs = [(word, head) for word, head in enumerate(heads, 1) if head != NO_HEAD]
    for word, head in arcs:
        start, end = sorted((word, head))
        for other, other_head in arcs:
            # A word under the arc may govern neither the arc's head nor a word outside the arc.
            if start < other_head < end and (other == head or not start <= other <= end):
                return word, other
            # Nor may it depend on a word outside the arc.
            if start < other < end and not start <= other_head <= end:
                return word, other
    return None
