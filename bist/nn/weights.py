"""A model's named parameters: created at random or from stored arrays, and exported again."""

import math
from collections.abc import Mapping

import numpy as np

from bist.core.arrays import Floats, Indices
from bist.core.errors import MalformedModel, NewerModel, quote
from bist.nn.backend import Expression, dy, lock, new_graph, product, to_numpy

_EXPORT_ROWS = 1024  # at a time, since DyNet hands the numbers over as Python floats


class Embedding:
    """A lookup table. A row enters DyNet on its first use, so a large table loads quickly."""

    def __init__(self, collection: dy.ParameterCollection, values: Floats, tuned: bool) -> None:
        self._table = collection.add_lookup_parameters(values.shape, init=dy.ConstInitializer(0))
        self._tuned = tuned
        self.size = values.shape[1]
        self.assign(values)

    def __call__(self, rows: Indices) -> Expression:
        """Look up (items,) rows, which gives (size,) x items."""
        is_loaded = self._is_loaded[rows]
        if not is_loaded.all():
            for row in set(rows[~is_loaded].tolist()):
                self._table.init_row(row, self._values[row].tolist())
            self._is_loaded[rows] = True
        return dy.lookup_batch(self._table, rows.tolist(), update=self._tuned)

    def sums(self, rows: Indices) -> Expression:
        """Look up (items, k) rows and sum each item's k vectors, which gives (size,) x items."""
        items, k = rows.shape
        # Column j holds every item's j-th vector, so a product with ones adds them up.
        columns = dy.reshape(self(rows.T.ravel()), (self.size * items, k))
        return dy.reshape(product(columns, dy.ones(k)), (self.size,), batch_size=items)

    def assign(self, values: Floats) -> None:
        self._values = values
        self._is_loaded = np.zeros(len(values), bool)

    def export(self) -> Floats:
        """Return the current values. Only rows that have entered DyNet can have changed."""
        if not self._tuned:
            return self._values
        values = self._values.copy()
        loaded_rows = np.flatnonzero(self._is_loaded)
        for start in range(0, len(loaded_rows), _EXPORT_ROWS):
            rows = loaded_rows[start : start + _EXPORT_ROWS]
            with new_graph():
                values[rows] = to_numpy(self(rows))
        return values


class Weights:
    """Hands each layer its parameters, so that one constructor serves training and loading.

    For parsing (without `rng`), every parameter must be in `stored` in the right shape, which is
    checked before DyNet allocates it. For training, a missing parameter starts at random, and a
    stored array may be just the first rows of a parameter that has grown.
    """

    def __init__(self, stored: Mapping[str, Floats], rng: np.random.Generator | None) -> None:
        self.collection = dy.ParameterCollection()  # must outlive its parameters
        self.learns = rng is not None
        self.dense: dict[str, Expression] = {}  # matrices and biases
        self.tables: dict[str, Embedding] = {}
        self._constants: dict[str, Floats] = {}
        self._stored = stored
        self._rng = rng

    def matrix(self, name: str, *shape: int, fans: int | None = None) -> Expression:
        """Add a matrix that starts Glorot-uniform. A third axis stacks several matrices.

        `fans` is Glorot's fan-in plus fan-out. By default, it is the sum of the first two axes.
        """
        if fans is None:
            fans = shape[0] + shape[1]
        values = self._initial_values(name, shape, limit=math.sqrt(6 / fans))
        return self._add_dense(name, values)

    def bias(self, name: str, *shape: int, value: float | Floats = 0.0) -> Expression:
        """Add a bias that starts at `value`."""
        values = self._initial_values(name, shape, limit=0.0, centre=value)
        return self._add_dense(name, values)

    def embedding(
        self, name: str, rows: int, size: int, tuned: bool = True, spread: float = 1.0
    ) -> Embedding:
        """Add a lookup table that starts uniform within ±spread * √(3 / size)."""
        values = self._initial_values(name, (rows, size), limit=spread * math.sqrt(3 / size))
        self.tables[name] = Embedding(self.collection, values, tuned)
        return self.tables[name]

    def constant(self, name: str) -> Floats:
        """Return a stored array that is not learned. It is exported again with the others."""
        self._constants[name] = self._stored[name]
        return self._constants[name]

    def check_all_used(self) -> None:
        """Refuse a model with an array that no layer has asked for."""
        unused = set(self._stored) - {*self.dense, *self.tables, *self._constants}
        if unused:
            raise NewerModel(f"the array {quote(min(unused))}")

    def export(self) -> dict[str, Floats]:
        """Return the current values of all arrays, by name."""
        arrays: dict[str, Floats] = {}
        with lock:
            for name, parameter in self.dense.items():
                arrays[name] = parameter.as_array().astype(np.float32, order="C")
            for name, table in self.tables.items():
                arrays[name] = table.export()
        return arrays | self._constants

    def assign(self, arrays: Mapping[str, Floats]) -> None:
        """Set every learned parameter to the array of its name."""
        with lock:
            for name, parameter in self.dense.items():
                parameter.set_value(arrays[name])
            for name, table in self.tables.items():
                table.assign(arrays[name])

    def _initial_values(
        self, name: str, shape: tuple[int, ...], limit: float, centre: float | Floats = 0.0
    ) -> Floats:
        """Return the stored array. In training, draw what it lacks from centre ± limit."""
        stored = self._stored.get(name)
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

    def _add_dense(self, name: str, values: Floats) -> Expression:
        parameter = self.collection.add_parameters(values.shape, init=dy.ConstInitializer(0))
        parameter.set_value(values)
        self.dense[name] = parameter
        return parameter
