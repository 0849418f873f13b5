"""Beyond the paper: the network reads lookalike characters as one. The output keeps them apart."""

from unicodedata import normalize

# The soft hyphen, zero-width characters, variation selectors and marks of writing direction.
INVISIBLE = "\u00ad\u200b\u200e\u200f\u2060\ufeff\ufe0e\ufe0f\u202a\u202b\u202c\u202d\u202e"

_LIGATURES = "\ufb00\ufb01\ufb02\ufb03\ufb04\ufb05\ufb06\u0132\u0133"  # from ff to st, and IJ
_FULL_WIDTH_ASCII = "".join(map(chr, range(0xFF01, 0xFF5F)))
_CJK_PUNCTUATION = "，（）！？：；～"  # these are full-width in ordinary Chinese and Japanese too
_HALF_WIDTH_KANA = "".join(map(chr, range(0xFF61, 0xFFA0)))  # with their punctuation
VOICING_MARKS = "\uff9e\uff9f"  # of the half-width kana

# Other shapes of ordinary letters, digits and marks. Unicode's NFKC gives the plain ones.
VARIANT_LETTERS = "".join(
    character
    for character in _LIGATURES + _FULL_WIDTH_ASCII + _HALF_WIDTH_KANA
    if character not in _CJK_PUNCTUATION
)

# Each plain spelling, and the characters that it replaces.
_LOOKALIKES = {
    "'": "\u2018\u2019\u201a\u201b\u2039\u203a\u02bc\u00b4",
    '"': "\u201c\u201d\u201e\u201f\u00ab\u00bb",
    "-": "\u2010\u2011\u2012\u2013\u2212",
    "--": "\u2014\u2015",
    "...": "\u2026",
    "": INVISIBLE,
}
_TRANSLATION = {
    ord(character): plain for plain, characters in _LOOKALIKES.items() for character in characters
}
_TRANSLATION |= {ord(character): normalize("NFKC", character) for character in VARIANT_LETTERS}


def fold(form: str) -> str:
    """Spell a form's quotes, dashes and letters plainly, and drop its invisible characters."""
    if form.isascii():
        return form
    folded = normalize("NFC", form.translate(_TRANSLATION))
    return folded or form  # a form must not become empty
