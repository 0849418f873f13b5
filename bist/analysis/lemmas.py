"""Beyond the paper: lemmas, from the language's dictionary or else from the likeliest edit rule."""

import math
from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import repeat

import numpy as np

from bist.analysis.batch import Batch
from bist.analysis.dictionary import Dictionary
from bist.analysis.engine import BatchScores
from bist.core.arrays import Floats, numbered
from bist.core.edits import Edit, edit_between, lower
from bist.core.usage import Usage
from bist.core.vocab import Vocabulary

_RULES_TRIED = 8
# All in the network's log probabilities, and checked on English and Hungarian dev data.
_NO_RIVAL = -4.0  # a best rule so far ahead of all others is taken at once, for speed
_FLOOR = -9.0  # no rule counts as less likely
_KNOWN, _KNOWN_TO_A_LEXICON = 5.0, 14.0  # for a result that is a lemma of that part of speech
_LISTED = 8.0  # for a lemma that the dictionary has for this form, in whatever case
_ANALOGY, _NO_ANALOGY = 1.5, 0.03  # the weight of the words that end alike, and its smoothing
_SHORTEST = 3  # letters of a lemma that is not known


def best_fitting(rules: Sequence[Edit], scores: Floats, form: str) -> str:
    """What the best rule that fits makes of the form."""
    results = (rules[rule].apply(form) for rule in np.argsort(-scores).tolist())
    return next(filter(None, results), form)


def _is_plain(lemma: str, form: str, upos: str, dictionary: Dictionary) -> bool:
    """Whether the dictionary has nothing against it."""
    if (len(lemma) < _SHORTEST and lemma != form) or dictionary.listed(form, upos):
        return False
    return not dictionary.has_lexicon(upos) or dictionary.is_lemma(lemma, upos)


class Lemmatiser:
    def __init__(self, vocabulary: Vocabulary) -> None:
        rules, usages = vocabulary.classes["lemmas"], vocabulary.usages
        self._rules, self._rule_ids = list(map(Edit.parse, rules)), numbered(rules)
        self._dictionary = cache(lambda language: Dictionary(usages.get(language, Usage())))
        self._look_up = lru_cache(1 << 14)(self._seen)
        # Models of format 2 have only these, and keep the lemmas that they always gave.
        self._is_format_2 = not usages
        entries = (entry.split("\t") for entry in vocabulary.known_lemmas)
        self._known = {(cells[0], cells[1]): (cells[2:] or cells)[0] for cells in entries}

    def __call__(self, batch: Batch, scores: BatchScores, cells: dict[str, list[str]]) -> list[str]:
        tags = (cells.get(name) or repeat("") for name in ("upos", "feats"))
        words = list(zip(batch.languages, batch.forms, *tags, strict=False))
        found = [self._look_up(*word) for word in words]
        lemmas = [seen[0] if len(seen) == 1 else "" for seen in found]
        if undecided := [index for index, lemma in enumerate(lemmas) if not lemma]:
            rows = scores.column("lemmas", batch.words[undecided]).array()
            rows = rows - rows.max(axis=1, keepdims=True)
            rivals = ((rows > _NO_RIVAL).sum(axis=1) - 1).tolist()
            bests = (self._rules[best] for best in rows.argmax(axis=1).tolist())
            for index, row, best, has_rival in zip(undecided, rows, bests, rivals, strict=True):
                language, form, upos, feats = words[index]
                if found[index]:
                    lemmas[index] = max(found[index], key=lambda x: self._score(row, form, x))
                elif self._is_format_2:
                    lemmas[index] = best.apply(form) or best_fitting(self._rules, row, form)
                else:
                    dictionary = self._dictionary(language)
                    if not has_rival and _is_plain(
                        sure := best.apply(form), form, upos, dictionary
                    ):
                        lemmas[index] = sure
                    else:
                        lemmas[index] = self._guess(dictionary, form, upos, feats, row)
        return lemmas

    def _seen(self, language: str, form: str, upos: str, feats: str) -> Sequence[str]:
        if self._is_format_2:
            return [self._known[form, upos]] if (form, upos) in self._known else []
        return self._dictionary(language).lemmas(form, upos, feats)

    def _score(self, row: Floats, form: str, lemma: str) -> float:
        rule = self._rule_ids.get(edit_between(form, lemma))
        return _FLOOR if rule is None else float(row[rule])

    def _guess(self, dictionary: Dictionary, form: str, upos: str, feats: str, row: Floats) -> str:
        likely = (row > _FLOOR).nonzero()[0]
        scores: dict[str, float] = {}
        for score, rule in sorted(zip((-row[likely]).tolist(), likely.tolist(), strict=True))[
            :_RULES_TRIED
        ]:
            scores.setdefault(self._rules[rule].apply(form), -score)
        listed = dictionary.listed(form, upos)
        if not listed and scores.keys() == {form}:  # as most names and numbers
            return form
        shares = dictionary.analogies(form, upos, feats)
        for lemma in (*listed, *shares, form):
            scores.setdefault(lemma, _FLOOR)
        in_any_case = set(map(lower, listed))
        bonus = _KNOWN_TO_A_LEXICON if dictionary.has_lexicon(upos) else _KNOWN

        def merit(lemma: str) -> float:
            is_listed, is_known = lower(lemma) in in_any_case, dictionary.is_lemma(lemma, upos)
            if len(lemma) < min(len(form), _SHORTEST - is_known) and not is_listed:
                return -math.inf  # it would lose its stem
            analogy = _ANALOGY * math.log(shares.get(lemma, 0) + _NO_ANALOGY)
            return scores[lemma] + analogy + bonus * is_known + _LISTED * is_listed

        return max(scores, key=merit)
