"""The scores of moves: an unlabelled MLP plus a labelled one, over the feature slots."""

import numpy as np

from barchybrid.features import Features
from barchybrid.transitions import kinds_of_moves
from bist.core.arrays import Indices
from bist.core.settings import Shape
from bist.core.vocab import Vocabulary
from bist.nn import network
from bist.nn.backend import (
    Expression,
    GraphScores,
    as_batch,
    as_matrix,
    dy,
    from_numpy,
    gather,
    product,
)
from bist.nn.encoder import EncodedBatch
from bist.nn.layers import MLPTop
from bist.nn.weights import Weights


class Scorer:
    def __init__(self, weights: Weights, shape: Shape, vocabulary: Vocabulary) -> None:
        slots, labels = Features(shape).slots, len(vocabulary.labels)
        self._hidden2 = shape.hidden2
        self.size, self.hidden, self.slots = 2 * shape.lstm_dim, shape.hidden, slots
        self.pad = weights.matrix("moves.pad", self.size, fans=self.size)
        # The first layers of both MLPs, one above the other, with one matrix for each slot.
        sizes, fans = (2 * self.hidden, self.size, slots), self.hidden + slots * self.size
        self.first = weights.matrix("moves.first", *sizes, fans=fans)
        self.bias = weights.bias("moves.bias", 2 * self.hidden)
        self.unlabelled = MLPTop(weights, "unlabelled", shape, 3)
        self.labelled = MLPTop(weights, "labelled", shape, 2 * labels + 1)
        self.kinds = kinds_of_moves(labels)
        self._stacking = np.arange(slots * self.size).reshape(slots, -1).T.ravel().tolist()

    def memory(self, length: int) -> int:
        products = self.slots * 2 * self.hidden
        step = products + 8 * self.hidden + 4 * self._hidden2 + 4 * len(self.kinds[0])
        return (length + 1) * products + 2 * length * step

    def on(self, encoded: EncodedBatch) -> "BatchScorer":
        return BatchScorer(self, encoded.vectors)

    def stacked(self) -> Expression:
        """The slots' matrices, one above the other: one tall product is faster than many."""
        columns = gather(as_batch(self.first, 2 * self.hidden), self._stacking)
        return dy.reshape(columns, (2 * self.hidden * self.slots, self.size))


class BatchScorer:
    """Scores configurations of one batch, within one graph.

    `tokens` has the shape (configurations, slots); the token after the batch's last is the pad.
    Scores have the shape (moves,) x configurations.
    """

    def __init__(self, weights: Scorer, vectors: Expression) -> None:
        self._weights = weights
        self._vectors = dy.concatenate_to_batch([vectors, weights.pad])
        self._kinds = as_matrix(from_numpy(weights.kinds))
        # The first layer is a sum over slots, so multiply each token by each slot's matrix once.
        rows = 2 * weights.hidden
        bias = dy.concatenate([weights.bias, dy.zeros(rows * (weights.slots - 1))])  # counts once
        products = dy.affine_transform([bias, weights.stacked(), self._vectors])
        self._products = as_batch(products, rows)
        self._ones = dy.ones(weights.slots)

    def moves(self, tokens: Indices) -> GraphScores:
        count, slots = tokens.shape
        rows = 2 * self._weights.hidden
        products = gather(self._products, (tokens * slots + np.arange(slots)).T.ravel())
        sums = product(dy.reshape(products, (rows * count, slots)), self._ones)
        return GraphScores(self._top(dy.reshape(sums, (rows,), batch_size=count)))

    def moves_unfactored(self, tokens: Indices) -> Expression:
        """The same without the products. For a few configurations, its backward pass is cheaper."""
        weights = self._weights
        width = weights.slots * weights.size
        matrix = dy.reshape(weights.first, (2 * weights.hidden, width))
        joined = as_batch(gather(self._vectors, tokens.ravel()), width)
        return self._top(dy.affine_transform([weights.bias, matrix, joined]))

    def _top(self, first_layers: Expression) -> Expression:
        weights, hidden = self._weights, self._weights.hidden
        unlabelled = weights.unlabelled(dy.pick_range(first_layers, 0, hidden))
        labelled = weights.labelled(dy.pick_range(first_layers, hidden, 2 * hidden))
        return dy.affine_transform([labelled, self._kinds, unlabelled])


SCORER: type[network.Scorer] = Scorer
