"""The weights of a BERT or a RoBERTa, mapped from their safetensors file."""

import hashlib
import json
import mmap
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from bist.core.arrays import Floats

_TYPES = {"F32": "<f4", "F16": "<f2", "BF16": "<u2"}
_OLD_NAMES = {"gamma": "weight", "beta": "bias"}
_NAME = re.compile(r"(?:\w+\.)?((?:embeddings|encoder)\..*\.)(\w+)")
_ROWS_AT_ONCE = 4096


class MappedWeights:
    """The library `safetensors` would copy a whole array, and gives NumPy no bfloat16."""

    def __init__(self, path: Path) -> None:
        with open(path, "rb") as stream:
            self._file = mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ)
        start = 8 + int.from_bytes(self._file[:8], "little")
        self._arrays: dict[str, Any] = {}
        for name, entry in json.loads(self._file[8:start]).items():
            if (found := _NAME.fullmatch(name)) and entry["dtype"] in _TYPES:
                place = self._file, start + entry["data_offsets"][0]
                array: Any = np.ndarray(entry["shape"], _TYPES[entry["dtype"]], *place)
                self._arrays[found[1] + _OLD_NAMES.get(found[2], found[2])] = array

    def __call__(self, name: str, rows: Any = slice(None)) -> Floats:
        if name not in self._arrays:
            raise ValueError(f"its files lack some of its weights, such as {name}")
        stored = self._arrays[name][rows]
        if stored.dtype == np.uint16:  # bfloat16 is the upper half of a float
            stored = (stored.astype(np.uint32) << 16).view(np.float32)
        values: Floats = stored.astype(np.float32)
        self._file.madvise(mmap.MADV_DONTNEED)  # or the pages read would count as our memory
        return values

    def in_order(self, depth: int) -> Iterator[Floats]:
        """All that the first `depth` layers need, piece by piece."""
        for name, array in sorted(self._arrays.items()):
            layer = re.match(r"encoder\.layer\.(\d+)", name)
            if not name.endswith("_ids") and (not layer or int(layer[1]) < depth):
                for start in range(0, len(array), _ROWS_AT_ONCE):
                    yield self(name, slice(start, start + _ROWS_AT_ONCE))


def fingerprint(arrays: Iterable[Any]) -> str:
    digest = hashlib.sha256()
    for array in arrays:
        digest.update(array)
    return digest.hexdigest()
