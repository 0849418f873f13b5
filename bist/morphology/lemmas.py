"""Lemmas: from the treebank's dictionary, or else the best of the edit rules and the lexicon."""

import math
from collections.abc import Iterable
from dataclasses import replace
from functools import cache, lru_cache, partial
from itertools import repeat, starmap

from bist.analysis.batch import Batch
from bist.analysis.engine import BatchScores
from bist.core.arrays import Floats, numbered
from bist.core.edits import Edit, best_fitting, edit_between, lower
from bist.formats.stored import StoredModel
from bist.languages.lexicon import Lexicon, lexicon_of
from bist.morphology.dictionary import AS_WRITTEN, Dictionary
from bist.morphology.habits import Habits
from bist.morphology.paradigms import Morphology

_RULES_TRIED = 8
# All in the network's log probabilities, and checked on English and Hungarian dev data.
_NO_RIVAL = -4.0  # a best rule so far ahead of all others is taken at once, for speed
_FLOOR = -9.0  # no rule counts as less likely
_KNOWN, _KNOWN_TO_A_LEXICON = 5.0, 14.0  # for a result that is a lemma of that part of speech
_LISTED = 8.0  # for a lemma that the dictionary has for this form, in whatever case
_ANALOGY, _NO_ANALOGY = 1.5, 0.03  # the weight of the words that end alike, and its smoothing
# For the lexicon's lemma of this form, and for any of its lemmas; times a power of its precision.
_OFFERED, _REAL, _SHARPNESS = 12.0, 10.0, 2.0
_ENDING = 1.5  # beside a lexicon, which knows no tags: the weight of ending as the tag's lemmas do
_SHORTEST = 3  # letters of a lemma that is not known
_WITHOUT_RULES = "PRON", "DET"  # a rule that makes another word of one does so by chance


class _Language:
    """One language's dictionary and lexicon."""

    def __init__(self, known: Morphology, code: str) -> None:
        self.dictionary, self.rules_alone = Dictionary(known), known.rules_alone
        self._lexicon, self._precision = lexicon_of(code), known.lexicon_precision
        self.habits = cache(partial(Habits, known))

    def _offered(self, form: str, upos: str) -> str:
        """The lexicon's lemma. A verb Hast is asked about as hast, since Hast is a German noun."""
        if not self._lexicon or upos not in self._precision:
            return ""
        return self._lexicon.lemma(lower(form) if self.habits(upos).loses_capitals(form) else form)

    def is_plain(self, lemma: str, form: str, upos: str, feats: str, has_rival: bool) -> bool:
        """Whether the best rule's lemma has nothing against it."""
        dictionary = self.dictionary
        if len(lemma) < _SHORTEST and lemma != form:
            return False
        if offered := self._offered(form, upos):
            if lower(offered) != lower(lemma):
                return False
            return lower(lemma) != lower(form) or self.habits(upos).share_unchanged(feats) >= 0.5
        if has_rival or dictionary.listed(form, upos):
            return False
        if upos in self._precision:  # a word that the lexicon lacks is mostly a name or a number
            habits = self.habits(upos)
            return lemma == form and habits.share_unchanged(feats) >= 0.5 and habits.fit(form) > 0
        return not dictionary.has_lexicon(upos) or dictionary.is_lemma(lemma, upos)

    def best(self, form: str, upos: str, feats: str, scores: dict[str, float]) -> str:
        """`scores` has the lemmas of the likely rules. Others may join them."""
        dictionary, listed = self.dictionary, self.dictionary.listed(form, upos)
        lexicon = self._lexicon if upos in self._precision else None
        offered = self._offered(form, upos)
        # Most names and numbers stay as they are, and no rule can spell out an abbreviation.
        if not listed and not offered and (scores.keys() == {form} or form[-1] == "."):
            return form
        shares = dictionary.analogies(form, upos, feats)
        for lemma in (*listed, *shares, form):
            scores.setdefault(lemma, _FLOOR)
        if offered and lower(offered) not in map(lower, scores):
            scores[_cased_like(offered, max(scores, key=scores.__getitem__))] = _FLOOR
        in_any_case, offered = set(map(lower, listed)), lower(offered)
        bonus = _KNOWN_TO_A_LEXICON if dictionary.has_lexicon(upos) else _KNOWN
        trust = self._precision[upos] ** _SHARPNESS if lexicon else 0.0
        # The form may be a lemma under other tags only, as a participle is as an adjective.
        is_itself = offered == lower(form)
        for_offer = _OFFERED * (self.habits(upos).share_unchanged(feats) ** 0.5 if is_itself else 1)
        merits = {}
        for lemma, merit in scores.items():
            is_listed, is_known = lower(lemma) in in_any_case, dictionary.is_lemma(lemma, upos)
            is_offered = lower(lemma) == offered
            keeps_stem = len(lemma) >= min(len(form), _SHORTEST - is_known)
            if lemma and (keeps_stem or is_listed or is_offered):
                merit += bonus * is_known + _LISTED * is_listed
                merit += _ANALOGY * math.log(shares.get(lemma, 0) + _NO_ANALOGY)
                if lexicon:
                    merit += _ENDING * self.habits(upos).fit(lemma)
                    merit += trust * is_offered * for_offer
                merits[lemma] = merit
        # The lexicon is slow, so it is asked only about those that it could make the best.
        reach = max(merits.values()) - trust * _REAL
        near = [lemma for lemma, merit in merits.items() if merit >= reach]
        if lexicon and near[1:]:
            for lemma in near:
                merits[lemma] += trust * _REAL * (lower(lexicon.lemma(lemma)) == lower(lemma))
        lemma = max(near, key=merits.__getitem__)
        if not lexicon or listed or dictionary.is_lemma(lemma, upos):
            return lemma
        return self._checked(lexicon, lemma, form, upos, feats, scores)

    def _checked(
        self, lexicon: Lexicon, lemma: str, form: str, upos: str, feats: str, others: Iterable[str]
    ) -> str:
        """A lemma that the treebank lacks gives way to the lexicon's, if it is no word."""
        own, offered = lexicon.lemma(lemma), self._offered(form, upos)
        if offered and lower(offered) != lower(lemma):
            return lemma if own and upos not in _WITHOUT_RULES else _cased_like(offered, lemma)
        if upos != "VERB" or "VerbForm=Part" not in feats:
            return lemma
        # The lexicon lacks many participles, and has some as words of their own, as "gefahren".
        # A rule may lead to the verb, or to another of its forms.
        habits = self.habits(upos)
        if own == lemma == form and habits.share_unchanged(feats) < 0.5:
            others = [other for other in others if form[1:].endswith(other)]
        elif own:
            others = [lemma]
        verbs = (verb for verb in map(lexicon.lemma, others) if verb.islower())
        return next((verb for verb in verbs if habits.fit(verb) >= habits.fit(lemma)), lemma)


