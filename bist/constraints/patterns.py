"""The patterns that a treebank never shows, and the words that have them.

A pattern is a pair, of one of these kinds:

    tag       a word's tag and its relation      no ADJ is `aux`
    side      a relation and its direction       `conj` points right
    parent    a word's relation and a child's    `punct` has no dependents
    siblings  the labels of two sisters          a head has one `obj`
    crossing  a relation and a way of crossing   `punct` crosses nothing

Pairs that should occur in a treebank of this size, but never do, are forbidden. So a small
treebank forbids little. A relation is a label without its subtype.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import permutations
from operator import itemgetter
from typing import ClassVar, NamedTuple

from bist.constraints.universal import barred_children, barred_tags
from bist.core.example import Example, by_language
from bist.core.settings import Group, component
from bist.core.trees import NO_HEAD, Tree, nonprojective_words
from bist.core.word import EMPTY
from bist.formats.stored import StoredModel
from bist.languages.model_languages import languages_of
from bist.morphology.agreement import function_of
from bist.morphology.columns import MorphologySettings
from bist.morphology.learning import tags_of
from bist.morphology.paradigms import Morphology

_EXPECTED = 5.0  # occurrences by chance, from which the lack of a pair is no accident
_SIGNS_OF_UD = {"nsubj", "obj"}

Fault = tuple[int, ...]  # the words, counted from 0, of which one must change


@dataclass(frozen=True)
class ConstraintSettings(Group):
    """constraints (beyond the paper)"""

    constraints: bool = component("forbid patterns that the treebank never shows")


class Pattern(NamedTuple):
    kind: str
    first: str
    second: str = ""  # if empty, it counts the word itself: a leaf's chance of a child


@dataclass(frozen=True)
class Patterns:
    SECTION: ClassVar[str] = "constraints/"
    seen: list[Pattern] = field(default_factory=list)
    counts: list[int] = field(default_factory=list)

    def check(self) -> None:
        if len(self.seen) != len(self.counts) or not all(0 < n < 1e15 for n in self.counts):
            raise ValueError("the patterns' counts are malformed")

    def counter(self) -> Counter[Pattern]:
        return Counter(dict(zip(self.seen, self.counts, strict=True)))


def with_patterns(model: StoredModel, gold: Sequence[Example]) -> StoredModel:
    settings = MorphologySettings.of(model.settings)
    for language, examples in by_language(gold).items():
        counts = model.section(Patterns, language).counter()
        for example in examples:
            tags = [
                function_of(t) if settings.agreement else "" for t in tags_of(example, settings)
            ]
            labels = example.labels if model.shape.labels else [EMPTY] * len(tags)
            counts.update(_patterns_of(Tree(list(example.heads), list(labels)), tags))
        model = model.with_section(Patterns(list(counts), list(counts.values())), language)
    return model


def grammar_of(model: StoredModel, language: str) -> "Constraints":
    """For an unknown language, whatever any of the known ones allows."""
    codes = [language] if model.has(Patterns, language) else languages_of(model)
    patterns = sum((model.section(Patterns, code).counter() for code in codes), Counter())
    labels = {first for kind, first, _ in patterns if kind == "label"}
    # Labelled text teaches UD's rare relations, such as csubj, which a small treebank may lack.
    lacking = {*model.vocabulary.labels} - {*map(relation, labels)}
    further = [Pattern("label", label) for label in lacking if label == relation(label)]
    if further and labels >= _SIGNS_OF_UD and model.section(Morphology, language).silver_words:
        patterns.update(further)
    return Constraints(patterns)


@cache
def relation(label: str) -> str:
    return label.partition(":")[0]


def _crossings(heads: Sequence[int]) -> Iterator[tuple[str, int, int]]:
    """Each word whose arc is not projective, and each that is in its way; with the former."""
    for word in nonprojective_words(heads):
        yield "crosses", word - 1, word - 1
        start, end = sorted((word, heads[word - 1]))
        for other in range(start + 1, end):
            if not start <= heads[other - 1] <= end:
                yield "is crossed", other - 1, word - 1


def _patterns_of(tree: Tree, tags: Sequence[str]) -> Iterator[Pattern]:
    """Those of a gold tree, which may be partial."""
    relations, children = list(map(relation, tree.labels)), defaultdict(list)
    for word, (head, label, own, tag) in enumerate(zip(*tree, relations, tags, strict=True), 1):
        if not label:
            continue
        yield from (Pattern("label", label), Pattern("parent", own), Pattern("crossing", own))
        if tag:
            yield Pattern("tag", tag, own)
        if head > 0:
            yield Pattern("side", own, "right" if head < word else "left")
            children[head].append(label)
            if relations[head - 1]:
                yield Pattern("parent", relations[head - 1], own)
    for labels in children.values():
        yield from (Pattern("siblings", a, b) for a, b in permutations(labels[:30], 2))
    for way, word, _ in _crossings(tree.heads) if NO_HEAD not in tree.heads else ():
        if relations[word]:
            yield Pattern("crossing", relations[word], way)


def _ruled_out(counts: Mapping[tuple[str, str], int]) -> dict[str, set[str]]:
    """For each first half, the second halves that it cannot have."""
    firsts, seconds, total = Counter[str](), Counter[str](), sum(counts.values())
    for (first, second), count in counts.items():
        firsts[first] += count
        seconds[second] += count
    return {
        first: {b for b, n in seconds.items() if count * n >= _EXPECTED * total}
        - {b for b in seconds if (first, b) in counts}
        for first, count in firsts.items()
    }


class Constraints:
    def __init__(self, patterns: Mapping[Pattern, int]) -> None:
        kinds: dict[str, dict[tuple[str, str], int]] = defaultdict(dict)
        for (kind, first, second), count in patterns.items():
            kinds[kind][first, second] = count
        self.labels = {label for label, _ in kinds["label"]}
        tags, sides, parents, siblings, crossings = (
            defaultdict(set, _ruled_out(kinds[kind]))
            for kind in ("tag", "side", "parent", "siblings", "crossing")
        )
        self.never_for_tag, self.never_towards, self.never_below = tags, sides, parents
        self.never_beside, self._crossings = siblings, crossings
        if self.labels >= _SIGNS_OF_UD:
            self._add_rules_of_ud(kinds)

    def _add_rules_of_ud(self, shown: Mapping[str, Mapping[tuple[str, str], int]]) -> None:
        """They hold though a treebank is too small to show them, or so large that it has slips."""
        relations = set(map(relation, self.labels))
        self._crossings["punct"] |= {"crosses", "is crossed"}
        self.never_for_tag["PUNCT"] |= relations - {"punct", "root"}
        objects = {label for label in self.labels if relation(label) == "obj"}
        subjects = {label for label in self.labels if relation(label) in ("nsubj", "csubj")}
        inner = {label for label in subjects if not label.endswith(":outer")}
        # A head has one of each; but without "outer", a second subject has no other label.
        for rivals in objects, inner if inner != subjects else set():
            for label in rivals:
                self.never_beside[label] |= rivals
        # As to function words, a treebank of an older release keeps what it shows.
        for tag, own in barred_tags().difference(shown["tag"]):
            self.never_for_tag[tag].add(own)
        for own, child in barred_children(relations).difference(shown["parent"]):
            self.never_below[own].add(child)

    def own_faults(self, tree: Tree, tags: Sequence[str], words: Iterable[int]) -> list[Fault]:
        """Where one of these words has a relation that its tag, side or head rules out."""
        heads, labels = tree
        faults: list[Fault] = []
        for word in words:
            head = heads[word]
            deprel = relation(labels[word])
            if deprel in self.never_for_tag.get(tags[word], ()):
                faults.append((word,))
            if not head:
                continue
            if ("right" if head <= word else "left") in self.never_towards[deprel]:
                faults.append((word,))
            if deprel in self.never_below[relation(labels[head - 1])]:
                faults.append((word, head - 1))
        return faults

    def faults(self, tree: Tree, tags: Sequence[str]) -> list[Fault]:
        heads, labels = tree
        faults: list[Fault] = []
        if not self.labels.issuperset(labels):
            labels = [label if label in self.labels else "" for label in labels]
            faults = [(word,) for word, label in enumerate(labels) if not label]
        on_arcs = self.own_faults(Tree(heads, labels), tags, range(len(heads)))
        children: dict[int, list[int]] = defaultdict(list)
        for word, head in enumerate(heads):
            if head:
                for sibling in children[head]:
                    if labels[sibling] in self.never_beside[labels[word]]:
                        on_arcs.append((word, sibling))
                children[head].append(word)
        faults += sorted(on_arcs, key=itemgetter(0))
        for way, word, crossing in _crossings(heads):
            if way in self._crossings[relation(labels[word])]:
                faults.append((word, crossing) if word != crossing else (word,))
        return faults
