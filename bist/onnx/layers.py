"""The layers of `nn.layers` as parts of an ONNX graph, from a model's arrays."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from bist.core.arrays import Floats
from bist.core.errors import MalformedModel, NewerModel, quote
from bist.core.settings import Shape
from bist.onnx.graph import Graph, Value

_ACTIVATIONS = {"tanh": "Tanh", "sigmoid": "Sigmoid", "relu": "Relu", "tanh3": "Tanh"}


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
    """Hands out a model's arrays, checked for their shape. `quantised` asks for int8 products."""

    def __init__(self, stored: Mapping[str, Floats], quantised: bool) -> None:
        self._stored, self.quantised = stored, quantised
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
            raise NewerModel(f"the array {quote(min(self._unused))}")


class Layers(Graph):
    def __init__(self, arrays: Arrays) -> None:
        super().__init__()
        self.arrays = arrays

    def affine(
        self,
        x: Value,
        matrix: Floats,
        bias: Floats | None = None,
        exact: bool = False,
        is_bounded: bool = False,
    ) -> Value:
        """`matrix` is (outputs, inputs). An `exact` product is never quantised."""
        if self.arrays.quantised and not exact:
            return self.rounded_affine(x, matrix, bias, is_bounded)
        return self.exact_affine(x, matrix, bias)

    def linear(self, x: Value, name: str, inputs: int, outputs: int, **how: bool) -> Value:
        matrix = self.arrays(f"{name}.matrix", outputs, inputs)
        return self.affine(x, matrix, self.arrays(f"{name}.bias", outputs), **how)

    def activation(self, x: Value, shape: Shape) -> Value:
        if shape.activation == "tanh3":
            x = self("Mul", self("Mul", x, x), x)
        return self(_ACTIVATIONS[shape.activation], x)

    def mlp_top(
        self, x: Value, name: str, shape: Shape, outputs: int, exact: bool = False
    ) -> Value:
        x, hidden, hidden2 = self.activation(x, shape), shape.hidden, shape.hidden2
        how = {"exact": exact, "is_bounded": shape.activation != "relu"}
        if hidden2:
            x = self.activation(self.linear(x, f"{name}.second", hidden, hidden2, **how), shape)
        return self.linear(x, f"{name}.output", hidden2 or hidden, outputs, **how)

    def mlp(self, x: Value, name: str, shape: Shape, inputs: int, outputs: int) -> Value:
        is_bounded = inputs == 2 * shape.lstm_dim  # the encoder's vector, and nothing beside it
        x = self.linear(x, f"{name}.first", inputs, shape.hidden, is_bounded=is_bounded)
        return self.mlp_top(x, name, shape, outputs)
