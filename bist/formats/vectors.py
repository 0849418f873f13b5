"""Pretrained word vectors in the text forms of GloVe, word2vec and fastText."""

import logging
import re
from collections.abc import Container
from itertools import chain, takewhile
from typing import NamedTuple
from unicodedata import normalize

import numpy as np

from bist.core.arrays import Floats
from bist.core.errors import BistError, error_at, quote
from bist.core.folding import fold
from bist.core.vocab import vector_key
from bist.formats.files import Digest, FilePath, read_line_chunks, source_name
from bist.formats.modelfile import MAX_WEIGHT

logger = logging.getLogger(__name__)

MAX_DIMENSIONS = 8192
_HEADER = re.compile(r"([0-9]{1,18}) ([0-9]{1,9})")
_VALUE = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?")
_SEPARATORS = re.compile(r"[ \t]+")  # a no-break space belongs to the word
_UNDECODED = re.compile("[\udc80-\udcff]")
_BINARY = "binary vectors, it seems; save them as text (.vec or .txt)"


class Vectors(NamedTuple):
    words: list[str]
    values: Floats  # (words, dimensions)


def read_vectors(
    path: FilePath,
    wanted: Container[str],
    limit: int,
    encoding: str = "utf-8",
    digest: Digest | None = None,
    folds: bool = False,
) -> Vectors:
    """The vectors of the `wanted` words and of the first `limit` others; the rest streams past.

    A key is UTF-8, as nearly all published ones are; only one that is not is read in `encoding`.
    """
    source = source_name(path)
    kept: dict[str, Floats] = {}
    dimensions = rows = duplicates = others = undecodable = 0
    declared_rows = None
    is_wide = "a b".encode(encoding)[-3:] != b"a b"  # as UTF-16, in which nothing else is read
    read_as = encoding if is_wide and _has_nul(path) else "utf-8"
    chunks = read_line_chunks(path, read_as, digest=digest, errors="surrogateescape")
    for number, line in enumerate(chain.from_iterable(chunks), 1):
        line = _with_single_spaces(line, dimensions)
        if not (line := line.rstrip(" ")):
            continue
        try:
            if not dimensions:
                if header := _HEADER.fullmatch(line.lstrip(" ")):
                    declared_rows = int(header[1])
                dimensions = int(header[2]) if header else _count_values(line)
                if not 0 < dimensions <= MAX_DIMENSIONS:
                    raise ValueError(f"expected a word and 1 to {MAX_DIMENSIONS} numbers")
                if header:
                    continue
            word, values = _split_row(line, dimensions)
            rows += 1
            if _UNDECODED.search(word) and not is_wide:
                word = word.encode(errors="surrogateescape").decode(encoding, "surrogateescape")
            word = vector_key(fold(word) if folds else word)
            if _UNDECODED.search(word):  # trainers cut long keys in the middle of a character
                undecodable += 1
            elif word in kept:
                duplicates += not folds
            elif word in wanted or others < limit:
                others += word not in wanted
                kept[word] = _parse_values(values)
        except ValueError as error:
            cause = (
                _BINARY if _UNDECODED.search(line.partition(" ")[2]) else f"{error}: {quote(line)}"
            )
            raise error_at(source, number, cause) from None
    if undecodable:
        cause = f"whose word is not {encoding.upper()} left out; if they are many, see --encoding"
        logger.warning("%s: %d row(s) %s", source, undecodable, cause)
    if not kept:
        raise BistError(f"{source}: no vectors" + (" for the training words" if rows else ""))
    if duplicates:
        logger.warning("%s: %d duplicate row(s); a word keeps its first vector", source, duplicates)
    if declared_rows not in (None, rows):
        logger.warning("%s: the header says %d rows, but there are %d", source, declared_rows, rows)
    return Vectors(list(kept), np.stack(list(kept.values())))


def _has_nul(path: FilePath) -> bool:
    with open(path, "rb") as stream:
        return b"\0" in stream.read(8) if stream.seekable() else True


def _with_single_spaces(line: str, dimensions: int) -> str:
    """Where a tab ends the word, the spaces before it are the word's own."""
    if "\t" not in line and "  " not in line and line[:1] != " ":
        return line
    word, tab, values = line.lstrip(" \t").partition("\t")
    values = _SEPARATORS.sub(" ", values).strip(" ")
    if tab and values and values.count(" ") + 1 == (dimensions or values.count(" ") + 1):
        return "\xa0".join(word.split(" ")).strip("\xa0") + " " + values
    return _SEPARATORS.sub(" ", line)


def _count_values(line: str) -> int:
    return len(list(takewhile(_VALUE.fullmatch, reversed(line.lstrip(" ").split(" ")[1:]))))


def _split_row(line: str, dimensions: int) -> tuple[str, str]:
    """A row's word, which may hold spaces, and the text of its numbers."""
    spaces = line.count(" ")
    if spaces < dimensions:
        raise ValueError(f"{spaces} numbers, where {dimensions} were expected")
    *parts, values = line.split(" ", spaces - dimensions + 1)
    if len(parts) > 1 and parts[0] and _VALUE.fullmatch(parts[-1]):
        raise ValueError(
            f"more than {dimensions} numbers (in a word, join one by a no-break space)"
        )
    return normalize("NFC", " ".join(parts).lstrip(" ")), values


def _parse_values(text: str) -> Floats:
    try:
        values = np.array(text.split(" "), np.float64)
    except ValueError:
        raise ValueError("a value is not a number") from None
    if not (np.abs(values) <= MAX_WEIGHT).all():
        raise ValueError(f"a value is not finite, or beyond {MAX_WEIGHT:g}")
    return values.astype(np.float32)
