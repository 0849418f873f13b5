"""The layers of `scorer` and `arcs`, for ONNX Runtime."""

from typing import NamedTuple

import numpy as np

from bist.analysis.batch import Batch
from bist.core.settings import Settings
from bist.core.vocab import Floats, Indices, Vocabulary
from bist.onnx.graph import Arrays, ArrayScores, Graph

_PAIRS_AT_ONCE = 5000  # bounds the memory for a very long sentence


class Scorer:
    def __init__(self, arrays: Arrays, settings: Settings, vocabulary: Vocabulary) -> None:
        size, hidden = 2 * settings.lstm_dim, settings.hidden
        graph, grid = Graph(arrays), Graph(arrays)
        x, heads, dependents = graph.input(2), grid.input(2), grid.input(2)
        as_dependent = graph.linear(x, "arcs.dependent", size, hidden)
        if settings.biaffine:
            as_head = graph.activation(graph.linear(x, "arcs.head", size, hidden), settings)
            as_dependent = graph.linear(
                graph.activation(as_dependent, settings), "arcs.form", hidden, hidden
            )
            scores = grid("Gemm", dependents, heads, transB=1)
        else:
            as_head = graph.affine(
                x, arrays("arcs.head", hidden, size), np.zeros(hidden, np.float32)
            )
            sums = grid("Add", grid("Unsqueeze", dependents, [1]), heads)
            scores = grid.mlp_top(
                grid("Reshape", sums, [-1, hidden]), "arcs", settings, 1, exact=True
            )
        self.project, self.grid = graph.compile(as_head, as_dependent), grid.compile(scores)
        graph = Graph(arrays)
        self.labeller = graph.compile(
            graph.mlp(graph.input(2), "labels", settings, 2 * size, len(vocabulary.labels))
        )

    def on(self, batch: Batch, vectors: Floats) -> "BatchScorer":
        return BatchScorer(self, batch, vectors)


class BatchScorer(NamedTuple):
    scorer: Scorer
    batch: Batch
    vectors: Floats

    def arcs(self) -> list[Floats]:
        (heads, dependents), grid, scores = self.scorer.project(self.vectors), self.scorer.grid, []
        for root, length in zip(self.batch.starts.tolist(), self.batch.lengths, strict=True):
            end, step = root + length + 1, max(1, _PAIRS_AT_ONCE // length)
            starts = range(root + 1, end, step)
            rows = [grid(heads[root:end], dependents[at : min(at + step, end)])[0] for at in starts]
            scores.append((np.concatenate(rows) if rows[1:] else rows[0]).reshape(length, -1))
        return scores

    def labels(self, heads: Indices, words: Indices) -> ArrayScores:
        ends = self.vectors[np.stack([heads, words], axis=1)].reshape(len(words), -1)
        return ArrayScores(self.scorer.labeller(ends)[0])
