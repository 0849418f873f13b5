"""The files that a command's arguments name, with those of its folders."""

import logging
import os
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from bist.core.errors import BistError
from bist.formats.files import (
    File,
    compression_of,
    format_suffix,
    is_named,
    refuse_other_than_text,
    source_name,
)

logger = logging.getLogger(__name__)

FORMATS_BY_SUFFIX = {
    **dict.fromkeys([".conll", ".conllu", ".conllup", ".conllx"], "conll"),
    **{".jsonl": "jsonl", ".ndjson": "jsonl", ".csv": "csv", ".tsv": "csv"},
    **{".xlsx": "xlsx", ".parquet": "parquet"},
}

# What editors and systems leave in folders.
_LEFT_BEHIND = re.compile(
    r"(?i)desktop\.ini|thumbs\.db|icon\r|~\$.*|.*~|#.*#|.*\.(bak|swp|tmp|orig|lnk|url)"
)
_NOT_IN_TEXT = re.compile(rb"[\0-\x08\x0e-\x19]")
_NAMED = 10  # of the files that are left out


class Source(NamedTuple):
    file: File
    name: str = ""  # of its document, if it is one of several files


def sources_of(files: Sequence[File], encoding: str = "utf-8", named: bool = False) -> list[Source]:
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
            folder = Path(str(file))
            start = Path(folder.absolute().name if len(folders) > 1 else "")
            found += (
                Source(folder / path, str(start / path)) for path in _texts_in(folder, encoding)
            )
    return found


def _is_folder(file: Any) -> bool:
    return is_named(file) and os.path.isdir(file)


def _texts_in(folder: Path, encoding: str) -> list[Path]:
    """Links are followed, but no folder is read twice."""
    paths, seen = list[Path](), set[str]()
    for parent, folders, names in os.walk(folder, onerror=_raise, followlinks=True):
        if (real := os.path.realpath(parent)) in seen:
            folders[:], names = [], []
        seen.add(real)
        folders[:] = sorted(
            (n for n in folders if n[0] != "." and n != "__MACOSX"),
            key=lambda n: (os.path.islink(Path(parent, n)), n),
        )
        paths += (Path(parent, name).relative_to(folder) for name in names if name[0] != ".")
    is_text = {path: _is_text(folder / path, encoding) for path in sorted(paths)}
    if others := [str(path) for path in is_text if not is_text[path]]:
        listed = ", ".join(others[:_NAMED]) + (", ..." if others[_NAMED:] else "")
        logger.warning(
            "%s: %d file(s) are left out, since they are no text: %s", folder, len(others), listed
        )
    if not any(is_text.values()):
        raise BistError(f"{folder}: the folder holds no files of text")
    return [path for path in is_text if is_text[path]]


def _raise(error: OSError) -> None:
    raise error


def _is_text(path: Path, encoding: str) -> bool:
    if _LEFT_BEHIND.fullmatch(path.name) or not path.is_file():
        return False
    if format_suffix(path) in FORMATS_BY_SUFFIX or compression_of(path):
        return True
    with open(path, "rb") as stream:
        start = stream.read(1000)
    try:
        refuse_other_than_text(start, "")
    except BistError:
        return False
    # Text in UTF-16 is no mere leftover: reading it will ask for its encoding.
    is_wide = b"\0" in "a".encode(encoding) or start[:2] in (b"\xff\xfe", b"\xfe\xff")
    return is_wide or format_suffix(path) == ".txt" or not _NOT_IN_TEXT.search(start)
