"""Beyond the paper: a further column, predicted from the parser's own word vectors."""

from typing import Any

import numpy as np

from bist.core.arrays import Indices, numbered
from bist.formats.stored import StoredModel
from bist.morphology.columns import Column
from bist.nn.backend import Expression, as_batch, dy, gather
from bist.nn.encoder import EncodedBatch
from bist.nn.layers import MLP
from bist.nn.losses import Loss, cross_entropy
from bist.nn.weights import Weights

_RARE = -4.0  # the log odds that each of several classes starts at


class ColumnHead:
    def __init__(self, column: Column, inputs: int, weights: Weights, model: StoredModel) -> None:
        classes, self._has_several = column.classes(model), column.has_several(model)
        self._column, self._ids = column, numbered(classes)
        bias = _RARE * self._has_several
        self._mlp = MLP(weights, column.switch, model.shape, inputs, len(classes), bias)

    def __call__(self, encoded: EncodedBatch, tokens: Indices) -> Expression:
        return self._mlp(gather(encoded.for_heads, tokens))

    def losses(self, encoded: EncodedBatch) -> list[Loss]:
        """They count no terms: the parser alone sets the pace of updates."""
        batch, ids = encoded.batch, self._ids
        gold: list[Any] = [
            value for example in batch.examples for value in self._column.gold(example)
        ]
        given = [w for w, value in enumerate(gold) if value in ids or (value and self._has_several)]
        if not given:
            return []
        scores = self(encoded, batch.words[given])
        if not self._has_several:
            return [cross_entropy(scores, [ids[gold[word]] for word in given])._replace(terms=0)]
        # Binary cross-entropy: softplus of all the scores, less those of the right classes.
        loss = -dy.sum_batches(dy.sum_elems(dy.log_sigmoid(-scores)))
        parts = ((row, part) for row, word in enumerate(given) for part in gold[word].split("|"))
        if right := [row * len(ids) + ids[part] for row, part in parts if part in ids]:
            loss -= dy.sum_batches(gather(as_batch(scores, 1), np.array(right)))
        return [Loss(loss, 0)]
