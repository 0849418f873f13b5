"""Beyond the paper: characters that look alike are one to the network. The output keeps them."""

from unicodedata import normalize

INVISIBLE = "\u00ad\u200b\u200e\u200f\u2060\ufeff\ufe0e\ufe0f\u202a\u202b\u202c\u202d\u202e"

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
_TABLE = {ord(odd): plain for plain, odds in _LOOKALIKES.items() for odd in odds}


def fold(form: str) -> str:
    return form if form.isascii() else normalize("NFC", form.translate(_TABLE)) or form
