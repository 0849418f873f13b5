"""Beyond the paper: the probability that a word's head and label are both right.

A search gives three log odds for each word: of its head against all others, of its label against
all others, and of the shakiest decision nearby. Two logistic regressions, fitted on dev, turn them
into the chance of a right head and that of a right label given the head. This works for margins
as well as for log probabilities, and learns the temperature on the way.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bist.core.arrays import Floats

SURE = 30.0  # the log odds of a choice that has no rival
# The odds taken at their word. The columns are those of `_features`.
_UNCALIBRATED = np.array([[0, 1, 0, 0, 0, 0, 0], [0, 0, 1, 0, 0, 0, 0]], float)
_RIDGE = 1.0
_NEWTON_STEPS = 25


def log_odds(scores: Floats, chosen: Any) -> Floats:
    """For each row, its chosen class against all others; `chosen` is an index or a mask."""
    if np.ndim(chosen) == 1:
        chosen = np.arange(scores.shape[1]) == np.asarray(chosen)[:, None]
    weights = np.exp(np.maximum(scores - scores.max(axis=1, keepdims=True), -2 * SURE))
    odds: Floats = np.log(
        (weights * chosen).sum(axis=1) / ((weights * ~chosen).sum(axis=1) + 1e-20)
    )
    return np.clip(odds, -SURE, SURE)


def _features(evidence: Floats) -> NDArray[np.float64]:
    return np.column_stack([np.ones(len(evidence)), evidence, np.arcsinh(evidence)])


def _sigmoid(x: NDArray[np.float64]) -> NDArray[np.float64]:
    chance: NDArray[np.float64] = (1 + np.tanh(x / 2)) / 2
    return chance


def arc_probabilities(evidence: Floats, calibration: Sequence[float]) -> NDArray[np.float64]:
    """(words, 2): of a right head, and of a right label if the head is right."""
    weights = np.reshape(calibration, _UNCALIBRATED.shape) if calibration else _UNCALIBRATED
    return _sigmoid(_features(evidence) @ weights.T)


def is_calibration(values: Sequence[float]) -> bool:
    return len(values) == _UNCALIBRATED.size and bool((np.abs(values) < 1e6).all())


def calibrate(evidence: Floats, heads: NDArray[np.bool_], labels: NDArray[np.bool_]) -> list[float]:
    """The weights that best predict which `heads` and `labels` are right."""
    features = _features(evidence)
    fitted = _regression(features, heads), _regression(features[heads], labels[heads])
    return [round(weight, 5) for weight in np.concatenate(fitted).tolist()]


def _regression(features: NDArray[np.float64], right: NDArray[np.bool_]) -> NDArray[np.float64]:
    weights, ridge = np.zeros(features.shape[1]), _RIDGE * np.eye(features.shape[1])
    for _ in range(_NEWTON_STEPS):
        chance = _sigmoid(features @ weights)
        curvature = (features.T * (chance * (1 - chance))) @ features + ridge
        step = np.linalg.solve(curvature, features.T @ (right - chance) - _RIDGE * weights)
        weights += step / max(1.0, float(np.abs(step).max()))  # a full step can overshoot
    return weights
