"""The encoder: look-ups in NumPy, and the BiLSTM layers."""

import operator
from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from bist.analysis.batch import Batch, FormAndTag
from bist.analysis.inputs import Context, Lookups, Spelling, Table, TokenParts
from bist.analysis.packing import Packing
from bist.core.arrays import Floats, Indices, numbered
from bist.core.settings import Shape
from bist.core.vocab import RESERVED
from bist.formats.stored import CONTEXT_SCALE
from bist.onnx.layers import Arrays, Layers
from bist.onnx.recurrence import BiLSTM

_LARGE_TABLE = 10_000  # rows, from which one is kept in 8 bits


class _Speller:
    def __init__(self, arrays: Arrays, spelling: Spelling) -> None:
        units, characters, common_forms = self._spelling = spelling
        table = arrays("characters", RESERVED + len(characters), None)
        self._lstm = BiLSTM(arrays, "spelling", table.shape[1], units)
        self._table = self._lstm.table_of(table)
        # As in `nn.characters`, this cache is the same in every process.
        self._cached_ids = numbered(common_forms)
        self._cache = self._spell([*common_forms, ""])  # the last is for row -1
        self.size = 2 * units

    def __call__(self, lookups: Lookups) -> Floats:
        rows = np.array([self._cached_ids.get(form, -1) for form in lookups.forms])
        vectors: Floats = self._cache[rows]
        if (new := np.flatnonzero(rows < 0)).size:
            vectors[new] = self._spell([lookups.forms[index] for index in new.tolist()])
        return vectors

    def _spell(self, forms: Sequence[str]) -> Floats:
        rows, lengths = self._spelling.rows(forms)
        return self._lstm.final_states(self._table, np.array(rows, np.intp), Packing(lengths))


class _Embedding:
    def __init__(self, arrays: Arrays, table: Table) -> None:
        self._name, self.size = table.name, table.size
        self._values = values = arrays(table.name, RESERVED + table.items, table.size)
        self._scales = None
        if arrays.quantised and table.items > _LARGE_TABLE:  # as a packaged file has it
            self._scales = (
                np.maximum(values.max(axis=1), -values.min(axis=1))[:, None] / 127 + 1e-20
            )
            self._values = np.rint(values / self._scales).astype(np.int8)

    def __call__(self, lookups: Lookups) -> Floats:
        rows = lookups.rows[self._name]
        return row_sums(self._values, rows.reshape(len(rows), -1), self._scales)


def row_sums(table: Floats, rows: Indices, scales: Floats | None = None) -> Floats:
    """(items, rows)  ->  (items, size). Adding them in turn stays in the processor's cache."""
    found = (table[own] if scales is None else table[own] * scales[own] for own in rows.T)
    total: Floats = reduce(operator.iadd, found)
    return total


class TokenInputs(NamedTuple):
    """What depends on the token alone, each (tokens, size)."""

    encoder: Sequence[Floats]  # the first layer's table, if the token alone decides that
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
        self._layers: list[BiLSTM] = []
        if shape.bilstm:
            for layer in range(shape.lstm_layers):
                sizes = size if layer else inputs, shape.lstm_dim
                self._layers.append(BiLSTM(arrays, f"lstm{layer}", *sizes, is_upper=layer > 0))
        else:
            graph = Layers(arrays)
            self._projection = graph.compile(
                graph("Tanh", graph.linear(graph.input(2), "projection", inputs, size))
            )

    def inputs(self, tokens: Sequence[FormAndTag]) -> TokenInputs:
        lookups = Lookups.of(tokens, self._tables)
        joined = np.hstack([part(lookups) for part in self._parts])
        table = self._layers[0].table_of(joined) if self._layers and not self._context else [joined]
        return TokenInputs(table, [part(lookups) for part in self._head_parts])

    def __call__(self, batch: Batch, table: Sequence[Floats], rows: Indices) -> Floats:
        """(tokens, size), where token t is item rows[t] of the table."""
        in_turn = np.arange(len(rows))
        if self._context or not self._layers:
            context = self._context(batch.context(self._scale)) if self._context else []
            vectors, layers = np.hstack([table[0][rows], *context]), self._layers
        else:
            vectors, layers = self._layers[0](table, rows, batch.packing), self._layers[1:]
        for layer in layers:
            vectors = layer(layer.table_of(vectors), in_turn, batch.packing)
        return vectors if self._layers else self._projection(vectors)[0]
