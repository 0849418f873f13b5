"""How a treebank writes the lemmas of each tag: their case and endings, and how many change."""

import math
from collections import Counter, defaultdict
from os.path import commonprefix

from bist.core.edits import lower, upper
from bist.morphology.paradigms import Morphology

_SAMPLED = 1500  # entries
_FEWEST, _USUAL = 5, 0.8  # forms of a case; and the share of their lemmas that makes a rule
_SMOOTHING = 0.3
_UNSEEN = math.log(_SMOOTHING)


def _case(text: str) -> str:
    if text[:1].isupper():
        return "upper" if text[1:].isupper() else "title"
    return "lower" if text[:1].islower() else ""


class LemmaStatistics:
    def __init__(self, known: Morphology, upos: str) -> None:
        size = len(known.words[upos].forms) if upos in known.words else 0
        sample = (known.entry(upos, place) for place in range(0, size, 1 + size // _SAMPLED))
        cases, lemmas = defaultdict[str, Counter[str]](Counter), set[str]()
        self._all, self._unchanged = Counter[str](), Counter[str]()  # by features
        for entry in (entry for entry in sample if entry.occurrences and entry.lemma):
            cases[_case(entry.form)][_case(entry.lemma)] += 1
            lemmas.add(lower(entry.lemma))
            self._all[entry.feats] += 1
            self._unchanged[entry.feats] += lower(entry.lemma) == lower(entry.form)
        self._cases = {
            case: outcome
            for case, outcomes in cases.items()
            for outcome, count in outcomes.items()
            if count >= max(_FEWEST, _USUAL * outcomes.total())
        }
        endings = Counter(lemma[-size:] for lemma in lemmas for size in (2, 3))
        self._endings = {ending: math.log(n + _SMOOTHING) for ending, n in endings.items()}

    def cased(self, lemma: str, form: str) -> str:
        """As the lemmas of such forms mostly are. A name keeps its inner capitals, as O'Neill."""
        case = self._cases.get(_case(form), _case(lemma))
        if case == "lower":
            return lower(lemma) if _case(lemma) != case else lemma
        if case == _case(form) and (same := len(commonprefix([lower(form), lower(lemma)]))):  # noqa: RUF071
            return form[:same] + lemma[same:]
        return upper(lemma[0]) + lower(lemma[1:]) if case == "title" != _case(lemma) else lemma

    def loses_capitals(self, form: str) -> bool:
        return not form.islower() and self._cases.get(_case(form)) == "lower"

    def share_unchanged(self, feats: str) -> float:
        """Of the forms with these features, those that are their own lemma; 1 if none is known."""
        return (self._unchanged[feats] + 1) / (self._all[feats] + 1)

    def fit(self, lemma: str) -> float:
        """The log of how many of the tag's lemmas end as this one does."""
        ending, logs = lower(lemma)[-3:], self._endings
        return (logs.get(ending[-2:], _UNSEEN) + logs.get(ending, _UNSEEN)) / 2
