"""The scoring function (the paper's section 4): an MLP over the vectors in the feature slots.

As in the authors' code, there are two MLPs. A move's score is the sum of the *unlabelled* MLP's
score for its kind and the *labelled* MLP's score for the move itself.
"""

import numpy as np

from barchybrid.features import Features
from barchybrid.transitions import KINDS, count_moves, kind_matrix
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
    """The parameters of both MLPs.

    Their first layers are computed together, as one layer of `first_size` units: the unlabelled
    MLP's, and then the labelled one's. `first` has one matrix for each slot.
    """

    def __init__(self, weights: Weights, shape: Shape, vocabulary: Vocabulary) -> None:
        label_count = len(vocabulary.labels)
        slots = Features(shape).slots
        vector_size = 2 * shape.lstm_dim
        self.shape = shape
        self.slots = slots
        self.vector_size = vector_size
        self.first_size = 2 * shape.hidden
        self.move_count = count_moves(label_count)
        self.kind_matrix = kind_matrix(label_count)

        # The learned vector of a stack item that is not there.
        self.pad = weights.matrix("moves.pad", vector_size, fans=vector_size)
        fans = slots * vector_size + shape.hidden  # of one MLP's first layer
        self.first = weights.matrix("moves.first", self.first_size, vector_size, slots, fans=fans)
        self.bias = weights.bias("moves.bias", self.first_size)
        self.unlabelled = MLPTop(weights, "unlabelled", shape, KINDS)
        self.labelled = MLPTop(weights, "labelled", shape, self.move_count)

        # For `stacked_first_layer`. DyNet stores `first` column by column, one slot after another.
        # The stacked matrix has every slot's first column, then every slot's second, and so on.
        columns = np.arange(slots * vector_size).reshape(slots, vector_size)
        self._stacking_order = columns.T.ravel().tolist()

    def on(self, encoded: EncodedBatch) -> "BatchScorer":
        return BatchScorer(self, encoded.vectors)

    def memory(self, length: int) -> int:
        """Estimate how many numbers parsing a sentence of so many words adds to the graph."""
        products = self.slots * self.first_size
        top_layers = 4 * (self.first_size + self.shape.hidden2 + self.move_count)
        steps = 2 * length
        return (length + 1) * products + steps * (products + top_layers)

    def stacked_first_layer(self) -> Expression:
        """Return the slots' matrices one above the other: one tall product is faster than many."""
        columns = gather(as_batch(self.first, self.first_size), self._stacking_order)
        return dy.reshape(columns, (self.slots * self.first_size, self.vector_size))


class BatchScorer:
    """Scores the configurations of one batch, within one graph.

    The first layer is a sum over the slots: W φ(c) = W_1 v_1 + ... + W_k v_k. So every token's
    vector is multiplied by every slot's matrix in advance, and a step only adds up k products.

    `tokens` (configurations, slots) says which token is in each slot, where the number after the
    batch's last token stands for the pad. Scores have the shape (moves,) x configurations.
    """

    def __init__(self, scorer: Scorer, vectors: Expression) -> None:
        self._scorer = scorer
        self._vectors = dy.concatenate_to_batch([vectors, scorer.pad])
        self._kind_matrix = as_matrix(from_numpy(scorer.kind_matrix))  # (moves, kinds)
        # The bias goes into the first slot's product alone, so that a sum has it once.
        other_slots = dy.zeros(scorer.first_size * (scorer.slots - 1))
        bias = dy.concatenate([scorer.bias, other_slots])
        products = dy.affine_transform([bias, scorer.stacked_first_layer(), self._vectors])
        self._products = as_batch(products, scorer.first_size)  # at token * slots + slot
        self._ones = dy.ones(scorer.slots)

    def moves(self, tokens: Indices) -> GraphScores:
        """Score all moves of these configurations."""
        count, slots = tokens.shape
        first_size = self._scorer.first_size
        product_ids = tokens * slots + np.arange(slots)
        # Column j holds every configuration's product for slot j, so a product with ones sums them.
        products = gather(self._products, product_ids.T.ravel())
        sums = product(dy.reshape(products, (first_size * count, slots)), self._ones)
        first_layer = dy.reshape(sums, (first_size,), batch_size=count)
        return GraphScores(self._top_layers(first_layer))

    def moves_unfactored(self, tokens: Indices) -> Expression:
        """Compute the same scores as the paper does, from the concatenated vectors φ(c).

        For a few configurations, this has the cheaper backward pass.
        """
        scorer = self._scorer
        feature_size = scorer.slots * scorer.vector_size
        matrix = dy.reshape(scorer.first, (scorer.first_size, feature_size))
        features = as_batch(gather(self._vectors, tokens.ravel()), feature_size)
        return self._top_layers(dy.affine_transform([scorer.bias, matrix, features]))

    def _top_layers(self, first_layer: Expression) -> Expression:
        """Finish both MLPs, and add to each move's score the score of its kind."""
        scorer = self._scorer
        hidden = scorer.shape.hidden
        kind_scores = scorer.unlabelled(dy.pick_range(first_layer, 0, hidden))
        move_scores = scorer.labelled(dy.pick_range(first_layer, hidden, 2 * hidden))
        return dy.affine_transform([move_scores, self._kind_matrix, kind_scores])


SCORER: type[network.Scorer] = Scorer
