"""The index arithmetic that lets sequences of different lengths share a graph without padding."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from bist.core.arrays import Indices


class Packing:
    """The order in which a BiLSTM visits the N tokens of several sequences.

    Tokens are numbered one sequence after another. Each is visited twice, and the *visit*
    2 * token + direction is forward for direction 0 and backward for 1. Time step t holds the
    t-th forward visit of every sequence that is long enough, longest first, and then their t-th
    backward visits. So steps narrow as sequences end, and nothing is padded.

    lengths, starts  (sequences,)  each sequence's tokens
    step_sizes       (longest,)    how many sequences each step holds
    visits           (2N,)         all steps, one after another
    places           (2N,)         where each visit stands in `visits`
    """

    def __init__(self, lengths: Sequence[int]) -> None:
        self.lengths: Indices = np.array(lengths, np.intp)
        self.starts: Indices = np.cumsum(self.lengths) - self.lengths
        self.size = sum(lengths)

        longest_first = np.argsort(-self.lengths, kind="stable")
        starts, ends = self.starts[longest_first], (self.starts + self.lengths)[longest_first]
        steps = np.arange(max(lengths))[:, None]
        running = starts + steps < ends  # (steps, sequences)
        both = np.stack([2 * (starts + steps), 2 * (ends - 1 - steps) + 1], axis=1)

        self.step_sizes: list[int] = running.sum(axis=1).tolist()
        self.visits: Indices = both[np.stack([running, running], axis=1)]
        self.places: Indices = np.empty_like(self.visits)
        self.places[self.visits] = np.arange(2 * self.size)


def batches_by_length(
    lengths: Sequence[int], cost: Callable[[int], int], budget: int
) -> Iterator[list[int]]:
    """Group indices, longest first, so that each group's lengths cost at most the budget."""
    batch: list[int] = []
    spent = 0
    for index in sorted(range(len(lengths)), key=lengths.__getitem__, reverse=True):
        spent += cost(lengths[index])
        if batch and spent > budget:
            yield batch
            batch, spent = [], cost(lengths[index])
        batch.append(index)
    if batch:
        yield batch
