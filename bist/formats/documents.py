"""Documents from rows: each has a text, an id and metadata."""

import json
import math
import re
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from bist.core.document import DocumentMetadata, one_line
from bist.core.errors import BistError, error_at, quote
from bist.formats.files import MAX_LINE_CHARACTERS

NOT_IN_TEXT = re.compile("[\0\ud800-\udfff]")

_LINE = re.compile(r"[^\r\n]*(?:\r\n|\n|\r(?=.))", re.DOTALL)


class BadRow(NamedTuple):
    message: str


class Row(NamedTuple):
    line: int
    fields: Mapping[str, Any]


Line = tuple[int, str]  # its number, and its text with its end; or "", if it is too long


def numbered_lines(chunks: Iterable[str]) -> Iterator[Line | None]:
    """None passes on a pause."""
    number, rest, is_long = 0, "", False
    for chunk in chunks:
        if not chunk:
            yield None
        rest, done = rest + chunk, 0
        while line := _LINE.match(rest, done):
            number, done = number + 1, line.end()
            yield (
                number,
                "" if is_long or len(line[0]) > MAX_LINE_CHARACTERS else line[0].lstrip("\ufeff"),
            )
            is_long = False
        if len(rest := rest[done:]) > MAX_LINE_CHARACTERS:
            rest, is_long = rest[-1:], True
    if rest.lstrip("\ufeff"):
        yield number + 1, "" if is_long else rest.lstrip("\ufeff")


def too_long(source: str, line: int) -> BadRow:
    cause = f"a row of over {MAX_LINE_CHARACTERS:,} characters; a text file may be of any length"
    return bad_row(source, line, cause)


def json_rows(lines: Iterable[Line | None], source: str) -> Iterator[Row | BadRow | None]:
    def number(text: str) -> float | str:
        return value if math.isfinite(value := float(text)) else text  # JSON has no infinity

    for item in lines:
        if not item or not item[1]:
            yield item and too_long(source, item[0])
        elif text := item[1].strip():
            try:
                found = json.loads(
                    text, strict=False, parse_float=number, parse_constant=lambda _: None
                )
            except (ValueError, RecursionError):
                found = None
            cause = f"expected one JSON object on each line: {quote(text)}"
            yield (
                Row(item[0], found) if isinstance(found, dict) else bad_row(source, item[0], cause)
            )


def field_key(name: object) -> str:
    return str(name).strip().casefold()


def no_field(wanted: str, names: Iterable[object], flag: str) -> str:
    others = quote(", ".join(map(str, names)), 80)
    return f"there is no field {quote(wanted)}, only {others}; see {flag}"


def bad_row(source: str, line: int, cause: str) -> BadRow:
    return BadRow(str(error_at(source, line, cause)))


class Documents:
    """Makes documents of rows. Their ids wait on disk, so that memory stays flat."""

    def __init__(self, text_field: str, id_field: str | None) -> None:
        self._text_field, self._id_field, self._has_ids = text_field, id_field, False
        self._ids = sqlite3.connect("", check_same_thread=False)
        self._ids.execute("CREATE TABLE ids (id TEXT PRIMARY KEY, place TEXT) WITHOUT ROWID")

    def close(self) -> None:
        self._ids.close()

    def __call__(
        self, row: Row, source: str, prefix: str, number: int
    ) -> tuple[DocumentMetadata, str] | BadRow:
        """One without an id is named by its `number`, in a way that no given id is likely to be."""
        meta = dict(row.fields)
        self._has_ids |= field_key(self._id_field or "id") in map(field_key, meta)
        default_id = f"{prefix}row-{number}" if self._has_ids else f"{prefix}{number}"
        try:
            text = _taken(meta, self._text_field, "--text-field")
            name = _taken(meta, self._id_field or "id", self._id_field and "--id-field")
            text = "" if text is None or text != text else text  # pandas has NaN for no text
            if not isinstance(text, str) or NOT_IN_TEXT.search(text):
                raise BistError("the text must be a string, without NUL or half a surrogate pair")
            document = DocumentMetadata(
                name if one_line(name) else default_id, meta, source, row.line
            )
            self.claim(document)
        except BistError as error:
            return bad_row(source, row.line, str(error))
        return document, text

    def claim(self, document: DocumentMetadata) -> None:
        name, place = one_line(document.id), one_line(f"{document.source}:{document.line or 1}")
        try:
            self._ids.execute("INSERT INTO ids VALUES (?, ?)", (name, place))
        except sqlite3.IntegrityError:
            [first] = self._ids.execute("SELECT place FROM ids WHERE id = ?", [name]).fetchone()
            raise BistError(f"the id {quote(name)} is also that of {first}") from None


def _taken(fields: dict[str, Any], name: str, required_by: str | None) -> Any:
    """Remove a field, in whatever case its name is written."""
    found = (
        name
        if name in fields
        else next((n for n in fields if field_key(n) == field_key(name)), None)
    )
    if found is None and required_by:
        raise BistError(no_field(name, fields, required_by))
    return None if found is None else fields.pop(found)
