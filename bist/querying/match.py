"""A match as users see it, and the keys by which matches are counted and sorted."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from bist.core.errors import BistError, quote
from bist.core.sentence import Sentence
from bist.core.word import Word
from bist.core.written import WrittenToken, written_tokens
from bist.evaluation.comparison import Compared
from bist.languages.rules import RULES, rules_of
from bist.querying.matching import ROOT_FORM, Assignment, SearchedSentence
from bist.querying.request import Request, layered

_DISTANCE_KEY = re.compile(r"(length|delta)\(\s*([^\s,]+)\s*,\s*([^\s)]+)\s*\)")  # length(X,Y)
_FEATURE_KEY = re.compile(r"([^\s.]+)\.(.+)")  # X.lemma, e.label, meta.year
_PARTICLE_LABELS = "compound:prt", "compound:preverb"
# The XPOS tags of particles that are written before their verb, for files that name no language.
_PARTICLE_XPOS = {rules.particle_xpos for rules in RULES.values()} - {""}

KeyValue = str | int | None
KeyFunction = Callable[[SearchedSentence, Assignment], KeyValue]


@dataclass(frozen=True)
class Match:
    """One place where a request matches a sentence.

    `match["V"]` is the word of the node V, and `match.value("V.lemma")` the value of a key.
    """

    graph: SearchedSentence = field(repr=False)  # the sentence, with its features by word id
    ids: Assignment  # the id of each node's word, by the node's name; 0 is the head of the root
    request: Request = field(repr=False)

    @property
    def sentence(self) -> Sentence:
        return self.graph.sentence

    @property
    def words(self) -> dict[str, Word]:
        return {name: self[name] for name in self.ids}

    @property
    def meta(self) -> Mapping[str, Any]:
        """The fields of the sentence's document."""
        return self.sentence.document.meta if self.sentence.document else {}

    def __getitem__(self, name: str) -> Word:
        word_id = self.ids[name]
        return self.sentence[word_id - 1] if word_id else Word(0, ROOT_FORM)

    def value(self, key: str) -> KeyValue:
        return key_function(key, self.request)(self.graph, self.ids)

    @property
    def arcs(self) -> list[int]:
        """The pattern's arcs between two named nodes, each as the id of its dependent."""
        arcs = self.request.pattern.arcs
        return [self.ids[arc.dependent] for arc in arcs if arc.head and arc.dependent]

    def context(self) -> tuple[str, str, str]:
        """Return the text before the match, from its first word to its last, and after it."""
        tokens = written_tokens(self.sentence)
        positions = [word_id - 1 for word_id in self.ids.values() if word_id]
        if not positions:
            return "", _text_of(tokens), ""
        token_starts = [token.words[0] for token in self.sentence.tokens()]
        start = bisect_right(token_starts, min(positions)) - 1
        end = bisect_right(token_starts, max(positions))
        return _text_of(tokens[:start]), _text_of(tokens[start:end]), _text_of(tokens[end:])

    def _repr_svg_(self) -> str:
        from bist.viz.trees import Drawing

        return Drawing(mark_matches(self.sentence, [(self.ids, self.arcs)])).svg()


def _text_of(tokens: Sequence[WrittenToken]) -> str:
    return "".join(token.form + token.gap for token in tokens).rstrip()


def mark_matches(
    sentence: Sentence, matches: Iterable[tuple[Assignment, Sequence[int]]]
) -> Compared:
    """Mark a sentence with the nodes and arcs of its matches, given as their `ids` and `arcs`."""
    names_by_word: dict[int, list[str]] = {}
    marked_arcs: set[int] = set()
    for ids, arcs in matches:
        marked_arcs.update(arcs)
        for name, word_id in ids.items():
            names = names_by_word.setdefault(word_id, [])
            if name not in names:
                names.append(name)
    marks = {word_id: ",".join(names) for word_id, names in names_by_word.items() if word_id}
    return Compared(sentence, marks=marks, marked_arcs=marked_arcs)


def key_function(key: str, request: Request) -> KeyFunction:
    """Return the function that gives a key's value for a match. A bad key is an error."""
    distance_key = _DISTANCE_KEY.fullmatch(key)
    if distance_key:
        measure, first, second = distance_key.groups()
        _check_nodes([first, second], key, request)
        if measure == "length":
            return lambda _, ids: abs(ids[second] - ids[first])
        return lambda _, ids: ids[second] - ids[first]

    feature_key = _FEATURE_KEY.fullmatch(key)
    if not feature_key:
        raise BistError(
            f"{quote(key)} is no key", "keys are like X.lemma, e.label, length(X,Y) or meta.year"
        )
    name, feature = feature_key.groups()
    if name == "meta":
        return lambda graph, _: graph.meta(feature)
    if name in request.arcs and feature in ("label", "1", "2"):
        # An arc's label is searched as a feature of its dependent, named :label, :1 or :2.
        return _node_key_function(request.arcs[name], ":" + feature)
    _check_nodes([name], key, request)
    return _node_key_function(name, feature)


def _check_nodes(names: list[str], key: str, request: Request) -> None:
    nodes = request.pattern.names()
    for name in names:
        if name not in nodes:
            choices = ", ".join(nodes) or "none"
            raise BistError(f"{quote(key)}: the pattern has no node {name}, only {choices}")


def _node_key_function(node: str, feature: str) -> KeyFunction:
    if feature == "subtree":
        return lambda graph, ids: _subtree_text(graph.sentence, ids[node])
    if feature == "particle_lemma":
        return lambda graph, ids: _particle_lemma(graph, ids[node])
    searched_feature = word_feature(feature)
    return lambda graph, ids: graph.values(searched_feature)[ids[node]]


def word_feature(name: str) -> str:
    """Return the name under which `SearchedSentence.values` knows the feature in a key."""
    return ":label" if name in ("deprel", "label") else layered(name)


def _subtree_text(sentence: Sentence, word_id: int) -> str:
    return sentence.subtree_text(word_id) if word_id else sentence.text


def _particle_lemma(graph: SearchedSentence, verb: int) -> str | None:
    """Join a verb's lemma with its separated particles, as a dictionary does: aufbauen, give up."""
    lemma = graph.values("lemma")[verb]
    if not lemma:
        return None
    labels = graph.values(":label")
    particle_ids = [
        word_id
        for word_id, head in enumerate(graph.heads)
        if head == verb and labels[word_id] in _PARTICLE_LABELS
    ]
    particles = [(graph.values("form")[word_id] or "").lower() for word_id in particle_ids]

    # UD's file names start with the language, as in de_gsd-ud-dev.conllu.
    language = graph.meta("lang") or Path(graph.sentence.source).name.partition("_")[0]
    has_particle_xpos = any(graph.values("xpos")[i] in _PARTICLE_XPOS for i in particle_ids)
    if not (rules_of(language).particle_precedes_verb or has_particle_xpos):
        return " ".join([lemma, *particles])
    # Dutch lemmas may hold the particle already, as in op_bouwen.
    if any(lemma.startswith(particle + "_") for particle in particles):
        return lemma.replace("_", "")
    return "".join(particles) + lemma.replace("_", "")
