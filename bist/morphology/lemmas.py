"""Lemmas: from the treebank's dictionary, or else the best of the edit rules and the lexicon."""

from dataclasses import replace
from functools import cache, lru_cache, partial
from itertools import repeat, starmap

from bist.analysis.batch import Batch
from bist.analysis.engine import BatchScores
from bist.core.arrays import Floats, numbered
from bist.core.edits import Edit, best_fitting, edit_between
from bist.formats.stored import StoredModel
from bist.morphology.dictionary import AS_WRITTEN
from bist.morphology.lemma_ranking import FLOOR, LemmaRanker
from bist.morphology.paradigms import Morphology

_RULES_TRIED = 8
_NO_RIVAL = -4.0  # a best rule so far ahead of all others is taken at once, for speed


class Lemmatiser:
    def __init__(self, model: StoredModel, rules: list[Edit]) -> None:
        self._rules, self._rule_ids, model = rules, numbered(rules), replace(model, arrays={})
        self._judge = cache(lambda code: LemmaRanker(model.section(Morphology, code), code))
        self._seen = lru_cache(1 << 14)(lambda code, *word: self._judge(code).seen(*word))

    def __call__(self, batch: Batch, scores: BatchScores, cells: dict[str, list[str]]) -> list[str]:
        lemmas = self._of_words(batch, scores, cells)
        if not batch.trees or "upos" not in cells:
            return lemmas
        columns, found = map(batch.by_sentence, (cells["upos"], lemmas)), list[str]()
        for example, tree, upos, own in zip(batch.examples, batch.trees, *columns, strict=True):
            particles = self._judge(example.language).particles
            found += particles(example.forms, upos, own, tree) if particles else own
        return found

    def _of_words(
        self, batch: Batch, scores: BatchScores, cells: dict[str, list[str]]
    ) -> list[str]:
        tags = (cells.get(name) or repeat("") for name in ("upos", "feats"))
        words = list(zip(batch.languages, batch.forms, *tags, strict=False))
        found = list(starmap(self._seen, words))
        lemmas = [seen[0] if len(seen) == 1 else "" for seen in found]
        if not (undecided := [index for index, lemma in enumerate(lemmas) if not lemma]):
            return lemmas
        rows = scores.column("lemmas", batch.words[undecided]).array()
        rows = rows - rows.max(axis=1, keepdims=True)
        rivals = ((rows > _NO_RIVAL).sum(axis=1) - 1).tolist()
        bests = (self._rules[best] for best in rows.argmax(axis=1).tolist())
        for index, row, best, has_rival in zip(undecided, rows, bests, rivals, strict=True):
            code, form, upos, feats = words[index]
            judge = self._judge(code)
            if found[index]:
                lemmas[index] = max(found[index], key=partial(self._score, row, form))
            elif judge.rules_alone:
                lemmas[index] = best.apply(form) or best_fitting(self._rules, row, form)
            elif judge.is_plain(sure := best.apply(form), form, upos, feats, has_rival):
                lemmas[index] = sure
            else:
                lemmas[index] = judge.best(form, upos, feats, self._likely(row, form))
            if not (found[index] or judge.rules_alone):
                lemmas[index] = judge.habits(upos).cased(lemmas[index], form)
            if not found[index] and lemmas[index] == form and not form[0].isalnum():
                lemmas[index] = AS_WRITTEN
        return lemmas

    def _score(self, row: Floats, form: str, lemma: str) -> float:
        rule = self._rule_ids.get(edit_between(form, lemma))
        return FLOOR if rule is None else float(row[rule])

    def _likely(self, row: Floats, form: str) -> dict[str, float]:
        """What the likeliest rules make of the form, each with its score."""
        likely, scores = (row > FLOOR).nonzero()[0], dict[str, float]()
        ranked = sorted(zip((-row[likely]).tolist(), likely.tolist(), strict=True))
        for score, rule in ranked[:_RULES_TRIED]:
            scores.setdefault(self._rules[rule].apply(form), -score)
        return scores
