"""The two array types that all layers pass around, and helpers that give items an index."""

import itertools
from collections import defaultdict
from collections.abc import Iterable
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

Item = TypeVar("Item")
Indices = NDArray[np.intp]
Floats = NDArray[np.float32]


def numbered(items: Iterable[Item], start: int = 0) -> dict[Item, int]:
    """Map each item to its position, counted from `start`."""
    return dict(zip(items, itertools.count(start)))


def distinct(items: Iterable[Item]) -> tuple[list[Item], Indices]:
    """Return the items without repeats, and for each original item its index in that list."""
    # Looking up a new item gives it the next index. This runs for every token, and so the whole
    # loop stays in C.
    index_of: dict[Item, int] = defaultdict(itertools.count().__next__)
    indices = np.fromiter(map(index_of.__getitem__, items), np.intp)
    return list(index_of), indices


def union(old: Iterable[Item], new: Iterable[Item]) -> list[Item]:
    """Return the old items and then the new ones, in their order and without repeats."""
    return list(dict.fromkeys(itertools.chain(old, new)))
