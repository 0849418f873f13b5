"""Any input as a stream of items: files and folders, of sentences, text or documents."""

import logging
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from itertools import chain
from typing import Any

from bist.core.document import DocumentMetadata
from bist.core.errors import BistError
from bist.core.sentence import FEATS, LEMMA, XPOS, Sentence
from bist.core.word import is_empty
from bist.formats import text
from bist.formats.conll import Block, split_blocks, starts_like_conll
from bist.formats.documents import BadRow, Documents, Row, json_rows, numbered_lines
from bist.formats.files import (
    MAX_LINE_CHARACTERS,
    STANDARD_STREAM,
    Digest,
    File,
    checksum,
    format_suffix,
    is_named,
    line_chunks,
    read_text,
    source_name,
)
from bist.formats.sources import Source
from bist.formats.spreadsheets import delimited_rows, excel_rows, parquet_rows
from bist.formats.text import Passage
from bist.languages.model_languages import language_in_name
from bist.languages.names import NAMES
from bist.parsing.options import DOCUMENT_FORMATS, Options

logger = logging.getLogger(__name__)

Item = Block | Passage | Sentence | BadRow

_SNIFFED = 5000  # characters
_SEARCHED = 200  # sentences
_MAY_BE_EMPTY = LEMMA, XPOS, FEATS
_TABLE_SUFFIXES = ".csv", ".tsv", ".jsonl", ".ndjson"
_LIKE_A_TABLE = re.compile(
    r'\s*\{\s*"[^"]*"\s*:|(?i:([^\s,;]+[,;\t])*"?text"?([,;\t][^\s,;]+)+|([^\s,;]+[,;\t])+"?text"?)\r?\n'
)


class Reader:
    """None, among the items, is a pause of the writer."""

    def __init__(
        self, options: Options, has_splitter: bool = True, may_end: Callable[[str], bool] = bool
    ) -> None:
        """`may_end` says whether text that looks like a sentence's end surely is one."""
        self._options, self._may_end = options, may_end
        self._longest_line = text.LONG_PARAGRAPH if has_splitter else MAX_LINE_CHARACTERS
        self.formats: set[str] = set()  # of the files so far

    def passages(self, chunks: Iterable[str], source: str) -> Iterator[Passage | None]:
        if self._options.text_format != "text":
            return text.split_lines(chunks, source)
        by_line = self._options.line_breaks == "end"
        return text.split_paragraphs(chunks, self._longest_line, by_line, self._may_end)

    def files(
        self, sources: Sequence[Source], digest: Digest | None = None
    ) -> Iterator[Item | None]:
        """A file that cannot be read, among others, is a bad row."""
        with closing(Documents(self._options.text_field, self._options.id_field)) as known:
            for source in sources:
                try:
                    yield from self._file(source, known, digest)
                except BistError as error:
                    if not (source.name and self._options.skip_invalid):
                        raise
                    yield BadRow(str(error))

    def given(self, rows: Iterable[str | Mapping[str, Any]]) -> Iterator[Item | None]:
        text_field = self._options.text_field
        fields = (row if isinstance(row, Mapping) else {text_field: row} for row in rows)
        with closing(Documents(text_field, self._options.id_field)) as known:
            numbered = (Row(number, row) for number, row in enumerate(fields, 1))
            yield from self._documents(numbered, known, Source("<documents>"))

    def _file(
        self, source: Source, known: Documents, digest: Digest | None
    ) -> Iterator[Item | None]:
        options, file, shown = self._options, source.file, source_name(source.file)
        chunks = read_text(file, options.encoding, pauses=True, digest=digest)
        if not (kind := options.format_of(file)):
            kind, chunks = _sniffed(chunks)
        self.formats.add(kind)
        if kind in DOCUMENT_FORMATS:
            return self._documents(self._rows(kind, file, chunks, digest), known, source)
        items: Iterator[Block | Passage | None]
        if kind == "conll":
            items = _with_used_columns(split_blocks(line_chunks(chunks, shown), shown))
        else:
            items = self.passages(_unless_a_table(chunks, file), shown)
        if (language := language_in_name(shown)) in NAMES and (kind == "conll" or "-ud-" in shown):
            items = (item and item._replace(language=language) for item in items)
        if not source.name:
            return items
        try:
            known.claim(document := DocumentMetadata(source.name, source=shown))
        except BistError as error:
            raise BistError(f"{shown}: {error}") from None
        return _headed(items, document)

    def _rows(
        self, kind: str, file: File, chunks: Iterator[str], digest: Digest | None
    ) -> Iterator[Row | BadRow | None]:
        options, shown = self._options, source_name(file)
        if kind == "jsonl":
            return json_rows(numbered_lines(chunks), shown)
        if kind == "csv":
            return delimited_rows(numbered_lines(chunks), shown, options.text_field, options.quotes)
        if not os.path.isfile(shown) and (not is_named(file) or file == STANDARD_STREAM):
            raise BistError(f"{shown}: {kind} is read from a file, not from a pipe")
        if digest:
            digest.update(checksum(shown).encode())
        return excel_rows(shown, options.text_field) if kind == "xlsx" else parquet_rows(shown)

    def _documents(
        self, rows: Iterable[Row | BadRow | None], known: Documents, source: Source
    ) -> Iterator[Item | None]:
        count, shown = 0, source_name(source.file)
        for row in rows:
            count += bool(row)
            prefix = f"{source.name}:" if source.name else ""
            found = known(row, shown, prefix, count) if isinstance(row, Row) else row
            if found is None or isinstance(found, BadRow):
                yield found
            else:
                yield from _headed(filter(None, self.passages([found[1]], shown)), found[0])


