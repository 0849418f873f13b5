"""BiLSTM layers, one time step a call, in the order of `Packing`.

ONNX Runtime's own LSTM would multiply a word's input again wherever the word occurs, and in 8 bits
it takes one scale from the whole batch, so that a sentence's parse would depend on its neighbours.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np

from bist.analysis.packing import Packing
from bist.core.arrays import Floats, Indices
from bist.onnx.graph import Function
from bist.onnx.layers import Arrays, Layers
from bist.onnx.wire import INDEX

_ITEMS_AT_ONCE = 128  # so that their gates stay in the processor's cache


class BiLSTM:
    """It reads rows of a table, which `table_of` makes of the inputs.

    The first layer's inputs repeat, so its table holds their products with the weights. A layer
    that `is_upper` multiplies its input together with its state, as both lie between -1 and 1.
    """

    def __init__(
        self, arrays: Arrays, name: str, inputs: int, units: int, is_upper: bool = False
    ) -> None:
        self._units, self._gates = units, None
        matrix, bias = arrays(f"{name}.input", 8 * units, inputs), arrays(f"{name}.bias", 8 * units)
        from_states = arrays(f"{name}.state", 4 * units, units, 2).transpose(2, 0, 1)
        if is_upper:
            both = np.concatenate([matrix.reshape(2, 4 * units, -1), from_states], axis=2)
            self._steps = list(map(partial(_step, arrays), both, bias.reshape(2, -1)))
        else:
            graph = Layers(arrays)
            self._gates = graph.compile(graph.affine(graph.input(2), matrix, bias))
            self._steps = [_step(arrays, own) for own in from_states]

    def table_of(self, inputs: Floats) -> Sequence[Floats]:
        """For each direction, (items, inputs) or (items, 4 * units)."""
        if not self._gates:
            return inputs, inputs
        gates = np.empty((2, len(inputs), 4 * self._units), np.float32)
        for start in range(0, len(inputs), _ITEMS_AT_ONCE):
            some = slice(start, start + _ITEMS_AT_ONCE)
            gates[:, some] = np.hsplit(self._gates(inputs[some])[0], 2)
        return list(gates)

    def __call__(self, table: Sequence[Floats], rows: Indices, packing: Packing) -> Floats:
        """(tokens, 2 * units), where token t is item rows[t] of the table."""
        states = np.empty((packing.size, 2, self._units), np.float32)
        for direction, (step, items) in enumerate(zip(self._steps, table, strict=True)):
            tokens = packing.visits[packing.visits % 2 == direction] // 2
            own, start = rows[tokens], 0
            state = cell = np.zeros((len(packing.lengths), self._units), np.float32)
            for size in packing.step_sizes:
                now = slice(start, start := start + size)
                state, cell = step(items, own[now], state[:size], cell[:size])
                states[tokens[now], direction] = state
        return states.reshape(packing.size, -1)

    def final_states(self, table: Sequence[Floats], rows: Indices, packing: Packing) -> Floats:
        forward, backward = np.hsplit(self(table, rows, packing), 2)
        return np.hstack([forward[packing.starts + packing.lengths - 1], backward[packing.starts]])


def _step(arrays: Arrays, matrix: Floats, bias: Floats | None = None) -> Function:
    """Without a bias, the table holds the input's part of the gates."""
    graph = Layers(arrays)
    table, rows, state, cell = graph.input(2), graph.input(1, INDEX), graph.input(2), graph.input(2)
    x = graph("Gather", table, rows)
    if bias is None:
        gates = graph("Add", x, graph.affine(state, matrix, is_bounded=True))
    else:
        gates = graph.affine(graph("Concat", x, state, axis=1), matrix, bias, is_bounded=True)
    *opened, new = graph.parts(gates, 4)
    enters, stays, leaves = (graph("Sigmoid", gate) for gate in opened)
    cell = graph("Add", graph("Mul", stays, cell), graph("Mul", enters, graph("Tanh", new)))
    return graph.compile(graph("Mul", leaves, graph("Tanh", cell)), cell)
