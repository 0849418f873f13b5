"""The encoder: look-ups in NumPy, and LSTMs over padded batches."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bist.analysis.batch import Batch, FormAndTag
from bist.analysis.inputs import Context, Lookups, Spelling, Table, TokenParts
from bist.analysis.packing import batches_by_length
from bist.core.arrays import Floats, Indices, numbered
from bist.core.settings import Shape
from bist.core.vocab import RESERVED
from bist.formats.stored import CONTEXT_SCALE
from bist.onnx.layers import Arrays, Layers
from bist.onnx.wire import INDEX, LENGTH

_STEPS_AT_ONCE = 400  # over all sequences; more would not stay in the processor's cache


class Recurrence:
    """BiLSTM layers over sequences of rows of a table."""

    def __init__(
        self, arrays: Arrays, names: list[str], inputs: int, units: int, final: bool = False
    ) -> None:
        graph, self._units, self._final = Layers(arrays), units, final
        table, rows, lengths = graph.input(2), graph.input(2, INDEX), graph.input(1, LENGTH)
        x = graph("Gather", table, rows)
        for name in names[:-1]:
            x = graph("Transpose", graph.bilstm(x, lengths, name, inputs, units), perm=[0, 2, 1, 3])
            x, inputs = graph("Reshape", x, [0, 0, -1]), 2 * units
        self._run = graph.compile(graph.bilstm(x, lengths, names[-1], inputs, units, final))

    def __call__(self, table: Floats, rows: Indices, lengths: Sequence[int]) -> Floats:
        """A state for each of `rows`, which are the sequences in turn; or each one's last."""
        sizes = np.array(lengths, np.int32)
        starts = np.cumsum(sizes) - sizes
        states = np.empty((len(sizes if self._final else rows), 2, self._units), np.float32)
        for some in batches_by_length(lengths, int, _STEPS_AT_ONCE):
            steps, own = np.arange(lengths[some[0]])[:, None], sizes[some]
            # (steps, sequences). Repeating its last row pads a sequence within its own range.
            places = starts[some] + np.minimum(steps, own - 1)
            [found] = self._run(table, rows[places], own)
            if self._final:
                states[some] = found.swapaxes(0, 1)
            else:
                step, sequence = np.nonzero(steps < own)
                states[places[step, sequence]] = found[step, :, sequence]
        return states.reshape(-1, 2 * self._units)


class _Speller:
    def __init__(self, arrays: Arrays, spelling: Spelling) -> None:
        units, characters, common_forms = self._spelling = spelling
        self._table = arrays("characters", RESERVED + len(characters), None)
        self._lstm = Recurrence(arrays, ["spelling"], self._table.shape[1], units, final=True)
        # As in `nn.characters`, this cache is the same in every process.
        self._cached_ids = numbered(common_forms)
        self._cache = self._spell([*common_forms, ""])  # the last is for row -1
        self.size = 2 * units

    def __call__(self, lookups: Lookups) -> Floats:
        rows = np.array([self._cached_ids.get(form, -1) for form in lookups.forms])
        vectors: Floats = self._cache[rows]
        new = np.flatnonzero(rows < 0)
        vectors[new] = self._spell([lookups.forms[index] for index in new.tolist()])
        return vectors

    def _spell(self, forms: Sequence[str]) -> Floats:
        rows, lengths = self._spelling.rows(forms)
        return self._lstm(self._table, np.array(rows, np.intp), lengths)


class _Embedding:
    def __init__(self, arrays: Arrays, table: Table) -> None:
        self._name, self.size = table.name, table.size
        self._values = arrays(table.name, RESERVED + table.items, table.size)

    def __call__(self, lookups: Lookups) -> Floats:
        rows = lookups.rows[self._name]
        return self._values[rows] if rows.ndim == 1 else row_sums(self._values, rows)


def row_sums(table: Floats, rows: Indices) -> Floats:
    """(items, rows)  ->  (items, size). Adding them in turn stays in the processor's cache."""
    total: Floats = table[rows[:, 0]]
    for column in rows.T[1:]:
        total += table[column]
    return total


class TokenInputs(NamedTuple):
    """What depends on the token alone, each (tokens, size)."""

    encoder: Floats
    heads: list[Floats]


class Encoder:
    def __init__(self, arrays: Arrays, described: TokenParts, shape: Shape) -> None:
        self._tables, size = described.tables, 2 * shape.lstm_dim
        self._parts: list[_Embedding | _Speller] = []
        self._context = None
        inputs = 0
        for part in described.encoder:
            if isinstance(part, Context):
                graph, self._scale = Layers(arrays), arrays(CONTEXT_SCALE, 2, None)
                # A transformer's vectors have outliers, which 8 bits cannot hold.
                self._context = graph.compile(
                    graph.linear(graph.input(2), "context", *part, exact=True)
                )
                inputs += part.size
            else:
                self._parts.append(
                    _Embedding(arrays, part) if isinstance(part, Table) else _Speller(arrays, part)
                )
                inputs += self._parts[-1].size
        self._head_parts = [_Embedding(arrays, table) for table in described.heads]
        self.size_for_heads = size + sum(part.size for part in self._head_parts)
        self._layers = None
        if shape.bilstm:
            names = [f"lstm{layer}" for layer in range(shape.lstm_layers)]
            self._layers = Recurrence(arrays, names, inputs, shape.lstm_dim)
        else:
            graph = Layers(arrays)
            self._projection = graph.compile(
                graph("Tanh", graph.linear(graph.input(2), "projection", inputs, size))
            )

    def inputs(self, tokens: Sequence[FormAndTag]) -> TokenInputs:
        lookups = Lookups.of(tokens, self._tables)
        joined = np.hstack([part(lookups) for part in self._parts])
        return TokenInputs(joined, [part(lookups) for part in self._head_parts])

    def __call__(self, batch: Batch, inputs: Floats, rows: Indices) -> Floats:
        """(tokens, size), where token t's input is inputs[rows[t]]."""
        if self._context:
            inputs = np.hstack([inputs[rows], *self._context(batch.context(self._scale))])
            rows = np.arange(len(rows))
        if self._layers:
            return self._layers(inputs, rows, [length + 1 for length in batch.lengths])
        vectors: Floats = self._projection(inputs[rows])[0]
        return vectors
