"""The few messages of ONNX's file format that our graphs need.

The package `onnx` writes them too, but importing it takes longer than all the rest of a start.
"""

import struct
from typing import Any

import numpy as np

FLOAT, INDEX = "float32", "int64"
_TYPES = {FLOAT: 1, "uint8": 2, "int8": 3, INDEX: 7}
_IR_VERSION = 8


def _number(value: int) -> bytes:
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + _number(value >> 7)


def _message(fields: dict[int, Any]) -> bytes:
    """A protocol buffer, from each field's number and value. A list is a repeated field."""
    parts: list[bytes] = []
    for number, values in fields.items():
        for value in values if isinstance(values, list) else [values]:
            if isinstance(value, int):
                parts += _number(number << 3), _number(value)
            elif isinstance(value, float):
                parts += _number(number << 3 | 5), struct.pack("<f", value)
            else:
                data = value.encode() if isinstance(value, str) else value
                parts += _number(number << 3 | 2), _number(len(data)), data
    return b"".join(parts)


def constant(name: str, array: np.ndarray) -> bytes:
    return _message(
        {1: list(array.shape), 2: _TYPES[array.dtype.name], 8: name, 9: array.tobytes()}
    )


def variable(name: str, kind: str, rank: int | None = None) -> bytes:
    shape = [] if rank is None else _message({1: [b""] * rank})
    return _message({1: name, 2: _message({1: _message({1: _TYPES[kind], 2: shape})})})


def node(
    operator: str, inputs: list[str], outputs: list[str], domain: str = "", **attributes: Any
) -> bytes:
    listed = []
    for name, value in attributes.items():
        field, kind = {float: (2, 1), int: (3, 2), str: (4, 3), list: (8, 7)}[type(value)]
        listed.append(_message({1: name, field: value, 20: kind}))
    return _message({1: inputs, 2: outputs, 4: operator, 5: listed, 7: domain})


def model(
    nodes: list[bytes],
    constants: list[bytes],
    inputs: list[bytes],
    outputs: list[bytes],
    domains: dict[str, int],
) -> bytes:
    graph = _message({1: nodes, 2: "bist", 5: constants, 11: inputs, 12: outputs})
    versions = [_message({1: domain, 2: version}) for domain, version in domains.items()]
    return _message({1: _IR_VERSION, 7: graph, 8: versions})
