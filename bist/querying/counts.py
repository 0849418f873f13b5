"""Counts of matches by their keys, with two measures of association for a pair of keys."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from unicodedata import normalize

from bist.formats.table_files import TableRow
from bist.querying.match import KeyValue

_NUMBER = re.compile(r"-?[0-9]{1,12}(\.[0-9]+)?")
_ACCENT = re.compile("[\u0300-\u036f]")
_BEFORE_ALL_TEXT = "\x01"  # sorts before every printable character


def count_columns(keys: Sequence[str]) -> list[str]:
    """Return the columns of the rows that `count_rows` yields."""
    columns = [*keys, "count", "per_million"]
    if len(keys) == 2:
        columns += ["log_likelihood", "log_dice"]
    return columns


def count_rows(
    keys: Sequence[str], counts: Counter[tuple[KeyValue, ...]], words: int
) -> Iterator[TableRow]:
    """Yield a row for each combination of the keys' values, the commonest first.

    `words` is the size of the corpus.
    """
    is_pair = len(keys) == 2
    total = counts.total()
    first_totals: Counter[KeyValue] = Counter()
    second_totals: Counter[KeyValue] = Counter()
    if is_pair:
        for (first, second), count in counts.items():
            first_totals[first] += count
            second_totals[second] += count

    for values in sorted(counts, key=lambda values: (-counts[values], sort_key(values))):
        count = counts[values]
        row: TableRow = dict(zip(keys, values, strict=True))
        row["count"] = count
        row["per_million"] = round(1e6 * count / words, 2)
        if is_pair:
            first, second = values
            marginals = first_totals[first], second_totals[second]
            row["log_likelihood"] = round(log_likelihood(count, *marginals, total), 2)
            row["log_dice"] = round(log_dice(count, *marginals), 2)
        yield row


def log_likelihood(both: int, first: int, second: int, total: int) -> float:
    """Return Dunning's (1993) G² for two values that occur together in `both` of `total` matches.

    `first` and `second` are the numbers of matches that have each value.
    """
    not_first = total - first
    not_second = total - second
    cells = [  # of the contingency table: observed, and expected if the values are independent
        (both, first * second / total),
        (first - both, first * not_second / total),
        (second - both, not_first * second / total),
        (not_first - second + both, not_first * not_second / total),
    ]
    terms = [observed * math.log(observed / expected) for observed, expected in cells if observed]
    return max(0.0, 2 * sum(terms))


def log_dice(both: int, first: int, second: int) -> float:
    """Return Rychlý's (2008) logDice, which is 14 for values that only occur together."""
    return 14 + math.log2(2 * both / (first + second))


def sort_key(values: Iterable[KeyValue]) -> str:
    """Return a key that puts numbers first, by size, and then words, ignoring case and accents.

    It is a single string, so that SQLite can sort by it too.
    """
    return _BEFORE_ALL_TEXT.join(map(_sortable, values))


def _sortable(value: KeyValue) -> str:
    text = "" if value is None else str(value)
    if _NUMBER.fullmatch(text):
        # Made positive and padded with zeros, numbers sort correctly as strings.
        return f"{_BEFORE_ALL_TEXT}{float(text) + 1e12:020.6f}"
    return _ACCENT.sub("", normalize("NFD", text.casefold()))
