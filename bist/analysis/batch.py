"""Sentences that an engine computes together."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import chain, repeat
from typing import TypeVar

import numpy as np

from bist.analysis.packing import Packing
from bist.core.arrays import Floats, Indices
from bist.core.example import Example
from bist.core.trees import Tree

Item = TypeVar("Item")
FormAndTag = tuple[str, str]

_ROOT = "", ""  # no word has an empty form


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
        self.arc_priors: Sequence[Floats | None] = ()  # beyond the paper; see `attachments`
        self.trees: Sequence[Tree] = ()  # once they are found, for the columns beside them
        self.size = int(sizes.sum())
        self.starts: Indices = np.cumsum(sizes) - sizes
        roots_before = np.repeat(np.arange(len(examples)) + root_first, self.lengths)
        self.words: Indices = np.arange(len(roots_before)) + roots_before

    def tokens(self) -> Iterator[FormAndTag]:
        """They are not kept, since each is needed only for a moment."""
        words = (zip(e.forms, e.tags or repeat(""), strict=False) for e in self.examples)
        sentences = ([[_ROOT], each] if self._root_first else [each, [_ROOT]] for each in words)
        return chain.from_iterable(chain.from_iterable(sentences))

    @cached_property
    def packing(self) -> Packing:
        return Packing([length + 1 for length in self.lengths])

    @cached_property
    def forms(self) -> list[str]:
        return [form for example in self.examples for form in example.forms]

    @cached_property
    def languages(self) -> list[str]:
        return list(chain.from_iterable([e.language] * len(e.forms) for e in self.examples))

    def given(self, column: str) -> list[str]:
        return list(chain.from_iterable(example.given(column) for example in self.examples))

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
