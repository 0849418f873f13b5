"""Which language of the world a text is in, by the library `py3langid`."""

import math
import re
from collections.abc import Collection, Mapping
from functools import cache
from typing import Any

from bist.languages.names import NAMES, code_of
from bist.languages.rules import RULES

SAMPLE_CHARACTERS = 600  # that are enough to judge by

# Log odds, added to the library's. It takes some Spanish for Extremaduran, and English for Pidgin.
_COMMON = {code: 2.0 for code, rules in RULES.items() if rules.is_common}
_UNNAMED, _EXPECTED, _ENGLISH = -7.0, 5.0, 2.0
_SURE, _IMPOSSIBLE = 0.9, -15.0
_FEWEST_WORDS, _FEWEST_BYTES = 5, 45  # either will do; the second is for scripts without spaces
_WORD = re.compile(r"[^\W\d_]+")


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)


def forget() -> None:
    """Free the library's 70 MB."""
    _identifier.cache_clear()


def _is_plainly_english(text: str) -> bool:
    """Then the library need not take its time to load."""
    words = _WORD.findall(text.lower())
    signs = [word for word in words if word in RULES["en"].telltale_words]
    return bool(signs) and 8 * len(signs) >= len(words) and (len({*signs}) > 1 or "the" in signs)


def _log_chances(text: str, expected: Collection[str]) -> dict[str, float]:
    found = {code_of(code): chance for code, chance in _identifier().rank(text)}
    return {
        code: math.log(chance + 1e-30)
        + (_COMMON.get(code, 0) if code in NAMES else _UNNAMED)
        + (_EXPECTED if code in expected else 0)
        for code, chance in found.items()
    }


def sure_language(text: str, expected: Collection[str] = ()) -> str:
    """The text's language, or "" if it is short or doubtful. It takes less to be `expected`."""
    words = _WORD.findall(text := text[:SAMPLE_CHARACTERS])
    is_short = len(words) < _FEWEST_WORDS and len("".join(words).encode()) < _FEWEST_BYTES
    if is_short:
        return ""
    if _is_plainly_english(text):
        return "en"
    scores = _log_chances(text, expected)
    best = max(scores, key=scores.__getitem__)
    is_sure = sum(math.exp(score - scores[best]) for score in scores.values()) < 1 / _SURE
    return best if is_sure and best in NAMES else ""


def likeliest_language(text: str, others: Mapping[str, int]) -> str:
    """Of a doubtful text. It follows the `others` of its input, which are counted, if it can."""
    text = text[:SAMPLE_CHARACTERS]
    if not _WORD.search(text) or (text.isascii() and len(others) == 1):
        return max(others, key=others.__getitem__, default="en")
    if not others and _is_plainly_english(text):
        return "en"
    scores = {code: n for code, n in _log_chances(text, ()).items() if code in NAMES}
    priors = {code: math.log(count) for code, count in others.items()}
    priors = priors or dict.fromkeys(_COMMON, 0.0) | {"en": _ENGLISH}
    best = max(priors, key=lambda code: scores.get(code, _IMPOSSIBLE) + priors[code])
    is_possible = scores.get(best, 0) > _IMPOSSIBLE  # not in another script
    return best if is_possible else max(scores, key=scores.__getitem__)
