"""A model's named parameters: created at random or from stored arrays, and exported again."""

import math
from collections.abc import Mapping

import numpy as np

from bist.core.arrays import Floats, Indices
from bist.core.errors import MalformedModel, quote
from bist.nn.backend import Expression, dy, lock, new_graph, product, to_numpy

_EXPORT_ROWS = 1024  # DyNet hands numbers over as Python floats, so keep each chunk small


class Embedding:
    """A lookup table whose rows enter DyNet on first use, so that start-up ignores its size."""

    def __init__(self, collection: dy.ParameterCollection, values: Floats, tuned: bool) -> None:
        self._table = collection.add_lookup_parameters(values.shape, init=dy.ConstInitializer(0))
        self._tuned = tuned
        self.size = values.shape[1]
        self.assign(values)

    def __call__(self, ids: Indices) -> Expression:
        if not (loaded := self._loaded[ids]).all():
            for row in set(ids[~loaded].tolist()):
                self._table.init_row(row, self._values[row].tolist())
            self._loaded[ids] = True
        return dy.lookup_batch(self._table, ids.tolist(), update=self._tuned)

    def sums(self, ids: Indices) -> Expression:
        """(items, rows)  ->  (size,) x items"""
        count, summed = ids.shape
        rows = dy.reshape(self(ids.T.ravel()), (self.size * count, summed))
        return dy.reshape(product(rows, dy.ones(summed)), (self.size,), batch_size=count)

    def assign(self, values: Floats) -> None:
        self._values = values
        self._loaded = np.zeros(len(values), bool)

    def export(self) -> Floats:
        if not self._tuned:
            return self._values
        values = self._values.copy()
        used = np.flatnonzero(self._loaded)
        for start in range(0, len(used), _EXPORT_ROWS):
            rows = used[start : start + _EXPORT_ROWS]
            with new_graph():
                values[rows] = to_numpy(self(rows))
        return values


class Weights:
    """Hands each layer its parameters, so that one constructor serves training and loading.

    With `stored` alone, every parameter must be there in the right shape, which is checked before
    DyNet allocates it. With `rng`, what is missing starts at random, and a stored array may be
    the first rows of a parameter that has grown.
    """

    def __init__(self, stored: Mapping[str, Floats], rng: np.random.Generator | None) -> None:
        self.collection = dy.ParameterCollection()  # must outlive its parameters
        self.stored = stored
        self._rng = rng
        self.learns = rng is not None
        self.dense: dict[str, Expression] = {}
        self.tables: dict[str, Embedding] = {}
        self._constants: dict[str, Floats] = {}

    def matrix(self, name: str, *shape: int, fans: int | None = None) -> Expression:
        """Glorot-uniform. A third axis stacks matrices; `fans` is inputs plus outputs."""
        limit = math.sqrt(6 / (fans or shape[0] + shape[1]))
        return self._add(name, self._initial(name, shape, limit))

    def bias(self, name: str, *shape: int, value: float | Floats = 0.0) -> Expression:
        return self._add(name, self._initial(name, shape, 0.0, value))

    def embedding(
        self, name: str, rows: int, size: int, tuned: bool = True, spread: float = 1.0
    ) -> Embedding:
        values = self._initial(name, (rows, size), spread * math.sqrt(3 / size))
        self.tables[name] = Embedding(self.collection, values, tuned)
        return self.tables[name]

    def constant(self, name: str) -> Floats:
        """A stored array that is not learned."""
        return self._constants.setdefault(name, self.stored[name])

    def check_all_used(self) -> None:
        if unused := set(self.stored) - {*self.dense, *self.tables, *self._constants}:
            raise MalformedModel(f"the network has no array {quote(min(unused))}")

    def _initial(
        self, name: str, shape: tuple[int, ...], limit: float, centre: float | Floats = 0.0
    ) -> Floats:
        stored = self.stored.get(name)
        if stored is not None and stored.shape == shape:
            return stored
        if self._rng is None or 0 in shape:
            raise MalformedModel(f"array {quote(name)} is missing, or not of shape {shape}")
        values = (self._rng.uniform(-limit, limit, shape) + centre).astype(np.float32)
        if stored is not None:
            if stored.shape[1:] != shape[1:] or len(stored) > shape[0]:
                raise MalformedModel(f"array {quote(name)} does not fit the shape {shape}")
            values[: len(stored)] = stored
        return values

    def _add(self, name: str, values: Floats) -> Expression:
        parameter = self.collection.add_parameters(values.shape, init=dy.ConstInitializer(0))
        parameter.set_value(values)
        self.dense[name] = parameter
        return parameter

    def export(self) -> dict[str, Floats]:
        with lock:
            dense = {name: p.as_array().astype(np.float32, "C") for name, p in self.dense.items()}
            return dense | {n: table.export() for n, table in self.tables.items()} | self._constants

    def assign(self, arrays: Mapping[str, Floats]) -> None:
        with lock:
            for name, parameter in self.dense.items():
                parameter.set_value(arrays[name])
            for name, table in self.tables.items():
                table.assign(arrays[name])
