"""Beyond the paper: the network reads lookalike characters as one. The output keeps them apart."""

from unicodedata import normalize

# The soft hyphen, zero-width characters, variation selectors and marks of writing direction.
INVISIBLE = "\u00ad\u200b\u200e\u200f\u2060\ufeff\ufe0e\ufe0f\u202a\u202b\u202c\u202d\u202e"

# Each plain spelling, and the characters that it replaces.
_LOOKALIKES = {
    "'": "\u2018\u2019\u201a\u201b\u2039\u203a\u02bc\u00b4",
    '"': "\u201c\u201d\u201e\u201f\u00ab\u00bb",
    "-": "\u2010\u2011\u2012\u2013\u2212",
    "--": "\u2014\u2015",
    "...": "\u2026",
    "ff": "\ufb00",
    "fi": "\ufb01",
    "fl": "\ufb02",
    "": INVISIBLE,
}
_TRANSLATION = {
    ord(character): plain for plain, characters in _LOOKALIKES.items() for character in characters
}


def fold(form: str) -> str:
    """Spell a form's quotes, dashes and ligatures in ASCII, and drop its invisible characters."""
    if form.isascii():
        return form
    folded = normalize("NFC", form.translate(_TRANSLATION))
    return folded or form  # a form must not become empty
