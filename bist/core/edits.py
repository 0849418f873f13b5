"""Beyond the paper: rules that turn a form into its lemma, or a multiword token into its words.

A rule keeps the stem, which is the longest part that both share, and replaces what stands on each
side of it. Case is treated apart from that, so that one rule serves "Boats", "boats" and "BOATS".
"""

from collections.abc import Callable, Sequence
from difflib import SequenceMatcher
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from bist.core.arrays import Floats

_CASES: dict[str, Callable[[str], str]] = {
    "lower": str.lower,
    "title": str.capitalize,
    "upper": str.upper,
    "keep": str,
}
_WHOLE = "whole"  # no stem: the rule fits one form alone
_LONGEST_MATCHED = 100  # finding the stem takes quadratic time


class Edit(NamedTuple):
    case: str = "keep"
    old_prefix: str = ""
    new_prefix: str = ""
    old_suffix: str = ""
    new_suffix: str = ""

    def apply(self, form: str) -> str:
        """The result, which is empty if the rule does not fit."""
        lowered, (case, old_prefix, new_prefix, old_suffix, new_suffix) = lower(form), self
        if case == _WHOLE:
            return new_prefix if lowered == old_prefix else ""
        start, end = len(old_prefix), len(form) - len(old_suffix)
        if start >= end or lowered[end:] != old_suffix or lowered[:start] != old_prefix:
            return ""
        result = (new_prefix + form[start:end] + new_suffix).strip()
        # The capital of the micro sign is a Greek letter.
        return result if "\u00b5" in result and case != "lower" else _CASES[case](result)

    def check(self) -> None:
        if self.case not in (*_CASES, _WHOLE):
            raise ValueError("an edit rule is malformed")


def best_fitting(rules: Sequence[Edit], scores: Floats, form: str) -> str:
    """What the best rule that fits makes of the form."""
    results = (rules[rule].apply(form) for rule in np.argsort(-scores).tolist())
    return next(filter(None, results), form)


def upper(text: str) -> str:
    """Upper case of the same length."""
    return "".join(c.upper() if len(c.upper()) == 1 else c for c in text)


def lower(text: str) -> str:
    """Lower case of the same length, which str.lower does not promise."""
    lowered = text.lower()
    return lowered if len(lowered) == len(text) else "".join(c.lower()[0] for c in text)


@lru_cache(1 << 16)
def edit_between(form: str, target: str) -> Edit:
    old, new = lower(form), lower(target)
    start, new_start, size = 0, 0, len(old) if old == new else 0
    if not size and len(old) + len(new) < _LONGEST_MATCHED:
        start, new_start, size = SequenceMatcher(None, old, new, False).find_longest_match()
    for case in _CASES:
        affixed = target if case == "keep" else new
        new_prefix, new_suffix = affixed[:new_start], affixed[new_start + size :]
        edit = Edit(case, old[:start], new_prefix, old[start + size :], new_suffix)
        if edit.apply(form) == target:
            return edit
    return Edit(_WHOLE, old, target)
