"""Finding a request's matches in one sentence, by backtracking along its arcs."""

import operator
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import compress, repeat
from typing import Any, NamedTuple
from unicodedata import normalize

from bist.core.document import META, comment_name, one_line
from bist.core.sentence import (
    COLUMNS,
    DEPREL,
    FEATS,
    FORM,
    HEAD,
    LEMMA,
    UPOS,
    XPOS,
    Sentence,
    misc_of,
)
from bist.core.trees import NO_HEAD, is_projective
from bist.core.word import EMPTY
from bist.querying.request import Clauses, Relation, Request, Test, label_part

ROOT_FORM = "__0__"

_MOST_STEPS = 200_000  # in one sentence
_COLUMNS = {COLUMNS[place].lower(): place for place in (FORM, LEMMA, UPOS, XPOS)}
_SIGNS = {
    "=": operator.eq,
    "<>": operator.ne,
    "<": operator.lt,
    ">": operator.gt,
    "<=": operator.le,
    ">=": operator.ge,
}

Assignment = dict[str, int]  # each node's position; 0 is the one that heads the root


class SearchedSentence:
    """A sentence by positions. Each feature is read when it is first asked for."""

    def __init__(self, sentence: Sentence) -> None:
        self.sentence, self.size = sentence, len(sentence) + 1
        self._values: dict[str, list[str | None]] = {}

    @cached_property
    def heads(self) -> list[int]:
        known = _positions(self.size)
        return [NO_HEAD, *(known.get(row[HEAD].strip(), NO_HEAD) for row in self.sentence.rows)]

    def values(self, feature: str) -> list[str | None]:
        """A feature with a colon in front is that part of the word's label."""
        if feature not in self._values:
            self._values[feature] = [ROOT_FORM if feature == "form" else None, *self._read(feature)]
        return self._values[feature]

    def _read(self, feature: str) -> Iterable[str | None]:
        if feature[0] == ":":
            return map(label_part, self.sentence.column(DEPREL), repeat(feature[1:]))
        if feature in _COLUMNS:
            cells = self.sentence.column(_COLUMNS[feature])
            return cells if feature == "form" else (None if c == EMPTY else c for c in cells)
        return (
            _features(row[FEATS]).get(feature) or _features(misc_of(row)).get(feature)
            for row in self.sentence.rows
        )

    def meta(self, name: str) -> str | None:
        """The sentence's own comment, or else its document's field."""
        sentence, document = self.sentence, self.sentence.document
        if (
            own := sentence.text if name == "text" else sentence.comment(name)
        ) is not None or not document:
            return own
        fields = {"doc_id": document.id} | {
            comment_name(key): value for key, value in document.meta.items()
        }
        return one_line(fields.get(name.removeprefix(META))) or None

    def is_above(self, head: int, word: int) -> bool:
        for _ in range(self.size):  # a damaged tree may have a cycle
            if (word := self.heads[word]) in (head, NO_HEAD):
                break
        return word == head


@lru_cache(256)
def _positions(size: int) -> dict[str, int]:
    return {str(position): position for position in range(size)}


@lru_cache(1 << 12)
def _features(cell: str) -> dict[str, str]:
    pairs = (pair.partition("=") for pair in normalize("NFC", cell).split("|"))
    return {name.strip(): value.strip() for name, _, value in pairs if value}


def _passing(
    graph: SearchedSentence, tests: Sequence[Test], among: Iterable[int], prefix: str = ""
) -> list[int]:
    for test in tests:
        values, literals = graph.values(prefix + test.feature), test.literals
        if literals:
            among = [place for place in among if values[place] in literals]
        else:
            among = [place for place in among if test.holds(values[place])]
    return list(among)


def _holds(graph: SearchedSentence, relation: Relation, a: int, b: int) -> bool:
    kind, compare = relation.kind, _SIGNS[relation.sign]
    if kind == "feature":
        first, second = (graph.values(f)[n] for f, n in zip(relation.features, (a, b), strict=True))
        return first is not None and second is not None and bool(compare(first, second))
    if relation.test:
        return relation.test.holds(graph.values(relation.test.feature)[a])
    if kind in ("length", "delta"):
        return bool(compare(abs(b - a) if kind == "length" else b - a, relation.number))
    return graph.is_above(a, b) if kind == "->>" else b == a + 1 if kind == "<" else a < b


class _Step(NamedTuple):
    """One node to place, with all that can be checked once it is."""

    name: str
    arcs: list[tuple[str, str]]  # head and dependent
    relations: list[Relation]


