"""Reading text in bounded memory, from files, pipes and compressed files."""

import bz2
import codecs
import gzip
import hashlib
import io
import lzma
import os
import re
import select
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import IO, Any, BinaryIO, Protocol

from bist.core.errors import BistError, error_at, quote

FilePath = str | os.PathLike[str]
File = FilePath | IO[str] | IO[bytes]


STANDARD_STREAM = "-"
MAX_LINE_CHARACTERS = 1_000_000
_CHUNK_BYTES = 1 << 16
_PAUSE_SECONDS = 0.1

COMPRESSIONS: dict[str, Callable[[BinaryIO], Any]] = {
    # With no name or time in its header, equal text gives an equal file.
    ".gz": lambda stream: gzip.GzipFile("", "wb", 6, stream, mtime=0),
    ".bz2": partial(bz2.open, mode="wb"),
    ".xz": partial(lzma.open, mode="wb"),
}
_DECOMPRESSORS: dict[str, Callable[[], Any]] = {
    ".gz": partial(zlib.decompressobj, 31),
    ".bz2": bz2.BZ2Decompressor,
    ".xz": lzma.LZMADecompressor,
}
# How files that are not text begin.
_NOT_TEXT = {
    rb"%PDF-|\{\\rtf|\xd0\xcf\x11\xe0|PK\x03\x04.{26}(\[Content_|_rels|docProps|word/|mimetype)": (
        "a PDF, RTF or office file; save it as plain text"
    ),
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a": "a picture",
    rb"PK\x03\x04|7z\xbc\xaf|\x28\xb5\x2f\xfd|.{257}ustar[ \0]": "an archive (zip); unpack it",
    rb"\x1f\x8b|BZh[1-9]1AY|\xfd7zXZ": "compressed; its name must end in .gz, .bz2 or .xz",
    rb"BISTMODL": "a BIST model",
    rb"\xba\x16\x4f\x2f|\x93NUMPY|\x80[\x02-\x05]|\d+ \d+\n\S+ .{0,400}[\0-\x08\x0e-\x1a]": (
        "a binary file; save vectors as text (.vec or .txt)"
    ),
}


class Digest(Protocol):
    def update(self, data: bytes, /) -> None: ...


def is_named(file: object) -> bool:
    return isinstance(file, str | os.PathLike)


def source_name(file: File) -> str:
    if not isinstance(file, str | os.PathLike):
        return name if isinstance(name := getattr(file, "name", None), str) else "<file>"
    return "<stdin>" if file == STANDARD_STREAM else os.fspath(file)


def compression_of(file: File) -> str:
    suffix = Path(file).suffix.lower() if isinstance(file, str | os.PathLike) else ""
    return suffix if suffix in COMPRESSIONS else ""


def format_suffix(file: File) -> str:
    """The suffix before that of its compression, in lower case."""
    path = Path(file) if isinstance(file, str | os.PathLike) else Path()
    return (path.with_suffix("") if compression_of(path) else path).suffix.lower()


def check_encoding(encoding: str) -> None:
    try:
        "".encode(encoding)
    except (LookupError, ValueError):
        raise BistError(f"--encoding: {quote(encoding)} is not a text encoding") from None


def _read_chunks(file: File, pauses: bool, digest: Digest | None) -> Iterator[Any]:
    """Bytes, or the text of a file that is open as text. An empty chunk is a pause."""
    with ExitStack() as stack:
        stream: Any = sys.stdin.buffer if file == STANDARD_STREAM else file
        if is_named(stream):
            stream = stack.enter_context(open(stream, "rb"))
        pauses = pauses and is_named(file) and not stream.seekable()
        read = getattr(stream, "read1", stream.read)
        while True:
            if pauses and not select.select([stream], [], [], _PAUSE_SECONDS)[0]:
                yield b""
            if not (data := read(_CHUNK_BYTES)):
                return
            if digest:
                digest.update(data)
            yield data