def _cased_like(lemma: str, other: str) -> str:
    """The treebank's conventions decide the case."""
    return lemma[0].upper() + lemma[1:] if other[:1].isupper() else lower(lemma)


class Lemmatiser:
    def __init__(self, model: StoredModel, rules: list[Edit]) -> None:
        self._rules, self._rule_ids, model = rules, numbered(rules), replace(model, arrays={})
        self._language = cache(lambda code: _Language(model.section(Morphology, code), code))
        self._seen = lru_cache(1 << 14)(
            lambda code, *word: self._language(code).dictionary.lemmas(*word)
        )

    def __call__(self, batch: Batch, scores: BatchScores, cells: dict[str, list[str]]) -> list[str]:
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
            language = self._language(code)
            if found[index]:
                lemmas[index] = max(found[index], key=partial(self._score, row, form))
            elif language.rules_alone:
                lemmas[index] = best.apply(form) or best_fitting(self._rules, row, form)
            elif language.is_plain(sure := best.apply(form), form, upos, feats, has_rival):
                lemmas[index] = sure
            else:
                lemmas[index] = language.best(form, upos, feats, self._likely(row, form))
            if not (found[index] or language.rules_alone):
                lemmas[index] = language.habits(upos).cased(lemmas[index], form)
            if not found[index] and lemmas[index] == form and not form[0].isalnum():
                lemmas[index] = AS_WRITTEN
        return lemmas

    def _score(self, row: Floats, form: str, lemma: str) -> float:
        rule = self._rule_ids.get(edit_between(form, lemma))
        return _FLOOR if rule is None else float(row[rule])

    def _likely(self, row: Floats, form: str) -> dict[str, float]:
        """What the likeliest rules make of the form, each with its score."""
        likely, scores = (row > _FLOOR).nonzero()[0], dict[str, float]()
        ranked = sorted(zip((-row[likely]).tolist(), likely.tolist(), strict=True))
        for score, rule in ranked[:_RULES_TRIED]:
            scores.setdefault(self._rules[rule].apply(form), -score)
        return scores
