"""Building a small ONNX graph from a model's arrays, with the layers of `nn.layers`."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from bist.core.arrays import Floats
from bist.core.errors import MalformedModel
from bist.core.settings import Settings
from bist.onnx import wire
from bist.onnx.runtime import onnxruntime

Value = str  # a tensor's name in its graph
Function = Callable[..., list[Any]]

_CONTRIBUTED = "com.microsoft"  # the domain of the 8-bit operators
_ACTIVATIONS = {"tanh": "Tanh", "sigmoid": "Sigmoid", "relu": "Relu", "tanh3": "Tanh"}
_GATES = [0, 2, 1, 3]  # DyNet's order is i, f, o, g, and ONNX's is i, o, f, g
_LARGEST_WEIGHT = 63  # without VNNI, the sum of two 8-bit products must fit 16 bits


class ArrayScores(NamedTuple):
    """(items, classes), as the `ClassScores` that a search asks for."""

    values: Floats

    def array(self) -> Floats:
        return self.values

    def best(self, masks: Floats | None = None, rows: Sequence[int] = ()) -> list[int]:
        scores = self.values if masks is None else self.values + masks[rows]
        best: list[int] = scores.argmax(axis=1).tolist()
        return best


class Arrays:
    """Hands out a model's arrays, each checked for its shape. `rounded` asks for 8-bit products."""

    def __init__(self, stored: Mapping[str, Floats], rounded: bool) -> None:
        self._stored, self.rounded = stored, rounded
        self._unused = set(stored)

    def __call__(self, name: str, *shape: int | None) -> Floats:
        """None stands for any size."""
        array = self._stored.get(name, np.empty(0, np.float32))
        sizes = zip(shape, array.shape, strict=False)
        if array.ndim != len(shape) or any(size not in (None, own) for size, own in sizes):
            raise MalformedModel(f"array {name!r} is missing, or not of shape {shape}")
        self._unused.discard(name)
        return array

    def check_all_used(self) -> None:
        if self._unused:
            raise MalformedModel(f"the network has no array {min(self._unused)!r}")


class Graph:
    """Items are rows here: each layer maps (n, inputs) to (n, outputs)."""

    def __init__(self, arrays: Arrays) -> None:
        self.arrays = arrays
        self._inputs: dict[Value, bytes] = {}
        self._nodes: list[bytes] = []
        self._constants: list[bytes] = []

    def input(self, rank: int, kind: str = wire.FLOAT) -> Value:
        name = f"input{len(self._inputs)}"
        self._inputs[name] = wire.variable(name, kind, rank)
        return name

    def __call__(self, operator: str, *inputs: Any, outputs: int = 1, **attributes: Any) -> Value:
        """Add a node, and return its last output. Inputs that are not values become constants."""
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        results = [""] * (outputs - 1) + [f"node{len(self._nodes)}"]
        self._nodes.append(wire.node(operator, names, results, **attributes))
        return results[-1]

    def _constant(self, value: Any) -> Value:
        name = f"constant{len(self._constants)}"
        self._constants.append(wire.constant(name, np.asarray(value)))
        return name

    def compile(self, *outputs: Value) -> Function:
        """A function from the inputs, in their order, to a list of the outputs."""
        ends = list(self._inputs.values()), [wire.variable(name, wire.FLOAT) for name in outputs]
        model = wire.model(self._nodes, self._constants, *ends, {"": 17, _CONTRIBUTED: 1})
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        # Each graph would keep its own pool, at the size of its largest batch.
        options.enable_cpu_mem_arena = options.enable_mem_pattern = False
        options.log_severity_level = 4
        session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
        names, wanted = list(self._inputs), list(outputs)

        def run(*values: Any) -> Any:
            try:
                return session.run(wanted, dict(zip(names, values, strict=True)))
            except Exception as error:  # ONNX Runtime's own kinds have no other base
                if "alloc" in str(error):
                    raise MemoryError from None
                raise

        return run

    def affine(self, x: Value, matrix: Floats, bias: Floats, exact: bool = False) -> Value:
        """`matrix` is (outputs, inputs). An `exact` product is never rounded."""
        if exact or not self.arrays.rounded:
            if len(matrix) == 1:  # a product with one row is much faster than with one column
                return self("Reshape", self("Gemm", matrix, x, bias, transB=1), [-1, 1])
            return self("Add", self("MatMul", x, matrix.T), bias)
        return self("DynamicQuantizeMatMul", x, *_rounded(matrix.T), bias, domain=_CONTRIBUTED)

    def linear(self, x: Value, name: str, inputs: int, outputs: int, exact: bool = False) -> Value:
        weights = (
            self.arrays(f"{name}.matrix", outputs, inputs),
            self.arrays(f"{name}.bias", outputs),
        )
        return self.affine(x, *weights, exact)

    def activation(self, x: Value, settings: Settings) -> Value:
        if settings.activation == "tanh3":
            x = self("Mul", self("Mul", x, x), x)
        return self(_ACTIVATIONS[settings.activation], x)

    def mlp_top(
        self, x: Value, name: str, settings: Settings, outputs: int, exact: bool = False
    ) -> Value:
        x, hidden, hidden2 = self.activation(x, settings), settings.hidden, settings.hidden2
        if hidden2:
            x = self.activation(self.linear(x, f"{name}.second", hidden, hidden2, exact), settings)
        return self.linear(x, f"{name}.output", hidden2 or hidden, outputs, exact)

    def mlp(self, x: Value, name: str, settings: Settings, inputs: int, outputs: int) -> Value:
        return self.mlp_top(
            self.linear(x, f"{name}.first", inputs, settings.hidden), name, settings, outputs
        )

    def bilstm(
        self, x: Value, lengths: Value, name: str, inputs: int, units: int, final: bool = False
    ) -> Value:
        """(steps, sequences, inputs) to (steps, 2, sequences, units); if `final`, without steps."""

        def by_gate(array: Floats) -> Floats:
            return array.reshape(2, 4, units, -1)[:, _GATES].reshape(2, 4 * units, -1)

        from_inputs = by_gate(self.arrays(f"{name}.input", 8 * units, inputs))
        from_states = by_gate(self.arrays(f"{name}.state", 4 * units, units, 2).transpose(2, 0, 1))
        bias = np.pad(
            by_gate(self.arrays(f"{name}.bias", 8 * units))[..., 0], [(0, 0), (0, 4 * units)]
        )
        form: dict[str, Any] = {
            "direction": "bidirectional",
            "hidden_size": units,
            "outputs": 1 + final,
        }
        if self.arrays.rounded:
            (w, *w_scale), (r, *r_scale) = (
                _rounded(m.transpose(0, 2, 1)) for m in (from_inputs, from_states)
            )
            operands = x, w, r, bias, lengths, "", "", "", *w_scale, *r_scale
            return self("DynamicQuantizeLSTM", *operands, domain=_CONTRIBUTED, **form)
        return self("LSTM", x, from_inputs, from_states, bias, lengths, **form)


def _rounded(matrix: Floats) -> tuple[Any, Floats, Any]:
    """(..., inputs, outputs) as small whole numbers, with each output's scale and zero point."""
    scales = np.maximum(np.abs(matrix).max(axis=-2), np.float32(1e-20)) / _LARGEST_WEIGHT
    return (
        np.rint(matrix / scales[..., None, :]).astype(np.int8),
        scales,
        np.zeros(scales.shape, np.int8),
    )
