"""From files of any format to segments.

A new format is a file with a function `read`, from an `Input` to `Segment`s, and a line in FORMATS.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing
from itertools import chain
from typing import Any, NamedTuple

from bist.core.document import DocumentMetadata
from bist.core.errors import BistError
from bist.formats import conll_blocks, delimited, excel, jsonl, parquet, text
from bist.formats.decoding import read_chunks
from bist.formats.files import Digest, File, format_suffix
from bist.formats.inputs import DocumentIds, Input, ReadingOptions
from bist.formats.lines import BYTE_ORDER_MARK
from bist.formats.rows import Row, in_document, segments_of_rows
from bist.formats.segment import PAUSE, Pause, Segment


class Format(NamedTuple):
    read: Callable[[Input], Iterator[Segment | Pause]]
    suffixes: tuple[str, ...] = ()
    is_table: bool = False  # each row is a document; in other formats, the whole file is one


FORMATS = {
    "conll": Format(conll_blocks.read, (".conll", ".conllu", ".conllup", ".conllx")),
    "tokens": Format(text.read),
    "text": Format(text.read),
    "lines": Format(text.read),
    "jsonl": Format(jsonl.read, (".jsonl", ".ndjson"), is_table=True),
    "csv": Format(delimited.read, (".csv", ".tsv"), is_table=True),
    "xlsx": Format(excel.read, (".xlsx",), is_table=True),
    "parquet": Format(parquet.read, (".parquet",), is_table=True),
}
DOCUMENT_FORMATS = tuple(name for name in FORMATS if FORMATS[name].is_table)

_SNIFFED_CHARACTERS = 5000
_LINE_THAT_IS_NO_COMMENT = re.compile(r"(?m)^\s*[^#\s].*[\r\n]")
_JSON_OBJECT_ON_A_LINE = re.compile(r'\s*\{\s*"[^"]*"\s*:.*\}\s*(\n|$)')


class Source(NamedTuple):
    file: File
    name: str = ""  # of its document, if it is one of several files


class Reader:
    """Turns files, or a program's documents, into one stream of segments."""

    def __init__(self, options: ReadingOptions) -> None:
        self._options = options
        self.formats: set[str] = set()  # of the files so far

    def files(
        self, sources: Iterable[Source], digest: Digest | None = None
    ) -> Iterator[Segment | Pause]:
        """Read each file. With --skip-invalid, a bad one among several gives an error segment."""
        with closing(DocumentIds()) as ids:
            for source in sources:
                try:
                    yield from self._file(source, ids, digest)
                except BistError as error:
                    if not (source.name and self._options.skip_invalid):
                        raise
                    yield Segment(error=str(error))

    def documents(self, documents: Iterable[str | Mapping[str, Any]]) -> Iterator[Segment | Pause]:
        """Read documents that a program gives, each as its text or as a mapping of its fields."""
        text_field = self._options.text_field
        rows = (
            Row(number, document if isinstance(document, Mapping) else {text_field: document})
            for number, document in enumerate(documents, 1)
        )
        with closing(DocumentIds()) as ids:
            no_file = Input("<documents>", name="", chunks=iter(()), options=self._options, ids=ids)
            yield from segments_of_rows(rows, no_file)

    def _file(
        self, source: Source, ids: DocumentIds, digest: Digest | None
    ) -> Iterator[Segment | Pause]:
        chunks = read_chunks(source.file, self._options.encoding, digest)
        format_name = self._options.input_format or format_by_name(source.file)
        if not format_name:
            start = _first_chunks(chunks)
            format_name = _format_by_content(start)
            chunks = chain(start, chunks)
        self.formats.add(format_name)

        file = Input(source.file, source.name, chunks, self._options, ids, digest)
        segments = FORMATS[format_name].read(file)
        if FORMATS[format_name].is_table or not source.name:
            return segments
        document = DocumentMetadata(source.name, source=file.source)
        try:
            ids.claim(document)
        except BistError as error:
            raise BistError(f"{file.source}: {error}") from None
        return in_document(segments, document)


def format_by_name(file: File) -> str | None:
    suffix = format_suffix(file)
    return next((name for name in FORMATS if suffix in FORMATS[name].suffixes), None)


def _first_chunks(chunks: Iterator[str | Pause]) -> list[str | Pause]:
    """Read enough to guess the format, but stop at a pause after a line that is no comment."""
    first_chunks: list[str | Pause] = []
    start = ""
    for chunk in chunks:
        first_chunks.append(chunk)
        if chunk is PAUSE:
            if _LINE_THAT_IS_NO_COMMENT.search(start):
                break
        else:
            start += chunk
            if len(start) > _SNIFFED_CHARACTERS:
                break
    return first_chunks


def _format_by_content(first_chunks: list[str | Pause]) -> str:
    start = "".join(chunk for chunk in first_chunks if chunk is not PAUSE)
    start = start[:_SNIFFED_CHARACTERS].lstrip(BYTE_ORDER_MARK)
    if _JSON_OBJECT_ON_A_LINE.match(start):
        return "jsonl"
    if conll_blocks.starts_like_conll(start) or not start.strip():
        return "conll"
    return "text"
