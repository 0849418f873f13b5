"""Writing so that nothing is lost: atomic files, protected inputs and locked folders."""

import codecs
import errno
import fcntl
import io
import os
import shutil
import stat
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

from bist.core.errors import BistError, quote
from bist.formats.files import (
    COMPRESSIONS,
    STANDARD_STREAM,
    File,
    FilePath,
    check_encoding,
    compression_of,
    format_suffix,
    is_named,
    source_name,
)

_TEMPORARY = ".bist-{}.tmp"
# A file of such a name would be opened by a program that cannot read anything else.
_KNOWN_FORMATS = {
    *("html", "svg", "json", "jsonl", "csv", "tsv", "pdf", "png", "jpg", "jpeg", "gif", "eps"),
    *("tex", "docx", "xlsx", "xls", "ods", "parquet"),
}


def format_for(output: File, named: str | None, offered: Sequence[str]) -> str:
    """The format that is named, or else the output's suffix, or else the first one offered."""
    if named not in (None, *offered):
        raise BistError(f"--format must be {' or '.join(offered)}")
    suffix = format_suffix(output)[1:]
    implied = {"htm": "html", "txt": "text", "ndjson": "jsonl"}.get(suffix, suffix)
    implied = "conll" if suffix.startswith("conll") else implied
    if not named and implied in _KNOWN_FORMATS.difference(offered):
        cause = f"this command writes {' or '.join(offered)}, not {suffix}"
        raise BistError(f"{source_name(output)}: {cause}")
    return named or (implied if implied in offered else offered[0])


def check_writable(path: FilePath) -> None:
    """The mode counts too, since the superuser may write anything."""
    if os.path.exists(path) and not (os.access(path, os.W_OK) and os.stat(path).st_mode & 0o222):
        raise PermissionError(errno.EACCES, "it is read-only", os.fspath(path))


def _is_stream(path: FilePath) -> bool:
    """/dev/null or a named pipe, which is written to and never replaced."""
    is_special = os.path.exists(path) and not os.path.isfile(path)
    return is_special or os.fspath(path).startswith(("/dev/std", "/dev/fd/"))


def identity(file: File, standard: Any = None) -> tuple[int, int] | None:
    """What equal regular files share, whatever they are called."""
    with suppress(OSError, ValueError, AttributeError):
        opened: Any = standard if file == STANDARD_STREAM else file
        status = os.stat(opened if is_named(opened) else opened.fileno())
        if stat.S_ISREG(status.st_mode):
            return status.st_dev, status.st_ino
    return None


def protect_inputs(output: File, inputs: Iterable[File], in_place: File | None = None) -> None:
    """Refuse an output that is one of the inputs. `in_place` may be replaced, but not grow."""
    is_replaced = isinstance(output, str | os.PathLike) and not (
        output == STANDARD_STREAM or _is_stream(output)
    )
    if written := identity(output, sys.stdout):
        for file in (*inputs, *([] if in_place is None or is_replaced else [in_place])):
            if identity(file, sys.stdin) == written:
                cause = "this input is also the output; write to another file"
                raise BistError(f"{source_name(file)}: {cause}")


@contextmanager
def atomic_output(path: FilePath) -> Iterator[BinaryIO]:
    """A stream whose bytes replace `path` only when the block ends without an error."""
    if os.path.basename(path) in ("", os.curdir, os.pardir) or os.path.isdir(path):
        raise BistError(f"{quote(os.fspath(path), 200)} names a folder, where a file is needed")
    if _is_stream(path):
        with open(path, "ab") as stream:
            yield stream
        return
    target = Path(os.path.realpath(path))
    temporary = target.with_name(_TEMPORARY.format(os.urandom(12).hex()))
    check_writable(path)
    check_writable(target.parent)
    try:
        with open(temporary, "xb") as stream:
            with suppress(OSError):  # the lock only tells `clear_leftovers` that we are alive
                fcntl.flock(stream, fcntl.LOCK_EX)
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


def write_text(file: File, pieces: Iterable[str], encoding: str = "utf-8") -> None:
    """Write atomically, compressed as the name says; or to an open file, piece by piece."""
    check_encoding(encoding)
    encode = codecs.getincrementalencoder(encoding)().encode
    with ExitStack() as stack:
        stream: Any = sys.stdout.buffer if file == STANDARD_STREAM else file
        if is_named(stream):
            stream = stack.enter_context(atomic_output(stream))
        if suffix := compression_of(file):
            stream = stack.enter_context(COMPRESSIONS[suffix](stream))
        takes_text = isinstance(stream, io.TextIOBase) or hasattr(stream, "encoding")
        for piece in pieces:
            try:
                stream.write(piece if takes_text else encode(piece))
            except UnicodeEncodeError as error:
                character = quote(error.object[error.start])
                raise BistError(f"{file}: {character} cannot be written in {encoding}") from None
            if file == STANDARD_STREAM:
                stream.flush()


def cache_folder(name: str) -> Path:
    """For what takes long to compute, and may be deleted at any time."""
    folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "bist", name)
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def clear_leftovers(folder: Path) -> None:
    """Remove the temporary files of writers that were killed."""
    for path in folder.glob(_TEMPORARY.format("*")):
        with suppress(OSError), open(path, "r+b") as stream:
            fcntl.flock(stream, fcntl.LOCK_EX | fcntl.LOCK_NB)
            path.unlink()


@contextmanager
def locked_folder(folder: Path) -> Iterator[None]:
    """Make a folder this run's alone. The system drops the lock when the process ends."""
    is_new = not folder.exists()
    check_writable(next(path for path in (folder, *folder.parents) if path.exists()))
    folder.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        descriptor = os.open(folder, os.O_RDONLY)
        stack.callback(os.close, descriptor)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise BistError(f"{folder}: another run is using this folder") from None
        clear_leftovers(folder)
        write_text(probe := folder / _TEMPORARY.format("probe"), [])
        probe.unlink()
        try:
            yield
        except BaseException:
            if is_new:
                with suppress(OSError):  # it is not empty
                    folder.rmdir()
            raise
