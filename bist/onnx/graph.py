"""Building an ONNX graph, node by node, and making a function of it."""

from collections.abc import Callable
from typing import Any

import numpy as np

from bist.core.arrays import Floats
from bist.onnx import wire
from bist.onnx.runtime import onnxruntime

Value = str  # a tensor's name in its graph
Function = Callable[..., list[Any]]

CONTRIBUTED = "com.microsoft"  # the domain of the 8-bit operators

_LARGEST_WEIGHT = 63  # without VNNI, the sum of two 8-bit products must fit 16 bits
_STEP, _ZERO = np.float32(1 / 127), np.uint8(128)  # of an input that lies between -1 and 1


class Graph:
    """Items are rows here: each layer maps (n, inputs) to (n, outputs)."""

    def __init__(self) -> None:
        self._inputs: list[bytes] = []
        self._nodes: list[bytes] = []
        self._constants: list[bytes] = []

    def input(self, rank: int, kind: str = wire.FLOAT) -> Value:
        name = f"input{len(self._inputs)}"
        self._inputs.append(wire.variable(name, kind, rank))
        return name

    def __call__(self, operator: str, *inputs: Any, **attributes: Any) -> Value:
        """Add a node, and return its output. Inputs that are not values become constants."""
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        result = f"node{len(self._nodes)}"
        self._nodes.append(wire.node(operator, names, [result], **attributes))
        return result

    def parts(self, x: Value, count: int) -> list[Value]:
        """Its columns, in equal parts."""
        results = [f"node{len(self._nodes)}.{part}" for part in range(count)]
        self._nodes.append(wire.node("Split", [x], results, axis=1))
        return results

    def _constant(self, value: Any) -> Value:
        name = f"constant{len(self._constants)}"
        self._constants.append(wire.constant(name, np.asarray(value)))
        return name

    def exact_affine(self, x: Value, matrix: Floats, bias: Floats | None = None) -> Value:
        """`matrix` is (outputs, inputs)."""
        if len(matrix) == 1:  # a product with one row is much faster than with one column
            return self("Reshape", self("Gemm", matrix, x, bias, transB=1), [-1, 1])
        product = self("MatMul", x, matrix.T)
        return product if bias is None else self("Add", product, bias)

    def rounded_affine(
        self, x: Value, matrix: Floats, bias: Floats | None = None, is_bounded: bool = False
    ) -> Value:
        """The same in 8 bits. Each row has its own scale, so it does not depend on the others.

        An input that `is_bounded` lies between -1 and 1, and needs no scale.
        """
        scales = np.maximum(np.abs(matrix).max(axis=1), np.float32(1e-20)) / _LARGEST_WEIGHT
        weights, zeros = np.rint(matrix.T / scales).astype(np.int8), np.zeros(len(scales), np.int8)

        def product(x: Value, *bias: Floats) -> Value:
            operands = self("QuantizeLinear", x, _STEP, _ZERO), weights, _STEP, scales, _ZERO, zeros
            return self("MatMulIntegerToFloat", *operands, *bias, domain=CONTRIBUTED)

        if is_bounded:
            return product(x) if bias is None else product(x, bias)
        largest = self("Add", self("ReduceMax", self("Abs", x), axes=[1]), np.float32(1e-12))
        return self("Add", self("Mul", product(self("Div", x, largest)), largest), bias)

    def serialised(self, *outputs: Value) -> bytes:
        ends = self._inputs, [wire.variable(name, wire.FLOAT) for name in outputs]
        return wire.model(self._nodes, self._constants, *ends, {"": 17, CONTRIBUTED: 1})

    def compile(self, *outputs: Value) -> Function:
        return compiled(self.serialised(*outputs))


def compiled(model: bytes | str, has_pool: bool = False) -> Function:
    """From a graph's inputs, in their order, to a list of its outputs. `model` may be a path."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    # A pool stays at the size of the largest batch, so only a large graph is worth one.
    options.enable_cpu_mem_arena, options.enable_mem_pattern = has_pool, False
    options.log_severity_level = 4
    session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
    names, wanted = (
        [end.name for end in ends] for ends in (session.get_inputs(), session.get_outputs())
    )

    def run(*values: Any) -> Any:
        try:
            return session.run(wanted, dict(zip(names, values, strict=True)))
        except Exception as error:  # ONNX Runtime's own kinds have no other base
            if "alloc" in str(error):
                raise MemoryError from None
            raise

    return run
