"""A whole network: the shared encoder, one parser's scorer, and the heads."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any, NamedTuple, Protocol, cast

import numpy as np

from bist.analysis.batch import Batch
from bist.analysis.engine import parser_class, search_class
from bist.analysis.inputs import inputs_of
from bist.core.arrays import Indices
from bist.core.example import Example
from bist.core.settings import Objective, Shape
from bist.core.vocab import Vocabulary
from bist.formats.stored import StoredModel
from bist.morphology.columns import predicted
from bist.nn import backend
from bist.nn.backend import GraphScores, new_graph
from bist.nn.characters import CharacterInput
from bist.nn.encoder import EncodedBatch, Encoder
from bist.nn.heads import ColumnHead
from bist.nn.losses import Loss, backward
from bist.nn.weights import Weights


class Scorer(Protocol):
    """The layers of one parser, in its package's `scorer`."""

    def __init__(self, weights: Weights, shape: Shape, vocabulary: Vocabulary) -> None: ...

    def memory(self, length: int) -> int:
        """About how many numbers parsing a sentence of so many words adds to the graph."""

    def on(self, encoded: EncodedBatch) -> Any:
        """The scores that the parser's search asks for."""


class Losses(Protocol):
    """What one parser learns by, in its package's `losses`."""

    def __init__(
        self, scorer: Any, shape: Shape, objective: Objective, vocabulary: Vocabulary
    ) -> None: ...

    def __call__(self, encoded: EncodedBatch, rng: np.random.Generator) -> Iterator[list[Loss]]:
        """Yield the losses of one graph; or, for very long sentences, of several in turn."""


class _BatchScores(NamedTuple):
    parser: Any
    encoded: EncodedBatch
    heads: dict[str, ColumnHead]

    def column(self, name: str, tokens: Indices) -> GraphScores:
        return GraphScores(self.heads[name](self.encoded, tokens))


class Network:
    def __init__(self, stored: StoredModel, rng: np.random.Generator | None = None) -> None:
        """For parsing; or, with `rng`, for training, and then `stored` may lack arrays."""
        shape, vocabulary, parser = stored.shape, stored.vocabulary, stored.shape.parser
        objective = Objective.of(stored.settings if rng else {})
        # The numbers that one graph may hold in parsing. Wider time steps are faster.
        self.batch_budget = 250_000_000 if backend.device.gpu else 24_000_000
        with new_graph():
            self.weights = weights = Weights(stored.parser_arrays(), rng)
            self.encoder = Encoder(inputs_of(stored), weights, stored, objective)
            self.scorer = cast(type[Scorer], parser_class(parser, "scorer"))(
                weights, shape, vocabulary
            )
            self.heads = {
                column.name: ColumnHead(column, self.encoder.size_for_heads, weights, stored)
                for column in predicted(stored.settings)
            }
            weights.check_all_used()
            for part in self.encoder.parts:
                if isinstance(part, CharacterInput) and not rng:
                    part.cache(part.common_forms)
        losses = cast(type[Losses], parser_class(parser, "losses"))
        self.losses = losses(self.scorer, shape, objective, vocabulary)
        self._root_first = search_class(parser).root_first

    def batch_cost(self, length: int) -> int:
        return self.encoder.memory(length) + self.scorer.memory(length)

    def scores(self, batches: Sequence[Batch]) -> Iterator[AbstractContextManager[_BatchScores]]:
        return map(self._scores, batches)

    @contextmanager
    def _scores(self, batch: Batch) -> Iterator[_BatchScores]:
        with new_graph():
            encoded = EncodedBatch(self.encoder, batch, None)
            yield _BatchScores(self.scorer.on(encoded), encoded, self.heads)

    def backward(self, examples: Sequence[Example], rng: np.random.Generator) -> tuple[float, int]:
        """Add these sentences' gradients to those gathered; return their loss and its terms."""
        total, terms, heads = 0.0, 0, list(self.heads.values())
        with new_graph():
            encoded = EncodedBatch(self.encoder, Batch(examples, self._root_first), rng)
            for losses in self.losses(encoded, rng):
                value, count = backward(
                    losses + [x for head in heads for x in head.losses(encoded)]
                )
                total, terms, heads = total + value, terms + count, []
        return total, terms
