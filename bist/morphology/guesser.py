"""How likely each analysis is for a form, judging by the words that end as it does.

The counts are smoothed by successive abstraction, as in TnT (Brants, 2000): the estimate for an
ending is smoothed towards that for the ending one letter shorter. On a small treebank they capture
much that a network has too little data to learn.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache

import numpy as np

from bist.core.arrays import Floats, distinct, numbered
from bist.core.word import EMPTY
from bist.morphology.paradigms import Entry, Tags

_LONGEST_ENDING = 6  # letters
_FORM_WEIGHT = 2.0  # of each occurrence of the form itself, against 1 for its ending's estimate
_MIN_PROBABILITY = 1e-12
_LAST_CHARACTER = "\U0010ffff"  # of Unicode, so it sorts after every other
_CACHE_SIZE = 1 << 12


def _ending_key(form: str) -> str:
    """Return "Astao" for "Oats": a mark of the form's case, and then its ending backwards."""
    case_mark = "A" if form[0].isupper() else "a"
    return case_mark + form.lower()[-_LONGEST_ENDING:][::-1]


class Guesser:
    """Scores analyses by their class: their UPOS and FEATS, since entries store no XPOS."""

    def __init__(self, entries: Iterable[Entry], analyses: Sequence[Tags]) -> None:
        classes, self._class_of_analysis = distinct((tags.upos, tags.feats) for tags in analyses)
        class_ids = numbered(classes)

        # For each form in lower case, its classes with their occurrences.
        self._form_counts: dict[str, list[tuple[int, int]]] = defaultdict(list)
        endings = []
        for entry in entries:
            class_id = class_ids.get((entry.upos, entry.feats or EMPTY))
            if entry.occurrences and entry.form and class_id is not None:
                self._form_counts[entry.form.lower()].append((class_id, entry.occurrences))
                endings.append((_ending_key(entry.form), class_id))

        # Once they are sorted, the entries that share an ending are a slice of these two.
        endings.sort()
        self._keys = [key for key, _ in endings]
        self._classes = np.array([class_id for _, class_id in endings], np.intp)

        self._uniform = np.full(len(classes), 1 / len(classes), np.float32)
        self._ending_probabilities = lru_cache(_CACHE_SIZE)(self._estimate_for_ending)
        self.log_probabilities = lru_cache(_CACHE_SIZE)(self._estimate_for_form)

    def _estimate_for_ending(self, key: str) -> Floats:
        """Return the probability of each class for the forms whose key starts with this one."""
        if not key:
            return self._uniform
        shorter = self._ending_probabilities(key[:-1])
        start = bisect_left(self._keys, key)
        end = bisect_left(self._keys, key + _LAST_CHARACTER, start)
        if start == end:
            return shorter
        counts = np.bincount(self._classes[start:end], minlength=len(shorter)).astype(np.float32)
        probabilities: Floats = (counts + shorter) / (end - start + 1)
        return probabilities

    def _estimate_for_form(self, form: str) -> Floats:
        """Return the log probability of each analysis, up to a constant."""
        weights = self._ending_probabilities(_ending_key(form)) + _MIN_PROBABILITY
        for class_id, occurrences in self._form_counts.get(form.lower(), ()):
            weights[class_id] += _FORM_WEIGHT * occurrences
        log_probabilities: Floats = np.log(weights)[self._class_of_analysis]
        return log_probabilities
