"""The two kinds of array that all layers pass around, and numbering things for them."""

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
    return dict(zip(items, itertools.count(start)))


def distinct(items: Iterable[Item]) -> tuple[list[Item], Indices]:
    """Each item once, and every item's place in that list."""
    places: dict[Item, int] = defaultdict(itertools.count().__next__)
    found = np.fromiter(map(places.__getitem__, items), np.intp)
    return list(places), found


def union(known: Iterable[Item], new: Iterable[Item]) -> list[Item]:
    """Each item once; the known ones keep their places."""
    return list(dict.fromkeys(known) | dict.fromkeys(new))
