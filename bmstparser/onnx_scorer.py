"""The layers of `scorer` and `arcs`, for ONNX Runtime."""

from collections.abc import Iterator
from itertools import groupby

import numpy as np

from bist.analysis.batch import Batch
from bist.core.arrays import Floats, Indices
from bist.core.settings import Shape
from bist.core.vocab import Vocabulary
from bist.onnx import network
from bist.onnx.graph import Function
from bist.onnx.layers import Arrays, ArrayScores, Layers
from bist.onnx.wire import INDEX

_PAIRS_AT_ONCE = 2000  # so that the MLP's hidden layer stays in the processor's cache


class Scorer:
    def __init__(self, arrays: Arrays, shape: Shape, vocabulary: Vocabulary) -> None:
        self.project, self.grid = _projections(arrays, shape), _grid(arrays, shape)
        graph = Layers(arrays)
        as_head, as_dependent = (
            graph("Gather", graph.input(2), graph.input(1, INDEX)) for _ in range(2)
        )
        first_layer = graph("Add", as_head, as_dependent)
        self.labeller = graph.compile(
            graph.mlp_top(first_layer, "labels", shape, len(vocabulary.labels))
        )

    def on(self, batch: Batch, vectors: Floats) -> "BatchScorer":
        return BatchScorer(self, batch, vectors)


def _projections(arrays: Arrays, shape: Shape) -> Function:
    """Each token as a head and as a dependent: for arcs, and then for labels."""
    size, hidden = 2 * shape.lstm_dim, shape.hidden
    graph, zeros = Layers(arrays), np.zeros(hidden, np.float32)
    if shape.biaffine:
        head = arrays("arcs.head.matrix", hidden, size), arrays("arcs.head.bias", hidden)
    else:
        head = arrays("arcs.head", hidden, size), zeros
    labels = np.hsplit(arrays("labels.first.matrix", hidden, 2 * size), 2)
    layers = (
        head,
        (arrays("arcs.dependent.matrix", hidden, size), arrays("arcs.dependent.bias", hidden)),
        (labels[0], zeros),
        (labels[1], arrays("labels.first.bias", hidden)),
    )
    # In one product, the vectors are quantised only once.
    matrix, bias = map(np.concatenate, zip(*layers, strict=True))
    joined = graph.affine(graph.input(2), matrix, bias, is_bounded=True)
    as_head, as_dependent, *for_labels = graph.parts(joined, 4)
    if shape.biaffine:
        as_head, as_dependent = (graph.activation(x, shape) for x in (as_head, as_dependent))
        as_dependent = graph.linear(
            as_dependent, "arcs.form", hidden, hidden, is_bounded=shape.activation != "relu"
        )
    return graph.compile(as_head, as_dependent, *for_labels)


def _grid(arrays: Arrays, shape: Shape) -> Function:
    """(sentences, h, hidden) and (sentences, d, hidden)  ->  sentences * d * h scores"""
    graph = Layers(arrays)
    heads, dependents = graph.input(3), graph.input(3)
    if shape.biaffine:
        return graph.compile(graph("MatMul", dependents, graph("Transpose", heads, perm=[0, 2, 1])))
    sums = graph("Add", graph("Unsqueeze", dependents, [2]), graph("Unsqueeze", heads, [1]))
    rows = graph("Reshape", sums, [-1, shape.hidden])
    return graph.compile(graph.mlp_top(rows, "arcs", shape, 1, exact=True))


class BatchScorer:
    def __init__(self, scorer: Scorer, batch: Batch, vectors: Floats) -> None:
        self._scorer, self._batch = scorer, batch
        projections = scorer.project(vectors)
        self._for_arcs, self._for_labels = projections[:2], projections[2:]

    def arcs(self) -> list[Floats]:
        """Neighbours of one length are scored together, which needs no padding."""
        scores: list[Floats] = []
        start = 0
        for length, run in groupby(self._batch.lengths):
            sizes = len(list(run)), length + 1, -1
            end = start + sizes[0] * sizes[1]
            heads, dependents = (x[start:end].reshape(sizes) for x in self._for_arcs)
            flat = np.concatenate(list(self._grids(heads, dependents[:, 1:])), axis=None)
            scores.extend(flat.reshape(-1, length, length + 1))
            start = end
        return scores

    def _grids(self, heads: Floats, dependents: Floats) -> Iterator[Floats]:
        """Several short sentences at once, or a few words of a long one."""
        count, length, _ = dependents.shape
        words = max(1, _PAIRS_AT_ONCE // length)
        sentences = max(1, words // length)
        for first in range(0, count, sentences):
            some = slice(first, first + sentences)
            for word in range(0, length, words):
                yield self._scorer.grid(heads[some], dependents[some, word : word + words])[0]

    def labels(self, heads: Indices, words: Indices) -> ArrayScores:
        as_head, as_dependent = self._for_labels
        return ArrayScores(self._scorer.labeller(as_head, heads, as_dependent, words)[0])


ONNX_SCORER: type[network.Scorer] = Scorer
