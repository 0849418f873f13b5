"""The losses that both parsers use: the paper's hinge loss, and cross-entropy."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bist.core.arrays import Floats, Indices
from bist.nn.backend import Expression, as_batch, dy, from_numpy, gather

MARGIN = 1.0  # by which a correct choice must outscore a wrong one


class Loss(NamedTuple):
    value: Expression  # a scalar
    terms: int  # how many non-zero terms it sums; an update waits for 50 (the paper's footnote 8)


def margin_violations(scores: Floats, correct: Indices) -> tuple[Indices, Indices]:
    """Return the rows of (n, classes) that violate the margin, and the best wrong class of each."""
    rows = np.arange(len(scores))
    wrong_scores = scores.copy()
    wrong_scores[rows, correct] = -np.inf
    violations = np.flatnonzero(scores[rows, correct] < wrong_scores.max(axis=1) + MARGIN)
    return violations, wrong_scores[violations].argmax(axis=1)


def hinge(scores: Expression, correct: Indices, wrong: Indices) -> Loss:
    """Sum margin - correct score + wrong score over the items of (classes,) x n.

    All items must violate the margin, since no max(0, ...) is taken here. Callers first score
    everything, and then build expressions again for just the violations, which are few.
    """
    (classes, *_), count = scores.dim()
    flat_scores = as_batch(scores, 1)
    item_starts = classes * np.arange(count)
    wrong_scores = gather(flat_scores, item_starts + wrong)
    correct_scores = gather(flat_scores, item_starts + correct)
    return Loss(dy.sum_batches(wrong_scores - correct_scores) + MARGIN * count, count)


def cross_entropy(scores: Expression, correct: Sequence[int]) -> Loss:
    """Beyond the paper: sum the cross-entropy over (classes,) x n. None of its terms is zero."""
    return Loss(dy.sum_batches(dy.pickneglogsoftmax_batch(scores, list(correct))), len(correct))


def marginal_cross_entropy(scores: Expression, correct_masks: Floats) -> Loss:
    """Beyond the paper: cross-entropy where several classes are correct, as in a partial tree.

    `correct_masks` (n, classes) is 0 for the correct classes, and FORBIDDEN for the others.
    """
    correct_scores = scores + from_numpy(correct_masks)
    losses = dy.logsumexp_dim(scores, 0) - dy.logsumexp_dim(correct_scores, 0)
    return Loss(dy.sum_batches(losses), len(correct_masks))


def backward(losses: Sequence[Loss]) -> tuple[float, int]:
    """Accumulate the gradients of these losses. Return their sum and their number of terms."""
    if not losses:
        return 0.0, 0
    total = dy.esum([loss.value for loss in losses])
    value: float = total.scalar_value()
    if not math.isfinite(value):  # one NaN gradient would spoil every later update
        raise FloatingPointError("the loss is not finite")
    total.backward()
    return value, sum(loss.terms for loss in losses)
