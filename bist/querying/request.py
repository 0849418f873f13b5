"""A request in Grew's language, as plain data."""

import re
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from bist.core.arrays import union
from bist.core.word import EMPTY

EXISTS, LACKS, IS, IS_NOT = "*", "!", "=", "<>"


class Test(NamedTuple):
    """Of one feature: `upos=VERB|AUX`, `Tense<>Fut`, `Number` or `!Person`."""

    feature: str
    sign: str = EXISTS
    values: frozenset[str] = frozenset()
    pattern: re.Pattern[str] | None = None

    def holds(self, value: str | None) -> bool:
        if value is None or self.sign in (EXISTS, LACKS):
            return (value is None) == (self.sign == LACKS)
        is_one = bool(self.pattern.fullmatch(value)) if self.pattern else value in self.values
        return is_one == (self.sign == IS)

    @property
    def literals(self) -> frozenset[str]:
        """One of these must be the value; or none, if others will do."""
        return self.values if self.sign == IS else frozenset()


class Node(NamedTuple):
    name: str
    alternatives: tuple[tuple[Test, ...], ...]  # all the tests of one of them must hold


class Arc(NamedTuple):
    """Its tests are of `label`, or of that's parts `1` and `2`. A * has no name."""

    head: str | None
    dependent: str | None
    tests: tuple[Test, ...] = ()
    name: str = ""


class Relation(NamedTuple):
    """`kind` is <, << or ->>; or length, delta or feature, which compare; or test, of one node."""

    kind: str
    first: str
    second: str
    sign: str = IS
    number: int = 0
    features: tuple[str, str] = ("", "")
    test: Test | None = None


@dataclass
class Clauses:
    nodes: list[Node] = field(default_factory=list)
    arcs: list[Arc] = field(default_factory=list)
    relations: list[Relation] = field(default_factory=list)
    meta: list[Test] = field(default_factory=list)

    def names(self) -> list[str]:
        """Of the nodes."""
        ends = (
            end
            for pair in (*(a[:2] for a in self.arcs), *(r[1:3] for r in self.relations))
            for end in pair
        )
        return union((node.name for node in self.nodes), filter(None, ends))


@dataclass
class Request:
    pattern: Clauses = field(default_factory=Clauses)
    extensions: list[tuple[bool, Clauses]] = field(default_factory=list)  # True: with; else without
    projective: bool | None = None

    @property
    def arcs(self) -> dict[str, str]:
        """The dependent of each named arc."""
        return {arc.name: arc.dependent for arc in self.pattern.arcs if arc.name and arc.dependent}


@lru_cache(1 << 10)
def label_part(label: str, part: str) -> str | None:
    if part == "label":
        return None if label == EMPTY else label
    return (label.partition(":")[0 if part == "1" else 2]) or None


def layered(feature: str) -> str:
    """Grew writes Number[psor] as Number__psor."""
    return re.sub(r"(?<=\w)__(\w+)$", r"[\1]", feature)
