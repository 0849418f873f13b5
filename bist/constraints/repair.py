"""Mending a parse that breaks the treebank's constraints.

Most sentences break none. In the others, each fault is mended by the cheapest change to one word's
head, label or tag that leaves fewer faults.
"""

import unicodedata
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from bist.analysis.batch import Batch
from bist.analysis.engine import FORBIDDEN, Found
from bist.constraints.patterns import Constraints, Fault, grammar_of
from bist.core.arrays import Floats
from bist.core.trees import NO_HEAD, Tree, find_cycle, nonprojective_words
from bist.formats.stored import StoredModel
from bist.morphology.agreement import Tagging, function_of
from bist.morphology.paradigms import Tags

_MAX_RETAGGING_COST = 8.0  # in log odds
_ARCS_TRIED = 10  # for each word
# Each try reads the whole sentence. So many take about as long as it took to parse it.
_MOST_TRIES, _MOST_WORDS_READ = 24, 4000


class _Change(NamedTuple):
    cost: float
    word: int
    head: int
    label: str
    tags: Tags | None = None


class _Rules(NamedTuple):
    grammar: Constraints
    barred: Floats  # the cost of each label on an arc from a word: none, or too much


class Repairer:
    def __init__(self, model: StoredModel) -> None:
        self._vocabulary, self._is_projective = model.vocabulary, not model.shape.nonprojective
        self._model = replace(model, arrays={})
        self._rules = cache(self._rules_of)

    def _rules_of(self, language: str) -> _Rules:
        vocabulary = self._vocabulary
        grammar = grammar_of(self._model, language)
        allowed = grammar.labels & set(vocabulary.word_labels)
        barred = [label not in allowed for label in vocabulary.labels]
        return _Rules(grammar, -FORBIDDEN * np.array(barred, np.float32))

    def __call__(self, batch: Batch, found: Found, tagging: Tagging | None) -> None:
        """Change the trees, their evidence and the tags in place."""
        tags = list(map(function_of, tagging.tags)) if tagging else [""] * len(batch.words)
        for number, sentence_tags in enumerate(batch.by_sentence(tags)):
            self._mend(batch, found, tagging, number, sentence_tags)

    def _mend(
        self, batch: Batch, found: Found, tagging: Tagging | None, number: int, tags: list[str]
    ) -> None:
        grammar, tree = self._rules(batch.examples[number].language).grammar, found.trees[number]
        faults, tried = grammar.faults(tree, tags), set[Fault]()
        if not faults:
            return
        tries = min(_MOST_TRIES, _MOST_WORDS_READ // len(tags))
        first = int(batch.starts[number]) - number  # its first word among the batch's
        while tries > 0 and (fault := next((f for f in faults if f not in tried), None)):
            tried.add(fault)
            tries -= 1
            for change in sorted(self._changes(batch, found, tagging, number, first, fault)):
                if tries <= 0:
                    return
                new_tree, new_tags = _changed(tree, tags, change)
                if grammar.own_faults(new_tree, new_tags, [change.word]):
                    continue
                if change.head != tree.heads[change.word] and not self._is_tree(new_tree.heads):
                    continue
                tries -= 1
                if len(left := grammar.faults(new_tree, new_tags)) < len(faults):
                    _note(change, tree, first, found.evidence, tagging)
                    found.trees[number], tags, faults = (tree := new_tree), new_tags, left
                    break

    def _is_tree(self, heads: list[int]) -> bool:
        return not (find_cycle([0, *heads]) or (self._is_projective and nonprojective_words(heads)))

    def _changes(
        self,
        batch: Batch,
        found: Found,
        tagging: Tagging | None,
        sentence: int,
        first: int,
        fault: Fault,
    ) -> Iterator[_Change]:
        """Neither the root nor anything that is given changes."""
        example, (heads, labels) = batch.examples[sentence], found.trees[sentence]
        names, barred = self._vocabulary.labels, self._rules(example.language).barred
        for word in fault:
            own = heads[word], labels[word]
            for cost, tags in tagging.others(first + word) if tagging and len(fault) == 1 else ():
                old_upos = tagging.tags[first + word].upos if tagging else ""
                if _may_retag(example.forms[word], old_upos, tags.upos, cost):
                    yield _Change(cost, word, *own, tags)
            if not heads[word] or (example.labels and example.labels[word]):
                continue
            others, costs = found.other_arcs(sentence, word)
            is_fixed = bool(example.heads) and example.heads[word] != NO_HEAD
            rows = [r for r, h in enumerate(others) if h == own[0] or (h and not is_fixed)]
            costs = (costs[rows] + barred).ravel()
            for index in np.argsort(costs)[:_ARCS_TRIED].tolist():
                row, label = divmod(index, len(names))
                if (arc := (others[rows[row]], names[label])) != own and not barred[label]:
                    yield _Change(float(costs[index]), word, *arc)


def _may_retag(form: str, old_upos: str, new_upos: str, cost: float) -> bool:
    """A violation is better left than hidden by a tag that is plainly wrong."""
    if cost > _MAX_RETAGGING_COST:
        return False
    if new_upos == "PUNCT":
        return all(unicodedata.category(character).startswith("P") for character in form)
    if old_upos == "PUNCT":
        return any(character.isalnum() for character in form)
    return True


def _changed(tree: Tree, tags: list[str], change: _Change) -> tuple[Tree, list[str]]:
    heads, labels, tags = tree.heads.copy(), tree.labels.copy(), tags.copy()
    heads[change.word], labels[change.word] = change.head, change.label
    if change.tags:
        tags[change.word] = function_of(change.tags)
    return Tree(heads, labels), tags


def _note(
    change: _Change, before: Tree, first: int, evidence: Floats | None, tagging: Tagging | None
) -> None:
    if tagging and change.tags:
        tagging.tags[first + change.word] = change.tags
    elif evidence is not None:  # a second choice is a toss-up, however sure the first was
        evidence[first + change.word, int(change.head == before.heads[change.word])] = 0
