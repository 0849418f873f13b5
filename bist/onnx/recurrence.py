"""BiLSTM layers that run one small graph for each time step, in the order of `Packing`.

ONNX Runtime's own LSTM has two drawbacks. It multiplies a word's input again wherever the word
occurs. And in int8 it takes one scale from the whole batch, so that a sentence's parse would depend
on its neighbours.
"""

from collections.abc import Sequence

import numpy as np

from bist.analysis.packing import Packing
from bist.core.arrays import Floats, Indices
from bist.onnx.graph import Function
from bist.onnx.layers import Arrays, Layers
from bist.onnx.wire import INDEX

# An array for each direction, with a row for each distinct input: see `BiLSTM`.
InputTable = Sequence[Floats]

_ITEMS_AT_ONCE = 128  # so that their gates stay in the processor's cache


class BiLSTM:
    """One bidirectional layer. Make a table of its inputs with `table_of`, and then call it.

    The inputs of a first layer repeat, since words do. So its table holds their products with the
    input weights, (items, 4 * units), which are computed only once.

    A layer that `is_upper` reads the states of the layer below, which never repeat, so its table
    holds the inputs themselves. A step concatenates them with its own state and multiplies both at
    once. They can be quantised together, since both lie between -1 and 1.
    """

    def __init__(
        self, arrays: Arrays, name: str, inputs: int, units: int, is_upper: bool = False
    ) -> None:
        self._units = units
        gates = 4 * units  # in each direction
        input_matrix = arrays(f"{name}.input", 2 * gates, inputs)
        bias = arrays(f"{name}.bias", 2 * gates)
        # (directions, gates, units)
        state_matrices = arrays(f"{name}.state", gates, units, 2).transpose(2, 0, 1)

        self._input_product: Function | None = None
        if is_upper:
            input_matrices = input_matrix.reshape(2, gates, inputs)
            matrices = np.concatenate([input_matrices, state_matrices], axis=2)
            biases = bias.reshape(2, gates)
            self._steps = [_compile_step(arrays, matrices[d], biases[d]) for d in range(2)]
        else:
            graph = Layers(arrays)
            self._input_product = graph.compile(graph.affine(graph.input(2), input_matrix, bias))
            self._steps = [_compile_step(arrays, matrix) for matrix in state_matrices]

    def table_of(self, inputs: Floats) -> InputTable:
        """Prepare input vectors, (items, inputs), for this layer."""
        if self._input_product is None:
            return inputs, inputs
        table = np.empty((2, len(inputs), 4 * self._units), np.float32)
        for start in range(0, len(inputs), _ITEMS_AT_ONCE):
            items = slice(start, start + _ITEMS_AT_ONCE)
            [both_directions] = self._input_product(inputs[items])
            table[:, items] = np.hsplit(both_directions, 2)
        return list(table)

    def __call__(self, table: InputTable, rows: Indices, packing: Packing) -> Floats:
        """Return the states, (tokens, 2 * units). Token t reads row rows[t] of `table`."""
        states = np.empty((packing.size, 2, self._units), np.float32)
        for direction, (step, inputs) in enumerate(zip(self._steps, table, strict=True)):
            tokens = packing.visits[packing.visits % 2 == direction] // 2  # in the order of time
            token_rows = rows[tokens]
            state = cell = np.zeros((len(packing.lengths), self._units), np.float32)
            start = 0
            for size in packing.step_sizes:
                end = start + size
                # The longest sequences come first, so those still running are the first `size`.
                state, cell = step(inputs, token_rows[start:end], state[:size], cell[:size])
                states[tokens[start:end], direction] = state
                start = end
        return states.reshape(packing.size, -1)

    def final_states(self, table: InputTable, rows: Indices, packing: Packing) -> Floats:
        """Return the last state of each direction, as (sequences, 2 * units)."""
        forward, backward = np.hsplit(self(table, rows, packing), 2)
        last_tokens = packing.starts + packing.lengths - 1
        return np.hstack([forward[last_tokens], backward[packing.starts]])


def _compile_step(arrays: Arrays, matrix: Floats, bias: Floats | None = None) -> Function:
    """Compile one direction's time step: (table, rows, state, cell) -> [new state, new cell].

    An upper layer passes its bias, and a `matrix` for the input and the state together. A first
    layer's `matrix` multiplies only the state, since its table holds W x + b already.
    """
    graph = Layers(arrays)
    table = graph.input(2)
    rows = graph.input(1, INDEX)
    state = graph.input(2)
    cell = graph.input(2)

    x = graph("Gather", table, rows)
    if bias is None:
        gates = graph("Add", x, graph.affine(state, matrix, is_bounded=True))
    else:
        gates = graph.affine(graph("Concat", x, state, axis=1), matrix, bias, is_bounded=True)
    # This is DyNet's order of gates. The stored bias includes the forget gate's constant.
    input_gate, forget_gate, output_gate, candidate = graph.split_columns(gates, 4)
    input_gate = graph("Sigmoid", input_gate)
    forget_gate = graph("Sigmoid", forget_gate)
    output_gate = graph("Sigmoid", output_gate)

    kept = graph("Mul", forget_gate, cell)
    added = graph("Mul", input_gate, graph("Tanh", candidate))
    new_cell = graph("Add", kept, added)
    new_state = graph("Mul", output_gate, graph("Tanh", new_cell))
    return graph.compile(new_state, new_cell)
