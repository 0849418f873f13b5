"""Gathering segments into windows, the units of work.

A window's sentences are sorted by length and batched, and DyNet's rounding depends on the batch. So
the input alone decides where windows end, and any number of processes gives the same result.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from bist.formats.segment import PAUSE, Pause, Segment
from bist.parsing.choosing import Choice

WINDOW_WORDS = 16_000
_MOST_CONLL_CHARACTERS = 4_000_000  # of a window, for rows with long cells


@dataclass
class WindowSizes:
    """In words. A window ends with the segment that fills it."""

    first: int
    later: int


FOR_A_STREAM = WindowSizes(1000, WINDOW_WORDS)  # the first answer comes soon
FOR_A_LIST = WindowSizes(WINDOW_WORDS, WINDOW_WORDS)  # all answers are returned together


@dataclass(frozen=True)
class Window:
    segments: list[Segment] = field(default_factory=list)
    choices: list[Choice] = field(default_factory=list)  # the model of each segment
    is_first: bool = False  # of its input

    def groups(self) -> dict[Choice, list[int]]:
        """The indices of the segments that are parsed alike, and so can share batches."""
        indices = defaultdict(list)
        for index, choice in enumerate(self.choices):
            indices[choice].append(index)
        return indices


def cut_windows(
    assigned: Iterable[tuple[Segment, Choice] | Pause], sizes: WindowSizes
) -> Iterator[Window | Pause]:
    """A pause ends a window too, since the writer may be waiting for its answer."""
    window = Window(is_first=True)
    words = 0
    characters = 0
    for item in assigned:
        if item is not PAUSE:
            segment, choice = item
            window.segments.append(segment)
            window.choices.append(choice)
            words += segment.estimated_words()
            characters += len("".join(segment.lines))

        limit = sizes.first if window.is_first else sizes.later
        is_full = words >= limit or characters > _MOST_CONLL_CHARACTERS
        if window.segments and (is_full or item is PAUSE):
            yield window
            window = Window()
            words = 0
            characters = 0
        if item is PAUSE:
            yield PAUSE
    if window.segments:
        yield window
