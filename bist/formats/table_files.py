"""Writing rows as JSON, CSV, TSV, an Excel sheet or Parquet, in flat memory."""

import csv
import io
import json
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from functools import lru_cache
from itertools import chain, count, islice
from tempfile import TemporaryFile
from typing import Any, BinaryIO, cast

from bist.core.document import one_line
from bist.core.errors import BistError, quote
from bist.formats.files import (
    STANDARD_STREAM,
    File,
    FilePath,
    compression_of,
    format_suffix,
    is_named,
)
from bist.formats.output import atomic_output, format_for, write_text
from bist.formats.spreadsheets import parquet_library

TABLE_FORMATS = "jsonl", "json", "csv", "tsv", "xlsx", "parquet"
OUTPUT_FORMATS = "conll", *TABLE_FORMATS
SHEET_ROWS = 1_048_575  # below the header
FULL_SHEET = f"an Excel sheet holds only {SHEET_ROWS:,} rows"

# Where a spreadsheet may start a formula: in a cell, or after what it may take for a cell's end.
_FORMULA = re.compile(
    r"""(?:^|(?<=[;,\t\r\n]))(?=[\s"]*[=+\-@\uff1d\uff0b\uff0d\uff20])|^(?=[\t\r])"""
)
_NUMBER = re.compile(r"[-+]?[0-9]*[.,]?[0-9]+")
_LONGEST_CELL = 32_767  # of a sheet
_ROWS_AT_ONCE = 20_000

TableRow = dict[str, Any]


def output_format_of(output: File, named: str | None, default: str = "conll") -> str:
    """It is checked before any work is done."""
    if named not in (None, *OUTPUT_FORMATS):
        raise BistError(f"the output's format must be one of {', '.join(OUTPUT_FORMATS)}")
    kind = format_for(output, named, [default, *(f for f in OUTPUT_FORMATS if f != default)])
    if kind in ("xlsx", "parquet") and (
        not is_named(output) or output == STANDARD_STREAM or compression_of(output)
    ):
        raise BistError(f"{kind} needs a file of its own, such as words.{kind}, as the output")
    if kind == "parquet":
        parquet_library()
    return kind


def write_table(
    output: File, rows: Iterable[TableRow], first: Iterable[str], kind: str, encoding: str = "utf-8"
) -> None:
    """`first` are the columns that even an empty table has. JSON is always UTF-8."""
    if kind == "jsonl":
        return write_text(output, (_json(row) + "\n" for row in rows))
    if kind == "json":
        items = (f"{',' if number else ''}\n{_json(row)}" for number, row in enumerate(rows))
        return write_text(output, chain("[", items, ["\n]\n"]))
    with ExitStack() as stack:
        if kind in ("xlsx", "parquet"):
            stream = stack.enter_context(atomic_output(cast(FilePath, output)))
            waiting = _Waiting(stack, rows, first)
            if kind == "xlsx" and waiting.count > SHEET_ROWS:
                raise _saved_otherwise(waiting, os.fspath(cast(FilePath, output)))
            return (_write_sheet if kind == "xlsx" else _write_parquet)(stream, waiting)
        # Without a byte-order mark, a spreadsheet takes UTF-8 for its local code page.
        is_marked = (
            format_suffix(output)
            and not compression_of(output)
            and re.fullmatch("(?i)utf-?8", encoding)
        )
        lines = _delimited_lines(stack, rows, first, "," if kind == "csv" else "\t")
        write_text(output, lines, "utf-8-sig" if is_marked else encoding)


def _json(row: Any) -> str:
    line = json.dumps(row, ensure_ascii=False, default=str)
    # Some readers end a line at these, and half a surrogate pair has no UTF-8.
    return re.sub("[\x85\u2028\u2029\ud800-\udfff]", lambda c: f"\\u{ord(c[0]):04x}", line)