def _decompress(chunks: Iterable[bytes], suffix: str) -> Iterator[bytes]:
    """Stream after stream. The library's readers take a damaged later stream for the file's end."""
    stream = None
    for data in chunks:
        is_pending = False
        while data or is_pending:
            if stream is None or stream.eof:
                if stream and not (data := data.lstrip(b"\0")):  # padding
                    break
                stream = _DECOMPRESSORS[suffix]()
            if plain := stream.decompress(data, _CHUNK_BYTES):
                yield plain
            data = stream.unused_data if stream.eof else getattr(stream, "unconsumed_tail", b"")
            is_pending = bool(plain) and not stream.eof
    if stream and not stream.eof:
        raise EOFError("the compressed file is cut short")


def refuse_other_than_text(start: bytes, source: str) -> None:
    for pattern, what in _NOT_TEXT.items():
        if re.match(pattern, start, re.DOTALL):
            raise error_at(source, 1, f"this is not text, but {what}")


def read_text(
    file: File,
    encoding: str,
    *,
    pauses: bool = False,
    digest: Digest | None = None,
    errors: str = "strict",
) -> Iterator[str]:
    """Yield a file's text in chunks, exactly as it is decoded. `digest` is fed the file's bytes.

    With `pauses`, "" says that the file is a pipe or a terminal whose writer has stopped for now.
    """
    check_encoding(encoding)
    source, decoder = source_name(file), codecs.getincrementaldecoder(encoding)(errors)
    chunks = _read_chunks(file, pauses, digest)
    if suffix := compression_of(file):
        chunks = _decompress(chunks, suffix)
    line, last = 1, ""
    try:
        for data in chunks:
            if isinstance(data, bytes) and line == 1 and not last:
                refuse_other_than_text(data, source)
            text = decoder.decode(data) if isinstance(data, bytes) else data
            before, nul, _ = text.partition("\0")
            line += count_line_ends(last + before) - count_line_ends(last)
            if nul:
                raise error_at(
                    source, line, "a NUL character", "for UTF-16, name it with --encoding"
                )
            if text or not data:
                last = text[-1:] or last
                yield text
        if text := decoder.decode(b"", final=True):
            yield text
    except UnicodeError as error:
        if isinstance(error, UnicodeDecodeError):
            line += len((error.object[: error.start] + b".").splitlines()) - 1
        advice = "name the file's encoding with --encoding"
        raise error_at(source, line, f"not {encoding.upper()} text", advice) from None
    except (EOFError, OSError, lzma.LZMAError, zlib.error) as error:
        if getattr(error, "filename", None):
            raise
        raise error_at(source, line, f"cannot be read: {error}") from None


def count_line_ends(text: str) -> int:
    lone_returns = text.count("\r") - text.count("\r\n") if "\r" in text else 0
    return text.count("\n") + lone_returns


def read_line_chunks(
    file: File, encoding: str, digest: Digest | None = None, errors: str = "strict"
) -> Iterator[list[str]]:
    return line_chunks(read_text(file, encoding, digest=digest, errors=errors), source_name(file))


def line_chunks(chunks: Iterable[str], source: str) -> Iterator[list[str]]:
    """Yield a text's lines, many at a time and without their ends. An empty list is a pause."""
    newlines = io.IncrementalNewlineDecoder(None, translate=True)
    line, unfinished = 1, ""
    for chunk in chunks:
        if not chunk:
            yield []
            continue
        text = unfinished + newlines.decode(chunk)
        *lines, unfinished = (text.removeprefix("\ufeff") if line == 1 else text).split("\n")
        # Only a line begun in an earlier chunk can be longer than a chunk.
        if len(lines[0] if lines else unfinished) > MAX_LINE_CHARACTERS:
            raise long_line(source, line)
        if lines:
            line += len(lines)
            yield lines
    if unfinished:
        yield [unfinished]


def long_line(source: str, line: int) -> BistError:
    return error_at(source, line, f"a line over {MAX_LINE_CHARACTERS:,} characters")


def checksum(path: FilePath) -> str:
    digest = hashlib.sha256()
    with open(path, "rb") as stream:
        while data := stream.read(1 << 20):
            digest.update(data)
    return digest.hexdigest()
