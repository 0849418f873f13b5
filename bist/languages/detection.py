"""Telling which language of the world a text is in, with the library `py3langid`."""

import math
import re
from collections.abc import Collection, Mapping
from functools import cache
from typing import Any

from bist.languages.names import NAMES, code_of
from bist.languages.rules import RULES

SAMPLE_CHARACTERS = 600  # from the start of a text, which are enough to judge by

# A text is too short to be sure of unless it reaches one of these.
_MIN_WORDS = 5
_MIN_BYTES = 45  # of its letters in UTF-8, for scripts without spaces

_MIN_PROBABILITY = 0.9  # that the best language must exceed for `sure_language` to return it

# Log odds that are added to the library's. Without them it takes some Spanish for Extremaduran,
# and some English for Nigerian Pidgin.
_COMMON_BONUS = 2.0
_UNNAMED_BONUS = -7.0  # for a language that is not in `NAMES`
_EXPECTED_BONUS = 5.0
_ENGLISH_BONUS = 2.0  # for a doubtful text, when no other text gives a hint

_IMPOSSIBLE = -15.0  # the score below which a language is ruled out, as one in another script is
_WORDS_PER_TELLTALE = 8  # a plainly English text has a telltale word in every so many words

_COMMON_LANGUAGES = [code for code, rules in RULES.items() if rules.is_common]
_WORD = re.compile(r"[^\W\d_]+")  # a run of letters


@cache
def _library() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)


def unload_detector() -> None:
    """Unload the library's model, which takes 70 MB."""
    _library.cache_clear()


def sure_language(text: str, expected: Collection[str] = ()) -> str:
    """Return the text's language, or "" if the text is short or its language doubtful.

    An `expected` language needs less evidence.
    """
    text = text[:SAMPLE_CHARACTERS]
    words = _WORD.findall(text)
    if len(words) < _MIN_WORDS and len("".join(words).encode()) < _MIN_BYTES:
        return ""
    if _is_plainly_english(text):
        return "en"

    scores = _scores(text, expected)
    best = max(scores, key=scores.__getitem__)
    probability = 1 / sum(math.exp(score - scores[best]) for score in scores.values())
    return best if probability > _MIN_PROBABILITY and best in NAMES else ""


def likeliest_language(text: str, others: Mapping[str, int]) -> str:
    """Guess the language of a text for which `sure_language` has no answer.

    `others` counts the languages of the other texts of the same input, which are preferred.
    """
    text = text[:SAMPLE_CHARACTERS]
    # A text follows the others if it has no letters, or if it is ASCII and they all agree.
    if not _WORD.search(text) or (text.isascii() and len(others) == 1):
        return max(others, key=others.__getitem__, default="en")
    if not others and _is_plainly_english(text):
        return "en"

    if others:
        priors = {code: math.log(count) for code, count in others.items()}
    else:
        priors = dict.fromkeys(_COMMON_LANGUAGES, 0.0) | {"en": _ENGLISH_BONUS}
    scores = {code: score for code, score in _scores(text).items() if code in NAMES}
    best = max(priors, key=lambda code: scores.get(code, _IMPOSSIBLE) + priors[code])
    if best in scores and scores[best] <= _IMPOSSIBLE:  # the text rules out the preferred language
        return max(scores, key=scores.__getitem__)
    return best


def _is_plainly_english(text: str) -> bool:
    """Recognise English by its function words, which saves the time to load the library."""
    words = _WORD.findall(text.lower())
    telltales = [word for word in words if word in RULES["en"].telltale_words]
    are_frequent = _WORDS_PER_TELLTALE * len(telltales) >= len(words)
    return are_frequent and (len(set(telltales)) > 1 or "the" in telltales)


def _scores(text: str, expected: Collection[str] = ()) -> dict[str, float]:
    """Return the library's log probability of each language, plus that language's bonuses."""
    probabilities = {code_of(code): probability for code, probability in _library().rank(text)}
    scores = {}
    for code, probability in probabilities.items():
        score = math.log(probability + 1e-30)
        if code not in NAMES:
            score += _UNNAMED_BONUS
        elif code in _COMMON_LANGUAGES:
            score += _COMMON_BONUS
        if code in expected:
            score += _EXPECTED_BONUS
        scores[code] = score
    return scores
