"""Rows of documents from CSV, TSV, Excel's files and Parquet."""

import csv
import datetime
import logging
import math
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from itertools import compress, islice, product
from typing import Any

from bist.core.errors import BistError, error_at, missing_extra, quote
from bist.formats.documents import BadRow, Line, Row, bad_row, field_key, no_field, too_long
from bist.formats.files import MAX_LINE_CHARACTERS, FilePath, source_name

QUOTES = "auto", "text", "csv"

_DELIMITERS = "\t;,"
_TITLE_ROWS = 20  # that may stand above the header
_LINES_TO_JUDGE = 2000
_QUOTED = re.compile(r'"(?:[^"]|""|\\")*"')

logger = logging.getLogger(__name__)

_Cells = tuple[int, Sequence[Any]]  # after their line


def _rows(table: Iterable[_Cells | BadRow], source: str, text_field: str) -> Iterator[Row | BadRow]:
    """The header is the first row that names the text's field."""
    rest, titles, names = iter(table), list[_Cells](), list[str]()
    for found in islice(
        (row for row in rest if isinstance(row, BadRow) or _is_filled(row[1])), _TITLE_ROWS
    ):
        if not isinstance(found, BadRow):
            titles.append(found)
            if field_key(text_field) in map(field_key, found[1]):
                names = ["" if cell is None else str(cell).strip() for cell in found[1]]
                break
    if titles and not names:
        line, cells = max(titles, key=lambda title: sum(_is_filled([cell]) for cell in title[1]))
        raise error_at(source, line, no_field(text_field, filter(None, cells), "--text-field"))
    if twice := [name for name, count in Counter(names).items() if name and count > 1]:
        raise error_at(
            source, titles[-1][0], f"the header names the column {quote(twice[0])} twice"
        )
    width = max((place for place, name in enumerate(names, 1) if name), default=0)
    for found in rest:
        if isinstance(found, BadRow):
            yield found
        elif not _is_filled(cells := found[1]):
            continue
        elif len(cells) < width or _is_filled(cells[len(names) :]):
            yield bad_row(source, found[0], f"{len(cells)} cell(s), where the header has {width}")
        else:
            pairs = enumerate(zip(names, cells, strict=False), 1)
            yield Row(found[0], {name or f"column{n}": c for n, (name, c) in pairs if name or c})


def _is_filled(cells: Sequence[Any]) -> bool:
    return any(cell is not None and str(cell).strip() for cell in cells)


def delimited_rows(
    lines: Iterable[Line | None], source: str, text_field: str, quotes: str
) -> Iterator[Row | BadRow]:
    csv.field_size_limit(max(csv.field_size_limit(), 10 * MAX_LINE_CHARACTERS))
    return _rows(_Delimited(filter(None, lines), source, text_field, quotes), source, text_field)


