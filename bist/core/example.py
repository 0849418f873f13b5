"""A sentence as the network sees it."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bist.core.folding import fold
from bist.core.sentence import FORM, TAG_COLUMNS, Sentence
from bist.core.settings import Shape
from bist.core.written import Written, written


class Example(NamedTuple):
    """The network's input for one sentence, and any annotation that comes with it.

    In training, `heads`, `labels` and `cells` are the gold annotation. In parsing, they are the
    part of the input's annotation that must be kept.
    """

    forms: list[str]
    tags: list[str]  # empty if the model reads none
    heads: Sequence[int] = ()
    labels: Sequence[str] = ()

    # Beyond the paper.
    cells: Mapping[str, Sequence[str]] = {}  # by column; "" for a word without annotation
    language: str = ""
    # The number, from 1, of the related treebank that it is from; 0 for the model's own treebanks.
    # A related treebank adds training data, but is annotated by other conventions.
    related: int = 0
    written: Written | None = None  # the text that a transformer reads
    context: NDArray[np.float16] | None = None  # (words, width): that transformer's vectors

    @classmethod
    def of(cls, sentence: Sentence, shape: Shape) -> "Example":
        """Take from a sentence the inputs that a network of this shape reads."""
        forms = sentence.column(FORM)
        if shape.fold and not "".join(forms).isascii():
            forms = [fold(form) for form in forms]
        tag_column = TAG_COLUMNS.get(shape.tags)
        tags = [] if tag_column is None else sentence.column(tag_column)
        return cls(forms, tags, written=written(sentence) if shape.as_written else None)

    def annotation(self, column: str) -> Sequence[str]:
        """Return each word's annotation in a column, or "" where there is none."""
        return self.cells.get(column) or [""] * len(self.forms)


def count_words(examples: Iterable[Example]) -> int:
    return sum(len(example.forms) for example in examples)


def by_language(examples: Iterable[Example]) -> dict[str, list[Example]]:
    """Group examples by language code, in alphabetical order.

    Those of related treebanks are left out, since a model must not adopt their conventions.
    """
    groups = defaultdict(list)
    for example in examples:
        if not example.related:
            groups[example.language].append(example)
    return dict(sorted(groups.items()))


def balanced_shares(sizes: Mapping[str, int]) -> dict[str, float]:
    """Return how many passes an epoch makes over each language's data, given the data's sizes.

    The epoch keeps its total size, and divides it in proportion to the square roots of the sizes.
    """
    scale = sum(sizes.values()) / sum(size**0.5 for size in sizes.values())
    return {language: scale / size**0.5 for language, size in sizes.items()}
