"""Writing rows as JSON, CSV, TSV, an Excel sheet or Parquet, in flat memory."""

import csv
import io
import json
import os
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import chain, count, islice
from tempfile import TemporaryFile
from typing import IO, Any, BinaryIO, TypeVar

from bist.core.document import one_line
from bist.core.errors import BistError, quote
from bist.formats.files import (
    STANDARD_STREAM,
    File,
    compression_of,
    format_suffix,
    is_named,
    source_name,
)
from bist.formats.output import atomic_output, format_for, write_text
from bist.formats.parquet import parquet_library

TABLE_FORMATS = "jsonl", "json", "csv", "tsv", "xlsx", "parquet"
OUTPUT_FORMATS = "conll", *TABLE_FORMATS
SHEET_ROWS = 1_048_575  # that an Excel sheet holds below its header

_BINARY_FORMATS = "xlsx", "parquet"
_LONGEST_SHEET_CELL = 32_767  # characters
_ROWS_AT_ONCE = 1000
_PARQUET_GROUP_ROWS = 20_000

# Where a spreadsheet may start a formula: in a cell, or after what it may take for a cell's end.
_FORMULA_START = re.compile(
    r"""(?:^|(?<=[;,\t\r\n]))(?=[\s"]*[=+\-@\uff1d\uff0b\uff0d\uff20])|^(?=[\t\r])"""
)
_NUMBER = re.compile(r"[-+]?[0-9]*[.,]?[0-9]+")
# Some readers end a line at the first three, and half a surrogate pair has no UTF-8.
_ESCAPED_IN_JSON = re.compile("[\x85\u2028\u2029\ud800-\udfff]")

TableRow = dict[str, Any]
Item = TypeVar("Item")


def output_format_of(output: File, named: str | None, default: str = "conll") -> str:
    """Choose the format of a parse: the `named` one, that of the suffix, or the `default`.

    What cannot be written is refused here, before any work is done.
    """
    if named not in (None, *OUTPUT_FORMATS):
        raise BistError(f"the output's format must be one of {', '.join(OUTPUT_FORMATS)}")
    others = [name for name in OUTPUT_FORMATS if name != default]
    chosen = format_for(output, named, [default, *others])
    is_plain_file = is_named(output) and output != STANDARD_STREAM and not compression_of(output)
    if chosen in _BINARY_FORMATS and not is_plain_file:
        raise BistError(f"{chosen} needs a file of its own, such as words.{chosen}, as the output")
    if chosen == "parquet":
        parquet_library()
    return chosen


def write_table(
    output: File,
    rows: Iterable[TableRow],
    first_columns: Iterable[str],
    table_format: str,
    encoding: str = "utf-8",
) -> None:
    """Even an empty table has the `first_columns`. JSON is always UTF-8."""
    if table_format == "jsonl":
        write_text(output, (_json(row) + "\n" for row in rows))
    elif table_format == "json":
        write_text(output, _json_array(rows))
    elif table_format in _BINARY_FORMATS:
        _write_binary(source_name(output), rows, first_columns, table_format)
    else:
        lines = _delimited_lines(rows, first_columns, "," if table_format == "csv" else "\t")
        write_text(output, lines, _encoding_for_spreadsheets(output, encoding))


def _json(row: TableRow) -> str:
    line = json.dumps(row, ensure_ascii=False, default=str)
    return _ESCAPED_IN_JSON.sub(lambda match: f"\\u{ord(match[0]):04x}", line)


def _json_array(rows: Iterable[TableRow]) -> Iterator[str]:
    yield "["
    separator = "\n"
    for row in rows:
        yield separator + _json(row)
        separator = ",\n"
    yield "\n]\n"


class _SpooledRows:
    """All rows, kept in a file. The header must wait for them: the last may bring a new column."""

    def __init__(
        self, file: IO[str], rows: Iterable[TableRow], first_columns: Iterable[str]
    ) -> None:
        self._file = file
        self.count = 0
        # For each column, in order, the types of its cells.
        self.types: dict[str, set[type]] = {name: set() for name in first_columns}
        for batch in _batches(rows, _ROWS_AT_ONCE):
            self.types |= {name: set() for row in batch for name in row if name not in self.types}
            columns = [[_cell(row.get(name)) for row in batch] for name in self.types]
            for types, cells in zip(self.types.values(), columns, strict=True):
                types.update(map(type, cells))
            file.write(json.dumps(columns) + "\n")
            self.count += len(batch)

    @property
    def header(self) -> tuple[str, ...]:
        return tuple(self.types)

    def __iter__(self) -> Iterator[tuple[Any, ...]]:
        self._file.seek(0)
        for columns in map(json.loads, self._file):
            empty_column = [None] * len(columns[0])
            # These first appeared in a later batch.
            later_columns = [empty_column] * (len(self.types) - len(columns))
            yield from zip(*columns, *later_columns, strict=True)