class _Delimited:
    """_Cells between commas, semicolons or tabs. Only between tabs can a quotation mark be text."""

    def __init__(self, lines: Iterator[Line], source: str, text_field: str, quotes: str) -> None:
        self._lines, self._source, self._quotes = lines, source, quotes
        self._ahead, self._key = deque(islice(lines, _TITLE_ROWS)), field_key(text_field)

        def merit(choice: tuple[int, str]) -> tuple[bool, int, int]:
            cells = next(csv.reader([self._ahead[choice[0]][1].strip("\r\n")], delimiter=choice[1]))
            is_header = self._key in map(field_key, cells)
            return is_header, -choice[0] if is_header else 0, len(cells)

        choices = product(range(len(self._ahead)), _DELIMITERS)
        place, self._delimiter = max(choices, key=merit, default=(0, ","))
        self._header, header = self._ahead[place] if self._ahead else (0, "")
        self._width = len(self._quoted([header]) or self._plain(header))
        if quotes == "auto" and (self._delimiter != "\t" or header.startswith('"')):
            self._quotes = "csv"
        # R's write.table quotes all names, and gives its column of row names none.
        following = [self._quoted([text]) for _, text in islice(self._ahead, place + 1, None)]
        widths = {len(cells) for cells in following if cells}
        self._has_row_names = header.startswith('"') and widths == {self._width + 1}
        self._has_row_names &= all(
            text[:1] == '"' for _, text in islice(self._ahead, place + 1, place + 2)
        )
        self._width += self._has_row_names

    def __iter__(self) -> Iterator[_Cells | BadRow]:
        while first := self._next():
            number, line = first
            if not line:
                yield too_long(self._source, number)
            elif number <= self._header:
                yield number, self._quoted([line]) or self._plain(line)
            elif (cells := self._cells(first)) is not None:
                yield number, cells[self._has_row_names :]
            else:
                cause = f"a quotation mark is not closed, or not doubled: {quote(line.strip())}"
                yield bad_row(self._source, number, f"{cause}; if they are text, use --quotes text")

    def _next(self) -> Line | None:
        return self._ahead.popleft() if self._ahead else next(self._lines, None)

    def _plain(self, line: str) -> list[str]:
        return line.rstrip("\r\n").split(self._delimiter)

    def _quoted(self, lines: Iterable[str], **dialect: Any) -> list[str] | None:
        with suppress(csv.Error, StopIteration):
            return next(csv.reader(lines, delimiter=self._delimiter, strict=True, **dialect))
        return None

    def _cells(self, first: Line) -> list[str] | None:
        """A quoted cell may take further lines. If it turns out broken, they are read again."""
        if '"' in first[1] and self._quotes == "auto":
            self._quotes = self._judged(first)
        if '"' not in first[1] or self._quotes == "text":
            return self._plain(first[1])
        misfit, taken = None, list[Line]()

        def lines(escaped: bool) -> Iterator[str]:
            line: Line | None = first
            while line:
                yield line[1].replace('\\"', '""') if escaped else line[1]
                taken.extend(filter(None, [line := self._next()]))

        # As it should be; with R's backslash before a quotation mark; with spaces after commas.
        for escaped, skips in (False, False), (True, False), (False, True):
            cells = self._quoted(lines(escaped), skipinitialspace=skips)
            is_spaced = (
                not skips
                and f'{self._delimiter} "' in first[1]
                and any(c[:2] == ' "' and c[-1] == '"' for c in cells or ())
            )
            if (
                cells
                and len(cells) == self._width
                and not (is_spaced and first[1].count('""') == 0)
            ):
                return cells
            misfit = misfit or (None if taken else cells)
            self._ahead.extendleft(reversed(taken))
            taken.clear()
        return misfit

    def _judged(self, first: Line) -> str:
        """Whether this file's quotation marks are text, by the lines from the first with one."""
        self._ahead.extend(islice(self._lines, max(0, _LINES_TO_JUDGE - len(self._ahead))))
        rows = [self._plain(text) for _, text in (first, *self._ahead) if text.strip()]
        is_whole = [len(row) >= self._width for row in rows]
        cells = [cell for row in compress(rows, is_whole) for cell in row if '"' in cell]
        # A program that quotes would have quoted these, and one that does not has no short rows.
        if any(cell[0] != '"' for cell in cells) or (
            all(is_whole) and not all(map(_QUOTED.fullmatch, cells))
        ):
            return "text"
        if not all(is_whole) or any('"' in cell[1:-1] for cell in cells):
            return "csv"
        choice = "csv" if all("," in cell for cell in cells) else "text"  # Excel quotes those
        read_as, other = ("text", "csv") if choice == "text" else ("CSV's, and dropped", "text")
        cause = (
            f"the quotation marks around cells can be read in two ways, and are taken as {read_as}"
        )
        logger.warning("%s", error_at(self._source, first[0], cause, f"else use --quotes {other}"))
        return choice


@contextmanager
def _library_errors(source: str, kind: str) -> Iterator[None]:
    try:
        yield
    except (BistError, FileNotFoundError, MemoryError):
        raise
    except Exception as error:  # a damaged file fails in many ways
        raise BistError(f"{source}: cannot be read as {kind}: {quote(str(error), 100)}") from None


def _plain_value(value: Any) -> Any:
    """As JSON can hold it."""
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat().removesuffix("T00:00:00")
    return None if isinstance(value, float) and not math.isfinite(value) else value


def excel_rows(path: FilePath, text_field: str) -> Iterator[Row | BadRow]:
    """Of the first sheet. A number in the text's column is text."""
    from openpyxl import load_workbook
    from openpyxl.utils.escape import unescape

    with (
        _library_errors(source := source_name(path), "an Excel workbook"),
        open(path, "rb") as stream,
    ):
        sheet = load_workbook(stream, read_only=True, data_only=True).worksheets[0]
        sheet.reset_dimensions()  # which some programs state wrongly
        widest, key = 0, field_key(text_field)

        def cells(row: Sequence[Any]) -> list[Any]:
            nonlocal widest
            own = [unescape(cell) if isinstance(cell, str) else _plain_value(cell) for cell in row]
            return own + [None] * ((widest := max(widest, len(own))) - len(own))

        for row in _rows(
            enumerate(map(cells, sheet.iter_rows(values_only=True)), 1), source, text_field
        ):
            if isinstance(row, Row):
                texts = {
                    n: str(c)
                    for n, c in row.fields.items()
                    if field_key(n) == key and c is not None
                }
                row = Row(row.line, {**row.fields, **texts})
            yield row


def parquet_library() -> Any:
    if not find_spec("pyarrow"):
        raise missing_extra("Parquet needs PyArrow", "parquet")
    import pyarrow.parquet

    return pyarrow


def parquet_rows(path: FilePath) -> Iterator[Row]:
    arrow = parquet_library()
    with _library_errors(source_name(path), "Parquet"), open(path, "rb") as stream:
        batches = arrow.parquet.ParquetFile(stream).iter_batches(batch_size=1000)
        for number, row in enumerate((row for batch in batches for row in batch.to_pylist()), 1):
            yield Row(number, {name: _plain_value(value) for name, value in row.items()})