def _sniffed(chunks: Iterator[str]) -> tuple[str, Iterator[str]]:
    """The format by the start of the text, which ends where a pipe's writer waits after a line."""
    seen = list[str]()
    for chunk in chunks:
        seen.append(chunk)
        start = "".join(seen)
        has_row = re.search(r"(?m)^\s*[^#\s].*[\r\n]", start[:_SNIFFED])
        if len(start) > _SNIFFED or (has_row and not chunk):
            break
    start = "".join(seen)[:_SNIFFED].lstrip("\ufeff")
    if re.match(r'\s*\{\s*"[^"]*"\s*:.*\}\s*(\n|$)', start):
        return "jsonl", chain(seen, chunks)
    return "conll" if starts_like_conll(start) or not start.strip() else "text", chain(seen, chunks)


def _with_used_columns(blocks: Iterable[Block | None]) -> Iterator[Block | None]:
    """A file shows early which columns it uses, so only its start is searched."""
    used = frozenset[int]()
    for number, block in enumerate(blocks):
        if block and number < _SEARCHED and not block.layout and len(used) < len(_MAY_BE_EMPTY):
            rows = [line.split("\t") for line in block.lines if line[:1] != "#"]
            used |= {c for c in _MAY_BE_EMPTY for row in rows if row[c:] and not is_empty(row[c])}
        yield block and block._replace(used=used)


def _headed(
    items: Iterable[Block | Passage | None], document: DocumentMetadata
) -> Iterator[Item | None]:
    """An empty document is one empty passage."""
    is_first = True
    for item in items:
        if isinstance(item, Block):
            item = item._replace(opens="document" if is_first else "")
        yield item and item._replace(document=document)
        is_first = is_first and not item
    if is_first:
        yield Passage("", opens="document", document=document)


def _unless_a_table(chunks: Iterator[str], file: File) -> Iterator[str]:
    """The chunks as they are, after a warning if they seem to be a table of documents."""
    for first in chunks:
        if first:
            if format_suffix(file) in _TABLE_SUFFIXES or _LIKE_A_TABLE.match(
                first[:500].lstrip("\ufeff")
            ):
                cause = "this seems to be a table, and is read as plain text"
                logger.warning("%s: %s; see --input-format jsonl and csv", source_name(file), cause)
            yield from chain([first], chunks)
        else:
            yield first