class _Plan:
    """For one item. `given` are the nodes that the pattern has placed."""

    def __init__(self, clauses: Clauses, given: Sequence[str] = ()) -> None:
        self._clauses, self._given = clauses, [name for name in given if name in clauses.names()]
        arcs = [(arc.head, arc.dependent) for arc in clauses.arcs if arc.head and arc.dependent]
        links = [*arcs, *(relation[1:3] for relation in clauses.relations)]
        labelled = {arc.dependent for arc in clauses.arcs if arc.tests}
        placed, self._steps = list[str](), list[_Step]()
        left = [*self._given, *(name for name in clauses.names() if name not in given)]
        while left:
            # A word has one head, and few words have a given label.
            def merit(name: str) -> tuple[bool, ...]:
                linked = (
                    any({*pair} - {*placed} == {name} for pair in own) for own in (arcs, links)
                )
                return name in given, *linked, name in labelled

            left.remove(name := max(left, key=merit))
            placed.append(name)
            due = [name in pair and {*pair} <= {*placed} for pair in links]
            self._steps.append(
                _Step(
                    name,
                    list(compress(arcs, due)),
                    list(compress(clauses.relations, due[len(arcs) :])),
                )
            )

    def candidates(self, graph: SearchedSentence) -> dict[str, list[int]] | None:
        """The words that each node could be by itself; None if the item cannot hold."""
        clauses, everywhere = self._clauses, range(graph.size)
        if not all(test.holds(graph.meta(test.feature)) for test in clauses.meta):
            return None
        found: dict[str, Any] = {step.name: everywhere for step in self._steps}
        for arc in clauses.arcs:
            words = _passing(
                graph, arc.tests, found[arc.dependent] if arc.dependent else everywhere, ":"
            )
            if arc.dependent:
                found[arc.dependent] = [word for word in words if graph.heads[word] != NO_HEAD]
            if arc.head:
                found[arc.head] = sorted(
                    {graph.heads[word] for word in words}.intersection(found[arc.head])
                )
        for name, alternatives in clauses.nodes:
            passing = (_passing(graph, tests, found[name]) for tests in alternatives)
            found[name] = sorted(set().union(*passing))
        return found if all(found.values()) else None

    def matches(
        self,
        graph: SearchedSentence,
        candidates: dict[str, list[int]],
        placed: Assignment,
        budget: list[int],
        depth: int = 0,
    ) -> Iterator[Assignment]:
        if depth == len(self._steps):
            yield placed
            return
        name, arcs, relations = self._steps[depth]
        words = candidates[name]
        if name in placed:
            words = [placed[name]] if placed[name] in words else []
        elif name[-1] != "$":
            taken = [word for other, word in placed.items() if other[-1] != "$"]
            words = [word for word in words if word not in taken]
        for head, dependent in arcs:
            if head == dependent:
                words = [word for word in words if graph.heads[word] == word]
            elif head == name:
                words = (
                    [graph.heads[placed[dependent]]]
                    if graph.heads[placed[dependent]] in words
                    else []
                )
            else:
                words = [word for word in words if graph.heads[word] == placed[head]]
        budget[0] -= len(words) + 1
        if budget[0] < 0:
            cause = f"the request has over {_MOST_STEPS:,} ways to try in this sentence"
            raise graph.sentence.error(f"{cause}; join its nodes by arcs, or give them features")
        for word in words:
            own = placed | {name: word}
            if all(_holds(graph, each, own[each.first], own[each.second]) for each in relations):
                yield from self.matches(graph, candidates, own, budget, depth + 1)


class Matcher:
    def __init__(self, request: Request) -> None:
        self._projective, self._names = request.projective, request.pattern.names()
        self._pattern = _Plan(request.pattern)
        self._extensions = [(wanted, _Plan(own, self._names)) for wanted, own in request.extensions]

    def __call__(self, graph: SearchedSentence) -> list[Assignment]:
        """In the order of their words."""
        if (candidates := self._pattern.candidates(graph)) is None:
            return []
        if self._projective is not None:
            heads = graph.heads[1:]
            if NO_HEAD in heads or is_projective(heads) != self._projective:
                return []
        found = list(self._pattern.matches(graph, candidates, {}, budget := [_MOST_STEPS]))
        for is_wanted, plan in self._extensions if found else ():
            own = plan.candidates(graph)
            extended = (
                own is not None and next(plan.matches(graph, own, m, budget), None) is not None
                for m in found
            )
            found = [match for match, can in zip(found, extended, strict=True) if can == is_wanted]
        ordered = [{name: match[name] for name in self._names} for match in found]
        return sorted(ordered, key=lambda match: (sorted(match.values()), *match.values()))
