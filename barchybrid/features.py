"""Which words' vectors describe a configuration."""

from barchybrid.transitions import Configuration
from bist.settings import Settings

MISSING = -1  # in each slot of a stack item that is not there


class Features:
    """A fixed number of slots, each holding a word of the sentence or MISSING.

    Simple features are the buffer's front and the stack's top items (4 slots). Extended ones add
    the front's leftmost child and both outermost children of each stack item (11 slots).
    """

    def __init__(self, settings: Settings) -> None:
        self._items = settings.stack_items
        self._own, self._children = settings.own_vectors, settings.features == "extended"
        self.slots = len(self(Configuration(1)))

    def __call__(self, configuration: Configuration) -> list[int]:
        front, top = configuration.front, configuration.stack[: -self._items - 1 : -1]
        missing = self._items - len(top)
        if not self._children:
            return [front, *top, *[MISSING] * missing]
        leftmost, rightmost = configuration.leftmost, configuration.rightmost
        words = [leftmost[front]]
        for item in top:
            words += leftmost[item], rightmost[item]
        if missing:
            words += [MISSING] * (2 * missing)
            top += [MISSING] * missing
        return [front, *top, *words] if self._own else words
