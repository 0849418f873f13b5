"""The layers of `scorer` for ONNX Runtime. That module explains them."""

from typing import NamedTuple

import numpy as np

from barchybrid.features import Features
from barchybrid.transitions import KINDS, count_moves, kind_matrix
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
        slots = Features(shape).slots
        self._multiply = _compile_products(arrays, shape, slots)
        self._score_moves = _compile_moves(arrays, shape, slots, len(vocabulary.labels))

    def on(self, batch: Batch, vectors: Floats) -> "BatchScorer":
        [products] = self._multiply(vectors)
        return BatchScorer(self._score_moves, products)


class BatchScorer(NamedTuple):
    score_moves: Function
    products: Floats

    def moves(self, tokens: Indices) -> ArrayScores:
        [scores] = self.score_moves(self.products, tokens)
        return ArrayScores(scores)


def _compile_products(arrays: Arrays, shape: Shape, slots: int) -> Function:
    """Compile the function that multiplies every token, and the pad, by every slot's matrix.

    It maps the vectors (tokens, vector size) to products, with the row token * slots + slot.
    """
    vector_size = 2 * shape.lstm_dim
    first_size = 2 * shape.hidden
    pad = arrays("moves.pad", vector_size)
    first = arrays("moves.first", first_size, vector_size, slots)
    stacked = first.transpose(2, 0, 1).reshape(slots * first_size, vector_size)
    # The bias goes into the first slot's product alone, so that a sum has it once.
    bias = np.pad(arrays("moves.bias", first_size), (0, first_size * (slots - 1)))

    graph = Layers(arrays)
    vectors = graph("Concat", graph.input(2), pad[None], axis=0)
    products = graph.affine(vectors, stacked, bias)
    return graph.compile(graph("Reshape", products, [-1, first_size]))


def _compile_moves(arrays: Arrays, shape: Shape, slots: int, label_count: int) -> Function:
    """Compile the function from the products and the tokens (n, slots) to scores (n, moves)."""
    hidden = shape.hidden
    graph = Layers(arrays)
    products = graph.input(2)
    tokens = graph.input(2, INDEX)
    rows = graph("Add", graph("Mul", tokens, np.int64(slots)), np.arange(slots))
    first_layer = graph("ReduceSum", graph("Gather", products, rows), [1], keepdims=0)

    # Slice takes the start, the end and the axis.
    unlabelled = graph("Slice", first_layer, [0], [hidden], [1])
    kind_scores = graph.mlp_top(unlabelled, "unlabelled", shape, KINDS, exact=True)
    labelled = graph("Slice", first_layer, [hidden], [2 * hidden], [1])
    move_scores = graph.mlp_top(labelled, "labelled", shape, count_moves(label_count), exact=True)
    # Gemm(a, b, c) is a @ b + c.
    return graph.compile(graph("Gemm", kind_scores, kind_matrix(label_count), move_scores))


ONNX_SCORER: type[network.Scorer] = Scorer
