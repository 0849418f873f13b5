"""Adam; and, beyond the paper, Polyak averaging, which is less noisy than the last weights."""

from collections.abc import Iterator
from contextlib import contextmanager

from bist.core.arrays import Floats
from bist.formats.modelfile import is_bounded
from bist.nn import backend
from bist.nn.weights import Weights

_FALLING_SHARE = 0.6  # of a run
SNAPSHOTS_PER_EPOCH = 4  # reading the weights out of DyNet is too slow to do at every update


def averaged(average: dict[str, Floats], new: dict[str, Floats], count: int) -> dict[str, Floats]:
    """Add the count-th snapshot. The average leans on the last fifth or so of those so far."""
    if not average:
        return new
    share = 7 / (count + 6)
    return {name: old + share * (new[name] - old) for name, old in average.items()}


class Optimiser:
    def __init__(self, weights: Weights, rate: float, beta2: float, averages: bool) -> None:
        self._weights, self._rate, self._averages = weights, rate, averages
        self._adam = backend.dy.AdamTrainer(weights.collection, rate, beta_2=beta2)
        self.average: dict[str, Floats] = {}

    def update(self, decay: float = 0.0) -> None:
        """As `decay` goes from 0 to 1, the rate first stays, and then falls to nearly nothing."""
        self._adam.learning_rate = self._rate * min(1.0, (1.02 - decay) / _FALLING_SHARE)
        try:
            with backend.lock:
                self._adam.update()
        except RuntimeError:  # from clipping, which finds the gradient's norm to be NaN
            raise FloatingPointError("a gradient is not finite") from None

    def snapshot(self, count: int) -> dict[str, Floats]:
        """The weights as they are, which also go into the average."""
        arrays = self._weights.export()
        if not all(map(is_bounded, arrays.values())):
            raise FloatingPointError("a weight is not finite, or too large")
        if self._averages:
            self.average = averaged(self.average, arrays, count)
        return arrays

    @contextmanager
    def model_weights(self, snapshot: dict[str, Floats]) -> Iterator[dict[str, Floats]]:
        """Within the block, the network has the weights that are to be stored."""
        if self._averages:
            self._weights.assign(self.average)
        yield self.average or snapshot
        if self._averages:
            self._weights.assign(snapshot)
