"""The layers of `nn.layers` as parts of an ONNX graph, from a model's arrays."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from bist.core.arrays import Floats
from bist.core.errors import MalformedModel
from bist.core.settings import Shape
from bist.onnx.graph import CONTRIBUTED, Graph, Value, rounded

_ACTIVATIONS = {"tanh": "Tanh", "sigmoid": "Sigmoid", "relu": "Relu", "tanh3": "Tanh"}
_GATES = [0, 2, 1, 3]  # DyNet's order is i, f, o, g, and ONNX's is i, o, f, g
_SATURATED = 30.0  # a bias at which a gate is wholly open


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


class Layers(Graph):
    def __init__(self, arrays: Arrays) -> None:
        super().__init__()
        self.arrays = arrays

    def affine(self, x: Value, matrix: Floats, bias: Floats, exact: bool = False) -> Value:
        """`matrix` is (outputs, inputs). An `exact` product is never rounded."""
        is_rounded = self.arrays.rounded and not exact
        return (self.rounded_affine if is_rounded else self.exact_affine)(x, matrix, bias)

    def linear(self, x: Value, name: str, inputs: int, outputs: int, exact: bool = False) -> Value:
        weights = (
            self.arrays(f"{name}.matrix", outputs, inputs),
            self.arrays(f"{name}.bias", outputs),
        )
        return self.affine(x, *weights, exact)

    def activation(self, x: Value, shape: Shape) -> Value:
        if shape.activation == "tanh3":
            x = self("Mul", self("Mul", x, x), x)
        return self(_ACTIVATIONS[shape.activation], x)

    def mlp_top(
        self, x: Value, name: str, shape: Shape, outputs: int, exact: bool = False
    ) -> Value:
        x, hidden, hidden2 = self.activation(x, shape), shape.hidden, shape.hidden2
        if hidden2:
            x = self.activation(self.linear(x, f"{name}.second", hidden, hidden2, exact), shape)
        return self.linear(x, f"{name}.output", hidden2 or hidden, outputs, exact)

    def mlp(self, x: Value, name: str, shape: Shape, inputs: int, outputs: int) -> Value:
        return self.mlp_top(
            self.linear(x, f"{name}.first", inputs, shape.hidden), name, shape, outputs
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
                rounded(m.transpose(0, 2, 1)) for m in (from_inputs, from_states)
            )
            operands = x, w, r, bias, lengths, "", "", "", *w_scale, *r_scale
            return self("DynamicQuantizeLSTM", *operands, domain=CONTRIBUTED, **form)
        return self("LSTM", x, from_inputs, from_states, bias, lengths, **form)
