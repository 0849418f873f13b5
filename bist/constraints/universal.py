"""What UD's guidelines allow of function words, which a small treebank cannot show in full."""

from bist.core.word import UPOS_TAGS

_CONNECTIVE_TAGS = "ADP ADV CCONJ PART SCONJ SYM X"
# The tags that a word with each relation may have.
_ALLOWED_TAGS = {
    "advmod": "ADJ ADV CCONJ DET PART SYM",
    "aux": "AUX",
    "case": f"{_CONNECTIVE_TAGS} INTJ NOUN VERB",
    "cc": _CONNECTIVE_TAGS,
    "cop": "AUX DET PRON SYM",
    "det": "DET PRON",
    "expl": "DET PART PRON",
    "mark": f"{_CONNECTIVE_TAGS} VERB",
    "nummod": "NOUN NUM SYM",
    "punct": "PUNCT",
}

_CHILDREN_OF_ANY_WORD = "conj goeswith punct reparandum"
# The relations that the children of a word with each relation may have.
_ALLOWED_CHILDREN = {
    "aux": f"{_CHILDREN_OF_ANY_WORD} cc fixed",
    "case": f"{_CHILDREN_OF_ANY_WORD} advmod cc fixed obl",
    "cc": f"{_CHILDREN_OF_ANY_WORD} fixed",
    "cop": f"{_CHILDREN_OF_ANY_WORD} cc fixed",
    "fixed": _CHILDREN_OF_ANY_WORD,
    "mark": f"{_CHILDREN_OF_ANY_WORD} advmod cc fixed obl",
    "punct": "punct",
}


def forbidden_tags() -> set[tuple[str, str]]:
    """Return the pairs of a tag and a relation that no word may have."""
    return {
        (tag, relation)
        for relation, allowed in _ALLOWED_TAGS.items()
        for tag in set(UPOS_TAGS).difference(allowed.split())
    }


def forbidden_children(relations: set[str]) -> set[tuple[str, str]]:
    """Return the pairs of a word's relation and one of `relations` that its child may not have."""
    return {
        (parent, child)
        for parent, allowed in _ALLOWED_CHILDREN.items()
        for child in relations.difference(allowed.split())
    }
