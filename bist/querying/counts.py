"""Counts of matches by their keys, with two measures of association."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from unicodedata import normalize

from bist.formats.table_files import TableRow
from bist.querying.match import KeyValue


def count_rows(
    keys: Sequence[str], counts: Counter[tuple[KeyValue, ...]], words: int
) -> Iterator[TableRow]:
    """The commonest first. `words` are those of the corpus."""
    total, firsts, seconds = counts.total(), Counter[KeyValue](), Counter[KeyValue]()
    for values, count in counts.items() if len(keys) == 2 else ():
        firsts[values[0]] += count
        seconds[values[1]] += count
    for values in sorted(counts, key=lambda own: (-counts[own], sort_key(own))):
        row: TableRow = dict(zip(keys, values, strict=True))
        row |= {"count": (count := counts[values]), "per_million": round(1e6 * count / words, 2)}
        if len(keys) == 2:
            margins = firsts[values[0]], seconds[values[1]]
            row["log_likelihood"] = round(log_likelihood(count, *margins, total), 2)
            row["log_dice"] = round(14 + math.log2(2 * count / sum(margins)), 2)  # Rychlý (2008)
        yield row


def count_columns(keys: Sequence[str]) -> list[str]:
    return [
        *keys,
        "count",
        "per_million",
        *(["log_likelihood", "log_dice"] if len(keys) == 2 else []),
    ]


def log_likelihood(both: int, first: int, second: int, total: int) -> float:
    """Dunning's (1993) G² of the table of matches with and without each value."""
    observed = both, first - both, second - both, total - first - second + both
    expected = (a * b / total for a in (first, total - first) for b in (second, total - second))
    return max(
        0.0, 2 * sum(o * math.log(o / e) for o, e in zip(observed, expected, strict=True) if o)
    )


def sort_key(values: Iterable[KeyValue]) -> str:
    """Numbers by their size, and then words, whatever their case and accents."""

    def part(value: KeyValue) -> str:
        if re.fullmatch(r"-?[0-9]{1,12}(\.[0-9]+)?", text := "" if value is None else str(value)):
            return f"\1{float(text) + 1e12:020.6f}"
        return re.sub("[\u0300-\u036f]", "", normalize("NFD", text.casefold()))

    return "\1".join(map(part, values))
