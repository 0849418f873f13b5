"""Beyond the paper: a moving average of the weights, which parses better than its last member."""

from bist.vocab import Floats

SNAPSHOTS_PER_EPOCH = 4  # reading the weights out of DyNet is too slow to do at every update


def averaged(average: dict[str, Floats], new: dict[str, Floats], count: int) -> dict[str, Floats]:
    """Add the count-th snapshot. The average leans on the last fifth or so of those so far."""
    if not average:
        return new
    share = 7 / (count + 6)
    return {name: old + share * (new[name] - old) for name, old in average.items()}