class _Waiting:
    """The last document may bring a new field, so the rows wait on disk for their header."""

    def __init__(self, stack: ExitStack, rows: Iterable[TableRow], first: Iterable[str]) -> None:
        self._file, self.count = stack.enter_context(TemporaryFile("w+", encoding="utf-8")), 0  # noqa: SIM115
        self.types: dict[str, set[type]] = {name: set() for name in first}
        rows = iter(rows)
        while some := list(islice(rows, 1000)):
            self.types |= {name: set() for row in some for name in row if name not in self.types}
            columns = [[_cell(row.get(name)) for row in some] for name in self.types]
            for seen, cells in zip(self.types.values(), columns, strict=True):
                seen.update(map(type, cells))
            self._file.write(json.dumps(columns) + "\n")
            self.count += len(some)

    def __iter__(self) -> Iterator[tuple[Any, ...]]:
        self._file.seek(0)
        for columns in map(json.loads, self._file):
            later = [[None] * len(columns[0])] * (len(self.types) - len(columns))
            yield from zip(*columns, *later, strict=True)


def _cell(value: Any) -> Any:
    if type(value) is str:
        return value if value.isascii() else value.encode(errors="replace").decode()
    is_number = isinstance(value, int | float) and abs(value) < 2**53  # or it would lose digits
    return value if value is None or is_number else one_line(value)


def _delimited_lines(
    stack: ExitStack, rows: Iterable[TableRow], first: Iterable[str], delimiter: str
) -> Iterator[str]:
    waiting, text = _Waiting(stack, rows, first), io.StringIO()
    writer, cells = csv.writer(text, delimiter=delimiter), chain([waiting.types], waiting)
    while some := list(islice(cells, 1000)):
        writer.writerows(map(_defused, row) for row in some)
        yield text.getvalue()
        text.seek(0)
        text.truncate()


@lru_cache(1 << 14, typed=True)
def _defused(cell: Any) -> Any:
    """An apostrophe keeps a spreadsheet from running text as a formula."""
    return (
        _FORMULA.sub("'", cell) if isinstance(cell, str) and not _NUMBER.fullmatch(cell) else cell
    )


def _write_sheet(stream: BinaryIO, rows: _Waiting) -> None:
    from xlsxwriter import Workbook

    with Workbook(stream, {"constant_memory": True, "use_zip64": True}) as book:
        sheet = book.add_worksheet()
        sheet.freeze_panes(1, 0)
        for number, cells in enumerate(chain([rows.types], rows)):
            for place, cell in enumerate(cells):
                if not isinstance(cell, str):
                    sheet.write(number, place, cell)
                elif len(cell) > _LONGEST_CELL:
                    raise BistError(
                        f"a cell of a sheet holds {_LONGEST_CELL:,} characters: {quote(cell)}"
                    )
                elif cell.startswith("<r>") and cell.endswith("</r>"):  # the library's own markup
                    sheet.write_rich_string(number, place, cell[:1], cell[1:2], cell[2:])
                else:
                    sheet.write_string(number, place, cell)


def _saved_otherwise(rows: _Waiting, output: str) -> BistError:
    path = next(name for n in count() if not os.path.exists(name := f"{output}{n or ''}.jsonl"))
    write_table(path, (dict(zip(rows.types, cells, strict=True)) for cells in rows), (), "jsonl")
    return BistError(f"{output}: {FULL_SHEET}, so these {rows.count:,} are in {path} instead")


def _write_parquet(stream: BinaryIO, rows: _Waiting) -> None:
    """A column of mixed kinds is text."""
    arrow, cells = parquet_library(), iter(rows)
    numbers = {(bool,): "bool", (int,): "int64", (float,): "float64", (float, int): "float64"}
    found = (sorted(seen - {type(None)}, key=str) for seen in rows.types.values())
    kinds = [numbers.get(tuple(seen), "string") for seen in found]
    schema = arrow.schema(list(zip(rows.types, kinds, strict=True)))
    with arrow.parquet.ParquetWriter(stream, schema) as writer:
        while some := list(islice(cells, _ROWS_AT_ONCE)):
            columns = [
                [cell if cell is None or kind != "string" else str(cell) for cell in own]
                for kind, own in zip(kinds, zip(*some, strict=True), strict=True)
            ]
            writer.write_table(arrow.table(columns, schema=schema))
