"""The graph parser's layers (the paper's section 5): the scores of arcs, and of their labels."""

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

# A score leaves DyNet as a Python object, which takes the memory of so many floats.
_FLOATS_PER_EXPORTED_SCORE = 10


class Scorer:
    """The arc scorer, and the paper's second MLP, which labels an arc from v_h ∘ v_m."""

    def __init__(self, weights: Weights, shape: Shape, vocabulary: Vocabulary) -> None:
        self._hidden = shape.hidden
        self._label_count = len(vocabulary.labels)
        self.pair_size = 4 * shape.lstm_dim  # two BiLSTM vectors
        self.arcs = BiaffineArcs(weights, shape) if shape.biaffine else MLPArcs(weights, shape)
        self.labeller = MLP(weights, "labels", shape, self.pair_size, self._label_count)

    def on(self, encoded: EncodedBatch) -> "BatchScorer":
        return BatchScorer(self, encoded)

    def memory(self, length: int) -> int:
        """Estimate how many numbers parsing a sentence of so many words adds to the graph."""
        per_word = self.pair_size + 6 * self._hidden + 3 * self._label_count
        per_arc = self.arcs.floats_per_pair + _FLOATS_PER_EXPORTED_SCORE
        return length * per_word + length * (length + 1) * per_arc


class Grid(NamedTuple):
    """The arcs from all tokens of one sentence to some or all of its words."""

    heads: list[int]  # tokens of the batch
    dependents: list[int]  # tokens of the batch


def grids_by_graph(batch: Batch) -> list[list[Grid]]:
    """Divide all arcs of a batch among DyNet's computation graphs, and return each one's grids.

    Usually one graph has a grid for each sentence. But if a sentence is so long that its arcs
    would take too much memory, every graph gets a single grid with a limited number of words.
    """
    max_pairs = backend.graph_budget().word_pairs
    sentence_grids = []
    for root, length in zip(batch.starts.tolist(), batch.lengths, strict=True):
        tokens = list(range(root, root + length + 1))
        sentence_grids.append(Grid(heads=tokens, dependents=tokens[1:]))
    if max(batch.lengths) ** 2 <= max_pairs:
        return [sentence_grids]

    graphs = []
    for heads, words in sentence_grids:
        words_per_graph = max(1, max_pairs // len(words))
        for start in range(0, len(words), words_per_graph):
            graphs.append([Grid(heads, words[start : start + words_per_graph])])
    return graphs


class BatchScorer(NamedTuple):
    """The `ArcScores` of one batch."""

    scorer: Scorer
    encoded: EncodedBatch

    def arcs(self) -> list[Floats]:
        """Return (words, words + 1) for each sentence: every word's score for every head."""
        batch = self.encoded.batch
        graphs = grids_by_graph(batch)
        if len(graphs) == 1:
            flat_scores = self._arcs_in_this_graph(graphs[0])
        else:
            flat_scores = self._arcs_in_new_graphs([grid for [grid] in graphs])

        matrices = []
        start = 0
        for length in batch.lengths:
            end = start + length * (length + 1)
            matrices.append(flat_scores[start:end].reshape(length, length + 1))
            start = end
        return matrices

    def labels(self, heads: Indices, words: Indices) -> GraphScores:
        """Score all labels for each arc from the token heads[i] to the token words[i]."""
        # With each head next to its word, a reshape concatenates their vectors.
        interleaved = np.stack([heads, words], axis=1).ravel()
        pairs = as_batch(gather(self.encoded.vectors, interleaved), self.scorer.pair_size)
        return GraphScores(self.scorer.labeller(pairs))

    def grid_scores(self, grids: list[Grid]) -> list[Expression]:
        """Return (heads,) x dependents for each grid."""
        arcs = self.scorer.arcs
        as_head, as_dependent = arcs.project(self.encoded.vectors)
        return [
            arcs.grid(gather(as_head, grid.heads), gather(as_dependent, grid.dependents))
            for grid in grids
        ]

    def _arcs_in_this_graph(self, grids: list[Grid]) -> Floats:
        """Return the scores of these grids in one flat array, which leaves DyNet in one go."""
        scores = dy.concatenate_to_batch([as_batch(grid, 1) for grid in self.grid_scores(grids)])
        _, count = scores.dim()
        return to_numpy(dy.reshape(scores, (count,))).ravel()

    def _arcs_in_new_graphs(self, grids: list[Grid]) -> Floats:
        """Return the same array, with a new graph for each grid. The projections wait in NumPy."""
        arcs = self.scorer.arcs
        as_head, as_dependent = map(to_numpy, arcs.project(self.encoded.vectors))
        scores = []
        for grid in grids:
            with backend.new_graph():
                heads = from_numpy(as_head[grid.heads])
                dependents = from_numpy(as_dependent[grid.dependents])
                scores.append(to_numpy(arcs.grid(heads, dependents)).ravel())
        return np.concatenate(scores)


SCORER: type[network.Scorer] = Scorer
