"""Repairing a parse that violates the constraints.

Most sentences have no violation. In the others, violations are repaired greedily. Each repair
changes one word's tag, or its head and label. It is the change with the smallest loss of score
among those that leave fewer violations.
"""

import unicodedata
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from bist.analysis.batch import Batch
from bist.analysis.engine import FORBIDDEN, SearchResult
from bist.constraints.violations import Constraints, Violation, constraints_of
from bist.core.arrays import Floats
from bist.core.trees import NO_HEAD, Tree, find_cycle, is_projective
from bist.formats.stored import StoredModel
from bist.morphology.agreement import Tagging, effective_upos
from bist.morphology.paradigms import Tags

_ARCS_TRIED = 10  # for each word of a violation
_MAX_RETAGGING_COST = 8.0  # in log odds; the tagger is sure of a tag that leads by more

# It costs one try to gather a violation's changes, and one to check the whole sentence after
# a change. Within these limits, a sentence's tries take about as long as it took to parse it.
_MAX_TRIES = 24
_MAX_WORDS_CHECKED = 4000  # tries times words, so a long sentence has fewer tries

# Columns of `SearchResult.evidence`, from which `analysis.confidence` judges each word.
_HEAD_ODDS = 0
_LABEL_ODDS = 1


class _Change(NamedTuple):
    """Another analysis of one word. Changes sort by their cost."""

    cost: float  # the score that it gives up
    word: int  # counted from 0
    head: int
    label: str
    tags: Tags | None = None  # None if the tags stay


class _Rules(NamedTuple):
    """What a repaired tree must satisfy in one language."""

    constraints: Constraints
    labels: list[str]  # all of the model's
    label_penalties: Floats  # (labels,): a huge cost if no arc between words may have it; else 0
    projective: bool


class Repairer:
    def __init__(self, model: StoredModel) -> None:
        self._model = replace(model, arrays={})  # so that the weights can be freed
        self._rules = cache(self._build_rules)

    def _build_rules(self, language: str) -> _Rules:
        vocabulary = self._model.vocabulary
        constraints = constraints_of(self._model, language)
        allowed = constraints.labels.intersection(vocabulary.word_labels)
        penalties = [0 if label in allowed else -FORBIDDEN for label in vocabulary.labels]
        return _Rules(
            constraints,
            vocabulary.labels,
            np.array(penalties, np.float32),
            projective=not self._model.shape.nonprojective,
        )

    def __call__(self, batch: Batch, parse: SearchResult, tagging: Tagging | None) -> None:
        """Repair a batch in place: its trees, their evidence and its tags."""
        upos = list(map(effective_upos, tagging.tags)) if tagging else [""] * len(batch.words)
        for sentence, sentence_upos in enumerate(batch.by_sentence(upos)):
            rules = self._rules(batch.examples[sentence].language)
            violations = rules.constraints.violations(parse.trees[sentence], sentence_upos)
            if violations:
                repair = _SentenceRepair(rules, batch, parse, tagging, sentence, sentence_upos)
                repair.run(violations)


