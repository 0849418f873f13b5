"""The layers of `scorer`, for ONNX Runtime."""

from typing import NamedTuple

import numpy as np

from barchybrid.features import Features
from barchybrid.transitions import kinds_of_moves
from bist.analysis.batch import Batch
from bist.core.arrays import Floats, Indices
from bist.core.settings import Shape
from bist.core.vocab import Vocabulary
from bist.onnx import network
from bist.onnx.graph import Function
from bist.onnx.layers import Arrays, ArrayScores, Layers
from bist.onnx.wire import INDEX


class Scorer:
    def __init__(self, arrays: Arrays, shape: Shape, vocabulary: Vocabulary) -> None:
        size, hidden = 2 * shape.lstm_dim, shape.hidden
        slots, labels = Features(shape).slots, len(vocabulary.labels)
        # Each token times each slot's matrix, once. The bias counts for the first slot alone.
        graph = Layers(arrays)
        tokens = graph("Concat", graph.input(2), arrays("moves.pad", size)[None], axis=0)
        stacked = (
            arrays("moves.first", 2 * hidden, size, slots).transpose(2, 0, 1).reshape(-1, size)
        )
        bias = np.pad(arrays("moves.bias", 2 * hidden), (0, 2 * hidden * (slots - 1)))
        self._products = graph.compile(
            graph("Reshape", graph.affine(tokens, stacked, bias), [-1, 2 * hidden])
        )

        graph = Layers(arrays)
        products, tokens = graph.input(2), graph.input(2, INDEX)
        rows = graph("Add", graph("Mul", tokens, np.int64(slots)), np.arange(slots))
        first = graph("ReduceSum", graph("Gather", products, rows), [1], keepdims=0)
        halves = (graph("Slice", first, [at], [at + hidden], [1]) for at in (0, hidden))
        kinds = graph.mlp_top(next(halves), "unlabelled", shape, 3, exact=True)
        moves = graph.mlp_top(next(halves), "labelled", shape, 2 * labels + 1, exact=True)
        self._step = graph.compile(graph("Gemm", kinds, kinds_of_moves(labels), moves))

    def on(self, batch: Batch, vectors: Floats) -> "BatchScorer":
        return BatchScorer(self._step, self._products(vectors)[0])


class BatchScorer(NamedTuple):
    step: Function
    products: Floats

    def moves(self, tokens: Indices) -> ArrayScores:
        return ArrayScores(self.step(self.products, tokens)[0])


ONNX_SCORER: type[network.Scorer] = Scorer
