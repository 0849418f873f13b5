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
    """Many lines as one string. A CoNLL file has a line for each word, so they are split in C."""

    text: str
    continues_with: str = ""  # as in `Line`, if the last line was cut short


def numbered_lines(chunks: Iterable[str | Pause], longest: int) -> Iterator[Line | Pause]:
    """Each line with its place. One of over `longest` characters comes in parts."""
    number = 1
    offset = 0
    part = 0
    for batch in _batches(chunks, longest):
        if batch is PAUSE:
            yield PAUSE
            continue
        for text in io.StringIO(batch.text, newline=""):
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
    """Yield lists of lines without their ends. A line that is too long is an error."""
    count = 0
    for batch in _batches(chunks, MAX_LINE_CHARACTERS):
        if batch is PAUSE:
            yield PAUSE
            continue
        text = batch.text
        if "\r" in text:
            text = text.replace("\r\n", "\n").replace("\r", "\n")
        lines = text.removesuffix("\n").split("\n")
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


def _batches(chunks: Iterable[str | Pause], longest: int) -> Iterator[_Batch | Pause]:
    """Regroup chunks so that each batch ends with a line, or with a part of one that is too long.

    The lines and their parts are the same wherever the chunks happen to end. No batch is empty.
    """
    unfinished = ""
    is_file_start = True  # whether nothing has been yielded yet
    for chunk in chunks:
        if chunk is PAUSE:
            yield PAUSE
            continue
        text = unfinished + chunk
        start = 0
        for cut in _cuts_in_long_lines(text, longest, is_file_start):
            yield _Batch(text[start:cut], continues_with=text[cut])
            start = cut
        # A \r at the very end does not finish its line, since a \n may still come.
        last_line_end = max(text.rfind("\n"), text.rfind("\r", 0, -1))
        if last_line_end >= start:
            yield _Batch(text[start : last_line_end + 1])
            start = last_line_end + 1
        unfinished = text[start:]
        if start:
            is_file_start = False
    if unfinished:
        yield _Batch(unfinished)


def _cuts_in_long_lines(text: str, longest: int, is_file_start: bool) -> Iterator[int]:
    """Yield the positions at which to cut, so that no line has over `longest` characters.

    A line's end and the file's byte-order mark do not count towards its length.
    """
    if len(text) <= longest:
        return
    start = 1 if is_file_start and text.startswith(BYTE_ORDER_MARK) else 0
    for line in io.StringIO(text[start:], newline=""):
        end = start + len(line.rstrip("\r\n"))
        next_line_start = start + len(line)
        while end - start > longest:
            matches = (cut.match(text, start + longest // 2, start + longest) for cut in _CUTS)
            start = next(match.end() for match in matches if match)
            yield start
        start = next_line_start
