"""Adam; and, beyond the paper, a falling learning rate and a moving average of the weights.

The average (Polyak averaging) makes a less noisy model than the last weights do.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from bist.core.arrays import Floats
from bist.formats.modelfile import is_bounded
from bist.nn import backend
from bist.nn.weights import Weights

# The learning rate falls linearly, over this share of a run, ...
_FALLING_SHARE = 0.6
# ... and would reach zero at this point, just past the run's end, so the last updates still count.
_ZERO_RATE_AT = 1.02
# The n-th snapshot's weight in the average grows about as n to this power, so the last fifth or so
# of the snapshots make most of it.
_RECENCY = 6


def _averaged(
    average: dict[str, Floats], snapshot: dict[str, Floats], count: int
) -> dict[str, Floats]:
    """Return the average with the `count`-th snapshot added, counting from 1."""
    if not average:
        return snapshot
    share = (_RECENCY + 1) / (count + _RECENCY)
    return {name: old + share * (snapshot[name] - old) for name, old in average.items()}


class Optimiser:
    def __init__(self, weights: Weights, rate: float, beta2: float, averages: bool) -> None:
        self._weights = weights
        self._rate = rate
        self._averages = averages
        self._adam = backend.dy.AdamTrainer(weights.collection, rate, beta_2=beta2)
        self.average: dict[str, Floats] = {}  # stays empty unless `averages` is set

    def update(self, progress: float = 0.0) -> None:
        """Apply the gathered gradients, and clear them.

        `progress` is the share of the run that is done, or 0 for a constant learning rate.
        """
        share_of_rate = min(1.0, (_ZERO_RATE_AT - progress) / _FALLING_SHARE)
        self._adam.learning_rate = self._rate * share_of_rate
        try:
            with backend.lock:
                self._adam.update()
        except RuntimeError:  # DyNet's gradient clipping has found the norm to be NaN
            raise FloatingPointError("a gradient is not finite") from None

    def snapshot(self, count: int) -> dict[str, Floats]:
        """Return the current weights, and add them to the average as the run's `count`-th."""
        arrays = self._weights.export()
        if not all(is_bounded(array) for array in arrays.values()):
            raise FloatingPointError("a weight is not finite, or too large")
        if self._averages:
            self.average = _averaged(self.average, arrays, count)
        return arrays

    @contextmanager
    def model_weights(self, snapshot: dict[str, Floats]) -> Iterator[dict[str, Floats]]:
        """Yield the weights to store: the average if one is kept, and else the current `snapshot`.

        Within the block the network has these weights, so that it can be scored with them.
        """
        if self._averages:
            self._weights.assign(self.average)
        yield self.average or snapshot
        if self._averages:
            self._weights.assign(snapshot)
