"""The graph parser's layers: the scores of all arcs, and of an arc's labels."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from bist.analysis.batch import Batch
from bist.core.arrays import Floats, Indices
from bist.core.settings import Shape
from bist.core.vocab import Vocabulary
from bist.nn import backend, network
from bist.nn.backend import Expression, GraphScores, as_batch, dy, from_numpy, gather, to_numpy
from bist.nn.encoder import EncodedBatch
from bist.nn.layers import MLP
from bist.nn.weights import Weights
from bmstparser.arcs import BiaffineArcs, MLPArcs


class Grid(NamedTuple):
    """Some words of one sentence as dependents, against all its tokens as heads."""

    heads: list[int]  # tokens
    dependents: list[int]


class Scorer:
    def __init__(self, weights: Weights, shape: Shape, vocabulary: Vocabulary) -> None:
        self.shape, self._labels = shape, len(vocabulary.labels)
        self.arcs = (BiaffineArcs if shape.biaffine else MLPArcs)(weights, shape)
        self.labeller = MLP(weights, "labels", shape, 4 * shape.lstm_dim, self._labels)

    def memory(self, length: int) -> int:
        word = 4 * self.shape.lstm_dim + 6 * self.shape.hidden + 3 * self._labels
        pair = self.arcs.floats_per_pair + 10  # its score leaves DyNet as a Python object
        return length * (word + (length + 1) * pair)

    def on(self, encoded: EncodedBatch) -> "BatchScorer":
        return BatchScorer(self, encoded)


def grids_by_graph(batch: Batch) -> Iterator[list[Grid]]:
    """All sentences in one graph; but very long ones, to bound the memory, a few words to each."""
    pairs = backend.graph_budget()[1]
    sentences = zip(batch.starts.tolist(), batch.lengths, strict=True)
    tokens = [list(range(root, root + length + 1)) for root, length in sentences]
    if max(batch.lengths) ** 2 <= pairs:
        yield [Grid(heads, heads[1:]) for heads in tokens]
        return
    for heads in tokens:
        step = max(1, pairs // (len(heads) - 1))
        yield from ([Grid(heads, heads[at : at + step])] for at in range(1, len(heads), step))


class BatchScorer(NamedTuple):
    scorer: Scorer
    encoded: EncodedBatch

    def grid_scores(self, grids: list[Grid]) -> list[Expression]:
        """Each (heads,) x dependents."""
        arcs = self.scorer.arcs
        heads, dependents = arcs.project(self.encoded.vectors)
        return [arcs.grid(gather(heads, g.heads), gather(dependents, g.dependents)) for g in grids]

    def arcs(self) -> list[Floats]:
        lengths, graphs = self.encoded.batch.lengths, list(grids_by_graph(self.encoded.batch))
        if len(graphs) == 1:
            flat = dy.concatenate_to_batch([as_batch(s, 1) for s in self.grid_scores(graphs[0])])
            scores = to_numpy(dy.reshape(flat, (flat.dim()[1],))).ravel()
        else:
            scores = self._arcs_piecewise([grid for [grid] in graphs])
        ends = np.cumsum([length * (length + 1) for length in lengths]).tolist()
        return [
            scores[end - length * (length + 1) : end].reshape(length, length + 1)
            for end, length in zip(ends, lengths, strict=True)
        ]

    def _arcs_piecewise(self, grids: list[Grid]) -> Floats:
        arcs, pieces = self.scorer.arcs, []
        heads, dependents = map(to_numpy, arcs.project(self.encoded.vectors))
        for grid in grids:
            with backend.new_graph():
                ends = from_numpy(heads[grid.heads]), from_numpy(dependents[grid.dependents])
                pieces.append(to_numpy(arcs.grid(*ends)).ravel())
        return np.concatenate(pieces)

    def labels(self, heads: Indices, words: Indices) -> GraphScores:
        ends = gather(self.encoded.vectors, np.stack([heads, words], axis=1).ravel())
        return GraphScores(self.scorer.labeller(as_batch(ends, 4 * self.scorer.shape.lstm_dim)))


SCORER: type[network.Scorer] = Scorer
