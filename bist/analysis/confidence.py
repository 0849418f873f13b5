"""Beyond the paper: the probability that a word's head and label are both right.

A search gives three log odds for each word, its *evidence*: of its head against all others, of its
label against all others, and of a decision nearby, which each parser's `evidence` module picks. Two
logistic regressions, fitted on the dev set, turn these into the probability of a right head, and
that of a right label given a right head. They learn the scale of the scores, so these may be
margins as well as log probabilities. The weights of both regressions are a model's *calibration*.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bist.core.arrays import Floats

Doubles = NDArray[np.float64]
Booleans = NDArray[np.bool_]

SURE = 30.0  # the log odds of a choice that has no rival

# The weights that take the head's and the label's odds at face value, one row for each regression.
# The columns are those of `_features`.
_UNCALIBRATED = np.array([[0, 1, 0, 0, 0, 0, 0], [0, 0, 1, 0, 0, 0, 0]], float)
_MAX_WEIGHT = 1e6  # of a stored calibration
_L2_PENALTY = 1.0
_NEWTON_STEPS = 25


def log_odds(scores: Floats, chosen: Any) -> Floats:
    """Return each item's log odds of its chosen classes against the others, under a softmax.

    `scores` is (items, classes). `chosen` is one class for each item, or a mask like `scores`.
    """
    if np.ndim(chosen) == 1:
        is_chosen = np.arange(scores.shape[1]) == np.asarray(chosen)[:, None]
    else:
        is_chosen = chosen
    below_best = scores - scores.max(axis=1, keepdims=True)
    weights = np.exp(np.maximum(below_best, -2 * SURE))
    chosen_weight = (weights * is_chosen).sum(axis=1)
    other_weight = (weights * ~is_chosen).sum(axis=1) + 1e-20
    odds: Floats = np.log(chosen_weight / other_weight)
    return np.clip(odds, -SURE, SURE)


def arc_probabilities(evidence: Floats, calibration: Sequence[float]) -> Doubles:
    """Return (words, 2): the probability of a right head, and of a right label given that."""
    weights = np.reshape(calibration, _UNCALIBRATED.shape) if calibration else _UNCALIBRATED
    return _sigmoid(_features(evidence) @ weights.T)


def is_calibration(values: Sequence[float]) -> bool:
    """Return whether numbers from a model file can serve as a calibration."""
    return len(values) == _UNCALIBRATED.size and bool((np.abs(values) < _MAX_WEIGHT).all())


def calibrate(evidence: Floats, correct_heads: Booleans, correct_labels: Booleans) -> list[float]:
    """Fit the weights that best predict which words have a correct head and a correct label."""
    features = _features(evidence)
    head_weights = _fit_regression(features, correct_heads)
    label_weights = _fit_regression(features[correct_heads], correct_labels[correct_heads])
    return [round(weight, 5) for weight in head_weights.tolist() + label_weights.tolist()]


def _features(evidence: Floats) -> Doubles:
    """Return (words, 7): a constant, the three log odds, and the same with large values damped."""
    return np.column_stack([np.ones(len(evidence)), evidence, np.arcsinh(evidence)])


def _sigmoid(x: Doubles) -> Doubles:
    probability: Doubles = (1 + np.tanh(x / 2)) / 2  # unlike exp, tanh cannot overflow
    return probability


def _fit_regression(features: Doubles, is_correct: Booleans) -> Doubles:
    """Fit an L2-regularised logistic regression by Newton's method."""
    weights = np.zeros(features.shape[1])
    penalty = _L2_PENALTY * np.eye(features.shape[1])
    for _ in range(_NEWTON_STEPS):
        probability = _sigmoid(features @ weights)
        gradient = features.T @ (is_correct - probability) - _L2_PENALTY * weights
        hessian = (features.T * (probability * (1 - probability))) @ features + penalty
        step = np.linalg.solve(hessian, gradient)
        weights += step / max(1.0, float(np.abs(step).max()))  # a full step can overshoot
    return weights
