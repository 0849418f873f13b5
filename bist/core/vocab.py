"""The words, tags and labels that a model knows."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from bist.core.arrays import numbered, union
from bist.core.example import Example
from bist.core.trees import NO_HEAD, NO_LABEL

# The first rows of every embedding table. They have no spelling, so no real word can hit them.
UNKNOWN, ROOT, RESERVED = 0, 1, 2


def normalise(form: str) -> str:
    return "NUM" if form[0].isdecimal() else form.lower()


def vector_key(form: str) -> str:
    """Files of vectors write a space within a word as a no-break space."""
    return form.replace("\u00a0", " ")


@dataclass(frozen=True)
class Vocabulary:
    """An item's place in its list gives its row in the weights, so lists only grow at the end."""

    words: list[str] = field(default_factory=list)  # normalised
    counts: list[int] = field(default_factory=list)  # of each word
    tags: list[str] = field(default_factory=list)
    vector_words: list[str] = field(default_factory=list)
    labels: list[str] = field(default_factory=list)
    root_labels: list[str] = field(default_factory=list)  # seen on an arc from ROOT
    word_labels: list[str] = field(default_factory=list)  # seen on an arc from a word
    single_root: bool = True

    def check(self) -> None:
        seen = {*self.root_labels, *self.word_labels}
        if len(self.counts) != len(self.words) or not self.root_labels or seen != {*self.labels}:
            raise ValueError("the lists of words or of labels do not agree")

    def grown(self, examples: Sequence[Example]) -> "Vocabulary":
        """This vocabulary with the words, tags and labels of `examples` added."""
        forms = Counter(form for example in examples for form in example.forms)
        arcs = dict.fromkeys(
            (head == 0, label)
            for example in examples
            for head, label in zip(example.heads, example.labels, strict=True)
            if label != NO_LABEL and head != NO_HEAD
        )
        labels = union(self.labels, (label for e in examples for label in e.labels if label))
        root_labels = union(self.root_labels, (label for root, label in arcs if root))
        word_labels = union(self.word_labels, (label for root, label in arcs if not root))
        # Partial trees may give a label without its head, or never give a root's.
        word_labels = union(word_labels, (label for label in labels if label not in root_labels))
        return replace(
            self.with_words(forms),
            tags=union(self.tags, (tag for example in examples for tag in example.tags)),
            labels=labels,
            root_labels=root_labels or labels,
            word_labels=word_labels,
            single_root=self.single_root and all(e.heads.count(0) <= 1 for e in examples),
        )

    def with_words(self, forms: Mapping[str, int]) -> "Vocabulary":
        counts = Counter(dict(zip(self.words, self.counts, strict=True)))
        for form, count in forms.items():
            counts[normalise(form)] += count
        return replace(self, words=list(counts), counts=list(counts.values()))

    def with_commonest_words(self, known: int, limit: int) -> "Vocabulary":
        """Of the words after the first `known`, only the `limit` commonest stay."""
        new = sorted(range(known, len(self.words)), key=lambda index: -self.counts[index])
        kept = [*range(known), *sorted(new[:limit])]
        words, counts = [self.words[i] for i in kept], [self.counts[i] for i in kept]
        return replace(self, words=words, counts=counts)

    @cached_property
    def word_ids(self) -> dict[str, int]:
        return numbered(self.words, RESERVED)

    @cached_property
    def tag_ids(self) -> dict[str, int]:
        return numbered(self.tags, RESERVED)

    @cached_property
    def vector_ids(self) -> dict[str, int]:
        return numbered(self.vector_words, RESERVED)

    @cached_property
    def label_ids(self) -> dict[str, int]:
        return numbered(self.labels)

    @cached_property
    def counts_by_id(self) -> NDArray[np.float64]:
        return np.array([np.inf] * RESERVED + self.counts)  # ROOT is never dropped

    def word_id(self, form: str) -> int:
        return self.word_ids.get(normalise(form), UNKNOWN)

    def tag_id(self, tag: str) -> int:
        return self.tag_ids.get(tag, UNKNOWN)

    def vector_id(self, form: str) -> int:
        form = vector_key(form)
        return self.vector_ids.get(form) or self.vector_ids.get(normalise(form), UNKNOWN)

    def allowed_labels(self, from_root: bool) -> list[bool]:
        """For each label, whether a parse may put it on an arc from ROOT, or from a word."""
        # A treebank of one-word sentences has no arc from a word.
        allowed = set(self.root_labels if from_root else self.word_labels or self.labels)
        return [label in allowed for label in self.labels]

    def is_foreign(self, unknown_share: float) -> bool:
        """Whether text with this share of unknown words seems to be of another language."""
        expected = self.counts.count(1) / max(1, sum(self.counts))  # Good (1953)
        return unknown_share > (1 + expected) / 2
