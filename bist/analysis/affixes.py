"""Beyond the paper: a word's endings, beginnings and shape.

From a small treebank they teach at once what a character BiLSTM needs much data to find.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, repeat

import numpy as np

from bist.core.arrays import Indices, union
from bist.core.vocab import UNKNOWN

_MIN_FORMS = 2  # an affix of one form says no more than that form's own embedding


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


def with_affixes(known: list[str], forms: Iterable[str], limit: int) -> list[str]:
    counts = Counter(chain.from_iterable(map(affixes, forms)))
    for affix in known:
        del counts[affix]
    return union(known, (affix for affix, n in counts.most_common(limit) if n >= _MIN_FORMS))
