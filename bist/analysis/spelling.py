"""Beyond the paper: a word's characters, and its endings, beginnings and shape.

From a small treebank, affixes teach at once what a character BiLSTM needs much data to find.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, repeat
from typing import ClassVar

import numpy as np

from bist.core.arrays import Indices, union
from bist.core.vocab import UNKNOWN

_MIN_FORMS = 2  # an affix of one form says no more than that form's own embedding
_COMMON_FORMS = 3000


@dataclass(frozen=True)
class Alphabet:
    """An item's place in its list gives its row in the weights, as in `Vocabulary`."""

    SECTION: ClassVar[str] = "spelling"
    characters: list[str] = field(default_factory=list)
    common_forms: list[str] = field(default_factory=list)  # whose spellings are worth caching
    affixes: list[str] = field(default_factory=list)

    def grown(self, forms: Mapping[str, int]) -> "Alphabet":
        common = self.common_forms or [f for f, _ in Counter(forms).most_common(_COMMON_FORMS)]
        return Alphabet(union(self.characters, "".join(forms)), common, self.affixes)

    def with_affixes(self, forms: Iterable[str], limit: int) -> "Alphabet":
        counts = Counter(chain.from_iterable(map(affixes, forms)))
        for affix in self.affixes:
            del counts[affix]
        new = [affix for affix, count in counts.most_common(limit) if count >= _MIN_FORMS]
        return replace(self, affixes=self.affixes + new)


def affixes(form: str) -> tuple[str, ...]:
    """Sorts of affix cannot be confused, since no form holds a tab."""
    low = form.lower()
    padded = f"\t{low}\t"
    shape = f"{form[:1].isupper():d}{form.isupper():d}{form.isalpha():d}{form[:1].isdigit():d}"
    ends = padded[-2:], padded[-3:], padded[-4:], padded[-5:], padded[-6:]
    return *ends, padded[:3], padded[:4], shape


def affix_rows(ids: Mapping[str, int], forms: Sequence[str]) -> Indices:
    """(forms, affixes)"""
    rows = map(ids.get, chain.from_iterable(map(affixes, forms)), repeat(UNKNOWN))
    return np.fromiter(rows, np.intp).reshape(len(forms), -1)
