"""The feature function φ(c) (the paper's section 4): whose vectors describe a configuration."""

import struct
from collections.abc import Sequence

import numpy as np

from barchybrid.transitions import MISSING, Configuration
from bist.core.arrays import Indices
from bist.core.settings import Shape


class Features:
    """Fills a fixed number of *slots*, each with a word of the sentence or with MISSING.

    The simple features have 4 slots: b0, s0, s1 and s2. The extended ones have 7 more: the
    leftmost child of b0, and the leftmost and the rightmost child of s0, s1 and s2.
    """

    def __init__(self, shape: Shape) -> None:
        self._stack_items = shape.stack_items
        self._uses_items = shape.own_vectors
        self._uses_children = shape.features == "extended"
        self.slots = 0
        if self._uses_items:
            self.slots += 1 + self._stack_items
        if self._uses_children:
            self.slots += 1 + 2 * self._stack_items

    def __call__(self, configurations: Sequence[Configuration]) -> Indices:
        """Return the word in each slot: (configurations, slots)."""
        # The loop runs twice for every word, so all that it needs is in local variables.
        stack_items = self._stack_items
        uses_items = self._uses_items
        uses_children = self._uses_children
        from_the_top = slice(None, -stack_items - 1, -1)
        padding = [MISSING] * stack_items

        words: list[int] = []
        for configuration in configurations:
            front = configuration.buffer[-1]
            items = configuration.stack[from_the_top]  # s0, s1, s2
            if len(items) < stack_items:
                items += padding[len(items) :]
            if uses_items:
                words.append(front)
                words += items
            if uses_children:
                leftmost = configuration.leftmost
                rightmost = configuration.rightmost
                words.append(leftmost[front])
                for item in items:
                    words.append(leftmost[item])
                    words.append(rightmost[item])
        packed = struct.pack(f"{len(words)}n", *words)  # twice as fast as np.array
        return np.frombuffer(packed, np.intp).reshape(-1, self.slots)
