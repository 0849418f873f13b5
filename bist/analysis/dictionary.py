"""Beyond the paper: the forms and lemmas that a model knows of one language."""

from bisect import bisect_left, bisect_right
from collections import Counter
from functools import cache, lru_cache
from os.path import commonprefix

from bist.core.edits import Edit, edit_between, lower
from bist.core.usage import Entry, Usage, entry_order

# A rarer lemma of a form is taken for a slip of the annotators, unless it has this much.
_RIVAL_COUNT, _RIVAL_SHARE = 3, 0.02
_NEIGHBOURS = 3  # on each side
# How much more a neighbour counts for each further letter that it shares, and for equal features.
_PER_LETTER, _SAME_FEATURES = 2.5, 10.0


@lru_cache(1 << 13)
def _neighbour(text: str) -> tuple[str, str, str, Edit | None]:
    upos, form, feats, lemma, count = Entry.parse(text)
    rule = Edit.parse(edit_between(form, lemma)) if lemma and count else None
    return upos, lower(form)[::-1], feats, rule


class Dictionary:
    """It searches the stored lists, and parses only the entries that it finds."""

    def __init__(self, usage: Usage) -> None:
        self._entries, self._lemmas = usage.entries, usage.lemmas
        self._keys = ["\t".join(entry_order(entry)) for entry in usage.entries]
        self.has_lexicon = cache(self._has_lexicon)
        self._find = lru_cache(1 << 11)(self._search)

    def _has_lexicon(self, upos: str) -> bool:
        """Only for the tags that a lexicon covers is it telling that a lemma is not known."""
        lemmas, entries = (
            bisect_left(keys, upos + "\n") - bisect_left(keys, upos + "\t")
            for keys in (self._lemmas, self._keys)
        )
        return lemmas > entries

    def _search(self, form: str, upos: str) -> tuple[int, list[Entry]]:
        """Where the form stands or would stand, and its entries in any case."""
        start = bisect_left(self._keys, key := f"{upos}\t{lower(form)[::-1]}")
        texts = self._entries[start : bisect_right(self._keys, key, start)]
        return start, [entry for entry in map(Entry.parse, texts) if entry.lemma]

    def lemmas(self, form: str, upos: str, feats: str) -> list[str]:
        """Those that the treebank gives this very form: with these features, or else with any."""
        entries = [e for e in self._find(form, upos)[1] if e.form == form and e.occurrences]
        if len(entries) < 2:
            return [entry.lemma for entry in entries]
        counts = Counter[str]()
        for entry in [entry for entry in entries if entry.feats == feats] or entries:
            counts[entry.lemma] += entry.occurrences
        most = max(counts.values())
        enough = min(most, max(_RIVAL_COUNT, _RIVAL_SHARE * most))
        return [lemma for lemma, count in counts.items() if count >= enough]

    def listed(self, form: str, upos: str) -> list[str]:
        """The commonest lemma of the form in other case; or else those that a lexicon gives."""
        if not (entries := self._find(form, upos)[1]):
            return []
        most = max(entry.occurrences for entry in entries)
        return [entry.lemma for entry in entries if entry.occurrences == most]

    def is_lemma(self, lemma: str, upos: str) -> bool:
        place = bisect_left(self._lemmas, key := f"{upos}\t{lower(lemma)}")
        return self._lemmas[place : place + 1] == [key]

    def analogies(self, form: str, upos: str, feats: str) -> dict[str, float]:
        """The lemmas that the rules of words with the same ending give, each with its share."""
        place, backwards = self._find(form, upos)[0], lower(form)[::-1][:12]
        votes: dict[Edit, float] = {}
        for text in self._entries[max(0, place - _NEIGHBOURS) : place + _NEIGHBOURS]:
            its_upos, ending, its_feats, rule = _neighbour(text)
            if rule and its_upos == upos:
                weight = _PER_LETTER ** len(commonprefix([backwards, ending]))  # noqa: RUF071
                votes[rule] = votes.get(rule, 0) + weight * _SAME_FEATURES ** (its_feats == feats)
        lemmas: dict[str, float] = {}
        for rule, weight in votes.items():
            if lemma := rule.apply(form):
                lemmas[lemma] = lemmas.get(lemma, 0) + weight
        total = sum(lemmas.values())
        return {lemma: weight / total for lemma, weight in lemmas.items()}
