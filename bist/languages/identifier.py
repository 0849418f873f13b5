"""Which of a model's languages a sentence is in.

This is naive Bayes over the letter n-grams of the words that the model knows of each. It comes
before the network, since multiword tokens depend on it.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np

from bist.core.arrays import Indices
from bist.formats.stored import StoredModel
from bist.languages.model_languages import UNKNOWN_LANGUAGE, languages_of

_SIZES = 1, 2, 3, 4, 5
_BITS = 18  # of an n-gram's hash
_SMOOTHING = 2e-7  # the probability of an n-gram that a language never showed
_PARAGRAPH_WEIGHT = 25  # in n-grams: about one word's worth, which decides for a short sentence
# Text is of no known language if its best one lacks this many times the usual share of trigrams.
_FOREIGN, _FEWEST_TO_JUDGE = 3.0, 40
_NO_LETTERS = re.compile(r"[\s\d!-/:-@\[-`{-~]+")
_MOST_FORMS = 8000  # of each language


@dataclass(frozen=True)
class CommonWords:
    SECTION: ClassVar[str] = "languages/"
    counts: dict[str, int] = field(default_factory=dict)

    def check(self) -> None:
        if not all(0 < count < 1e9 for count in self.counts.values()):
            raise ValueError("a word's count is out of range")

    def grown(self, forms: Iterable[str]) -> "CommonWords":
        counts = Counter(self.counts) + Counter(
            f.lower() for f in forms if not _NO_LETTERS.match(f)
        )
        return CommonWords(dict(sorted(counts.most_common(_MOST_FORMS))))


def _ngrams(text: str) -> list[Indices]:
    """Their hashes, for each size."""
    codes = np.frombuffer(text.encode("utf-32-le", "replace"), np.uint32).astype(np.uint64)
    hashes, found = np.zeros(len(codes), np.uint64), []
    for size in _SIZES:
        hashes = (hashes[: len(codes) + 1 - size] + codes[size - 1 :]) * np.uint64(
            0x9E3779B97F4A7C15
        )
        hashes ^= hashes >> np.uint64(29)
        found.append((hashes >> np.uint64(64 - _BITS)).astype(np.intp))
    return found


def _spelled(forms: Sequence[str]) -> str:
    """Two spaces keep one word's n-grams apart from the next one's."""
    return _NO_LETTERS.sub("  ", f" {' '.join(forms)} ".lower()).ljust(max(_SIZES))


class Identifier:
    def __init__(self, model: StoredModel) -> None:
        self._languages = languages = languages_of(model)
        self._scores = np.zeros((1 << _BITS, len(languages)), np.float16)  # 0 for one never seen
        self._usual_gaps = []
        for column, language in enumerate(languages):
            known = model.section(CommonWords, language).counts.items()
            # A frequent word counts more, but not in proportion.
            ngrams = _ngrams(_spelled([f for f, n in known for _ in range(round(n**0.5))]))
            counts = np.bincount(np.concatenate(ngrams), minlength=1 << _BITS)
            seen = np.flatnonzero(counts)
            self._scores[seen, column] = np.log1p(counts[seen] / counts.sum() / _SMOOTHING)
            self._usual_gaps.append(np.mean(counts[ngrams[2]] == 1))  # Good (1953)

    def __call__(self, paragraph: Sequence[Sequence[str]]) -> list[str]:
        """The language of each sentence, given as its tokens."""
        if not paragraph:
            return []
        ngrams = [_ngrams(_spelled(forms)[:2000]) for forms in paragraph]
        rows = [np.concatenate(sizes) for sizes in ngrams]
        scores = np.array([self._scores[own].sum(axis=0, dtype=np.float32) for own in rows])
        scores += _PARAGRAPH_WEIGHT * scores.sum(axis=0) / sum(map(len, rows))
        found = zip(ngrams, scores.argmax(axis=1).tolist(), strict=True)
        return [self._unless_foreign(sizes[2], best) for sizes, best in found]

    def likeliest(self, text: str) -> str:
        """Of a text that is not split yet."""
        rows = np.concatenate(_ngrams(_spelled([text[:500]])))
        return self._languages[int(self._scores[rows].sum(axis=0, dtype=np.float32).argmax())]

    def _unless_foreign(self, trigrams: Indices, best: int) -> str:
        gaps, usual = np.mean(self._scores[trigrams, best] == 0), self._usual_gaps[best]
        is_foreign = len(trigrams) >= _FEWEST_TO_JUDGE and gaps > _FOREIGN * usual + 0.1
        return UNKNOWN_LANGUAGE if is_foreign else self._languages[best]
