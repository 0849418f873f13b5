"""Adam; and, beyond the paper, a moving average of the weights, which beats its last member."""

from collections.abc import Iterator
from contextlib import contextmanager

from bist.core.vocab import Floats
from bist.formats.modelfile import is_bounded
from bist.nn import backend
from bist.nn.weights import Weights

SNAPSHOTS_PER_EPOCH = 4  # reading the weights out of DyNet is too slow to do at every update


def averaged(average: dict[str, Floats], new: dict[str, Floats], count: int) -> dict[str, Floats]:
    """Add the count-th snapshot. The average leans on the last fifth or so of those so far."""
    if not average:
        return new
    share = 7 / (count + 6)
    return {name: old + share * (new[name] - old) for name, old in average.items()}


class Optimiser:
    def __init__(self, weights: Weights, rate: float, beta2: float, averages: bool) -> None:
        self._weights, self._averages = weights, averages
        self._adam = backend.dy.AdamTrainer(weights.collection, rate, beta_2=beta2)
        self.average: dict[str, Floats] = {}

    def update(self) -> None:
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
