"""From chunks of text to lines, for every format. A line ends in \\n, \\r\\n or \\r."""

import io
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from bist.core.errors import BistError, error_at
from bist.formats.decoding import read_chunks
from bist.formats.files import Digest, File, source_name
from bist.formats.segment import PAUSE, Pause, without_pauses

BYTE_ORDER_MARK = "\ufeff"
MAX_LINE_CHARACTERS = 1_000_000
# A final mark, with any quotation marks and brackets that close after it.
SENTENCE_END = r"[.!?\u3002\uff01\uff1f][\"'\u201d\u2019)\]]{0,3}"

# Where to cut a line that is too long, the best first. Each pattern finds the last such place.
_CUTS = [
    re.compile(".*" + place, re.DOTALL)
    for place in (
        r"\w{4}" + SENTENCE_END + r"\s",  # after a word that is too long for an abbreviation
        SENTENCE_END,
        r"\s",
        ".",
    )
]


class Line(NamedTuple):
    """A line with its end, or a part of one that is too long."""

    text: str
    number: int
    offset: int  # of its first character in the whole text
    part: int  # from 0
    continues_with: str  # the first character of the next part, or "" if this is the last


class _Batch(NamedTuple):
    """Lines with their ends. They come in batches, because a CoNLL file has one for each word."""

    texts: list[str]
    continues_with: str = ""  # if the last of them was cut short


def numbered_lines(chunks: Iterable[str | Pause], longest: int) -> Iterator[Line | Pause]:
    """Each line with its place. One of over `longest` characters comes in parts."""
    number = 1
    offset = 0
    part = 0
    for batch in _split(chunks, longest):
        if batch is PAUSE:
            yield PAUSE
            continue
        for text in batch.texts:
            if offset == 0 and text.startswith(BYTE_ORDER_MARK):
                text = text[1:]
                offset = 1
            if text.endswith(("\n", "\r")):
                yield Line(text, number, offset, part, "")
                number += 1
                part = 0
            elif text:
                yield Line(text, number, offset, part, batch.continues_with)
                part += 1
            offset += len(text)


def line_chunks(chunks: Iterable[str | Pause], source: str) -> Iterator[list[str] | Pause]:
    """Lines without their ends, many at a time. One that is too long is an error."""
    count = 0
    for batch in _split(chunks, MAX_LINE_CHARACTERS):
        if batch is PAUSE:
            yield PAUSE
            continue
        lines = [text.rstrip("\r\n") for text in batch.texts]
        if count == 0:
            lines[0] = lines[0].removeprefix(BYTE_ORDER_MARK)
        count += len(lines)
        if batch.continues_with:
            raise line_too_long(source, count)
        yield lines


def read_line_chunks(
    file: File, encoding: str, digest: Digest | None = None, errors: str = "strict"
) -> Iterator[list[str]]:
    """A file's lines without their ends, many at a time."""
    chunks = read_chunks(file, encoding, digest, errors)
    return without_pauses(line_chunks(chunks, source_name(file)))


def line_too_long(source: str, number: int) -> BistError:
    return error_at(source, number, f"a line over {MAX_LINE_CHARACTERS:,} characters")


def _split(chunks: Iterable[str | Pause], longest: int) -> Iterator[_Batch | Pause]:
    """The lines are the same wherever the chunks happen to end. No batch is empty."""
    unfinished = ""
    is_start = True
    for chunk in chunks:
        if chunk is PAUSE:
            yield PAUSE
            continue
        lines: list[str] = []
        for line in io.StringIO(unfinished + chunk, newline=""):
            while len(line) > longest:
                cut = _cut_position(line, longest, is_start and not lines)
                if cut is None:
                    break
                yield _Batch([*lines, line[:cut]], continues_with=line[cut])
                lines = []
                line = line[cut:]
                is_start = False
            lines.append(line)
        # A last line that ends in \r is unfinished too, since its \n may still come.
        unfinished = lines.pop() if lines and not lines[-1].endswith("\n") else ""
        if lines:
            yield _Batch(lines)
            is_start = False
    if unfinished:
        yield _Batch([unfinished])


def _cut_position(line: str, longest: int, is_first_line: bool) -> int | None:
    """Where its first part ends. None if it fits without its end and a byte-order mark."""
    start = 1 if is_first_line and line.startswith(BYTE_ORDER_MARK) else 0
    if len(line.rstrip("\r\n")) <= start + longest:
        return None
    matches = (cut.match(line, start + longest // 2, start + longest) for cut in _CUTS)
    return next(match.end() for match in matches if match)
