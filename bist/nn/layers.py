"""The layers that both parsers are made of. Each maps (inputs,) x n to (outputs,) x n."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np

from bist.analysis.packing import Packing
from bist.core.arrays import Indices
from bist.core.settings import Shape
from bist.nn.backend import Expression, as_batch, device, dy, gather
from bist.nn.weights import Weights

ACTIVATIONS: dict[str, Callable[[Expression], Expression]] = {
    "tanh": dy.tanh,
    "sigmoid": dy.logistic,
    "relu": dy.rectify,
    "tanh3": lambda x: dy.tanh(dy.cube(x)),
}


class Linear:
    def __init__(
        self, weights: Weights, name: str, inputs: int, outputs: int, bias: float = 0.0
    ) -> None:
        self.matrix = weights.matrix(f"{name}.matrix", outputs, inputs)
        self.bias = weights.bias(f"{name}.bias", outputs, value=bias)

    def __call__(self, x: Expression) -> Expression:
        return dy.affine_transform([self.bias, self.matrix, x])


class MLPTop:
    """An MLP from its first activation on. The parsers factor the first layer, each in its way."""

    def __init__(
        self, weights: Weights, name: str, shape: Shape, outputs: int, bias: float = 0.0
    ) -> None:
        hidden, hidden2 = shape.hidden, shape.hidden2
        self.activation = ACTIVATIONS[shape.activation]
        self.second = Linear(weights, f"{name}.second", hidden, hidden2) if hidden2 else None
        self.output = Linear(weights, f"{name}.output", hidden2 or hidden, outputs, bias)

    def __call__(self, first_layer: Expression) -> Expression:
        x = self.activation(first_layer)
        return self.output(self.activation(self.second(x)) if self.second else x)


class MLP:
    def __init__(
        self,
        weights: Weights,
        name: str,
        shape: Shape,
        inputs: int,
        outputs: int,
        bias: float = 0.0,
    ) -> None:
        self.first = Linear(weights, f"{name}.first", inputs, shape.hidden)
        self.top = MLPTop(weights, name, shape, outputs, bias)

    def __call__(self, x: Expression) -> Expression:
        return self.top(self.first(x))


class BiLSTM:
    """One layer of DyNet's vanilla LSTM (gates i, f, o, g); both directions advance together."""

    FLOATS_PER_OUTPUT = 27  # since every intermediate result stays in the graph

    def __init__(self, weights: Weights, name: str, inputs: int, units: int) -> None:
        self.units, gates = units, 4 * units
        # The forward LSTM's rows come first, then the backward one's.
        self.input_matrix = weights.matrix(f"{name}.input", 2 * gates, inputs, fans=gates + inputs)
        self.state_matrix = weights.matrix(f"{name}.state", gates, units, 2)
        # DyNet adds a constant 1 to the forget gate; starting the bias there learns the same.
        forget = np.repeat(np.array([0, 1, 0, 0] * 2, np.float32), units)
        self.bias = weights.bias(f"{name}.bias", 2 * gates, value=forget)
        # For one sequence, a contraction is the product in less than half the time. But its
        # backward pass is slow, and DyNet leaves it out of CUDA builds.
        self._contracts = not (weights.learns or device.gpu)

    def __call__(
        self, x: Expression, packing: Packing, columns: Indices | None = None
    ) -> Expression:
        """(inputs,) x N  ->  (2 units,) x N. With `columns`, token t's input is x's columns[t]."""
        return as_batch(gather(self._states(x, packing, columns), packing.places), 2 * self.units)

    def final_states(
        self, x: Expression, packing: Packing, columns: Indices | None = None
    ) -> Expression:
        """The same, but only where each direction ends: (2 units,) x sequences."""
        first, last = packing.starts, packing.starts + packing.lengths - 1
        ends = packing.places[np.stack([2 * last, 2 * first + 1], axis=1).ravel()]
        return as_batch(gather(self._states(x, packing, columns), ends), 2 * self.units)

    def _states(self, x: Expression, packing: Packing, columns: Indices | None) -> Expression:
        """(units,) x 2N, in the order of the visits."""
        units, gates = self.units, 4 * self.units
        # One product gives what the inputs add to the gates, for every visit.
        from_inputs = as_batch(dy.affine_transform([self.bias, self.input_matrix, x]), gates)
        visits = packing.visits
        if columns is not None:
            visits = 2 * columns[visits // 2] + visits % 2
        order = visits.tolist()
        state_matrix = dy.reshape(self.state_matrix, (gates, units), batch_size=2)
        state_tensor = dy.reshape(self.state_matrix, (gates, 1, units), batch_size=2)

        # Slices are taken by gathering, whose backward pass is several times as fast.
        states = []
        state = cell = None  # (units,) x (2 directions x the sequences still running)
        start = running = 0
        for size in packing.step_sizes:
            total = gather(from_inputs, order[start : start + 2 * size])
            if size < running:
                still_running = [*range(size), *range(running, running + size)]
                state, cell = gather(state, still_running), gather(cell, still_running)
            if running and size == 1 and self._contracts:
                total = dy.reshape(total, (gates, 1), batch_size=2)
                total = dy.contract3d_1d_bias(state_tensor, state, total)
            elif running:
                total = dy.reshape(total, (gates, size), batch_size=2)
                previous = dy.reshape(state, (units, size), batch_size=2)
                total = dy.affine_transform([total, state_matrix, previous])
            total = dy.reshape(total, (units,), batch_size=8 * size)
            i, f, o, g = _gate_columns(size)
            added = dy.cmult(dy.logistic(gather(total, i)), dy.tanh(gather(total, g)))
            cell = added + dy.cmult(dy.logistic(gather(total, f)), cell) if running else added
            state = dy.cmult(dy.logistic(gather(total, o)), dy.tanh(cell))
            states.append(state)
            start, running = start + 2 * size, size
        return dy.concatenate_to_batch(states)


@lru_cache(64)
def _gate_columns(size: int) -> list[list[int]]:
    return [list(range(gate, 8 * size, 4)) for gate in range(4)]
