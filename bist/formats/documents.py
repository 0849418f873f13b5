"""Tables of documents, as JSON Lines or from a spreadsheet: a text, an id and metadata a row."""

import csv
import json
import re
import sqlite3
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from bist.core.document import Heading, one_line
from bist.core.errors import BistError, error_at, quote
from bist.formats.files import MAX_LINE_CHARACTERS

FORMATS_BY_SUFFIX = {".jsonl": "jsonl", ".ndjson": "jsonl", ".csv": "csv", ".tsv": "csv"}
NOT_IN_TEXT = re.compile("[\0\ud800-\udfff]")

_DELIMITERS = "\t;,"


class BadRow(NamedTuple):
    message: str


class Row(NamedTuple):
    line: int
    fields: Mapping[str, Any]


Lines = Iterator[tuple[int, str] | None]  # each with its number; None is a pause


def numbered_lines(chunks: Iterable[list[str]]) -> Lines:
    count = 0
    for lines in chunks:
        yield from enumerate(lines, count + 1) if lines else [None]
        count += len(lines)


def json_rows(lines: Lines, source: str) -> Iterator[Row | BadRow | None]:
    for item in lines:
        if not item:
            yield None
        elif text := item[1].lstrip("\ufeff").strip():
            try:
                fields = json.loads(text, strict=False, parse_constant=lambda _: None)
            except (ValueError, RecursionError):
                fields = None
            cause = f"expected one JSON object on each line: {quote(text)}"
            yield Row(item[0], fields) if isinstance(fields, dict) else _bad(source, item[0], cause)


def spreadsheet_rows(lines: Lines, source: str, text_field: str) -> Iterator[Row | BadRow]:
    """The first row names the fields, and shows what separates them."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARACTERS))
    rest, again = filter(None, lines), deque[tuple[int, str]]()
    names: list[str] = []
    delimiter = ""
    while first := again.popleft() if again else next(rest, None):
        number, line = first
        if not names and (not line.strip(_DELIMITERS + ' "') or re.fullmatch('"?sep=."?', line)):
            continue
        delimiter = delimiter or _delimiter(line, text_field)
        cells = _cells(line, delimiter, len(names), rest, again)
        if cells is None:
            yield _bad(
                source, number, f"a quotation mark is not closed, or not doubled: {quote(line)}"
            )
        elif not names:
            names = _header(cells, text_field, source, number)
        elif any(map(str.strip, cells[len(names) :])):
            yield _bad(source, number, f"{len(cells)} cells, where the header has {len(names)}")
        elif any(map(str.strip, cells)):
            pairs = enumerate(zip(names, cells, strict=False), 1)
            yield Row(
                number, {name or f"column{n}": cell for n, (name, cell) in pairs if name or cell}
            )


def _delimiter(header: str, text_field: str) -> str:
    def merit(delimiter: str) -> tuple[bool, int]:
        names = [_key(name) for name in next(csv.reader([header], delimiter=delimiter))]
        return _key(text_field) in names, len(names)

    return max(_DELIMITERS, key=merit)


def _cells(
    line: str,
    delimiter: str,
    width: int,
    rest: Iterator[tuple[int, str]],
    again: deque[tuple[int, str]],
) -> list[str] | None:
    """A quoted cell may take further lines. If it turns out broken, they are to be read `again`."""
    cells, taken = line.split(delimiter), list[tuple[int, str]]()
    if '"' not in line:
        return cells

    def lines() -> Iterator[str]:
        yield line + "\n"
        while item := again.popleft() if again else next(rest, None):
            taken.append(item)
            yield item[1] + "\n"

    try:
        return next(csv.reader(lines(), delimiter=delimiter, strict=True, skipinitialspace=True))
    except csv.Error:
        again.extendleft(reversed(taken))
        return (
            cells if delimiter == "\t" and len(cells) == width else None
        )  # plain TSV has no quoting


def _header(cells: list[str], text_field: str, source: str, line: int) -> list[str]:
    names = [cell.strip() for cell in cells]
    keys = list(filter(None, map(_key, names)))
    if len(set(keys)) < len(keys):
        raise error_at(source, line, "the header names a column twice")
    if _key(text_field) not in keys:
        raise error_at(source, line, _no_field(text_field, names, "--text-field"))
    return names


def _key(name: object) -> str:
    return str(name).strip().casefold()


def _no_field(wanted: str, names: Iterable[object], flag: str) -> str:
    others = quote(", ".join(map(str, names)), 80)
    return f"there is no field {quote(wanted)}, only {others}; see {flag}"


def _bad(source: str, line: int, cause: str) -> BadRow:
    return BadRow(str(error_at(source, line, cause)))


class Documents:
    """Makes documents of rows. Their ids wait on disk, so that memory stays flat."""

    def __init__(self, text_field: str, id_field: str | None) -> None:
        self._text_field, self._id_field = text_field, id_field
        self._ids = sqlite3.connect("", check_same_thread=False)
        self._ids.execute("CREATE TABLE ids (id TEXT PRIMARY KEY, place TEXT) WITHOUT ROWID")

    def close(self) -> None:
        self._ids.close()

    def __call__(self, row: Row, source: str, default_id: Any) -> tuple[Heading, str] | BadRow:
        meta = dict(row.fields)
        try:
            text = _taken(meta, self._text_field, "--text-field")
            name = _taken(meta, self._id_field or "id", self._id_field and "--id-field")
            text = "" if text is None or text != text else text  # pandas has NaN for no text
            if not isinstance(text, str) or NOT_IN_TEXT.search(text):
                raise BistError("the text must be a string, without NUL or half a surrogate pair")
            heading = Heading(name if one_line(name) else default_id, meta, source, row.line)
            self.claim(heading)
        except BistError as error:
            return _bad(source, row.line, str(error))
        return heading, text

    def claim(self, heading: Heading) -> None:
        name, place = one_line(heading.id), one_line(f"{heading.source}:{heading.line or 1}")
        try:
            self._ids.execute("INSERT INTO ids VALUES (?, ?)", (name, place))
        except sqlite3.IntegrityError:
            [first] = self._ids.execute("SELECT place FROM ids WHERE id = ?", [name]).fetchone()
            raise BistError(f"the id {quote(name)} is also that of {first}") from None


def _taken(fields: dict[str, Any], name: str, required_by: str | None) -> Any:
    """Remove a field, in whatever case its name is written."""
    found = name if name in fields else next((n for n in fields if _key(n) == _key(name)), None)
    if found is None and required_by:
        raise BistError(_no_field(name, fields, required_by))
    return None if found is None else fields.pop(found)
