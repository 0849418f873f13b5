"""A whole network, and the splitter's, as engines."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from itertools import chain
from typing import Any, NamedTuple, Protocol, cast

import numpy as np

from bist.analysis.batch import Batch
from bist.analysis.engine import PretokenBatch, parser_class
from bist.analysis.inputs import inputs_of
from bist.analysis.packing import Packing
from bist.core.arrays import Floats, Indices, distinct
from bist.core.settings import Shape
from bist.core.vocab import Vocabulary
from bist.formats.stored import StoredModel
from bist.morphology.columns import predicted
from bist.onnx.encoder import Encoder, row_sums
from bist.onnx.graph import Function
from bist.onnx.layers import Arrays, ArrayScores, Layers
from bist.onnx.recurrence import BiLSTM
from bist.onnx.wire import INDEX
from bist.splitting.learned import PretokenVocabulary, SplitterSettings
from bist.splitting.splitter import EMBEDDING_SIZE

_BATCHES_AT_ONCE = 6  # their distinct tokens take 5 KB each


class Scorer(Protocol):
    """The layers of one parser, in its package's `onnx_scorer`."""

    def __init__(self, arrays: Arrays, shape: Shape, vocabulary: Vocabulary) -> None: ...

    def on(self, batch: Batch, vectors: Floats) -> Any:
        """The scores that the parser's search asks for."""


class _BatchScores(NamedTuple):
    parser: Any
    vectors: Floats
    heads: dict[str, Function]

    def column(self, name: str, tokens: Indices) -> ArrayScores:
        return ArrayScores(self.heads[name](self.vectors, tokens)[0])


class OnnxNetwork:
    batch_budget = 1600  # tokens; a search is cheaper for more, but they outgrow the cache

    def __init__(self, stored: StoredModel, quantised: bool) -> None:
        shape = stored.shape
        arrays = Arrays(stored.parser_arrays(), quantised)
        self._encoder = Encoder(arrays, inputs_of(stored), shape)
        scorer = cast(type[Scorer], parser_class(shape.parser, "onnx_scorer"))
        self._scorer, self._heads = scorer(arrays, shape, stored.vocabulary), {}
        for column in predicted(stored.settings):
            graph, classes = Layers(arrays), len(column.classes(stored))
            sizes = self._encoder.size_for_heads, classes
            self._heads[column.name] = graph.compile(
                graph.mlp(
                    graph("Gather", graph.input(2), graph.input(1, INDEX)),
                    column.switch,
                    shape,
                    *sizes,
                )
            )
        arrays.check_all_used()

    def batch_cost(self, length: int) -> int:
        return length + 1

    def scores(self, batches: Sequence[Batch]) -> Iterator[AbstractContextManager[_BatchScores]]:
        """A token's input is looked up, spelled and multiplied once for several batches."""
        for start in range(0, len(batches), _BATCHES_AT_ONCE):
            yield from self._scores(batches[start : start + _BATCHES_AT_ONCE])

    def _scores(self, batches: Sequence[Batch]) -> Iterator[AbstractContextManager[_BatchScores]]:
        tokens, places = distinct(chain.from_iterable(batch.tokens() for batch in batches))
        inputs, ends = self._encoder.inputs(tokens), np.cumsum([b.size for b in batches])
        for batch, rows in zip(batches, np.split(places, ends[:-1]), strict=True):
            for_heads = vectors = self._encoder(batch, inputs.encoder, rows)
            if inputs.heads:
                for_heads = np.hstack([vectors, *(part[rows] for part in inputs.heads)])
            yield nullcontext(_BatchScores(self._scorer.on(batch, vectors), for_heads, self._heads))


class _PretokenScores(NamedTuple):
    states: Floats
    heads: dict[str, Function]

    def ends(self) -> ArrayScores:
        return ArrayScores(self.heads["ends"](self.states)[0])

    def expansions(self, pieces: Indices) -> ArrayScores:
        return ArrayScores(self.heads["expansions"](self.states[pieces])[0])


class OnnxSplitter:
    batch_budget = 6000

    def __init__(self, stored: StoredModel, quantised: bool) -> None:
        known, size = stored.section(PretokenVocabulary), EMBEDDING_SIZE
        units = SplitterSettings.of(stored.settings).splitter_dim
        arrays = Arrays(stored.splitter_arrays(), quantised)
        self._table = arrays("splitter.features", len(known.features) + 1, size)
        self._lstm = BiLSTM(arrays, "splitter.lstm", size, units)
        self._heads = {}
        for name, classes in ("ends", 3), ("expansions", len(known.expansions)):
            graph = Layers(arrays)
            scores = graph.linear(
                graph.input(2), f"splitter.{name}", 2 * units, classes, exact=True
            )
            self._heads[name] = graph.compile(scores)
        arrays.check_all_used()

    def scores(self, batch: PretokenBatch) -> AbstractContextManager[_PretokenScores]:
        table = self._lstm.table_of(row_sums(self._table, batch.features))
        states = self._lstm(table, batch.pieces, Packing(batch.lengths))
        return nullcontext(_PretokenScores(states, self._heads))
