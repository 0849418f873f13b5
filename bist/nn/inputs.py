"""The encoder's input layers: one for each kind of input that `analysis.inputs` describes."""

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


class InputLayer(Protocol):
    size: int
    depends_on_sentence: bool  # if not, equal tokens have equal vectors

    def __call__(self, lookups: Lookups, batch: Batch) -> Expression:
        """Return (size,) x the tokens of `lookups`.

        For a layer that depends on the sentence, these are always all the tokens of the batch.
        """


class TableInput:
    """Embeddings, such as those of words and tags. A token with several rows gets their sum."""

    depends_on_sentence = False

    def __init__(self, weights: Weights, table: Table) -> None:
        self.size = table.size
        self._name = table.name
        rows = RESERVED + table.items
        self._embedding = weights.embedding(table.name, rows, table.size, table.tuned, table.spread)

    def __call__(self, lookups: Lookups, batch: Batch) -> Expression:
        rows = lookups.rows[self._name]
        return self._embedding(rows) if rows.ndim == 1 else self._embedding.sums(rows)


class ContextualInput:
    """Beyond the paper: a transformer's vectors, standardised and then projected."""

    depends_on_sentence = True

    def __init__(self, weights: Weights, context: Context) -> None:
        self.size = context.size
        self._scale = weights.constant(CONTEXT_SCALE)  # the means and the standard deviations
        if len(self._scale) != 2:
            raise MalformedModel(f"array {CONTEXT_SCALE!r} must have two rows")
        self._projection = Linear(weights, "context", context.width, context.size)

    def __call__(self, lookups: Lookups, batch: Batch) -> Expression:
        return self._projection(from_numpy(batch.context(self._scale)))


def input_layer(weights: Weights, description: Table | Spelling | Context) -> InputLayer:
    if isinstance(description, Table):
        return TableInput(weights, description)
    if isinstance(description, Spelling):
        return CharacterInput(weights, description)
    return ContextualInput(weights, description)
