"""Beyond the paper: a column such as UPOS or FEATS, predicted from the parser's word vectors.

"Head" means an output layer here, and not the head of a word.
"""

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

_MULTILABEL_BIAS = -4.0  # the log odds that each class starts at, since a word has few of them


class ColumnHead:
    """An MLP that scores the classes of one column.

    A word has one class; or, in a multi-label column, any number of them, joined by "|".
    """

    def __init__(self, column: Column, inputs: int, weights: Weights, model: StoredModel) -> None:
        classes = column.classes(model)
        self._column = column
        self._class_ids = numbered(classes)
        self._is_multilabel = column.is_multilabel(model)
        bias = _MULTILABEL_BIAS if self._is_multilabel else 0.0
        self._mlp = MLP(weights, column.switch, model.shape, inputs, len(classes), bias)

    def __call__(self, encoded: EncodedBatch, tokens: Indices) -> Expression:
        """Return the scores, (classes,) x tokens."""
        return self._mlp(gather(encoded.for_columns, tokens))

    def losses(self, encoded: EncodedBatch) -> list[Loss]:
        """Return the loss over the words whose gold value can be learned, if there are any."""
        batch = encoded.batch
        values: list[Any] = [
            value for example in batch.examples for value in self._column.gold(example)
        ]
        if self._is_multilabel:
            words = [word for word, value in enumerate(values) if value]
        else:
            words = [word for word, value in enumerate(values) if value in self._class_ids]
        if not words:
            return []

        scores = self(encoded, batch.words[words])
        gold = [values[word] for word in words]
        if self._is_multilabel:
            loss = self._binary_cross_entropy(scores, gold)
        else:
            loss = cross_entropy(scores, [self._class_ids[value] for value in gold]).value
        return [Loss(loss, terms=0)]  # the parser's losses alone set the pace of updates

    def _binary_cross_entropy(self, scores: Expression, gold: list[str]) -> Expression:
        """Sum the softplus of all scores, and subtract the scores of the gold classes."""
        loss = -dy.sum_batches(dy.sum_elems(dy.log_sigmoid(-scores)))
        class_ids = self._class_ids
        gold_positions = [  # among all the scores, laid out word after word
            word * len(class_ids) + class_ids[name]
            for word, value in enumerate(gold)
            for name in value.split("|")
            if name in class_ids
        ]
        if gold_positions:
            loss -= dy.sum_batches(gather(as_batch(scores, 1), np.array(gold_positions)))
        return loss
