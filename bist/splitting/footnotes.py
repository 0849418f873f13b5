"""Telling a footnote mark, as in "prices²", from an exponent, as in "km²" and "10⁶"."""

import re

MARK_CHARACTERS = "⁰¹²³⁴⁵⁶⁷⁸⁹†‡"

_LETTER = rf"[^\W\d_{MARK_CHARACTERS}]"  # Python counts raised digits as letters
# What may stand before a mark. The names of units and variables are shorter than three letters.
_BEFORE_A_MARK = [
    rf"{_LETTER}{{3}}",
    rf"{_LETTER}{{3}}[)\]]",
    r"[\u3040-\u30ff\u3400-\u9fff]",  # kana and Han
    r"(?:1[5-9]|20)\d\d",  # a year
    r'[.,;:!?"”’»。、」]',
]
# The mark's first character comes first in the pattern, and the look back after it, for speed.
FOOTNOTE_MARK = re.compile(
    f"[{MARK_CHARACTERS}]"
    f"(?:{'|'.join(f'(?<={before}.)' for before in _BEFORE_A_MARK)})"
    f"(?:,?[{MARK_CHARACTERS}])*"
    f"(?![{MARK_CHARACTERS}A-Za-z])"  # or it is an isotope's number, as in “¹⁴C”
)


def footnote_marks_among(forms: list[str]) -> set[int]:
    """The indices of the words of a sentence that are footnote marks."""
    joined = "".join(forms)
    indices = set()
    start = 0
    for index, form in enumerate(forms):
        if FOOTNOTE_MARK.fullmatch(joined, start, start + len(form)):
            indices.add(index)
        start += len(form)
    return indices
