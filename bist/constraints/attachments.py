"""How often one tag depends on another at each distance, in a small treebank.

The graph parser adds these log chances to its arcs' scores. They are crude, but err otherwise than
a network that has seen only a few thousand arcs.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import ClassVar, NamedTuple

import numpy as np

from bist.core.arrays import Floats, Indices, numbered
from bist.core.example import Example, by_language
from bist.core.trees import NO_HEAD
from bist.formats.stored import StoredModel
from bist.morphology.paradigms import Morphology

_ENOUGH_WORDS = 30_000  # for the network to need no help

_FEW_WORDS = 3000  # up to here they count as much as the network
_LENGTHS = 1, 2, 3, 4, 7, 12  # the shortest of each group
_ROOT = len(_LENGTHS)  # the group between those to the left and those to the right
_GROUPS = 2 * _ROOT + 1
_SMOOTHING = 3  # in pairs of words, towards the coarser count


class Pair(NamedTuple):
    """A kind of pair of words."""

    tag: str
    head_tag: str
    group: int
    is_between: int
    is_arc: bool


@dataclass(frozen=True)
class PairCounts:
    SECTION: ClassVar[str] = "attachments/"
    pairs: list[Pair] = field(default_factory=list)
    counts: list[int] = field(default_factory=list)

    def check(self) -> None:
        if len(self.pairs) != len(self.counts) or not all(0 < n < 1e15 for n in self.counts):
            raise ValueError("the counts of attachments are malformed")


def with_attachments(model: StoredModel, gold: Sequence[Example]) -> StoredModel:
    for language, examples in by_language(gold).items():
        known, counts = model.section(PairCounts, language), Counter[Pair]()
        if model.section(Morphology, language).size < _ENOUGH_WORDS:
            counts = Counter(dict(zip(known.pairs, known.counts, strict=True))) + _pairs_of(
                examples
            )
        model = model.with_section(PairCounts(list(counts), list(counts.values())), language)
    return model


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


def _pairs_of(examples: Iterable[Example]) -> Counter[Pair]:
    counts = Counter[Pair]()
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
                Pair(names[word + 1], name, group, is_between, other == head)
                for other, (name, group, is_between) in pairs
                if head != NO_HEAD and other != word + 1
            )
    return counts


class Attachments:
    def __init__(self, known: PairCounts) -> None:
        keys = known.pairs
        self._ids = ids = numbered(dict.fromkeys(["", *(tag for key in keys for tag in key[:2])]))
        # The last tag stands for any that was never seen.
        table = np.zeros((len(ids) + 1, len(ids) + 1, _GROUPS, 2, 2))
        for (word, head, group, between, is_arc), count in zip(keys, known.counts, strict=True):
            table[ids[word], ids[head], group % _GROUPS, between % 2, int(is_arc)] = count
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


def attachments_of(model: StoredModel, language: str) -> Attachments | None:
    known = model.section(PairCounts, language)
    return Attachments(known) if known.pairs else None