class _SentenceRepair:
    """The repair of one sentence of a batch."""

    def __init__(
        self,
        rules: _Rules,
        batch: Batch,
        parse: SearchResult,
        tagging: Tagging | None,
        sentence: int,
        upos: list[str],
    ) -> None:
        self._rules = rules
        self._parse = parse
        self._tagging = tagging
        self._sentence = sentence
        self._example = batch.examples[sentence]
        # `starts` counts tokens, and each earlier sentence has one that is no word: its ROOT.
        self._first_word = int(batch.starts[sentence]) - sentence
        self._tree = parse.trees[sentence]
        self._upos = upos
        self._tries_left = min(_MAX_TRIES, _MAX_WORDS_CHECKED // len(upos))

    def run(self, violations: list[Violation]) -> None:
        """Try to repair each violation once, including those that a repair brings about."""
        attempted = set[Violation]()
        while self._tries_left > 0:
            violation = next((v for v in violations if v not in attempted), None)
            if violation is None:
                return
            attempted.add(violation)
            self._tries_left -= 1
            violations = self._repair(violation, violations)

    def _repair(self, violation: Violation, violations: list[Violation]) -> list[Violation]:
        """Make the cheapest change that leaves fewer violations, if any. Return those left."""
        constraints = self._rules.constraints
        for change in sorted(self._candidates(violation)):
            if self._tries_left <= 0:
                break
            tree, upos = self._changed(change)
            # These two checks are quick, so they do not count as tries.
            if constraints.arc_violations(tree, upos, [change.word]):
                continue
            if tree.heads != self._tree.heads and not self._is_valid_tree(tree.heads):
                continue

            self._tries_left -= 1
            remaining = constraints.violations(tree, upos)
            if len(remaining) < len(violations):
                self._accept(change, tree, upos)
                return remaining
        return violations

    def _candidates(self, violation: Violation) -> Iterator[_Change]:
        if len(violation) == 1:  # no tag is to blame for a violation between two words
            yield from self._tag_changes(violation[0])
        for word in violation:
            yield from self._arc_changes(word)

    def _tag_changes(self, word: int) -> Iterator[_Change]:
        if not self._tagging:
            return
        form = self._example.forms[word]
        old_tags = self._tagging.tags[self._first_word + word]
        for cost, tags in self._tagging.alternatives(self._first_word + word):
            if _may_retag(form, old_tags.upos, tags.upos, cost):
                yield _Change(cost, word, self._tree.heads[word], self._tree.labels[word], tags)

    def _arc_changes(self, word: int) -> Iterator[_Change]:
        """Yield the word's best other arcs. The root stays, and so does what the input gives."""
        example = self._example
        old_head = self._tree.heads[word]
        old_label = self._tree.labels[word]
        if old_head == 0 or (example.labels and example.labels[word]):
            return
        may_move = not example.heads or example.heads[word] == NO_HEAD

        arcs = self._parse.other_arcs(self._sentence, word)
        rows = [  # of `arcs.costs`, for the heads that the word may take
            row
            for row, head in enumerate(arcs.heads)
            if head == old_head or (may_move and head != 0)
        ]
        penalties = self._rules.label_penalties
        costs = (arcs.costs[rows] + penalties).ravel()  # (rows * labels,)
        for index in np.argsort(costs)[:_ARCS_TRIED].tolist():
            row, label_id = divmod(index, len(penalties))
            head = arcs.heads[rows[row]]
            label = self._rules.labels[label_id]
            if (head, label) != (old_head, old_label) and not penalties[label_id]:
                yield _Change(float(costs[index]), word, head, label)

    def _changed(self, change: _Change) -> tuple[Tree, list[str]]:
        """Return the tree and the tags as they would be after the change."""
        if change.tags:
            upos = self._upos.copy()
            upos[change.word] = effective_upos(change.tags)
            return self._tree, upos
        tree = Tree(self._tree.heads.copy(), self._tree.labels.copy())
        tree.heads[change.word] = change.head
        tree.labels[change.word] = change.label
        return tree, self._upos

    def _is_valid_tree(self, heads: list[int]) -> bool:
        if find_cycle([0, *heads]):
            return False
        return not self._rules.projective or is_projective(heads)

    def _accept(self, change: _Change, tree: Tree, upos: list[str]) -> None:
        word_in_batch = self._first_word + change.word
        if self._tagging and change.tags:
            self._tagging.tags[word_in_batch] = change.tags
        elif self._parse.evidence is not None:
            # A second choice gets log odds of 0, however sure the parser was of its first.
            has_moved = change.head != self._tree.heads[change.word]
            self._parse.evidence[word_in_batch, _HEAD_ODDS if has_moved else _LABEL_ODDS] = 0
        self._parse.trees[self._sentence] = tree
        self._tree = tree
        self._upos = upos


def _may_retag(form: str, old_upos: str, new_upos: str, cost: float) -> bool:
    """Refuse a tag that is plainly wrong, since it would only hide a violation."""
    if cost > _MAX_RETAGGING_COST:
        return False
    if new_upos == "PUNCT":
        return all(unicodedata.category(character).startswith("P") for character in form)
    if old_upos == "PUNCT":
        return any(character.isalnum() for character in form)
    return True
