"""The index arithmetic that lets sequences of different lengths share a graph without padding."""

from collections.abc import Iterator, Sequence

import numpy as np

from bist.vocab import Indices


class Packing:
    """Maps between two orders of the N tokens of several sequences.

    *Flat* order has one sequence after another. *Packed* order has every sequence's first token,
    longest sequence first, then every second token, and so on: a time step is a range of columns
    that narrows as sequences end. The backward LSTM reads the reversed sequences, which pack into
    the same ranges, so the two directions lie side by side in 2N columns.

    lengths, starts  (sequences,)  each sequence's place in flat order
    step_sizes       (longest,)    how many sequences each time step holds
    to_packed        (2N,)         the flat index of each packed column, forward then backward
    to_flat          (N, 2)        each token's forward and backward packed column
    """

    def __init__(self, lengths: Sequence[int]) -> None:
        self.lengths: Indices = np.array(lengths, np.intp)
        self.starts: Indices = np.cumsum(self.lengths) - self.lengths
        self.size = sum(lengths)

        longest_first = np.argsort(-self.lengths, kind="stable")
        running = np.arange(max(lengths))[:, None] < self.lengths[longest_first]
        self.step_sizes: list[int] = running.sum(axis=1).tolist()
        steps, ranks = np.nonzero(running)
        sequences = longest_first[ranks]
        forward = self.starts[sequences] + steps
        backward = self.starts[sequences] + self.lengths[sequences] - 1 - steps

        self.to_packed: Indices = np.concatenate([forward, backward])
        self.to_flat: Indices = np.empty((self.size, 2), np.intp)
        self.to_flat[forward, 0] = np.arange(self.size)
        self.to_flat[backward, 1] = np.arange(self.size, 2 * self.size)


def batches_by_length(
    lengths: Sequence[int], max_words: float, max_pairs: int
) -> Iterator[list[int]]:
    """Group indices, longest first, within budgets of words and of (padded) pairs of words."""
    batch: list[int] = []
    words = 0
    for index in sorted(range(len(lengths)), key=lambda index: -lengths[index]):
        words += lengths[index]
        if batch and (words > max_words or (len(batch) + 1) * lengths[batch[0]] ** 2 > max_pairs):
            yield batch
            batch, words = [], lengths[index]
        batch.append(index)
    if batch:
        yield batch
