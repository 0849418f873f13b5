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
    """`heads`, `labels` and `cells` hold what is given: to learn from, or to keep in a parse."""

    forms: list[str]
    tags: list[str]
    heads: Sequence[int] = ()
    labels: Sequence[str] = ()

    # Beyond the paper.
    cells: Mapping[str, Sequence[str]] = {}  # by column; "" where nothing is given
    language: str = ""
    related: int = 0  # the number of its treebank, if that has other conventions than the model
    written: Written | None = None  # what a transformer reads
    context: NDArray[np.float16] | None = None  # (words, width), from that transformer

    @classmethod
    def of(cls, sentence: Sentence, shape: Shape) -> "Example":
        """What the network reads of a sentence."""
        forms, tags = sentence.column(FORM), TAG_COLUMNS.get(shape.tags)
        if shape.fold and not "".join(forms).isascii():
            forms = list(map(fold, forms))
        example = cls(forms, sentence.column(tags) if tags else [])
        return example._replace(written=written(sentence)) if shape.as_written else example

    def given(self, column: str) -> Sequence[str]:
        return self.cells.get(column) or [""] * len(self.forms)


def count_words(examples: Iterable[Example]) -> int:
    return sum(len(example.forms) for example in examples)


def by_language(examples: Iterable[Example]) -> dict[str, list[Example]]:
    """Without those of related treebanks, whose conventions a model does not take over."""
    found = defaultdict(list)
    for example in (example for example in examples if not example.related):
        found[example.language].append(example)
    return dict(sorted(found.items()))


def balanced_shares(sizes: Mapping[str, int]) -> dict[str, float]:
    """How often an epoch has each language's data: the words go by the square root of its size."""
    scale = sum(sizes.values()) / sum(size**0.5 for size in sizes.values())
    return {language: scale / size**0.5 for language, size in sizes.items()}
