"""What UD's guidelines allow of function words, which a small treebank cannot show in full."""

from bist.core.word import UPOS_TAGS

_CONNECTING = "ADP ADV CCONJ PART SCONJ SYM X"
_TAGS = {
    "advmod": "ADJ ADV CCONJ DET PART SYM",
    "aux": "AUX",
    "case": f"{_CONNECTING} INTJ NOUN VERB",
    "cc": _CONNECTING,
    "cop": "AUX DET PRON SYM",
    "det": "DET PRON",
    "expl": "DET PART PRON",
    "mark": f"{_CONNECTING} VERB",
    "nummod": "NOUN NUM SYM",
    "punct": "PUNCT",
}
_ALWAYS = "conj goeswith punct reparandum"
_CHILDREN = {
    "aux": f"{_ALWAYS} cc fixed",
    "case": f"{_ALWAYS} advmod cc fixed obl",
    "cc": f"{_ALWAYS} fixed",
    "cop": f"{_ALWAYS} cc fixed",
    "fixed": _ALWAYS,
    "mark": f"{_ALWAYS} advmod cc fixed obl",
    "punct": "punct",
}


def barred_tags() -> set[tuple[str, str]]:
    """Each is a tag and a relation."""
    return {(tag, own) for own, fit in _TAGS.items() for tag in UPOS_TAGS if tag not in fit.split()}


def barred_children(relations: set[str]) -> set[tuple[str, str]]:
    """Each is a word's relation and its child's."""
    return {(own, child) for own, fit in _CHILDREN.items() for child in relations - {*fit.split()}}
