"""A table of forms, lemmas and tags: a plain one, or one of UniMorph's."""

import csv
import re
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple
from unicodedata import normalize

from bist.core.errors import BistError, error_at, quote
from bist.core.word import UPOS_TAGS
from bist.formats.files import Digest, FilePath, source_name
from bist.formats.lines import read_line_chunks

_UNIMORPH = {tag: tag for tag in UPOS_TAGS} | {
    **dict.fromkeys(["V", "V.PTCP", "V.MSDR", "V.CVB"], "VERB"),
    **{"N": "NOUN", "PRO": "PRON", "ART": "DET", "CONJ": "CCONJ", "COMP": "SCONJ"},
}
_FEATURE_BREAK = re.compile("[;|]")
_ROWS_TO_JUDGE = 1000


class Listed(NamedTuple):
    form: str
    lemma: str
    upos: str


def read_lexicon(path: FilePath, digest: Digest | None = None) -> Iterator[Listed]:
    """Rows are form, lemma and UPOS; or, as UniMorph has them, lemma, form and features."""
    rows = _rows(path, digest)
    first = [row for _, row in zip(range(_ROWS_TO_JUDGE), rows, strict=False)]
    if first and [cell.lower() for cell in first[0][1][:2]] == ["form", "lemma"]:
        del first[0]
    if not first:
        raise BistError(f"{source_name(path)}: the lexicon is empty")
    is_unimorph = any(";" in cells[2] or cells[2] in ("N", "V") for _, cells in first)
    for line, (one, other, tag, *_) in chain(first, rows):
        if is_unimorph:
            if tags := [_UNIMORPH[part] for part in _FEATURE_BREAK.split(tag) if part in _UNIMORPH]:
                yield Listed(other, one, tags[0])
        elif tag.upper() in UPOS_TAGS:
            yield Listed(one, other, tag.upper())
        else:
            raise error_at(source_name(path), line, f"{quote(tag)} is no UPOS tag, such as NOUN")


def lexicon_lines(path: FilePath, digest: Digest | None) -> Iterator[str]:
    """--encoding is the treebank's, and would misread the lexicons that are published."""
    try:
        yield from chain.from_iterable(read_line_chunks(path, "utf-8", digest=digest))
    except BistError as error:
        raise BistError(error.cause, "a lexicon is text in UTF-8") from None


def _rows(path: FilePath, digest: Digest | None) -> Iterator[tuple[int, list[str]]]:
    for number, line in enumerate(lexicon_lines(path, digest), 1):
        if not (line := normalize("NFC", line.strip().lstrip("\ufeff"))) or line[0] == "#":
            continue
        # Spreadsheets quote a cell that holds a quotation mark.
        cells = next(csv.reader([line], "excel-tab")) if line[0] == '"' else line.split("\t")
        if len(cells := [cell.strip() for cell in cells]) < 3 or not all(cells[:3]):
            cause = f"expected a form, a lemma and a tag, separated by tabs: {quote(line)}"
            raise error_at(source_name(path), number, cause)
        yield number, cells
