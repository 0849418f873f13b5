"""A word as users see it, and the entries of its MISC cell."""

import re
from typing import NamedTuple

EMPTY = "_"
NO_SPACE, TOKEN_RANGE, CONFIDENCE = "SpaceAfter=No", "TokenRange", "Confidence"
UPOS_TAGS = "ADJ ADP ADV AUX CCONJ DET INTJ NOUN NUM PART PRON PROPN PUNCT SCONJ SYM VERB X".split()

_PROBABILITY = re.compile(r"0?\.[0-9]+|0|1(\.0*)?")


class Word(NamedTuple):
    """The columns of CoNLL-U, and the word's place in the text."""

    id: int  # from 1
    form: str
    lemma: str = EMPTY
    upos: str = EMPTY
    xpos: str = EMPTY
    feats: str = EMPTY
    head: int | None = None  # 0 for a root
    label: str = EMPTY
    deps: str = EMPTY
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


def is_empty(cell: str) -> bool:
    return cell == EMPTY or cell.strip() in (EMPTY, "")


def misc_value(misc: str, key: str) -> str:
    entries = (entry.partition("=") for entry in misc.split("|"))
    return next((value.strip() for name, _, value in entries if name == key), "")


def with_misc(misc: str, key: str, value: str | None) -> str:
    """MISC with this entry added, replaced or, for None, removed."""
    others = [] if is_empty(misc) else [e for e in misc.split("|") if not e.startswith(key + "=")]
    return "|".join(others if value is None else [*others, f"{key}={value}"]) or EMPTY
