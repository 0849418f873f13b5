"""The three kinds of input that `analysis.inputs` describes, in DyNet."""

from typing import Protocol

from bist.analysis.batch import Batch
from bist.analysis.inputs import Context, Lookups, Spelling, Table
from bist.core.errors import MalformedModel
from bist.core.vocab import RESERVED
from bist.formats.stored import CONTEXT_SCALE
from bist.nn.backend import Expression, from_numpy
from bist.nn.characters import CharacterInput
from bist.nn.layers import Linear
from bist.nn.weights import Weights


class InputPart(Protocol):
    size: int
    by_token: bool  # whether its vector depends on the token alone, and not on the sentence

    def __call__(self, lookups: Lookups, batch: Batch) -> Expression:
        """(size,) x the tokens of `lookups`, which are all the batch's unless `by_token`."""


class TableInput:
    by_token = True

    def __init__(self, weights: Weights, table: Table) -> None:
        self.size, self._name, rows = table.size, table.name, RESERVED + table.items
        self._table = weights.embedding(table.name, rows, table.size, table.tuned, table.spread)

    def __call__(self, lookups: Lookups, batch: Batch) -> Expression:
        rows = lookups.rows[self._name]
        return self._table(rows) if rows.ndim == 1 else self._table.sums(rows)


class ContextualInput:
    by_token = False

    def __init__(self, weights: Weights, context: Context) -> None:
        self.size, self._scale = context.size, weights.constant(CONTEXT_SCALE)
        if len(self._scale) != 2:
            raise MalformedModel(f"array {CONTEXT_SCALE!r} must have two rows")
        self._projection = Linear(weights, "context", context.width, context.size)

    def __call__(self, lookups: Lookups, batch: Batch) -> Expression:
        return self._projection(from_numpy(batch.context(self._scale)))


def input_part(weights: Weights, described: Table | Spelling | Context) -> InputPart:
    if isinstance(described, Table):
        return TableInput(weights, described)
    if isinstance(described, Spelling):
        return CharacterInput(weights, described)
    return ContextualInput(weights, described)
