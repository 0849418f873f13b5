"""Cutting any input into windows of bounded size.

A window's sentences are sorted by length and batched, and DyNet's rounding depends on the batch. So
the input alone decides where windows end, and any process gives the same result.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from bist.core.sentence import Sentence
from bist.formats.conll import Block
from bist.formats.text import Passage
from bist.parsing.choosing import Choice
from bist.parsing.reading import Item

WINDOW_WORDS = 16_000
_FIRST_WINDOW_WORDS = 1000  # of a file, so that the first answer comes soon
_WINDOW_CHARACTERS = 4_000_000  # for rows with long cells
_BYTES_PER_WORD = 5  # in UTF-8, this fits Japanese too


@dataclass(frozen=True)
class Window:
    items: list[Item]
    choices: list[Choice]  # for each item
    source: str
    is_first: bool = False
    paused: bool = False  # the writer waits, so it must get all answers now


def cut_windows(
    chosen: Iterable[tuple[Item, Choice] | None], source: str, is_file: bool
) -> Iterator[Window]:
    """None is a pause."""
    items, choices = list[Item](), list[Choice]()
    words, characters, is_first = 0, 0, is_file
    for pair in chosen:
        item = pair and pair[0]
        # Estimates are enough, and keep this process from being the bottleneck of many.
        if isinstance(item, Block):
            words, characters = words + len(item.lines), characters + len("".join(item.lines))
        elif isinstance(item, Passage):
            line_ends = item.text.count("\n") + item.text.count("\r")
            words += (len(item.text.encode(errors="replace")) - line_ends) // _BYTES_PER_WORD + 1
        elif item is not None:
            words += len(item) if isinstance(item, Sentence) else 1
        if pair:
            items.append(pair[0])
            choices.append(pair[1])
        is_full = words >= (_FIRST_WINDOW_WORDS if is_first else WINDOW_WORDS)
        if item is None or is_full or characters > _WINDOW_CHARACTERS:
            yield Window(items, choices, source, is_first, paused=item is None)
            items, choices, words, characters, is_first = [], [], 0, 0, is_first and not items
    if items:
        yield Window(items, choices, source, is_first)
