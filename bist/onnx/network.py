"""A whole network, and the splitter's, as engines."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from bist.analysis.batch import Batch
from bist.analysis.engine import PieceBatch, parser_module
from bist.analysis.splitter import SIZES
from bist.core.vocab import Floats, Indices, distinct
from bist.formats.modelfile import StoredModel, head_name
from bist.onnx.encoder import Encoder, Recurrence
from bist.onnx.graph import Arrays, ArrayScores, Function, Graph


class _BatchScores(NamedTuple):
    parser: Any
    vectors: Floats
    heads: dict[str, Function]

    def column(self, name: str, tokens: Indices) -> ArrayScores:
        return ArrayScores(self.heads[name](self.vectors[tokens])[0])


class OnnxNetwork:
    batch_budget = 1600  # tokens; a search is cheaper for more, but they outgrow the cache

    def __init__(self, stored: StoredModel, rounded: bool) -> None:
        settings, vocabulary = model = stored.settings, stored.vocabulary
        arrays = Arrays(stored.parser_arrays(), rounded)
        self._encoder = Encoder(arrays, *model)
        self._scorer = parser_module(settings.parser, "onnx_scorer").Scorer(arrays, *model)
        self._heads = {}
        for name in settings.predicted:
            graph, shape = Graph(arrays), (2 * settings.lstm_dim, len(getattr(vocabulary, name)))
            self._heads[name] = graph.compile(
                graph.mlp(graph.input(2), head_name(name), settings, *shape)
            )
        arrays.check_all_used()

    def batch_cost(self, length: int) -> int:
        return length + 1

    def scores(self, batches: Sequence[Batch]) -> Iterator[AbstractContextManager[_BatchScores]]:
        """A token's input is looked up and spelled once for all the batches."""
        tokens, places = distinct(chain.from_iterable(batch.tokens() for batch in batches))
        inputs, ends = self._encoder.inputs(tokens), np.cumsum([b.size for b in batches])
        for batch, rows in zip(batches, np.split(places, ends[:-1]), strict=True):
            vectors = self._encoder(batch, inputs, rows)
            yield nullcontext(_BatchScores(self._scorer.on(batch, vectors), vectors, self._heads))


class _PieceScores(NamedTuple):
    states: Floats
    heads: dict[str, Function]

    def ends(self) -> ArrayScores:
        return ArrayScores(self.heads["ends"](self.states)[0])

    def expansions(self, pieces: Indices) -> ArrayScores:
        return ArrayScores(self.heads["expansions"](self.states[pieces])[0])


class OnnxSplitter:
    batch_budget = 3000

    def __init__(self, stored: StoredModel, rounded: bool) -> None:
        vocabulary, size, units = stored.vocabulary, SIZES["embedding"], SIZES["units"]
        arrays = Arrays(stored.splitter_arrays(), rounded)
        self._table = arrays("splitter.features", len(vocabulary.piece_features) + 1, size)
        self._lstm = Recurrence(arrays, ["splitter.lstm"], size, units)
        self._heads = {}
        for name, classes in ("ends", 3), ("expansions", len(vocabulary.expansions)):
            graph = Graph(arrays)
            scores = graph.linear(
                graph.input(2), f"splitter.{name}", 2 * units, classes, exact=True
            )
            self._heads[name] = graph.compile(scores)
        arrays.check_all_used()

    def scores(self, batch: PieceBatch) -> AbstractContextManager[_PieceScores]:
        inputs = self._table[batch.features.T].sum(axis=0)
        return nullcontext(
            _PieceScores(self._lstm(inputs, batch.pieces, batch.lengths), self._heads)
        )
