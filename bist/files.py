"""Reading lines in bounded memory, and writing files so that a fault leaves the old one whole."""

import bz2
import codecs
import gzip
import hashlib
import io
import lzma
import os
import select
import shutil
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from bist.errors import BistError, error_at, quote

FilePath = str | os.PathLike[str]

STANDARD_STREAM = "-"
MAX_LINE_CHARACTERS = 1_000_000
_CHUNK_BYTES = 1 << 16
_PAUSE_SECONDS = 0.1

COMPRESSIONS: dict[str, Callable[[BinaryIO, str], Any]] = {
    # With no name or time in its header, equal text gives an equal file.
    ".gz": lambda stream, mode: gzip.GzipFile("", mode, 6, stream, mtime=0),
    ".bz2": bz2.open,
    ".xz": lzma.open,
}


def source_name(path: FilePath) -> str:
    return "<stdin>" if path == STANDARD_STREAM else os.fspath(path)


def check_encoding(encoding: str) -> None:
    try:
        "".encode(encoding)
    except (LookupError, ValueError):
        raise BistError(f"--encoding: {quote(encoding)} is not a text encoding") from None


def read_line_chunks(
    path: FilePath, encoding: str, *, offset: int = 0, line: int = 1, pauses: bool = False
) -> Iterator[list[str]]:
    """Yield a file's lines, many at a time and without their ends, from byte `offset` on.

    `line` is the number of the first one. With `pauses`, an empty list says that the file is a
    pipe or a terminal whose writer has stopped for now.
    """
    check_encoding(encoding)
    source = source_name(path)
    decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding)(), True)
    unfinished = ""
    with ExitStack() as stack:
        stream: Any = sys.stdin.buffer
        if path != STANDARD_STREAM:
            stream = stack.enter_context(open(path, "rb"))
        if offset:
            stream.seek(offset)
        if compression := COMPRESSIONS.get(Path(path).suffix.lower()):
            stream = stack.enter_context(compression(stream, "rb"))
        pauses = pauses and not compression and not stream.seekable()
        while True:
            if pauses and not select.select([stream], [], [], _PAUSE_SECONDS)[0]:
                yield []
            try:
                data = stream.read1(_CHUNK_BYTES)
                text = unfinished + decoder.decode(data, final=not data)
            except UnicodeError as error:
                raise _undecodable(error, source, line, encoding) from None
            except (EOFError, OSError, lzma.LZMAError, zlib.error) as error:
                raise error_at(source, line, f"cannot be read: {error}") from None
            if line == 1:
                text = text.removeprefix("\ufeff")
            *lines, unfinished = text.split("\n")
            # Only a line begun in an earlier chunk can be longer than a chunk.
            if len(lines[0] if lines else unfinished) > MAX_LINE_CHARACTERS:
                raise error_at(source, line, f"a line over {MAX_LINE_CHARACTERS:,} characters")
            if "\0" in text:
                line += text.count("\n", 0, text.index("\0"))
                raise error_at(source, line, "a NUL character; for UTF-16, name it with --encoding")
            if not data and unfinished:
                lines.append(unfinished)
            if lines:
                line += len(lines)
                yield lines
            if not data:
                return


def _undecodable(error: UnicodeError, source: str, line: int, encoding: str) -> BistError:
    if isinstance(error, UnicodeDecodeError):
        line += len((error.object[: error.start] + b".").splitlines()) - 1
    cause = f"not {encoding.upper()} text; name the file's encoding with --encoding"
    return error_at(source, line, cause)


@contextmanager
def atomic_output(path: FilePath) -> Iterator[BinaryIO]:
    """A stream whose bytes replace `path` only when the block ends without an error."""
    is_special = os.path.exists(path) and not os.path.isfile(path)
    if is_special or os.fspath(path).startswith(("/dev/std", "/dev/fd/")):
        with open(path, "ab") as stream:  # /dev/null or a named pipe must not be replaced
            yield stream
        return
    target = Path(os.path.realpath(path))
    temporary = target.with_name(f".bist-{os.urandom(12).hex()}.tmp")
    try:
        with open(temporary, "xb") as stream:
            if target.exists():
                shutil.copymode(target, temporary)
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        os.replace(temporary, target)
    except OSError as error:
        if error.filename in (None, str(temporary)):
            error.filename, error.filename2 = os.fspath(path), None
        raise
    finally:
        temporary.unlink(missing_ok=True)


def write_text(path: FilePath, pieces: Iterable[str], encoding: str = "utf-8") -> None:
    """Write atomically, compressed as the name says; or to stdout, piece by piece."""
    check_encoding(encoding)
    encoder = codecs.getincrementalencoder(encoding)()
    to_stdout = path == STANDARD_STREAM
    with ExitStack() as stack:
        stream = sys.stdout.buffer if to_stdout else stack.enter_context(atomic_output(path))
        if compression := COMPRESSIONS.get(Path(path).suffix.lower()):
            stream = stack.enter_context(compression(stream, "wb"))
        for piece in pieces:
            try:
                stream.write(encoder.encode(piece))
            except UnicodeEncodeError as error:
                character = quote(error.object[error.start])
                raise BistError(f"{path}: {character} cannot be written in {encoding}") from None
            if to_stdout:
                stream.flush()


def checksum(path: FilePath) -> str:
    digest = hashlib.sha256()
    with open(path, "rb") as stream:
        while data := stream.read(1 << 20):
            digest.update(data)
    return digest.hexdigest()
