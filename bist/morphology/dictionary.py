"""Searching the forms and lemmas that a model knows of one language."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from functools import cache, lru_cache
from os.path import commonprefix

from bist.core.edits import Edit, lower
from bist.core.folding import fold
from bist.morphology.paradigms import NO_LEMMA, Entry, Morphology, WordForms, backwards

AS_WRITTEN = "\t"  # as a lemma: the form before it was folded. No real cell holds a tab.

# A rarer lemma of a form is taken for an annotation error, unless it has this much.
_RIVAL_COUNT, _RIVAL_SHARE = 3, 0.02
_NEIGHBOURS = 3  # on each side
# How much more a neighbour counts for each further letter that it shares, and for equal features.
_PER_LETTER, _SAME_FEATURES = 2.5, 10.0


class Dictionary:
    def __init__(self, known: Morphology) -> None:
        self.known, self._words = known, defaultdict(WordForms, known.words)
        self._keys = cache(lambda upos: list(map(backwards, self._words[upos].forms)))
        self._find = lru_cache(1 << 11)(self._search)

    def has_lexicon(self, upos: str) -> bool:
        """Only for the tags that a lexicon file covers is it telling that a lemma is not known."""
        return len(self._words[upos].lemmas) > len(self._words[upos].forms)

    def _search(self, form: str, upos: str) -> tuple[int, list[Entry]]:
        """Where the form stands or would stand, and its entries in any case."""
        start = bisect_left(keys := self._keys(upos), key := backwards(form))
        entries = (self.known.entry(upos, n) for n in range(start, bisect_right(keys, key, start)))
        return start, [entry for entry in entries if entry.lemma]

    def lemmas(self, form: str, upos: str, feats: str) -> list[str]:
        """Those that the treebank gives this very form: with these features, or else with any."""
        entries = [e for e in self._find(form, upos)[1] if e.form == form and e.occurrences]
        if not entries:
            return []
        counts = Counter[str]()
        for entry in [entry for entry in entries if entry.feats == feats] or entries:
            counts[entry.lemma] += entry.occurrences
        most = max(counts.values())
        enough = min(most, max(_RIVAL_COUNT, _RIVAL_SHARE * most))
        found = [lemma for lemma, count in counts.items() if count >= enough]
        # Quotation marks of all shapes are one form here, but each may be its own lemma.
        return [AS_WRITTEN] if any(fold(lemma) == form != lemma for lemma in found) else found

    def occurrences(self, form: str, upos: str) -> int:
        return sum(entry.occurrences for entry in self._find(form, upos)[1])

    def listed(self, form: str, upos: str) -> list[str]:
        """The commonest lemma of the form in other case; or else those that a lexicon gives."""
        if not (entries := self._find(form, upos)[1]):
            return []
        most = max(entry.occurrences for entry in entries)
        return [entry.lemma for entry in entries if entry.occurrences == most]

    def is_lemma(self, lemma: str, upos: str) -> bool:
        place = bisect_left(lemmas := self._words[upos].lemmas, key := lower(lemma))
        return lemmas[place : place + 1] == [key]

    def analogies(self, form: str, upos: str, feats: str) -> dict[str, float]:
        """The lemmas that the rules of words with the same ending give, each with its share."""
        own, keys, place = self._words[upos], self._keys(upos), self._find(form, upos)[0]
        ending, votes = backwards(form)[:12], dict[Edit, float]()
        for other in range(max(0, place - _NEIGHBOURS), min(len(keys), place + _NEIGHBOURS)):
            if own.counts[other] and own.edits[other] != NO_LEMMA:
                shared = len(commonprefix([ending, keys[other]]))  # noqa: RUF071
                is_alike = self.known.bundles[own.feats[other]] == feats
                weight = _PER_LETTER**shared * (_SAME_FEATURES if is_alike else 1)
                rule = self.known.edits[own.edits[other]]
                if shared > 1 or rule.old_suffix or not rule.new_suffix:  # or it fits any word
                    votes[rule] = votes.get(rule, 0) + weight
        lemmas: dict[str, float] = {}
        for rule, weight in votes.items():
            if lemma := rule.apply(form):
                lemmas[lemma] = lemmas.get(lemma, 0) + weight
        total = sum(lemmas.values())
        return {lemma: weight / total for lemma, weight in lemmas.items()}
