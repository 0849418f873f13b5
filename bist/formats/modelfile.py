"""The one-file format of models and checkpoints (docs/model-format.md). Nothing is pickled."""

import hashlib
import math
import os
import struct
import zlib
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from bist.core.arrays import Floats
from bist.core.errors import BistError, NewerModel, quote
from bist.formats.files import FilePath
from bist.formats.output import atomic_output
from bist.formats.stored import CONTEXT_SCALE, StoredModel, decoded, header_errors, packed, unpacked

FORMAT_VERSION = 4
# With weights below this no score can overflow, so a parse never meets infinity or NaN.
MAX_WEIGHT = 1e5
# Arrays whose names start like this belong to deleted components, and are dropped on reading.
RETIRED_ARRAYS: tuple[str, ...] = ()

_MAGIC = b"BISTMODL"
_PREFIX = struct.Struct("<8sIQQ32s")  # magic, version, header bytes, array bytes, their SHA-256
_CRC = struct.Struct("<I")  # of the prefix, to tell a damaged one from a short or newer file
_START = _PREFIX.size + _CRC.size


class Contents(NamedTuple):
    """A file of any version, taken apart."""

    version: int
    header: dict[str, Any]
    arrays: dict[str, Floats]
    sections: dict[str, bytes]


@dataclass(frozen=True)
class ArrayEntry:
    """What the header says of one array."""

    name: str
    shape: list[int]
    type: str


def is_bounded(array: Floats) -> bool:
    return bool(array.min() >= -MAX_WEIGHT and array.max() <= MAX_WEIGHT)  # False for NaN


def write_model(path: FilePath, model: StoredModel, *, compact: bool = False) -> None:
    """Write atomically. `compact` rounds matrices to 8 bits, with a scale for each row."""
    listing, pieces = [], []
    for name, array in model.arrays.items():
        quantised = compact and array.ndim > 1 and name != CONTEXT_SCALE
        listing.append(ArrayEntry(name, list(array.shape), "i1" if quantised else "f4"))
        if quantised:
            rows = array.reshape(len(array), -1)
            scales = np.maximum(np.abs(rows).max(axis=1, keepdims=True), 1e-20) / 127
            pieces += [
                scales.astype("<f4").tobytes(),
                np.rint(rows / scales).astype("i1").tobytes(),
            ]
        else:
            pieces.append(array.astype("<f4", copy=False).tobytes())
    level = 9 if compact else 1
    sections = {name: packed(section, level) for name, section in sorted(model.sections.items())}
    pieces += sections.values()
    contents = {
        "settings": model.settings,
        "vocabulary": model.vocabulary,
        "training": model.training,
        "calibration": model.calibration,
        "arrays": listing,
        "sections": {name: len(section) for name, section in sections.items()},
    }
    header = packed(contents, level)
    digest = hashlib.sha256(header)
    for piece in pieces:
        digest.update(piece)
    sizes = len(header), sum(map(len, pieces))
    prefix = _PREFIX.pack(_MAGIC, FORMAT_VERSION, *sizes, digest.digest())
    with atomic_output(path) as stream:
        stream.writelines([prefix, _CRC.pack(zlib.crc32(prefix)), header, *pieces])


def read_contents(path: FilePath, checksum: str | None = None) -> Contents:
    """With `checksum`, refuse a file that is no longer the one of that SHA-256."""
    with open(path, "rb") as stream:
        start = stream.read(_START)
        version, header_size, digest = _check_prefix(path, start, os.fstat(stream.fileno()).st_size)
        body = memoryview(stream.read())
    if checksum:
        check_unchanged(path, checksum, start, body)
    if hashlib.sha256(body).digest() != digest:
        raise BistError(f"{path}: the model is damaged or was altered: its checksum is wrong")
    with header_errors(path):
        header, sections, end = unpacked(bytes(body[:header_size])), {}, len(body)
        for name, size in reversed(dict(dict(header).get("sections", {})).items()):
            sections[name], end = bytes(body[end - size : end]), end - size
        arrays = _read_arrays(decoded(header["arrays"], list[ArrayEntry]), body[header_size:end])
    return Contents(version, header, arrays, sections)


def check_unchanged(path: FilePath, checksum: str, *content: bytes | memoryview) -> None:
    digest = hashlib.sha256()
    for part in content:
        digest.update(part)
    if digest.hexdigest() != checksum:
        raise BistError(f"{path}: the file has changed since the model was loaded from it")


def _check_prefix(path: FilePath, start: bytes, file_size: int) -> tuple[int, int, bytes]:
    """The version, the header's size and the digest, of a file that is ours and complete."""
    if start[: len(_MAGIC)] != _MAGIC[: len(start)]:
        raise BistError(f"{path}: not a BIST model (the original parser's files are not read)")
    if len(start) < _START:
        raise BistError(f"{path}: the model is truncated: only {len(start)} bytes")
    _, version, header_size, array_size, digest = _PREFIX.unpack_from(start)
    if _CRC.unpack_from(start, _PREFIX.size)[0] != zlib.crc32(start[: _PREFIX.size]):
        hint = ", or is of a newer format" if version > FORMAT_VERSION else ""
        raise BistError(f"{path}: the model is damaged or was altered in its first bytes{hint}")
    if version > FORMAT_VERSION:
        raise BistError(f"{path}: the model has format {version}, newer than this BIST: upgrade")
    expected = _START + header_size + array_size
    if file_size != expected:
        fault = "is truncated" if file_size < expected else "was altered"
        raise BistError(f"{path}: the model {fault}: {file_size:,} bytes instead of {expected:,}")
    return version, header_size, digest


def _read_arrays(listing: list[ArrayEntry], data: memoryview) -> dict[str, Floats]:
    arrays = {}
    offset = 0
    for entry in listing:
        name, shape, quantised = entry.name, entry.shape, entry.type == "i1"
        if entry.type not in ("f4", "i1"):
            raise NewerModel(f"an array of the type {quote(entry.type)}")
        if not 0 < len(shape) <= 3 or not all(size > 0 for size in shape):
            raise ValueError(f"array {quote(name)} has a bad shape")
        count = math.prod(shape)
        size = {"i1": 4 * shape[0] + count, "f4": 4 * count}[entry.type]
        if offset + size > len(data):
            raise ValueError(f"array {quote(name)} is larger than the file")
        # A copy is aligned, and lets the file's bytes go.
        array = np.frombuffer(data, "<f4", shape[0] if quantised else count, offset).copy()
        if quantised and is_bounded(array):
            rows = np.frombuffer(data, "i1", count, offset + array.nbytes).reshape(shape[0], -1)
            array = rows * array[:, None]
        if not is_bounded(array):
            raise ValueError(f"array {quote(name)} has values that are not finite, or too large")
        if not name.startswith(RETIRED_ARRAYS):
            arrays[name] = array.reshape(shape)
        offset += size
    if offset != len(data):
        raise ValueError("bytes follow the last array")
    return arrays
