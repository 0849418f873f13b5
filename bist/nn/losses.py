"""Losses, each with the number of non-zero terms that it adds toward the next update."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bist.core.arrays import Floats, Indices
from bist.nn.backend import Expression, as_batch, dy, from_numpy, gather

MARGIN = 1.0


class Loss(NamedTuple):
    value: Expression  # a scalar
    terms: int


def hinge(scores: Expression, right: Indices, wrong: Indices) -> Loss:
    """The sum of margin - right + wrong over (classes,) x n, whose columns all violate the margin.

    Callers score everything forward first and rebuild only those columns, which are few.
    """
    (classes, *_), count = scores.dim()
    flat, starts = as_batch(scores, 1), classes * np.arange(count)
    difference = gather(flat, starts + wrong) - gather(flat, starts + right)
    return Loss(dy.sum_batches(difference) + MARGIN * count, count)


def best_wrong(scores: Floats, right: Indices) -> tuple[Indices, Indices]:
    """The rows of (n, classes) that violate the margin, and the best wrong class of each."""
    rows = np.arange(len(scores))
    others = scores.copy()
    others[rows, right] = -np.inf
    violated = np.flatnonzero(scores[rows, right] < others.max(axis=1) + MARGIN)
    return violated, others[violated].argmax(axis=1)


def cross_entropy(scores: Expression, right: Sequence[int]) -> Loss:
    """Over (classes,) x n. No such term is ever zero."""
    return Loss(dy.sum_batches(dy.pickneglogsoftmax_batch(scores, list(right))), len(right))


def marginal_cross_entropy(scores: Expression, right_masks: Floats) -> Loss:
    """The same where any class that its mask leaves is right, as partial trees have it."""
    right = scores + from_numpy(right_masks)
    difference = dy.logsumexp_dim(scores, 0) - dy.logsumexp_dim(right, 0)
    return Loss(dy.sum_batches(difference), len(right_masks))


def backward(losses: Sequence[Loss]) -> tuple[float, int]:
    """Add their gradients to those gathered; return their sum and their terms."""
    if not losses:
        return 0.0, 0
    total = dy.esum([loss.value for loss in losses])
    value: float = total.scalar_value()
    if not math.isfinite(value):  # one NaN gradient would spoil every later update
        raise FloatingPointError("the loss is not finite")
    total.backward()
    return value, sum(loss.terms for loss in losses)
