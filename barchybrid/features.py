"""Which words' vectors describe a configuration."""

from collections.abc import Sequence
from itertools import chain
from operator import itemgetter

import numpy as np

from barchybrid.transitions import Configuration
from bist.settings import Settings
from bist.vocab import Indices


class Features:
    """A fixed number of slots, each holding a word of the sentence or MISSING.

    Simple features are the buffer's front and the stack's top items (4 slots). Extended ones add
    the front's leftmost child and both outermost children of each stack item (11 slots).
    """

    def __init__(self, settings: Settings) -> None:
        # Places in `Configuration.items`, where a word is followed by its outermost children.
        front, *stack = range(-3, -3 * (settings.stack_items + 2), -3)
        places = [front, *stack] if settings.own_vectors else []
        if settings.features == "extended":
            places += front + 1, *(item + side for item in stack for side in (1, 2))
        self.slots = len(places)
        self._pick = itemgetter(*places)

    def __call__(self, configurations: Sequence[Configuration]) -> Indices:
        """(configurations, slots)"""
        words = chain.from_iterable([self._pick(each.items) for each in configurations])
        return np.fromiter(words, np.intp, len(configurations) * self.slots).reshape(-1, self.slots)
