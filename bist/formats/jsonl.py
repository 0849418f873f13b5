"""Reading JSON Lines: a document on each line, as an object."""

import json
import math
from collections.abc import Iterator

from bist.core.errors import quote
from bist.formats.inputs import Input
from bist.formats.rows import TOO_LONG, Row, TableLine, segments_of_rows, table_lines
from bist.formats.segment import PAUSE, Pause, Segment


def read(file: Input) -> Iterator[Segment | Pause]:
    return segments_of_rows(_rows(file), file)


def _rows(file: Input) -> Iterator[Row | Pause]:
    for line in table_lines(file):
        if line is PAUSE:
            yield PAUSE
        elif line.is_too_long:
            yield Row(line.number, error=TOO_LONG)
        elif not line.text.isspace():
            yield _row_of(line)


def _row_of(line: TableLine) -> Row:
    text = line.text.strip()
    try:
        fields = json.loads(text, strict=False, parse_float=_number, parse_constant=lambda _: None)
    except (ValueError, RecursionError):
        fields = None
    if not isinstance(fields, dict):
        return Row(line.number, error=f"expected one JSON object on each line: {quote(text)}")
    return Row(line.number, fields)


def _number(text: str) -> float | str:
    """Parse a float. One that overflows stays text, since JSON has no infinity."""
    value = float(text)
    return value if math.isfinite(value) else text
