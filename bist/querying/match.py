"""A match as users see it, and the keys by which matches are counted and sorted."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from bist.core.errors import BistError, quote
from bist.core.sentence import Sentence
from bist.core.word import Word
from bist.core.written import written_tokens
from bist.evaluation.comparison import Compared
from bist.languages.rules import RULES, rules_of
from bist.querying.matching import ROOT_FORM, Assignment, SearchedSentence
from bist.querying.request import Request, layered

_KEY = re.compile(r"(length|delta)\(\s*([^\s,]+)\s*,\s*([^\s)]+)\s*\)|([^\s.]+)\.(.+)")
_PARTICLES = "compound:prt", "compound:preverb"
_PARTICLE_XPOS = {rules.particle_xpos for rules in RULES.values()} - {""}

KeyValue = str | int | None


@dataclass(frozen=True)
class Match:
    """`match["V"]` is the word of the node V, and `match.value("V.lemma")` that of a key."""

    graph: SearchedSentence = field(repr=False)
    ids: Assignment  # of each node's word
    request: Request = field(repr=False)

    @property
    def sentence(self) -> Sentence:
        return self.graph.sentence

    @property
    def words(self) -> dict[str, Word]:
        return {name: self[name] for name in self.ids}

    @property
    def meta(self) -> Mapping[str, Any]:
        """The fields of its document."""
        return self.sentence.document.meta if self.sentence.document else {}

    def __getitem__(self, name: str) -> Word:
        return self.sentence[self.ids[name] - 1] if self.ids[name] else Word(0, ROOT_FORM)

    def value(self, key: str) -> KeyValue:
        return key_function(key, self.request)(self.graph, self.ids)

    @property
    def arcs(self) -> list[int]:
        """The dependents of those that the pattern names."""
        return [
            self.ids[arc.dependent]
            for arc in self.request.pattern.arcs
            if arc.head and arc.dependent
        ]

    def context(self) -> tuple[str, str, str]:
        """The text as written: before the match, from its first word to its last, and after."""
        tokens = written_tokens(self.sentence)
        words = [word - 1 for word in self.ids.values() if word]
        starts = [token.words[0] for token in self.sentence.tokens()]
        first, end = (
            (bisect_right(starts, min(words)) - 1, bisect_right(starts, max(words)))
            if words
            else (0, len(tokens))
        )
        parts = tokens[:first], tokens[first:end], tokens[end:]
        left, own, right = ("".join(token.form + token.gap for token in part) for part in parts)
        return left.rstrip(), own.rstrip(), right.rstrip()

    def _repr_svg_(self) -> str:
        from bist.viz.trees import Drawing

        return Drawing(marked(self.sentence, [(self.ids, self.arcs)])).svg()


def marked(sentence: Sentence, matches: Iterable[tuple[Assignment, Sequence[int]]]) -> Compared:
    """With the names and the arcs of all its matches."""
    names: dict[int, dict[str, None]] = defaultdict(dict)
    arcs = set[int]()
    for ids, own_arcs in matches:
        arcs.update(own_arcs)
        for name, word in ids.items():
            names[word][name] = None
    return Compared(
        sentence,
        marks={word: ",".join(own) for word, own in names.items() if word},
        marked_arcs=arcs,
    )


def key_function(key: str, request: Request) -> Callable[[SearchedSentence, Assignment], KeyValue]:
    if not (found := _KEY.fullmatch(key)):
        raise BistError(
            f"{quote(key)} is no key", "keys are like X.lemma, e.label, length(X,Y) or meta.year"
        )
    distance, a, b, name, feature = found.groups()
    if name == "meta":
        return lambda graph, _: graph.meta(feature)
    if name in request.arcs and feature in ("label", "1", "2"):
        name, feature = request.arcs[name], ":" + feature
    known = request.pattern.names()
    if unknown := [own for own in (a, b, name) if own and own not in known]:
        raise BistError(
            f"{quote(key)}: the pattern has no node {unknown[0]}, only {', '.join(known) or 'none'}"
        )
    if distance:
        return lambda _, ids: abs(ids[b] - ids[a]) if distance == "length" else ids[b] - ids[a]
    if feature == "subtree":
        return lambda graph, ids: (
            graph.sentence.subtree_text(ids[name]) if ids[name] else graph.sentence.text
        )
    if feature == "particle_lemma":
        return lambda graph, ids: _particle_lemma(graph, ids[name])
    own = word_feature(feature)
    return lambda graph, ids: graph.values(own)[ids[name]]


def word_feature(name: str) -> str:
    """As a key, a word's label is one of its columns."""
    return {"deprel": ":label", "label": ":label"}.get(name) or layered(name)


def _particle_lemma(graph: SearchedSentence, verb: int) -> str | None:
    """A verb with its separated particle, as a dictionary has it: aufbauen, give up."""
    labels, lemma = graph.values(":label"), graph.values("lemma")[verb]
    words = [
        word for word, head in enumerate(graph.heads) if head == verb and labels[word] in _PARTICLES
    ]
    particles = [(graph.values("form")[word] or "").lower() for word in words]
    language = graph.meta("lang") or Path(graph.sentence.source).name.partition("_")[0]
    if not lemma:
        return None
    has_particle_xpos = any(graph.values("xpos")[word] in _PARTICLE_XPOS for word in words)
    if rules_of(language).particle_precedes_verb or has_particle_xpos:
        is_there = any(
            lemma.startswith(particle + "_") for particle in particles
        )  # as Dutch marks it
        return ("" if is_there else "".join(particles)) + lemma.replace("_", "")
    return " ".join([lemma, *particles])
