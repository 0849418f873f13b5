"""The one-file format of models and checkpoints (docs/model-format.md). Nothing is pickled."""

import hashlib
import json
import math
import os
import struct
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from bist.core.arrays import Floats
from bist.core.errors import BistError, MalformedModel, quote
from bist.core.settings import GRAPH, TRANSITION, Settings
from bist.core.vocab import Vocabulary
from bist.formats.files import FilePath
from bist.formats.header import decode_vocabulary, encode, plain
from bist.formats.output import atomic_output

FORMAT_VERSION = 3
DEFAULT_MODELS = {GRAPH: "en", TRANSITION: "en-transition"}
PACKAGED = *DEFAULT_MODELS.values(), "ud"
# With weights below this no score can overflow, so a parse never meets infinity or NaN.
MAX_WEIGHT = 1e5
UNAVERAGED = "unaveraged/"  # starts the names of the second set of weights in a checkpoint
CONTEXT_SCALE = "context.scale"  # (2, width): the mean and deviation of a transformer's vectors

_SPLITTER = "splitter."  # starts the names of the splitter's arrays
_MAGIC = b"BISTMODL"
_PREFIX = struct.Struct("<8sIQQ32s")  # magic, version, header bytes, array bytes, their SHA-256
_CRC = struct.Struct("<I")  # of the prefix, to tell a damaged one from a short or newer file
_START = _PREFIX.size + _CRC.size
_MAX_HEADER_BYTES = 1 << 30  # once it is decompressed


@dataclass(frozen=True)
class TransformerRecord:
    """Which transformer a contextual model reads."""

    name: str
    layers: list[int]
    fingerprint: str  # of its weights
    tokeniser: str = ""  # a fingerprint too; format 2 has none, and no revision
    revision: str = ""  # on the Hub


@dataclass(frozen=True)
class StoredModel:
    """What a model file holds: plain data, from which an engine builds its network."""

    settings: Settings
    vocabulary: Vocabulary
    arrays: dict[str, Floats]
    training: dict[str, Any] = field(default_factory=dict)  # the data, the epoch and its scores
    calibration: list[float] = field(default_factory=list)  # see analysis.confidence
    transformer: TransformerRecord | None = None

    def for_parsing(self) -> "StoredModel":
        """A checkpoint without what only resuming needs."""
        arrays = {n: array for n, array in self.arrays.items() if not n.startswith(UNAVERAGED)}
        return replace(self, arrays=arrays)

    def parser_arrays(self) -> dict[str, Floats]:
        return {n: array for n, array in self.arrays.items() if not n.startswith(_SPLITTER)}

    def splitter_arrays(self) -> dict[str, Floats]:
        return {n: array for n, array in self.arrays.items() if n.startswith(_SPLITTER)}

    def unaveraged(self) -> dict[str, Floats]:
        names = (name for name in self.arrays if name.startswith(UNAVERAGED))
        return {name.removeprefix(UNAVERAGED): self.arrays[name] for name in names}


def model_path(model: FilePath) -> Path:
    if model in PACKAGED:
        return Path(__file__).parent.parent / "models" / f"{model}.bist"
    return Path(model)


def is_bounded(array: Floats) -> bool:
    return bool(array.min() >= -MAX_WEIGHT and array.max() <= MAX_WEIGHT)  # False for NaN


def write_model(path: FilePath, model: StoredModel, *, compact: bool = False) -> None:
    """Write atomically. `compact` rounds matrices to 8 bits, with a scale for each row."""
    listing, pieces = [], []
    for name, array in model.arrays.items():
        rounded = compact and array.ndim > 1 and name != CONTEXT_SCALE
        listing.append({"name": name, "shape": array.shape, "type": "i1" if rounded else "f4"})
        if rounded:
            rows = array.reshape(len(array), -1)
            scales = np.maximum(np.abs(rows).max(axis=1, keepdims=True), 1e-20) / 127
            pieces += [
                scales.astype("<f4").tobytes(),
                np.rint(rows / scales).astype("i1").tobytes(),
            ]
        else:
            pieces.append(array.astype("<f4", copy=False).tobytes())
    contents, version = encode(model.settings, model.vocabulary)
    contents |= {"training": model.training, "arrays": listing}
    if model.calibration:
        contents["calibration"] = model.calibration
    if model.transformer:
        contents["transformer"] = {k: v for k, v in asdict(model.transformer).items() if v}
        version = max(version, 3 if model.transformer.tokeniser else 2)
    header = json.dumps(contents, separators=(",", ":"), default=plain).encode()
    if version >= 3:  # its word lists are large
        header = zlib.compress(header, 9 if compact else 1)
    digest = hashlib.sha256(header)
    for piece in pieces:
        digest.update(piece)
    sizes = len(header), sum(map(len, pieces))
    prefix = _PREFIX.pack(_MAGIC, version, *sizes, digest.digest())
    with atomic_output(path) as stream:
        stream.writelines([prefix, _CRC.pack(zlib.crc32(prefix)), header, *pieces])


