"""The words, tags and labels that a model knows, and word dropout."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from bist.core.edits import Edit
from bist.core.folding import fold
from bist.core.sentence import EMPTY, FEATS, FORM, LEMMA, TAG_COLUMNS, UPOS, XPOS, Sentence
from bist.core.settings import Settings
from bist.core.trees import NO_HEAD, NO_LABEL

Item = TypeVar("Item")
Indices = NDArray[np.intp]
Floats = NDArray[np.float32]

# The first rows of every embedding table. They have no spelling, so no real word can hit them.
UNKNOWN, ROOT, RESERVED = 0, 1, 2

# The columns that heads predict, by their names in `Example` and `Vocabulary`.
HEAD_COLUMNS = {"upos": UPOS, "xpos": XPOS, "feats": FEATS, "lemmas": LEMMA}

_COMMON_FORMS = 3000
_ADDED = {"since": 2}  # the format of model files that first held a field


class Example(NamedTuple):
    """A sentence as the network sees it. From `heads` on, it holds what is given."""

    forms: list[str]
    tags: list[str]
    heads: Sequence[int] = ()
    labels: Sequence[str] = ()
    upos: Sequence[str] = ()
    xpos: Sequence[str] = ()
    feats: Sequence[str] = ()
    lemmas: Sequence[str] = ()
    context: NDArray[np.float16] | None = None  # (words, width), from a transformer

    @classmethod
    def of(cls, sentence: Sentence, settings: Settings) -> "Example":
        """What the network reads of a sentence."""
        forms, tags = sentence.column(FORM), TAG_COLUMNS.get(settings.tags)
        if settings.fold and not "".join(forms).isascii():
            forms = list(map(fold, forms))
        return cls(forms, sentence.column(tags) if tags else [])


def normalise(form: str) -> str:
    return "NUM" if form[0].isdecimal() else form.lower()


def vector_key(form: str) -> str:
    """Files of vectors write a space within a word as a no-break space."""
    return form.replace("\u00a0", " ")


def numbered(items: Iterable[Item], start: int = 0) -> dict[Item, int]:
    return dict(zip(items, itertools.count(start)))


def distinct(items: Iterable[Item]) -> tuple[list[Item], Indices]:
    """Each item once, and every item's place in that list."""
    places: dict[Item, int] = defaultdict(itertools.count().__next__)
    found = np.fromiter(map(places.__getitem__, items), np.intp)
    return list(places), found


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

    # Beyond the paper.
    characters: list[str] = field(default_factory=list)
    common_forms: list[str] = field(default_factory=list)  # whose spellings are worth caching
    upos: list[str] = field(default_factory=list)
    xpos: list[str] = field(default_factory=list, metadata=_ADDED)
    feats: list[str] = field(default_factory=list, metadata=_ADDED)
    lemmas: list[str] = field(default_factory=list, metadata=_ADDED)  # edit rules
    # Each a form, its UPOS and, if it is not the form, the lemma.
    known_lemmas: list[str] = field(default_factory=list, metadata=_ADDED)

    # The splitter's: edit rules, of which the first leaves a token whole; the words of its
    # training text, in lower case; and the Unicode blocks whose letters are pieces of their own.
    piece_features: list[str] = field(default_factory=list, metadata=_ADDED)
    expansions: list[str] = field(default_factory=list, metadata=_ADDED)
    lexicon: list[str] = field(default_factory=list, metadata=_ADDED)
    unspaced: list[int] = field(default_factory=list, metadata=_ADDED)
    spaced_words: bool = field(default=False, metadata=_ADDED)

    def grown(self, examples: Sequence[Example]) -> "Vocabulary":
        """This vocabulary with the words, tags and labels of `examples` added."""
        forms = Counter(form for example in examples for form in example.forms)
        arcs = dict.fromkeys(
            (head == 0, label)
            for example in examples
            for head, label in zip(example.heads, example.labels, strict=True)
            if label != NO_LABEL and head != NO_HEAD
        )
        labels = _union(self.labels, (label for e in examples for label in e.labels if label))
        root_labels = _union(self.root_labels, (label for root, label in arcs if root))
        word_labels = _union(self.word_labels, (label for root, label in arcs if not root))
        # Partial trees may give a label without its head, or never give a root's.
        word_labels = _union(word_labels, (label for label in labels if label not in root_labels))
        return replace(
            self.with_words(forms),
            tags=_union(self.tags, (tag for example in examples for tag in example.tags)),
            labels=labels,
            root_labels=root_labels or labels,
            word_labels=word_labels,
            single_root=self.single_root and all(e.heads.count(0) <= 1 for e in examples),
            upos=self.with_values("upos", examples),
        )

    def with_words(self, forms: Mapping[str, int]) -> "Vocabulary":
        counts = Counter(dict(zip(self.words, self.counts, strict=True)))
        for form, count in forms.items():
            counts[normalise(form)] += count
        common = [form for form, _ in Counter(forms).most_common(_COMMON_FORMS)]
        return replace(
            self,
            words=list(counts),
            counts=list(counts.values()),
            characters=_union(self.characters, "".join(forms)),
            common_forms=self.common_forms or common,
        )

    def with_values(self, column: str, examples: Sequence[Example]) -> list[str]:
        """A head's classes, with those of `examples` added. To have no features is a class."""
        values = (value for example in examples for value in getattr(example, column))
        return _union(getattr(self, column), (v for v in values if v != EMPTY or column == "feats"))

    @classmethod
    def from_mapping(cls, values: dict[str, Any]) -> "Vocabulary":
        """A stored vocabulary. Raises TypeError or ValueError if it is malformed."""
        vocabulary = cls(**values)
        for entry in fields(cls):
            items, kind = getattr(vocabulary, entry.name), int if entry.type == list[int] else str
            if entry.type is not bool and (type(items) is not list or {*map(type, items)} - {kind}):
                raise TypeError(f"bad list of {entry.name}")
        if len(vocabulary.counts) != len(vocabulary.words) or not all(vocabulary.common_forms):
            raise ValueError("the lists of words do not agree")
        seen = {*vocabulary.root_labels, *vocabulary.word_labels}
        if not vocabulary.root_labels or seen != set(vocabulary.labels):
            raise ValueError("the lists of labels do not agree")
        for rule in (*vocabulary.lemmas, *vocabulary.expansions):
            Edit.parse(rule)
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
    def character_ids(self) -> dict[str, int]:
        return numbered(self.characters, RESERVED)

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
    def expected_unknown_share(self) -> float:
        """Of the words of new text like the training data (Good, 1953)."""
        return self.counts.count(1) / max(1, sum(self.counts))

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
