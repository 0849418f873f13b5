"""The layers that both parsers are made of. Each maps (inputs,) x n to (outputs,) x n."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np

from bist.backend import Expression, as_batch, dy, gather
from bist.packing import Packing
from bist.settings import Settings
from bist.weights import Weights

ACTIVATIONS: dict[str, Callable[[Expression], Expression]] = {
    "tanh": dy.tanh,
    "sigmoid": dy.logistic,
    "relu": dy.rectify,
    "tanh3": lambda x: dy.tanh(dy.cube(x)),
}


class Linear:
    def __init__(self, weights: Weights, name: str, inputs: int, outputs: int) -> None:
        self.matrix = weights.matrix(f"{name}.matrix", outputs, inputs)
        self.bias = weights.bias(f"{name}.bias", outputs)

    def __call__(self, x: Expression) -> Expression:
        return dy.affine_transform([self.bias, self.matrix, x])


class MLPTop:
    """An MLP from its first activation on. The parsers factor the first layer, each in its way."""

    def __init__(self, weights: Weights, name: str, settings: Settings, outputs: int) -> None:
        hidden, hidden2 = settings.hidden, settings.hidden2
        self.activation = ACTIVATIONS[settings.activation]
        self.second = Linear(weights, f"{name}.second", hidden, hidden2) if hidden2 else None
        self.output = Linear(weights, f"{name}.output", hidden2 or hidden, outputs)

    def __call__(self, first_layer: Expression) -> Expression:
        x = self.activation(first_layer)
        return self.output(self.activation(self.second(x)) if self.second else x)


class MLP:
    def __init__(
        self, weights: Weights, name: str, settings: Settings, inputs: int, outputs: int
    ) -> None:
        self.first = Linear(weights, f"{name}.first", inputs, settings.hidden)
        self.top = MLPTop(weights, name, settings, outputs)

    def __call__(self, x: Expression) -> Expression:
        return self.top(self.first(x))


class BiLSTM:
    """One layer of DyNet's vanilla LSTM (gates i, f, o, g) over packed sequences.

    The two directions advance together, as the two batch elements of every expression.
    """

    def __init__(self, weights: Weights, name: str, inputs: int, units: int) -> None:
        self.inputs, self.units = inputs, units
        self.input_matrix = weights.matrix(f"{name}.input", 4 * units, inputs, 2)
        self.state_matrix = weights.matrix(f"{name}.state", 4 * units, units, 2)
        # DyNet adds a constant 1 to the forget gate; starting the bias there learns the same.
        forget = np.repeat(np.array([0, 1, 0, 0], np.float32), units)[:, None]
        self.bias = weights.bias(f"{name}.bias", 4 * units, 2, value=forget)

    def __call__(self, x: Expression, packing: Packing) -> Expression:
        """(inputs,) x N  ->  (2 units,) x N, both in flat order."""
        return as_batch(gather(self._states(x, packing), packing.to_flat.ravel()), 2 * self.units)

    def final_states(self, x: Expression, packing: Packing) -> Expression:
        """(inputs,) x N  ->  (2 units,) x sequences: where each direction ends."""
        last = packing.starts + packing.lengths - 1
        ends = np.stack([packing.to_flat[last, 0], packing.to_flat[packing.starts, 1]], axis=1)
        return as_batch(gather(self._states(x, packing), ends.ravel()), 2 * self.units)

    def _states(self, x: Expression, packing: Packing) -> Expression:
        """(units,) x 2N, in packed order."""
        units, gates = self.units, 4 * self.units
        input_matrix = dy.reshape(self.input_matrix, (gates, self.inputs), batch_size=2)
        state_matrix = dy.reshape(self.state_matrix, (gates, units), batch_size=2)
        packed = dy.reshape(gather(x, packing.to_packed), (self.inputs, packing.size), batch_size=2)
        from_inputs = dy.colwise_add(input_matrix * packed, as_batch(self.bias, gates))
        from_inputs = as_batch(from_inputs, gates)

        # Slices are taken by gathering, whose backward pass is several times as fast.
        states = []
        state = cell = None  # (units,) x (2 directions x the sequences still running)
        start = running = 0
        for size in packing.step_sizes:
            total = gather(from_inputs, _in_both_halves(start, size, packing.size))
            if size < running:
                still_running = _in_both_halves(0, size, running)
                state, cell = gather(state, still_running), gather(cell, still_running)
            if running:
                total = dy.reshape(total, (gates, size), batch_size=2)
                previous = dy.reshape(state, (units, size), batch_size=2)
                total = dy.affine_transform([total, state_matrix, previous])
            total = dy.reshape(total, (units,), batch_size=8 * size)
            i, f, o, g = _gate_columns(size)
            added = dy.cmult(dy.logistic(gather(total, i)), dy.tanh(gather(total, g)))
            cell = added + dy.cmult(dy.logistic(gather(total, f)), cell) if running else added
            state = dy.cmult(dy.logistic(gather(total, o)), dy.tanh(cell))
            states.append(dy.reshape(state, (units, size), batch_size=2))
            start, running = start + size, size
        return as_batch(dy.concatenate_cols(states), units)


def _in_both_halves(start: int, size: int, half: int) -> list[int]:
    return [*range(start, start + size), *range(half + start, half + start + size)]


@lru_cache(256)
def _gate_columns(size: int) -> list[list[int]]:
    return [list(range(gate, 8 * size, 4)) for gate in range(4)]