def read_model(path: FilePath, checksum: str | None = None) -> StoredModel:
    """With `checksum`, refuse a file that is no longer the one of that SHA-256."""
    with open(path, "rb") as stream:
        start = stream.read(_START)
        header_size, digest = _check_prefix(path, start, os.fstat(stream.fileno()).st_size)
        body = memoryview(stream.read())
    if checksum:
        check_unchanged(path, checksum, start, body)
    if hashlib.sha256(body).digest() != digest:
        raise BistError(f"{path}: the model is damaged or was altered: its checksum is wrong")
    with header_errors(path):
        header = json.loads(_unpacked(body[:header_size]))
        return StoredModel(
            Settings.from_mapping(header["settings"]),
            decode_vocabulary(header["vocabulary"]),
            _read_arrays(header["arrays"], body[header_size:]),
            dict(header["training"]),
            [float(weight) for weight in header.get("calibration", [])],
            _transformer(header["transformer"]) if "transformer" in header else None,
        )


def _unpacked(header: memoryview) -> bytes:
    """From format 3 on, the JSON is compressed."""
    if bytes(header[:1]) == b"{":
        return bytes(header)
    return zlib.decompressobj().decompress(header, _MAX_HEADER_BYTES)


def _transformer(stored: dict[str, Any]) -> TransformerRecord:
    record = TransformerRecord(**stored)
    texts = record.name, record.fingerprint, record.tokeniser, record.revision
    if {*map(type, texts)} != {str} or {*map(type, record.layers)} != {int}:
        raise TypeError("bad record of the transformer")
    return record


def check_unchanged(path: FilePath, checksum: str, *content: bytes | memoryview) -> None:
    digest = hashlib.sha256()
    for part in content:
        digest.update(part)
    if digest.hexdigest() != checksum:
        raise BistError(f"{path}: the file has changed since the model was loaded from it")


@contextmanager
def malformed_model_errors(path: FilePath) -> Iterator[None]:
    """Name the file whose contents turn out not to fit each other."""
    try:
        yield
    except MalformedModel as error:
        cause = " ".join(str(error).split())[:200]
        raise BistError(f"{path}: the model is malformed or was altered: {cause}") from None


@contextmanager
def header_errors(path: FilePath) -> Iterator[None]:
    """For code that only takes a header's JSON apart, where a wrong key or type is the file's."""
    with malformed_model_errors(path):
        try:
            yield
        except (BistError, LookupError, TypeError, ValueError, RecursionError, zlib.error) as error:
            raise MalformedModel(error) from None


def _check_prefix(path: FilePath, start: bytes, file_size: int) -> tuple[int, bytes]:
    """The header's size and the digest, once the file is known to be ours and complete."""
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
    return header_size, digest


def _read_arrays(listing: list[dict[str, Any]], data: memoryview) -> dict[str, Floats]:
    arrays = {}
    offset = 0
    for entry in listing:
        name, shape, rounded = str(entry["name"]), entry["shape"], entry["type"] == "i1"
        if not 0 < len(shape) <= 3 or not all(type(size) is int and size > 0 for size in shape):
            raise ValueError(f"array {quote(name)} has a bad shape")
        count = math.prod(shape)
        size = {"i1": 4 * shape[0] + count, "f4": 4 * count}[entry["type"]]
        if offset + size > len(data):
            raise ValueError(f"array {quote(name)} is larger than the file")
        # A copy is aligned, and lets the file's bytes go.
        array = np.frombuffer(data, "<f4", shape[0] if rounded else count, offset).copy()
        if rounded and is_bounded(array):
            rows = np.frombuffer(data, "i1", count, offset + array.nbytes).reshape(shape[0], -1)
            array = rows * array[:, None]
        if not is_bounded(array):
            raise ValueError(f"array {quote(name)} has values that are not finite, or too large")
        arrays[name] = array.reshape(shape)
        offset += size
    if offset != len(data):
        raise ValueError("bytes follow the last array")
    return arrays
