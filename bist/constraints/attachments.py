"""Priors on arcs for a small treebank: how often one tag depends on another, at each distance.

The graph parser adds these log probabilities to its arc scores. They are crude, but their errors
differ from those of a network that has seen only a few thousand arcs.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bist.core.arrays import Floats, Indices, numbered
from bist.core.example import Example, by_language
from bist.core.trees import NO_HEAD
from bist.formats.stored import StoredModel
from bist.morphology.paradigms import Morphology

_ENOUGH_WORDS = 30_000  # of training data, from which the network needs no priors
_FEW_WORDS = 3000  # of training data, up to which the priors weigh as much as the network

# Distances fall into groups: those of heads to the left, farthest first; then one group for ROOT;
# then those of heads to the right, nearest first.
_GROUP_STARTS = (1, 2, 3, 4, 7, 12)  # the shortest distance of each group on one side
_ROOT_GROUP = len(_GROUP_STARTS)
_GROUPS = 2 * len(_GROUP_STARTS) + 1

_ROOT_TAG = ""
_BASE_RATE = 0.05  # the probability of an arc between two words of which nothing is known
_SMOOTHING = 3  # how many pairs of words the next coarser estimate is worth
_MIN_PROBABILITY = 1e-4


class Pair(NamedTuple):
    """A class of pairs of a word and a possible head."""

    tag: str
    head_tag: str
    group: int  # of their distance
    is_between: int  # 1 if another word with the head's tag stands between them, or else 0
    is_arc: bool


@dataclass(frozen=True)
class PairCounts:
    """The section of a model that says how often each class of pairs occurs in one language."""

    SECTION: ClassVar[str] = "attachments/"
    pairs: list[Pair] = field(default_factory=list)
    counts: list[int] = field(default_factory=list)

    def check(self) -> None:
        if len(self.pairs) != len(self.counts) or not all(0 < n < 1e15 for n in self.counts):
            raise ValueError("the counts of attachments are malformed")

    def counter(self) -> Counter[Pair]:
        return Counter(dict(zip(self.pairs, self.counts, strict=True)))


class _PairFeatures(NamedTuple):
    """The features of all of a sentence's pairs. They broadcast to (words, words + 1)."""

    tags: Indices
    head_tags: Indices
    groups: Indices
    is_between: Indices


def _pair_features(tags: Indices) -> _PairFeatures:
    """Describe each word with each possible head. `tags` are numbers, of which 0 is ROOT's."""
    head_tags = np.append(0, tags)
    positions = np.arange(len(head_tags))
    distances = positions - positions[1:, None]  # positive if the head is to the right
    steps_from_root_group = np.searchsorted(_GROUP_STARTS, abs(distances), "right")
    groups = _ROOT_GROUP + np.sign(distances) * steps_from_root_group
    groups[:, 0] = _ROOT_GROUP

    # same_tag[p, h] counts the positions up to and including p that have the tag of position h.
    same_tag = np.cumsum(head_tags[:, None] == head_tags, axis=0)
    up_to_head = same_tag.diagonal()
    up_to_word = same_tag[1:]
    before_word = same_tag[:-1]
    # How many words with the head's tag stand between the two, for a head to the right or left.
    between = np.where(distances > 0, up_to_head - 1 - up_to_word, before_word - up_to_head)
    return _PairFeatures(tags[:, None], head_tags, groups, (between > 0).astype(np.intp))


def with_attachments(model: StoredModel, gold: Sequence[Example]) -> StoredModel:
    """Add these sentences' pairs to the model's counts. A language with much data keeps none."""
    for language, examples in by_language(gold).items():
        counts = Counter[Pair]()
        if model.section(Morphology, language).size < _ENOUGH_WORDS:
            counts = model.section(PairCounts, language).counter() + _count_pairs(examples)
        model = model.with_section(PairCounts(list(counts), list(counts.values())), language)
    return model


def _count_pairs(examples: Iterable[Example]) -> Counter[Pair]:
    counts = Counter[Pair]()
    for example in examples:
        if "" in example.annotation("upos"):
            continue
        tags = [_ROOT_TAG, *example.annotation("upos")]
        tag_ids = [tags.index(tag) for tag in tags[1:]]  # any numbers do, if equal tags share one
        features = _pair_features(np.array(tag_ids))
        for word, gold_head in enumerate(example.heads, 1):
            if gold_head == NO_HEAD:
                continue
            groups = features.groups[word - 1].tolist()
            is_between = features.is_between[word - 1].tolist()
            counts.update(
                Pair(tags[word], tags[head], groups[head], is_between[head], head == gold_head)
                for head in range(len(tags))
                if head != word
            )
    return counts


class Attachments:
    """The priors of one language."""

    def __init__(self, counts: PairCounts) -> None:
        tags = [_ROOT_TAG]
        for pair in counts.pairs:
            tags += [pair.tag, pair.head_tag]
        self._tag_ids = numbered(dict.fromkeys(tags))
        self._unseen_tag_id = len(self._tag_ids)

        table = self._count_table(counts)
        arcs = table[..., 1].sum()
        weight = min(1.0, (_FEW_WORDS / max(1, arcs)) ** 0.5)
        log_probabilities = np.log(_arc_probabilities(table) + _MIN_PROBABILITY)
        self._scores: Floats = (weight * log_probabilities).astype(np.float32)

    def _count_table(self, counts: PairCounts) -> NDArray[np.float64]:
        """Return the counts as an array with one axis for each field of `Pair`."""
        size = self._unseen_tag_id + 1
        table = np.zeros((size, size, _GROUPS, 2, 2))
        for pair, count in zip(counts.pairs, counts.counts, strict=True):
            of_tags = table[self._tag_ids[pair.tag], self._tag_ids[pair.head_tag]]
            # The remainders keep a damaged model's numbers within the table.
            of_tags[pair.group % _GROUPS, pair.is_between % 2, int(pair.is_arc)] = count
        return table

    def __call__(self, tags: Sequence[str]) -> Floats:
        """Return the (words, words + 1) priors of a sentence. Column 0 is for ROOT as the head."""
        tag_ids = np.array([self._tag_ids.get(tag, self._unseen_tag_id) for tag in tags])
        scores: Floats = self._scores[_pair_features(tag_ids)]
        return scores


def _arc_probabilities(table: NDArray[np.float64]) -> NDArray[np.float64]:
    """Estimate for each (tag, head tag, group, is_between) how likely an arc is.

    The estimate is refined in three steps, each smoothed towards the one before: by the distance
    alone, by the two tags and the head's side, and by all features.
    """
    by_distance = table.sum(axis=(0, 1, 3))[:, None]
    sides = np.sign(np.arange(_GROUPS) - _ROOT_GROUP)
    same_side = sides[:, None] == sides  # (groups, groups)
    # The axes are word tag, head tag, group, between and arc. Each group s sums its whole side.
    by_tags_and_side = np.einsum("whgba,gs->whsa", table, same_side)[:, :, :, None]

    probabilities = np.array(_BASE_RATE)
    for counts in (by_distance, by_tags_and_side, table):
        arcs = counts[..., 1]
        pairs = counts.sum(axis=-1)
        probabilities = (arcs + _SMOOTHING * probabilities) / (pairs + _SMOOTHING)
    return probabilities


def attachments_of(model: StoredModel, language: str) -> Attachments | None:
    counts = model.section(PairCounts, language)
    return Attachments(counts) if counts.pairs else None
