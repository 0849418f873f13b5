"""Beyond the paper: how often one tag depends on another at each distance, in a small treebank.

The graph parser adds these log chances to its arcs' scores. They are crude, but err otherwise than
a network that has seen only a few thousand arcs.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from bist.core.arrays import Floats, Indices, numbered
from bist.core.example import Example
from bist.core.trees import NO_HEAD

ENOUGH_WORDS = 30_000  # for the network to need no help

_FEW_WORDS = 3000  # up to here they count as much as the network
_LENGTHS = 1, 2, 3, 4, 7, 12  # the shortest of each group
_ROOT = len(_LENGTHS)  # the group between those to the left and those to the right
_GROUPS = 2 * _ROOT + 1
_SMOOTHING = 3  # in pairs of words, towards the coarser count


def _cells(tags: Indices) -> tuple[Indices, ...]:
    """Four (words, words + 1) indices: the word's tag, the head's, the distance's group, and
    whether a word with the head's tag stands nearer. ROOT's tag is 0."""
    places, heads = np.arange(len(tags) + 1), np.append(0, tags)
    distances = places - places[1:, None]
    groups = _ROOT + np.sign(distances) * np.searchsorted(_LENGTHS, abs(distances), "right")
    groups[:, 0] = _ROOT
    alike = np.cumsum(heads[:, None] == heads, axis=0)  # [p, h]: words up to p with h's tag
    own = alike.diagonal()
    between = np.where(distances > 0, own - 1 - alike[1:], alike[:-1] - own)
    return tags[:, None], heads, groups, (between > 0).astype(np.intp)


def attachments_of(examples: Iterable[Example]) -> Counter[str]:
    """Each kind of pair of words, with a last cell that says whether it is an arc."""
    counts = Counter[str]()
    for example in examples:
        names = ["", *example.given("upos")]
        if "" in names[1:]:
            continue
        _, _, groups, between = _cells(np.array([names.index(name) for name in names[1:]]))
        for word, head in enumerate(example.heads):
            pairs = enumerate(
                zip(names, groups[word].tolist(), between[word].tolist(), strict=True)
            )
            counts.update(
                f"{names[word + 1]}\t{name}\t{group}\t{is_between}\t{other == head:d}"
                for other, (name, group, is_between) in pairs
                if head != NO_HEAD and other != word + 1
            )
    return counts


class Attachments:
    def __init__(self, counts: Mapping[str, int]) -> None:
        keys = [key.split("\t") for key in counts]
        self._ids = ids = numbered(dict.fromkeys(["", *(tag for key in keys for tag in key[:2])]))
        # The last tag stands for any that was never seen.
        table = np.zeros((len(ids) + 1, len(ids) + 1, _GROUPS, 2, 2))
        for (word, head, group, between, is_arc), count in zip(keys, counts.values(), strict=True):
            table[ids[word], ids[head], int(group) % _GROUPS, int(between), int(is_arc)] = count
        sides = np.sign(np.arange(_GROUPS) - _ROOT)
        by_side = np.einsum("whgba,gs->whsa", table, sides[:, None] == sides)[:, :, :, None]
        chances = np.array(0.05)
        for seen in table.sum(axis=(0, 1, 3))[:, None], by_side, table:
            chances = (seen[..., 1] + _SMOOTHING * chances) / (seen.sum(axis=-1) + _SMOOTHING)
        weight = min(1.0, (_FEW_WORDS / max(1, table[..., 1].sum())) ** 0.5)
        self._scores: Floats = (weight * np.log(chances + 1e-4)).astype(np.float32)

    def __call__(self, tags: Sequence[str]) -> Floats:
        """(words, words + 1)"""
        known = np.array([self._ids.get(tag, len(self._ids)) for tag in tags])
        scores: Floats = self._scores[_cells(known)]
        return scores
