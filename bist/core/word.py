"""A word as users see it, and the entries of its MISC cell."""

import re
from typing import Any, NamedTuple

EMPTY = "_"
NO_SPACE, TOKEN_RANGE, CONFIDENCE = "SpaceAfter=No", "TokenRange", "Confidence"

_PROBABILITY = re.compile(r"0?\.[0-9]+|0|1(\.0*)?")


class _WordFields(NamedTuple):
    id: int
    form: str
    upos: str
    xpos: str
    head: int | None
    label: str


class Word(_WordFields):
    """One word of a sentence. `id` counts from 1; `head` is 0 for a root, None if not given.

    It is a tuple of those six fields. The attributes below take no part in unpacking or comparing.
    """

    lemma: str = EMPTY
    feats: str = EMPTY
    misc: str = EMPTY
    start: int | None = None  # text[start:end] is the word, or its multiword token
    end: int | None = None

    @property
    def deprel(self) -> str:
        return self.label

    @property
    def features(self) -> dict[str, str]:
        pairs = (feature.partition("=") for feature in self.feats.split("|"))
        return {name: value for name, equals, value in pairs if equals}

    @property
    def confidence(self) -> float | None:
        value = misc_value(self.misc, CONFIDENCE)
        return float(value) if _PROBABILITY.fullmatch(value) else None

    def _replace(self, **changes: Any) -> "Word":
        word = super()._replace(**changes)
        vars(word).update(vars(self))
        return word


def is_empty(cell: str) -> bool:
    return cell == EMPTY or cell.strip() in (EMPTY, "")


def misc_value(misc: str, key: str) -> str:
    entries = (entry.partition("=") for entry in misc.split("|"))
    return next((value.strip() for name, _, value in entries if name == key), "")


def with_misc(misc: str, key: str, value: str | None) -> str:
    """MISC with this entry added, replaced or, for None, removed."""
    others = [] if is_empty(misc) else [e for e in misc.split("|") if not e.startswith(key + "=")]
    return "|".join(others + [f"{key}={value}"] * (value is not None)) or EMPTY
