"""Which words' vectors describe a configuration."""

import struct
from collections.abc import Sequence

import numpy as np

from barchybrid.transitions import MISSING, Configuration
from bist.core.arrays import Indices
from bist.core.settings import Shape


class Features:
    """A fixed number of slots, each holding a word of the sentence or MISSING.

    Simple features are the buffer's front and the stack's top items (4 slots). Extended ones add
    the front's leftmost child and both outermost children of each stack item (11 slots).
    """

    def __init__(self, shape: Shape) -> None:
        self._own, self._children = shape.own_vectors, shape.features == "extended"
        self._no_items = [MISSING] * shape.stack_items
        items = shape.stack_items
        self.slots = self._own * (1 + items) + self._children * (1 + 2 * items)

    def __call__(self, configurations: Sequence[Configuration]) -> Indices:
        """(configurations, slots)"""
        words: list[int] = []
        no_items, own, children = self._no_items, self._own, self._children
        count = len(no_items)
        top = slice(None, -count - 1, -1)
        for each in configurations:
            front, items = each.buffer[-1], each.stack[top]
            if len(items) < count:
                items += no_items[len(items) :]
            if own:
                words.append(front)
                words += items
            if children:
                leftmost, rightmost = each.leftmost, each.rightmost
                words.append(leftmost[front])
                for item in items:
                    words.append(leftmost[item])
                    words.append(rightmost[item])
        packed = struct.pack(f"{len(words)}n", *words)  # twice as fast as np.array
        return np.frombuffer(packed, np.intp).reshape(-1, self.slots)
