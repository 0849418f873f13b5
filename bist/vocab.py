"""The words, tags and labels that a model knows, and word dropout."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Indices = NDArray[np.intp]
Floats = NDArray[np.float32]

# The first rows of every embedding table. They have no spelling, so no real word can hit them.
UNKNOWN, ROOT, RESERVED = 0, 1, 2

_COMMON_FORMS = 3000


class Example(NamedTuple):
    """A sentence as the network sees it. Only training fills the last three fields."""

    forms: list[str]
    tags: list[str]
    heads: Sequence[int] = ()
    labels: Sequence[str] = ()
    upos: Sequence[str] = ()


def normalise(form: str) -> str:
    return "NUM" if form[0].isdecimal() else form.lower()


def vector_key(form: str) -> str:
    """Files of vectors write a space within a word as a no-break space."""
    return form.replace("\u00a0", " ")


def numbered(items: Iterable[str], start: int = 0) -> dict[str, int]:
    return {item: number for number, item in enumerate(items, start)}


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
    characters: list[str] = field(default_factory=list)
    common_forms: list[str] = field(default_factory=list)  # whose spellings are worth caching
    upos: list[str] = field(default_factory=list)

    def grown(self, examples: Sequence[Example]) -> "Vocabulary":
        """This vocabulary with everything in `examples` added."""
        forms = Counter(form for example in examples for form in example.forms)
        counts = Counter(dict(zip(self.words, self.counts, strict=True)))
        for form, count in forms.items():
            counts[normalise(form)] += count
        arcs = dict.fromkeys(
            (head == 0, label)
            for example in examples
            for head, label in zip(example.heads, example.labels, strict=True)
        )
        return Vocabulary(
            words=list(counts),
            counts=list(counts.values()),
            tags=_union(self.tags, (tag for example in examples for tag in example.tags)),
            vector_words=self.vector_words,
            labels=_union(self.labels, (label for _, label in arcs)),
            root_labels=_union(self.root_labels, (label for root, label in arcs if root)),
            word_labels=_union(self.word_labels, (label for root, label in arcs if not root)),
            single_root=self.single_root and all(e.heads.count(0) == 1 for e in examples),
            characters=_union(self.characters, "".join(forms)),
            common_forms=self.common_forms or [f for f, _ in forms.most_common(_COMMON_FORMS)],
            upos=_union(self.upos, (tag for e in examples for tag in e.upos if tag != "_")),
        )

    @classmethod
    def from_mapping(cls, values: dict[str, Any]) -> "Vocabulary":
        """A stored vocabulary. Raises TypeError or ValueError if it is malformed."""
        vocabulary = cls(**values)
        for name in (entry.name for entry in fields(cls) if entry.name != "single_root"):
            items = getattr(vocabulary, name)
            if type(items) is not list or set(map(type, items)) - {
                int if name == "counts" else str
            }:
                raise TypeError(f"bad list of {name}")
        if len(vocabulary.counts) != len(vocabulary.words) or not all(vocabulary.common_forms):
            raise ValueError("the lists of words do not agree")
        seen = {*vocabulary.root_labels, *vocabulary.word_labels}
        if not vocabulary.root_labels or seen != set(vocabulary.labels):
            raise ValueError("the lists of labels do not agree")
        return vocabulary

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

    @cached_property
    def _counts_by_id(self) -> NDArray[np.float64]:
        return np.array([np.inf] * RESERVED + self.counts)  # ROOT is never dropped

    def drop_words(
        self, words: Indices, vectors: Indices, alpha: float, rng: np.random.Generator
    ) -> tuple[Indices, Indices]:
        """Make a word seen c times unknown with probability alpha / (c + alpha).

        Half of the dropped words lose their pretrained vector too.
        """
        chance = alpha / (self._counts_by_id[words] + alpha)
        draw = rng.random(len(words))
        return (
            np.where(draw < chance, UNKNOWN, words),
            np.where(draw < chance / 2, UNKNOWN, vectors),
        )


def _union(known: Iterable[str], new: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(known) | dict.fromkeys(new))
