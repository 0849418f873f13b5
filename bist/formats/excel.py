"""Reading the first sheet of an Excel workbook: a document in each row."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from bist.formats.inputs import Input
from bist.formats.rows import (
    Cells,
    Row,
    field_key,
    library_errors,
    plain_value,
    rows_below_header,
    segments_of_rows,
)
from bist.formats.segment import Pause, Segment


def read(file: Input) -> Iterator[Segment | Pause]:
    return segments_of_rows(_rows(file), file)


def _rows(file: Input) -> Iterator[Row]:
    from openpyxl import load_workbook

    path = file.path("xlsx")
    with library_errors(path, "an Excel workbook"), open(path, "rb") as stream:
        sheet = load_workbook(stream, read_only=True, data_only=True).worksheets[0]
        sheet.reset_dimensions()  # which some programs state wrongly
        for row in rows_below_header(_cells(sheet.iter_rows(values_only=True)), file):
            yield _with_text_as_string(row, file.options.text_field)


def _cells(sheet_rows: Iterable[Sequence[Any]]) -> Iterator[Cells]:
    """A sheet leaves out the empty cells at the end of a row, so each is filled up."""
    from openpyxl.utils.escape import unescape

    width = 0
    for line, row in enumerate(sheet_rows, 1):
        values = [unescape(cell) if isinstance(cell, str) else plain_value(cell) for cell in row]
        width = max(width, len(values))
        yield Cells(line, values + [None] * (width - len(values)))


def _with_text_as_string(row: Row, text_field: str) -> Row:
    """Excel stores a text such as "42" as a number."""
    fields = dict(row.fields)
    for name, value in row.fields.items():
        if field_key(name) == field_key(text_field) and value is not None:
            fields[name] = str(value)
    return row._replace(fields=fields)
