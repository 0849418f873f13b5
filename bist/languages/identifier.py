"""Telling which of a model's languages a sentence is in.

This is naive Bayes over the letter n-grams of each language's common words. It runs before the
network, since the splitting of multiword tokens depends on the language.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np

from bist.core.arrays import Floats, Indices
from bist.formats.stored import StoredModel
from bist.languages.model_languages import UNKNOWN_LANGUAGE, languages_of

_MAX_FORMS = 8000  # that a model stores for each language
_SENTENCE_SAMPLE = 2000  # characters of a sentence that are read
_TEXT_SAMPLE = 500  # characters of a text that is not split yet

_LONGEST_NGRAM = 5
_TRIGRAMS = 2  # their index in what `_hashed_ngrams` returns
_HASH_BITS = 18
_HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)  # 2**64 divided by the golden ratio

_UNSEEN_PROBABILITY = 2e-7  # of an n-gram that a language never showed
_PARAGRAPH_WEIGHT = 25  # in n-grams: about one word's worth, which decides for a short sentence

# A sentence is foreign to the model if its best language never showed too many of its trigrams.
_MIN_TRIGRAMS = 40  # a shorter sentence is never foreign
_FOREIGN_FACTOR = 3.0  # times the share of unseen trigrams that is usual in that language
_FOREIGN_MARGIN = 0.1  # added to that product

_NON_LETTERS = re.compile(r"[\s\d!-/:-@\[-`{-~]+")  # spaces, digits and ASCII punctuation


@dataclass(frozen=True)
class CommonWords:
    """The section of a model with the commonest forms of one language, in lower case."""

    SECTION: ClassVar[str] = "languages/"
    counts: dict[str, int] = field(default_factory=dict)

    def check(self) -> None:
        if not all(0 < count < 1e9 for count in self.counts.values()):
            raise ValueError("a word's count is out of range")

    def grown(self, forms: Iterable[str]) -> "CommonWords":
        """Return a copy that counts these forms too, except numbers and ASCII punctuation."""
        counts = Counter(self.counts)
        counts.update(form.lower() for form in forms if not _NON_LETTERS.match(form))
        return CommonWords(dict(sorted(counts.most_common(_MAX_FORMS))))


def _letters_of(forms: Sequence[str]) -> str:
    """Join words in lower case. Two spaces keep one word's n-grams apart from the next one's."""
    text = f" {' '.join(forms)} ".lower()
    return _NON_LETTERS.sub("  ", text).ljust(_LONGEST_NGRAM)


def _hashed_ngrams(text: str) -> list[Indices]:
    """Return the hashes of the text's unigrams, those of its bigrams, and so on."""
    characters = np.frombuffer(text.encode("utf-32-le", "replace"), np.uint32).astype(np.uint64)
    hashes = np.zeros(len(characters), np.uint64)
    by_size = []
    for size in range(1, _LONGEST_NGRAM + 1):
        # An n-gram's hash follows from that of the shorter n-gram and from its last character.
        last_characters = characters[size - 1 :]
        hashes = (hashes[: len(last_characters)] + last_characters) * _HASH_MULTIPLIER
        hashes ^= hashes >> np.uint64(29)
        by_size.append((hashes >> np.uint64(64 - _HASH_BITS)).astype(np.intp))
    return by_size


class Identifier:
    """Tells a model's languages apart by the `CommonWords` that it stores for each."""

    def __init__(self, model: StoredModel) -> None:
        self._languages = languages_of(model)
        # (hashes, languages): the log of how much likelier an n-gram is than an unseen one.
        self._weights = np.zeros((1 << _HASH_BITS, len(self._languages)), np.float16)
        self._usual_unseen_shares = []  # of the trigrams of a new text in each language

        for index, language in enumerate(self._languages):
            forms = []
            for form, count in model.section(CommonWords, language).counts.items():
                forms += [form] * round(count**0.5)  # frequency counts, but not in proportion
            ngrams = _hashed_ngrams(_letters_of(forms))
            counts = np.bincount(np.concatenate(ngrams), minlength=1 << _HASH_BITS)
            seen = np.flatnonzero(counts)
            self._weights[seen, index] = np.log1p(counts[seen] / counts.sum() / _UNSEEN_PROBABILITY)
            # The share of those seen once estimates the share of unseen ones (Good, 1953).
            self._usual_unseen_shares.append(np.mean(counts[ngrams[_TRIGRAMS]] == 1))

    def __call__(self, paragraph: Sequence[Sequence[str]]) -> list[str]:
        """Return the language of each sentence of a paragraph. A sentence is its tokens."""
        if not paragraph:
            return []
        sentences = [_hashed_ngrams(_letters_of(forms)[:_SENTENCE_SAMPLE]) for forms in paragraph]
        hashes = [np.concatenate(ngrams) for ngrams in sentences]
        scores = np.array(list(map(self._scores, hashes)))  # (sentences, languages)
        # Each sentence leans towards the paragraph's language, by the mean score of its n-grams.
        scores += _PARAGRAPH_WEIGHT * scores.sum(axis=0) / sum(map(len, hashes))

        languages = []
        for ngrams, best in zip(sentences, scores.argmax(axis=1).tolist(), strict=True):
            is_foreign = self._is_foreign(ngrams[_TRIGRAMS], best)
            languages.append(UNKNOWN_LANGUAGE if is_foreign else self._languages[best])
        return languages

    def likeliest(self, text: str) -> str:
        """Return the likeliest language of a text that is not split yet."""
        hashes = np.concatenate(_hashed_ngrams(_letters_of([text[:_TEXT_SAMPLE]])))
        return self._languages[int(self._scores(hashes).argmax())]

    def _scores(self, hashes: Indices) -> Floats:
        scores: Floats = self._weights[hashes].sum(axis=0, dtype=np.float32)
        return scores

    def _is_foreign(self, trigrams: Indices, language_index: int) -> bool:
        if len(trigrams) < _MIN_TRIGRAMS:
            return False
        unseen_share = np.mean(self._weights[trigrams, language_index] == 0)
        usual_share = self._usual_unseen_shares[language_index]
        return bool(unseen_share > _FOREIGN_FACTOR * usual_share + _FOREIGN_MARGIN)
