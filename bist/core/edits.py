"""Beyond the paper: rules that turn a form into its lemma, or a multiword token into its words.

A rule keeps the stem, which is the longest substring that both share, and replaces the prefix and
the suffix around it. Case is handled separately, so that one rule serves "Boats", "boats" and
"BOATS".
"""

from collections.abc import Callable, Sequence
from difflib import SequenceMatcher
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from bist.core.arrays import Floats

# How a rule sets the case of its result. Models store these names.
_CASES: dict[str, Callable[[str], str]] = {
    "lower": str.lower,
    "title": str.capitalize,
    "upper": str.upper,
    "keep": str,
}
# The `case` of a rule without a stem. It fits only the form `old_prefix`, and gives `new_prefix`.
_WHOLE_FORM = "whole"
# Finding a stem takes quadratic time. None is sought if form and target together are this long.
_TOO_LONG_TO_MATCH = 100
_MICRO_SIGN = "\u00b5"


class Edit(NamedTuple):
    """An edit rule. The old prefix and suffix are in lower case."""

    case: str = "keep"
    old_prefix: str = ""
    new_prefix: str = ""
    old_suffix: str = ""
    new_suffix: str = ""

    def apply(self, form: str) -> str:
        """Return the edited form, or "" if the rule does not fit the form."""
        case, old_prefix, new_prefix, old_suffix, new_suffix = self
        lowered = lower(form)
        if case == _WHOLE_FORM:
            return new_prefix if lowered == old_prefix else ""
        stem_start = len(old_prefix)
        stem_end = len(form) - len(old_suffix)
        if stem_start >= stem_end:
            return ""
        if lowered[stem_end:] != old_suffix or lowered[:stem_start] != old_prefix:
            return ""
        result = (new_prefix + form[stem_start:stem_end] + new_suffix).strip()
        if _MICRO_SIGN in result and case != "lower":
            return result  # in upper case the sign would become a Greek letter
        return _CASES[case](result)

    def check(self) -> None:
        if self.case not in _CASES and self.case != _WHOLE_FORM:
            raise ValueError("an edit rule is malformed")


def best_fitting(rules: Sequence[Edit], scores: Floats, form: str) -> str:
    """Apply the highest-scoring rule that fits the form. If none fits, return the form."""
    for index in np.argsort(-scores).tolist():
        result: str = rules[index].apply(form)
        if result:
            return result
    return form


def upper(text: str) -> str:
    """Return the text in upper case and of the same length, so that "ß" does not become "SS"."""
    return "".join(c.upper() if len(c.upper()) == 1 else c for c in text)


def lower(text: str) -> str:
    """Return the text in lower case and of the same length, which `str.lower` does not promise."""
    lowered = text.lower()
    if len(lowered) == len(text):
        return lowered
    return "".join(character.lower()[0] for character in text)


@lru_cache(1 << 16)
def edit_between(form: str, target: str) -> Edit:
    """Return a rule that turns `form` into `target`."""
    old = lower(form)
    new = lower(target)
    old_start, new_start, stem_length = _find_stem(old, new)
    for case in _CASES:
        new_affixes_from = target if case == "keep" else new
        edit = Edit(
            case,
            old_prefix=old[:old_start],
            new_prefix=new_affixes_from[:new_start],
            old_suffix=old[old_start + stem_length :],
            new_suffix=new_affixes_from[new_start + stem_length :],
        )
        if edit.apply(form) == target:
            return edit
    return Edit(_WHOLE_FORM, old_prefix=old, new_prefix=target)


def _find_stem(old: str, new: str) -> tuple[int, int, int]:
    """Return where the longest common substring starts in each string, and its length."""
    if old == new:
        return 0, 0, len(old)
    if len(old) + len(new) >= _TOO_LONG_TO_MATCH:
        return 0, 0, 0
    return SequenceMatcher(None, old, new, autojunk=False).find_longest_match()
