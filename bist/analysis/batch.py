"""Sentences that an engine computes together, and what its encoder reads of them."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import chain, repeat
from typing import NamedTuple, TypeVar

import numpy as np

from bist.analysis.packing import Packing
from bist.core.vocab import ROOT, UNKNOWN, Example, Floats, Indices, Vocabulary

Item = TypeVar("Item")
Token = tuple[str, str]  # form and tag

_ROOT = "", ""  # no word has an empty form
_KEPT_AT_EACH_END = 10  # characters of a long form, such as a URL


class Batch:
    """Each sentence has one more token than words: its ROOT.

    size                  how many tokens there are
    starts  (sentences,)  the first token of each sentence
    words   (words,)      the token of each word
    """

    def __init__(self, examples: Sequence[Example], root_first: bool) -> None:
        self.examples, self._root_first = examples, root_first
        self.lengths = [len(example.forms) for example in examples]
        sizes = np.array(self.lengths) + 1
        self.size = int(sizes.sum())
        self.starts: Indices = np.cumsum(sizes) - sizes
        roots_before = np.repeat(np.arange(len(examples)) + root_first, self.lengths)
        self.words: Indices = np.arange(len(roots_before)) + roots_before

    def tokens(self) -> Iterator[Token]:
        """They are not kept, since each is needed only for a moment."""
        words = (zip(e.forms, e.tags or repeat(""), strict=False) for e in self.examples)
        sentences = ([[_ROOT], each] if self._root_first else [each, [_ROOT]] for each in words)
        return chain.from_iterable(chain.from_iterable(sentences))

    @cached_property
    def packing(self) -> Packing:
        return Packing([length + 1 for length in self.lengths])

    def by_sentence(self, items: list[Item]) -> list[list[Item]]:
        """Cut a list with one item a word into sentences."""
        ends = np.cumsum(self.lengths).tolist()
        return [items[end - length : end] for end, length in zip(ends, self.lengths, strict=True)]

    def context(self, scale: Floats) -> Floats:
        """(tokens, width): a transformer's vectors, standardised by (mean, deviation)."""
        vectors = np.zeros((self.size, scale.shape[1]), np.float32)
        given = np.concatenate([e.context for e in self.examples if e.context is not None])
        vectors[self.words] = (given - scale[0]) / scale[1]
        return vectors


class Lookups(NamedTuple):
    """Some tokens' forms, and their rows in each embedding table."""

    forms: Sequence[str]
    rows: dict[str, Indices]

    @classmethod
    def of(cls, tokens: Sequence[Token], vocabulary: Vocabulary) -> "Lookups":
        forms, tags = zip(*tokens, strict=True)
        rows = {"words": _rows(vocabulary.word_id, forms)}
        rows["vectors"] = (
            _rows(vocabulary.vector_id, forms) if vocabulary.vector_words else rows["words"]
        )
        if any(tags):
            rows["tags"] = _rows(vocabulary.tag_id, tags)
        return cls(forms, rows)


def _rows(look_up: Callable[[str], int], items: Sequence[str]) -> Indices:
    return np.array([look_up(item) if item else ROOT for item in items])


def spellings(forms: Sequence[str], vocabulary: Vocabulary) -> tuple[list[int], list[int]]:
    """The rows of all the forms' characters, and how many belong to each form."""
    ids, rows, lengths = vocabulary.character_ids, list[int](), []
    for form in forms:
        if len(form) > 2 * _KEPT_AT_EACH_END:
            form = form[:_KEPT_AT_EACH_END] + form[-_KEPT_AT_EACH_END:]
        rows += [ids.get(character, UNKNOWN) for character in form] or [ROOT]
        lengths.append(len(form) or 1)
    return rows, lengths
