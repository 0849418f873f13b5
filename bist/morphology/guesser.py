"""How likely each analysis is for a form, by the words that end as it does.

These are counts smoothed by successive abstraction, as in TnT (Brants, 2000). On a small treebank
they know much that a network has not the data to learn.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache

import numpy as np

from bist.core.arrays import Floats, distinct
from bist.morphology.paradigms import Entry

_LONGEST_ENDING = 6
_OWN_WEIGHT = 2.0  # of a form's own occurrences, against 1 for all that its ending says


def _ending(form: str) -> str:
    """Backwards, after a mark of whether it is capitalised."""
    return "aA"[form[0].isupper()] + form.lower()[: -_LONGEST_ENDING - 1 : -1]


class Guesser:
    def __init__(self, entries: Iterable[Entry], analyses: Sequence[tuple[str, str]]) -> None:
        """`analyses` are pairs of UPOS and FEATS, and may repeat."""
        pairs, self._pair_of_analysis = distinct(analyses)
        ids = {pair: number for number, pair in enumerate(pairs)}
        self._own: dict[str, list[tuple[int, int]]] = defaultdict(list)
        seen = []
        for upos, form, feats, _, count in entries:
            if count and form and (pair := ids.get((upos, feats or "_"))) is not None:
                self._own[form.lower()].append((pair, count))
                seen.append((_ending(form), pair))
        seen.sort()
        self._endings = [ending for ending, _ in seen]
        self._pairs = np.array([pair for _, pair in seen], np.intp)
        self._uniform = np.full(len(pairs), 1 / len(pairs), np.float32)
        self._given_ending = lru_cache(1 << 12)(self._smoothed)
        self.log_chances = lru_cache(1 << 12)(self._log_chances)

    def _smoothed(self, ending: str) -> Floats:
        if not ending:
            return self._uniform
        shorter, start = self._given_ending(ending[:-1]), bisect_left(self._endings, ending)
        end = bisect_left(self._endings, ending + "\U0010ffff", start)
        if start == end:
            return shorter
        counts = np.bincount(self._pairs[start:end], minlength=len(shorter)).astype(np.float32)
        chances: Floats = (counts + shorter) / (end - start + 1)
        return chances

    def _log_chances(self, form: str) -> Floats:
        """For each analysis, but for a constant."""
        chances = self._given_ending(_ending(form)) + 1e-12
        for pair, count in self._own.get(form.lower(), ()):
            chances[pair] += _OWN_WEIGHT * count
        logs: Floats = np.log(chances)[self._pair_of_analysis]
        return logs
