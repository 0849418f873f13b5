"""The lazy update: when the parameters change, and which sentences share a graph until then."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from bist.core.example import Example

_RATE_DECAY = 0.9


class LazyUpdate:
    """Counts non-zero loss terms. An update is due at the first group's end with enough of them."""

    def __init__(self, update_every: int, max_sentences: int, budget: tuple[int, int]) -> None:
        self.pending = 0
        self._update_every = update_every
        # Aim a little past the update, since falling short costs a whole further graph.
        self._aim = update_every + math.sqrt(2 * update_every)
        self._max_sentences = max_sentences
        self._max_words, self._max_pairs = budget
        self._recent_terms = self._recent_words = 1.0

    def groups(self, examples: Sequence[Example]) -> Iterator[list[Example]]:
        """Cut the examples, in their order."""
        start = 0
        while start < len(examples):
            group = self._next_group(examples, start)
            start += len(group)
            yield group

    def groups_by_length(
        self, examples: Sequence[Example], rng: np.random.Generator
    ) -> Iterator[list[Example]]:
        """Beyond the paper: each group is of one length, so that it takes fewer time steps."""
        remaining = sorted(examples, key=lambda example: -len(example.forms))
        lengths = np.array([len(example.forms) for example in remaining])
        while remaining:
            # Starting at a random word, not sentence, uses up all lengths at the same pace.
            ends = np.cumsum(lengths)
            start = int(np.searchsorted(ends, rng.integers(ends[-1]), side="right"))
            group = self._next_group(remaining, start)
            taken = slice(start, start + len(group))
            del remaining[taken]
            lengths = np.delete(lengths, taken)
            yield group

    def _next_group(self, examples: Sequence[Example], start: int) -> list[Example]:
        """As many as the running rate of terms expects before the update, within the budget."""
        words = pairs = 0
        for end in range(start, len(examples)):
            length = len(examples[end].forms)
            if words and (
                self._is_expected_after(words)
                or end - start == self._max_sentences
                or words + length > self._max_words
                or pairs + length**2 > self._max_pairs
            ):
                return list(examples[start:end])
            words, pairs = words + length, pairs + length**2
        return list(examples[start:])

    def _is_expected_after(self, words: int) -> bool:
        rate = self._recent_terms / self._recent_words
        return rate * words >= self._aim - self.pending

    def add(self, terms: int, words: int) -> bool:
        """Record a group's terms, and say whether to update now. If not, they carry over."""
        self._recent_terms = _RATE_DECAY * self._recent_terms + terms
        self._recent_words = _RATE_DECAY * self._recent_words + words
        self.pending += terms
        return self.pending >= self._update_every and self.flush()

    def flush(self) -> bool:
        """Start counting afresh, and say whether there was anything to update."""
        pending, self.pending = self.pending, 0
        return pending > 0
