"""Properties of dependency trees.

A tree is a list of heads as in CoNLL: `heads[i]` belongs to word i + 1, and 0 is ROOT.
"""

from collections.abc import Sequence
from typing import NamedTuple

NO_HEAD, NO_LABEL = -1, ""  # what a partial tree does not give


class Tree(NamedTuple):
    heads: list[int]
    labels: list[str]


def find_cycle(parents: Sequence[int]) -> list[int]:
    """The nodes of one cycle, if there is any. Here ROOT has an entry too: node 0, ignored."""
    walk_of = [0] * len(parents)  # the walk that first came to each node
    for start in range(1, len(parents)):
        node = start
        while node and not walk_of[node]:
            walk_of[node] = start
            node = parents[node]
        if node and walk_of[node] == start:
            cycle = [node]
            while parents[cycle[-1]] != node:
                cycle.append(parents[cycle[-1]])
            return cycle
    return []


def descendants(heads: Sequence[int], word: int) -> list[int]:
    """The places of a word and of all below it, counted from 0."""
    children: dict[int, list[int]] = {}
    for child, head in enumerate(heads, 1):
        children.setdefault(head, []).append(child)
    found = [word]
    for parent in found:
        found += children.get(parent, ())
    return sorted(number - 1 for number in found)


def is_projective(heads: Sequence[int]) -> bool:
    """Whether the arcs nest like brackets."""
    ends = [len(heads) + 1]  # of the arcs that are open, the innermost last
    arcs = [(head, -word) if head < word else (word, -head) for word, head in enumerate(heads, 1)]
    for start, minus_end in sorted(arcs):
        while ends[-1] <= start:
            ends.pop()
        if -minus_end > ends[-1]:
            return False
        ends.append(-minus_end)
    return True


def nonprojective_words(heads: Sequence[int]) -> list[int]:
    """The words whose arc spans a word that does not descend from their head."""
    if is_projective(heads):
        return []
    # Bit d of below[h] is set if word d descends from h.
    below = [0] * (len(heads) + 1)
    for word in range(1, len(heads) + 1):
        ancestor = word
        while ancestor:
            ancestor = heads[ancestor - 1]
            below[ancestor] |= 1 << word
    words = []
    for word, head in enumerate(heads, 1):
        between = (1 << max(word, head)) - (2 << min(word, head))
        if between & ~below[head]:
            words.append(word)
    return words


def projective_conflict(heads: Sequence[int]) -> tuple[int, int] | None:
    """Two words whose arcs no projective tree holds both of, in a partial tree without a cycle."""
    arcs = [(word, head) for word, head in enumerate(heads, 1) if head != NO_HEAD]
    for word, head in arcs:
        start, end = sorted((word, head))
        for other, its_head in arcs:
            covered = start < its_head < end and (other == head or not start <= other <= end)
            if covered or (start < other < end and not start <= its_head <= end):
                return word, other
    return None
