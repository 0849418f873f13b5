"""One word's lemma: weighing the dictionary, the edit rules and the lexicon of its language."""

import math
from collections.abc import Iterable
from functools import cache, partial

from bist.core.edits import lower
from bist.languages.lexicon import Lexicon, lexicon_of
from bist.languages.rules import rules_of
from bist.morphology.dictionary import Dictionary
from bist.morphology.lemma_statistics import LemmaStatistics
from bist.morphology.paradigms import Morphology
from bist.morphology.particles import Particles, has_particles_in_lemmas

# All in the network's log probabilities, and checked on English and Hungarian dev data.
FLOOR = -9.0  # no rule counts as less likely
_KNOWN, _KNOWN_TO_A_LEXICON = 5.0, 14.0  # for a result that is a lemma of that part of speech
_LISTED = 8.0  # for a lemma that the dictionary has for this form, in whatever case
_ANALOGY, _NO_ANALOGY = 1.5, 0.03  # the weight of the words that end alike, and its smoothing
# For the lexicon's lemma of this form, and for any of its lemmas; times a power of its precision.
_OFFERED, _REAL, _SHARPNESS = 12.0, 10.0, 2.0
_ENDING = 1.5  # beside a lexicon, which knows no tags: the weight of ending as the tag's lemmas do
_SHORTEST = 3  # letters of a lemma that is not known
_INFLECTING, _RELIABLE = ("ADJ", "NOUN", "VERB"), 0.8  # where the lexicon may overrule a treebank
_WITHOUT_RULES = "PRON", "DET"  # a rule that makes another word of one does so by chance


class LemmaRanker:
    """One language's dictionary and lexicon."""

    def __init__(self, known: Morphology, code: str) -> None:
        self.dictionary, self.rules_alone = Dictionary(known), known.rules_alone
        self._lexicon, self._precision = lexicon_of(code), known.lexicon_precision
        self.habits = cache(partial(LemmaStatistics, known))
        self._participle_prefix = rules_of(code).participle_prefix
        joiner = rules_of(code).particle_joiner
        self.particles = None
        if joiner and has_particles_in_lemmas(known, joiner):
            self.particles = Particles(known, joiner, self._is_verb)

    def _is_verb(self, lemma: str) -> bool:
        is_listed = self._lexicon is not None and self._lexicon.lemma(lemma) == lemma != ""
        return is_listed or self.dictionary.is_lemma(lemma, "VERB")

    def seen(self, form: str, upos: str, feats: str) -> list[str]:
        """The treebank's lemmas of the form. But one that it gives once, and that is no word, is
        taken for an annotation error: some treebanks were lemmatised by a program."""
        lemmas = self.dictionary.lemmas(form, upos, feats)
        is_inflected = len(lemmas) == 1 and lemmas[0].isalpha() and lower(lemmas[0]) != lower(form)
        if is_inflected and upos in _INFLECTING and self._precision.get(upos, 0) >= _RELIABLE:
            is_single = self.dictionary.occurrences(form, upos) == 1
            if is_single and self._lexicon and not self._lexicon.lemma(lemmas[0]):
                offered, fit = self._offered(form, upos), self.habits(upos).fit
                if offered and fit(offered) >= fit(lemmas[0]) - 0.5:
                    return [_cased_like(offered, lemmas[0])]
        return lemmas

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
            scores.setdefault(lemma, FLOOR)
        if offered and lower(offered) not in map(lower, scores):
            scores[_cased_like(offered, max(scores, key=scores.__getitem__))] = FLOOR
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
            others = [other for other in others if self._participle_prefix + other == form]
        elif own:
            others = [lemma]
        verbs = (verb for verb in map(lexicon.lemma, others) if verb.islower())
        return next((verb for verb in verbs if habits.fit(verb) >= habits.fit(lemma)), lemma)


def _cased_like(lemma: str, other: str) -> str:
    """The treebank's conventions decide the case."""
    return lemma[0].upper() + lemma[1:] if other[:1].isupper() else lower(lemma)