def _batches(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    rest = iter(items)
    while batch := list(islice(rest, size)):
        yield batch


def _cell(value: Any) -> Any:
    """The value as text, as a number that a spreadsheet holds exactly, or as None."""
    if type(value) is str:
        # Half a surrogate pair cannot be written, and becomes a question mark.
        return value if value.isascii() else value.encode(errors="replace").decode()
    is_exact_number = isinstance(value, int | float) and abs(value) < 2**53
    return value if value is None or is_exact_number else one_line(value)


def _encoding_for_spreadsheets(output: File, encoding: str) -> str:
    """Without a byte-order mark, a spreadsheet takes UTF-8 for its local code page."""
    may_be_opened_by_a_click = format_suffix(output) and not compression_of(output)
    is_utf_8 = encoding.lower() in ("utf-8", "utf8")
    return "utf-8-sig" if may_be_opened_by_a_click and is_utf_8 else encoding


def _delimited_lines(
    rows: Iterable[TableRow], first_columns: Iterable[str], delimiter: str
) -> Iterator[str]:
    with TemporaryFile("w+", encoding="utf-8") as file:
        spooled = _SpooledRows(file, rows, first_columns)
        for batch in _batches(chain([spooled.header], spooled), _ROWS_AT_ONCE):
            text = io.StringIO()
            csv.writer(text, delimiter=delimiter).writerows(map(_defused, row) for row in batch)
            yield text.getvalue()


@lru_cache(1 << 14, typed=True)
def _defused(cell: Any) -> Any:
    """An apostrophe keeps a spreadsheet from running text as a formula."""
    if isinstance(cell, str) and not _NUMBER.fullmatch(cell):
        return _FORMULA_START.sub("'", cell)
    return cell


def _write_binary(
    path: str, rows: Iterable[TableRow], first_columns: Iterable[str], table_format: str
) -> None:
    with atomic_output(path) as stream, TemporaryFile("w+", encoding="utf-8") as file:
        spooled = _SpooledRows(file, rows, first_columns)
        if table_format == "parquet":
            _write_parquet(stream, spooled)
        elif spooled.count <= SHEET_ROWS:
            _write_sheet(stream, spooled)
        else:
            rescued = _save_as_json_lines(spooled, beside=path)
            cause = f"an Excel sheet holds only {SHEET_ROWS:,} rows"
            raise BistError(f"{path}: {cause}, so these {spooled.count:,} are in {rescued} instead")


def _write_sheet(stream: BinaryIO, rows: _SpooledRows) -> None:
    from xlsxwriter import Workbook

    with Workbook(stream, {"constant_memory": True, "use_zip64": True}) as book:
        sheet = book.add_worksheet()
        sheet.freeze_panes(1, 0)
        for row, cells in enumerate(chain([rows.header], rows)):
            for column, cell in enumerate(cells):
                if not isinstance(cell, str):
                    sheet.write(row, column, cell)
                elif len(cell) > _LONGEST_SHEET_CELL:
                    cause = f"a cell of a sheet holds {_LONGEST_SHEET_CELL:,} characters"
                    raise BistError(f"{cause}: {quote(cell)}")
                elif cell.startswith("<r>") and cell.endswith("</r>"):
                    # The library would take this for its own markup, unless it comes in pieces.
                    sheet.write_rich_string(row, column, cell[:1], cell[1:2], cell[2:])
                else:
                    sheet.write_string(row, column, cell)


def _save_as_json_lines(rows: _SpooledRows, beside: str) -> str:
    """Save the rows under a name that no file has, and return that."""
    names = (f"{beside}{number or ''}.jsonl" for number in count())
    path = next(name for name in names if not os.path.exists(name))
    header = rows.header
    write_table(path, (dict(zip(header, cells, strict=True)) for cells in rows), (), "jsonl")
    return path


def _write_parquet(stream: BinaryIO, rows: _SpooledRows) -> None:
    arrow = parquet_library()
    column_types = [_parquet_type(types) for types in rows.types.values()]
    schema = arrow.schema(list(zip(rows.header, column_types, strict=True)))
    with arrow.parquet.ParquetWriter(stream, schema) as writer:
        for batch in _batches(rows, _PARQUET_GROUP_ROWS):
            columns = [list(cells) for cells in zip(*batch, strict=True)]
            for cells, column_type in zip(columns, column_types, strict=True):
                if column_type == "string":
                    cells[:] = [None if cell is None else str(cell) for cell in cells]
            writer.write_table(arrow.table(columns, schema=schema))


def _parquet_type(cell_types: set[type]) -> str:
    """A column that mixes text and numbers is text."""
    types = cell_types - {type(None)}
    if types == {bool}:
        return "bool"
    if types == {int}:
        return "int64"
    if types in ({float}, {float, int}):
        return "float64"
    return "string"
