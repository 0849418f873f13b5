"""A whole network: the shared encoder, one parser's scorer, and the heads of further columns."""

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

# How many numbers one graph may hold in parsing. Larger batches have wider and faster time steps.
_CPU_BATCH_BUDGET = 24_000_000
_GPU_BATCH_BUDGET = 250_000_000


class Scorer(Protocol):
    """One parser's layers on top of the encoder, in the module `scorer` of its package."""

    def __init__(self, weights: Weights, shape: Shape, vocabulary: Vocabulary) -> None: ...

    def memory(self, length: int) -> int:
        """Estimate how many numbers parsing a sentence of so many words adds to the graph."""

    def on(self, encoded: EncodedBatch) -> Any:
        """Return the object that the parser's search asks for this batch's scores."""


class Losses(Protocol):
    """One parser's training objective, in the module `losses` of its package."""

    def __init__(
        self, scorer: Any, shape: Shape, objective: Objective, vocabulary: Vocabulary
    ) -> None: ...

    def __call__(self, encoded: EncodedBatch, rng: np.random.Generator) -> Iterator[list[Loss]]:
        """Yield the losses of one graph; or, for very long sentences, of several in turn."""


class _BatchScores(NamedTuple):
    """The `BatchScores` of this engine."""

    parser: Any
    encoded: EncodedBatch
    heads: dict[str, ColumnHead]

    def column(self, name: str, tokens: Indices) -> GraphScores:
        return GraphScores(self.heads[name](self.encoded, tokens))


class Network:
    """The DyNet `Engine`: `scores` serves parsing, and `backward` serves training."""

    def __init__(self, stored: StoredModel, rng: np.random.Generator | None = None) -> None:
        """Load a model for parsing; or, with `rng` to draw missing weights from, for training."""
        shape = stored.shape
        vocabulary = stored.vocabulary
        objective = Objective.of(stored.settings) if rng else Objective()
        scorer_class = cast(type[Scorer], parser_class(shape.parser, "scorer"))
        losses_class = cast(type[Losses], parser_class(shape.parser, "losses"))
        self._root_first = search_class(shape.parser).root_first
        self.batch_budget = _GPU_BATCH_BUDGET if backend.device.gpu else _CPU_BATCH_BUDGET

        with new_graph():
            self.weights = Weights(stored.parser_arrays(), rng)
            self.encoder = Encoder(inputs_of(stored), self.weights, stored, objective)
            self.scorer = scorer_class(self.weights, shape, vocabulary)
            self.heads = {  # beyond the paper
                column.name: ColumnHead(column, self.encoder.size_for_columns, self.weights, stored)
                for column in predicted(stored.settings)
            }
            self.weights.check_all_used()
            if rng is None:
                self._cache_common_forms()
        self.losses = losses_class(self.scorer, shape, objective, vocabulary)

    def _cache_common_forms(self) -> None:
        """Beyond the paper: run the character BiLSTM, if there is one, on the commonest forms."""
        for layer in self.encoder.inputs:
            if isinstance(layer, CharacterInput):
                layer.cache(layer.common_forms)

    def batch_cost(self, length: int) -> int:
        """Return how much of `batch_budget` a sentence of so many words takes."""
        return self.encoder.memory(length) + self.scorer.memory(length)

    def scores(self, batches: Sequence[Batch]) -> Iterator[AbstractContextManager[_BatchScores]]:
        """Give each batch a `with` block, within which its scores may be asked for."""
        return map(self._scores, batches)

    @contextmanager
    def _scores(self, batch: Batch) -> Iterator[_BatchScores]:
        with new_graph():
            encoded = EncodedBatch(self.encoder, batch, None)
            yield _BatchScores(self.scorer.on(encoded), encoded, self.heads)

    def backward(self, examples: Sequence[Example], rng: np.random.Generator) -> tuple[float, int]:
        """Accumulate these sentences' gradients. Return their loss and its number of terms."""
        total_loss = 0.0
        total_terms = 0
        with new_graph():
            encoded = EncodedBatch(self.encoder, Batch(examples, self._root_first), rng)
            for graph_number, losses in enumerate(self.losses(encoded, rng)):
                if graph_number == 0:  # the columns count once, however many graphs there are
                    for head in self.heads.values():
                        losses += head.losses(encoded)
                loss, terms = backward(losses)
                total_loss += loss
                total_terms += terms
        return total_loss, total_terms
