"""A request in Grew's language (grew.fr/doc/request), as plain data."""

import re
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from bist.core.word import EMPTY

# The signs of a test.
EXISTS = "*"
LACKS = "!"
IS = "="
IS_NOT = "<>"


class Test(NamedTuple):
    """A condition on one feature: `upos=VERB|AUX`, `Tense<>Fut`, `Number` or `!Person`."""

    feature: str
    sign: str = EXISTS
    values: frozenset[str] = frozenset()
    pattern: re.Pattern[str] | None = None  # in place of `values`

    def holds(self, value: str | None) -> bool:
        """`value` is None if the feature is absent. Then only `!Feature` holds, not even `<>`."""
        if value is None:
            return self.sign == LACKS
        if self.sign in (EXISTS, LACKS):
            return self.sign == EXISTS
        is_listed = bool(self.pattern.fullmatch(value)) if self.pattern else value in self.values
        return is_listed if self.sign == IS else not is_listed

    @property
    def literals(self) -> frozenset[str]:
        """The only values that pass the test. It is empty if they cannot be listed."""
        return self.values if self.sign == IS else frozenset()


class Node(NamedTuple):
    """`X [upos=ADJ]|[VerbForm=Part]`: all the tests of one of the alternatives must hold."""

    name: str
    alternatives: tuple[tuple[Test, ...], ...]


class Arc(NamedTuple):
    """`e: X -[obj]-> Y`. An end that is written as `*` is None."""

    head: str | None
    dependent: str | None
    tests: tuple[Test, ...] = ()  # of the features that `label_part` knows
    name: str = ""


class Relation(NamedTuple):
    """Any other condition on two nodes, or on one. Each kind uses some of the fields:

    kind           example               further fields
    <, <<, ->>     X << Y
    length, delta  length(X,Y) <= 3      sign, number
    feature        X.lemma = Y.lemma     sign, features
    test           X.lemma = "go"        test; `first` and `second` are both X
    """

    kind: str
    first: str
    second: str
    sign: str = IS
    number: int = 0
    features: tuple[str, str] = ("", "")
    test: Test | None = None


@dataclass
class Clauses:
    """What stands between the braces of `pattern`, `with` or `without`."""

    nodes: list[Node] = field(default_factory=list)
    arcs: list[Arc] = field(default_factory=list)
    relations: list[Relation] = field(default_factory=list)
    meta: list[Test] = field(default_factory=list)  # of comments and of the document's fields

    def names(self) -> list[str]:
        """Return the name of every node that a clause mentions, once each."""
        names = [node.name for node in self.nodes]
        for arc in self.arcs:
            names += [end for end in (arc.head, arc.dependent) if end]
        for relation in self.relations:
            names += [relation.first, relation.second]
        return list(dict.fromkeys(names))


class Extension(NamedTuple):
    """A `with` or a `without`: clauses by which a match must, or must not, be extensible."""

    is_required: bool
    clauses: Clauses


@dataclass
class Request:
    pattern: Clauses = field(default_factory=Clauses)
    extensions: list[Extension] = field(default_factory=list)
    projective: bool | None = None  # None if either kind of tree will do

    @property
    def arcs(self) -> dict[str, str]:
        """The dependent of each named arc of the pattern, by the arc's name."""
        return {arc.name: arc.dependent for arc in self.pattern.arcs if arc.name and arc.dependent}


@lru_cache(1024)
def label_part(label: str, part: str) -> str | None:
    """Return the whole "label", its part "1" before the colon, or its part "2" after it."""
    if part == "label":
        return None if label == EMPTY else label
    relation, _, subtype = label.partition(":")
    return (relation if part == "1" else subtype) or None


def layered(feature: str) -> str:
    """Turn Grew's spelling of a layered feature, Number__psor, into UD's, Number[psor]."""
    return re.sub(r"(?<=\w)__(\w+)$", r"[\1]", feature)
