"""Any input as a stream of items: files and folders, of sentences, text or documents."""

import logging
import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from bist.core.document import Heading
from bist.core.errors import BistError
from bist.core.sentence import Sentence
from bist.core.settings import Settings
from bist.formats import documents, text
from bist.formats.conll import Block, split_blocks
from bist.formats.documents import BadRow, Documents, Row
from bist.formats.files import (
    MAX_LINE_CHARACTERS,
    Digest,
    File,
    format_suffix,
    is_named,
    read_line_chunks,
    read_text,
    source_name,
)
from bist.formats.text import Passage
from bist.parsing.options import Options

logger = logging.getLogger(__name__)

Item = Block | Passage | Sentence | BadRow

_LIKE_A_TABLE = re.compile(
    r'\s*\{\s*"[^"]*"\s*:|(?i:([^\s,;]+[,;\t])*"?text"?([,;\t][^\s,;]+)+|([^\s,;]+[,;\t])+"?text"?)\r?\n'
)


class Source(NamedTuple):
    file: File
    name: str = ""  # of its document, if it is one of several files


def sources_of(files: Sequence[File], named: bool = False) -> list[Source]:
    """A folder's files are named by their paths within it, and others as briefly as is unique."""
    loose = list(dict.fromkeys(file for file in files if not _is_folder(file)))
    names = dict.fromkeys(loose, "")
    if named or len(files) > 1:
        paths = [Path(os.path.abspath(source_name(file))) for file in loose]
        counts = Counter(path.name for path in paths)
        colliding = [path.parent for path in paths if counts[path.name] > 1]
        base = os.path.commonpath(colliding) if colliding else ""
        short = (str(p.relative_to(base)) if counts[p.name] > 1 else p.name for p in paths)
        names = dict(zip(loose, short, strict=True))
    folders = [file for file in files if _is_folder(file)]
    found: list[Source] = []
    for file in dict.fromkeys(files):
        if file in names:
            found.append(Source(file, names[file]))
        else:
            found += _within(Path(str(file)), has_neighbours=len(folders) > 1)
    return found


def _is_folder(file: Any) -> bool:
    return is_named(file) and os.path.isdir(file)


def _within(folder: Path, has_neighbours: bool) -> list[Source]:
    inner = (path.relative_to(folder) for path in sorted(folder.rglob("*")) if path.is_file())
    visible = [path for path in inner if not any(part.startswith(".") for part in path.parts)]
    if not visible:
        raise BistError(f"{folder}: the folder holds no files")
    start = Path(folder.absolute().name * has_neighbours)
    return [Source(folder / path, str(start / path)) for path in visible]


class Reader:
    """None, among the items, is a pause of the writer."""

    def __init__(
        self, options: Options, settings: Settings, may_end: Callable[[str], bool] = bool
    ) -> None:
        """`may_end` says whether text that looks like a sentence's end surely is one."""
        self._options, self._may_end = options, may_end
        is_learned = options.uses_splitter(settings)
        self._longest_line = text.LONG_PARAGRAPH if is_learned else MAX_LINE_CHARACTERS

    def passages(self, chunks: Iterable[str], source: str) -> Iterator[Passage | None]:
        if self._options.text_format != "text":
            return text.split_lines(chunks, source)
        by_line = self._options.line_breaks == "end"
        return text.split_paragraphs(chunks, self._longest_line, by_line, self._may_end)

    def files(
        self, sources: Sequence[Source], digest: Digest | None = None
    ) -> Iterator[Item | None]:
        with closing(Documents(self._options.text_field, self._options.id_field)) as known:
            for source in sources:
                yield from self._file(source, known, digest)

    def given(self, rows: Iterable[str | Mapping[str, Any]]) -> Iterator[Item | None]:
        text_field = self._options.text_field
        fields = (row if isinstance(row, Mapping) else {text_field: row} for row in rows)
        with closing(Documents(text_field, self._options.id_field)) as known:
            numbered = (Row(number, row) for number, row in enumerate(fields, 1))
            yield from self._documents(numbered, known, Source("<documents>"))

    def _file(
        self, source: Source, known: Documents, digest: Digest | None
    ) -> Iterator[Item | None]:
        options, shown = self._options, source_name(source.file)
        kind, reading = options.format_of(source.file), {"pauses": True, "digest": digest}
        if kind in ("jsonl", "csv"):
            encoding = options.encoding
            lines = documents.numbered_lines(read_line_chunks(source.file, encoding, **reading))
            if kind == "jsonl":
                return self._documents(documents.json_rows(lines, shown), known, source)
            rows = documents.spreadsheet_rows(lines, shown, options.text_field)
            return self._documents(rows, known, source)
        items: Iterator[Block | Passage | None]
        if kind == "conll":
            items = split_blocks(read_line_chunks(source.file, options.encoding, **reading), shown)
        else:
            chunks = read_text(source.file, options.encoding, pauses=True, digest=digest)
            items = self.passages(_unless_a_table(chunks, source.file), shown)
        if not source.name:
            return items
        try:
            known.claim(heading := Heading(source.name, source=shown))
        except BistError as error:
            raise BistError(f"{shown}: {error}") from None
        return _headed(items, heading)

    def _documents(
        self, rows: Iterable[Row | BadRow | None], known: Documents, source: Source
    ) -> Iterator[Item | None]:
        count, shown = 0, source_name(source.file)
        for row in rows:
            count += bool(row)
            default_id = f"{source.name}:{count}" if source.name else str(count)
            found = known(row, shown, default_id) if isinstance(row, Row) else row
            if found is None or isinstance(found, BadRow):
                yield found
            else:
                yield from _headed(filter(None, self.passages([found[1]], shown)), found[0])


def _headed(items: Iterable[Block | Passage | None], heading: Heading) -> Iterator[Item | None]:
    """An empty document is one empty passage."""
    is_first = True
    for item in items:
        if isinstance(item, Block):
            item = item._replace(opens="document" * is_first)
        yield item and item._replace(heading=heading)
        is_first = is_first and not item
    if is_first:
        yield Passage("", opens="document", heading=heading)


def _unless_a_table(chunks: Iterator[str], file: File) -> Iterator[str]:
    """The chunks as they are, after a warning if they seem to be a table of documents."""
    for first in chunks:
        if first:
            if format_suffix(file) in documents.FORMATS_BY_SUFFIX or _LIKE_A_TABLE.match(
                first[:500].lstrip("\ufeff")
            ):
                cause = "this seems to be a table, and is read as plain text"
                logger.warning("%s: %s; see --input-format jsonl and csv", source_name(file), cause)
            yield from chain([first], chunks)
        else:
            yield first
