"""A sentence as the network sees it."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bist.core.folding import fold
from bist.core.sentence import FORM, TAG_COLUMNS, Sentence
from bist.core.settings import Settings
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
    written: Written | None = None  # what a transformer reads
    context: NDArray[np.float16] | None = None  # (words, width), from that transformer

    @classmethod
    def of(cls, sentence: Sentence, settings: Settings) -> "Example":
        """What the network reads of a sentence."""
        forms, tags = sentence.column(FORM), TAG_COLUMNS.get(settings.tags)
        if settings.fold and not "".join(forms).isascii():
            forms = list(map(fold, forms))
        example = cls(forms, sentence.column(tags) if tags else [])
        return example._replace(written=written(sentence)) if settings.as_written else example

    def given(self, column: str) -> Sequence[str]:
        return self.cells.get(column) or [""] * len(self.forms)


def count_words(examples: Iterable[Example]) -> int:
    return sum(len(example.forms) for example in examples)
