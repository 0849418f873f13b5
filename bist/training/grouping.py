"""Which sentences share a computation graph in training.

A group's gradients are those of one graph for each sentence, so larger groups are only faster.
But the parameters can change only between groups, so a group should end where the lazy update is
due. That point is predicted from the recent number of non-zero loss terms per word.
"""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from bist.core.example import Example

_RATE_DECAY = 0.9  # each new group multiplies the weight of all earlier ones by this


class Grouper:
    """Cuts examples into groups, one at a time. Call `record` before taking the next group."""

    def __init__(self, update_every: int, max_sentences: int, budget: tuple[int, int]) -> None:
        """`max_sentences` is 0 for no limit. `budget` limits a group's words and word pairs."""
        # Aim a little past the update, since falling short costs a whole further graph.
        self._target_terms = update_every + math.sqrt(2 * update_every)
        self._max_sentences = max_sentences
        self._max_words, self._max_pairs = budget
        # Decaying sums, whose ratio is the recent number of terms per word.
        self._recent_terms = 1.0
        self._recent_words = 1.0
        self._pending_terms = 0

    def record(self, terms: int, words: int, pending_terms: int) -> None:
        """Note the last group's non-zero terms and words, and the terms that await an update."""
        self._recent_terms = _RATE_DECAY * self._recent_terms + terms
        self._recent_words = _RATE_DECAY * self._recent_words + words
        self._pending_terms = pending_terms

    def groups(self, examples: Sequence[Example]) -> Iterator[list[Example]]:
        """Yield the examples in groups, keeping their order."""
        start = 0
        while start < len(examples):
            group = self._next_group(examples, start)
            start += len(group)
            yield group

    def groups_by_length(
        self, examples: Sequence[Example], rng: np.random.Generator
    ) -> Iterator[list[Example]]:
        """Beyond the paper: yield groups of similar length, which take fewer LSTM time steps."""
        remaining = sorted(examples, key=lambda example: -len(example.forms))
        lengths = np.array([len(example.forms) for example in remaining])
        while remaining:
            # Starting at a random word, not a random sentence, uses up all lengths at one pace.
            sentence_ends = np.cumsum(lengths)
            word = rng.integers(sentence_ends[-1])
            start = int(np.searchsorted(sentence_ends, word, side="right"))
            group = self._next_group(remaining, start)
            taken = slice(start, start + len(group))
            del remaining[taken]
            lengths = np.delete(lengths, taken)
            yield group

    def _next_group(self, examples: Sequence[Example], start: int) -> list[Example]:
        """Take examples from `start`, at least one, until an update is likely or a limit is met."""
        terms_per_word = self._recent_terms / self._recent_words
        terms_wanted = self._target_terms - self._pending_terms
        words = 0
        pairs = 0
        for end in range(start, len(examples)):
            length = len(examples[end].forms)
            is_full = (
                terms_per_word * words >= terms_wanted
                or end - start == self._max_sentences
                or words + length > self._max_words
                or pairs + length**2 > self._max_pairs
            )
            if is_full and words > 0:
                return list(examples[start:end])
            words += length
            pairs += length**2
        return list(examples[start:])
