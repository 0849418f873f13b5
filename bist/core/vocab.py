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

# The first rows of every embedding table. They have no spelling, so no real word can map to them.
UNKNOWN = 0
ROOT = 1
RESERVED = 2  # how many such rows there are


def normalise(form: str) -> str:
    """Lower-case a form; one that starts with a digit becomes NUM, as in the original parser."""
    return "NUM" if form[0].isdecimal() else form.lower()


def vector_key(form: str) -> str:
    """Return a form's key among pretrained vectors, whose files put no-break spaces in words."""
    return form.replace("\u00a0", " ")


@dataclass(frozen=True)
class Vocabulary:
    """The items that have a row in the weights, and what training showed about trees.

    An item's index in its list gives its row, so the lists only ever grow at the end.
    """

    words: list[str] = field(default_factory=list)  # normalised
    counts: list[int] = field(default_factory=list)  # of each word
    tags: list[str] = field(default_factory=list)
    vector_words: list[str] = field(default_factory=list)  # those with a pretrained vector
    labels: list[str] = field(default_factory=list)
    root_labels: list[str] = field(default_factory=list)  # seen on an arc from ROOT
    word_labels: list[str] = field(default_factory=list)  # seen on an arc from a word
    single_root: bool = True  # whether no training sentence had several roots

    def check(self) -> None:
        labels_agree = {*self.root_labels, *self.word_labels} == set(self.labels)
        if len(self.counts) != len(self.words) or not self.root_labels or not labels_agree:
            raise ValueError("the lists of words or of labels do not agree")

    def grown(self, examples: Sequence[Example]) -> "Vocabulary":
        """Return this vocabulary with the words, tags and labels of `examples` added."""
        forms = Counter(form for example in examples for form in example.forms)
        tags = union(self.tags, (tag for example in examples for tag in example.tags))
        single_root = self.single_root and all(example.heads.count(0) <= 1 for example in examples)
        grown = self.with_words(forms)._with_labels(examples)
        return replace(grown, tags=tags, single_root=single_root)

    def _with_labels(self, examples: Sequence[Example]) -> "Vocabulary":
        # Dictionaries serve as sets that keep their order.
        on_root_arcs: dict[str, None] = {}
        on_word_arcs: dict[str, None] = {}
        for example in examples:
            for head, label in zip(example.heads, example.labels, strict=True):
                if label == NO_LABEL or head == NO_HEAD:
                    continue
                if head == 0:
                    on_root_arcs[label] = None
                else:
                    on_word_arcs[label] = None
        seen = (label for example in examples for label in example.labels if label != NO_LABEL)
        labels = union(self.labels, seen)
        root_labels = union(self.root_labels, on_root_arcs)
        word_labels = union(self.word_labels, on_word_arcs)

        # With partial trees, a label that was seen only without a head counts as a word's label.
        # If no root was labelled, any label may be a root's.
        word_labels = union(word_labels, (label for label in labels if label not in root_labels))
        root_labels = root_labels or labels
        return replace(self, labels=labels, root_labels=root_labels, word_labels=word_labels)

    def with_words(self, forms: Mapping[str, int]) -> "Vocabulary":
        """Return this vocabulary with these counts of forms added."""
        counts = Counter(dict(zip(self.words, self.counts, strict=True)))
        for form, count in forms.items():
            counts[normalise(form)] += count
        return replace(self, words=list(counts), counts=list(counts.values()))

    def with_commonest_words(self, old_size: int, limit: int) -> "Vocabulary":
        """Keep the first `old_size` words, and the `limit` commonest of the others, in order."""
        new_indices = range(old_size, len(self.words))
        commonest = sorted(new_indices, key=lambda index: -self.counts[index])[:limit]
        kept = [*range(old_size), *sorted(commonest)]
        words = [self.words[index] for index in kept]
        counts = [self.counts[index] for index in kept]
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
        """The count of each row's word. Reserved rows have infinity, so ROOT is never dropped."""
        return np.array([np.inf] * RESERVED + self.counts)

    def word_id(self, form: str) -> int:
        return self.word_ids.get(normalise(form), UNKNOWN)

    def tag_id(self, tag: str) -> int:
        return self.tag_ids.get(tag, UNKNOWN)

    def vector_id(self, form: str) -> int:
        """Look a pretrained vector up by the exact form, and then by the normalised form."""
        key = vector_key(form)
        return self.vector_ids.get(key) or self.vector_ids.get(normalise(key), UNKNOWN)

    def allowed_labels(self, from_root: bool) -> list[bool]:
        """Say for each label whether a parse may put it on an arc from ROOT, or from a word."""
        # A treebank of one-word sentences has no arc from a word.
        word_labels = self.word_labels or self.labels
        allowed = set(self.root_labels if from_root else word_labels)
        return [label in allowed for label in self.labels]

    def is_foreign(self, unknown_share: float) -> bool:
        """Return whether text with this share of unknown words seems to be in another language.

        In the model's language, the expected share is that of the training words that occurred
        once (Good, 1953). The threshold lies halfway between that and 100%.
        """
        expected_share = self.counts.count(1) / max(1, sum(self.counts))
        return unknown_share > (1 + expected_share) / 2
