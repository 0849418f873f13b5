"""`doc.noun_chunks` for UD labels. spaCy's iterator for English expects those of its own parser."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

_NOMINALS = {"NOUN", "PROPN", "PRON"}
_ARGUMENTS = {"nsubj", "obj", "iobj", "obl"}
_PHRASE_HEADS = {
    *_ARGUMENTS,
    *("nmod", "appos", "conj", "vocative", "dislocated", "list"),
    *("root", "ROOT", "xcomp", "ccomp", "advcl", "acl", "parataxis"),  # as predicates
}
_BEFORE = {"det", "amod", "compound", "nummod", "nmod", "advmod", "clf"}
_AFTER = {"flat", "fixed", "goeswith", "compound"}
OURS = "parsed by bist"  # a key of `doc.user_data`, which crosses to other processes too


class ByParser(NamedTuple):
    """A vocabulary's iterator. It leaves the documents that we did not parse to the old one."""

    others: Callable[[Any], Iterator[tuple[int, int, int]]] | None

    def __call__(self, doclike: Any) -> Iterator[tuple[int, int, int]]:
        if doclike.doc.user_data.get(OURS):
            return noun_chunks(doclike)
        if not self.others:
            raise NotImplementedError("spaCy has no noun chunks for this language")
        return self.others(doclike)


def take_over_chunks(vocab: Any) -> None:
    if not isinstance(vocab.get_noun_chunks, ByParser):
        vocab.get_noun_chunks = ByParser(vocab.get_noun_chunks)


def noun_chunks(doclike: Any) -> Iterator[tuple[int, int, int]]:
    """Each base noun phrase: a nominal with its modifiers in front, and the rest of its name."""
    doc = doclike.doc
    if not doc.has_annotation("DEP"):
        raise ValueError("noun chunks need a parse")
    label = doc.vocab.strings.add("NP")
    heads = [token for token in doclike if token.pos_ in _NOMINALS and _heads_a_phrase(token)]
    # Chunks may not overlap, and an argument always has its own.
    arguments = {token.i for token in heads if _relation(token) in _ARGUMENTS}
    chunks: list[tuple[int, int, int]] = []  # start, head, end
    for token in heads:
        edges = [c.left_edge.i for c in token.lefts if _relation(c) in _BEFORE and not _is_apart(c)]
        start, end = min(edges, default=token.i), token.i + 1
        while end < len(doc) and doc[end].head == token and _relation(doc[end]) in _AFTER:
            end += 1
        while chunks and chunks[-1][0] >= start and chunks[-1][1] not in arguments:
            chunks.pop()
        start = max(start, chunks[-1][2] if chunks else 0)
        if start <= token.i:
            chunks.append((start, token.i, end))
    return iter([(start, end, label) for start, _, end in chunks])


def _relation(token: Any) -> str:
    return str(token.dep_.partition(":")[0])


def _heads_a_phrase(token: Any) -> bool:
    return _relation(token) in _PHRASE_HEADS


def _is_apart(child: Any) -> bool:
    """An adverb before a preposition or a copula, as in "just in time", is not the noun's."""
    later = (other for other in child.head.lefts if other.i > child.i)
    return any(_relation(other) in ("case", "cop", "mark", "aux", "nsubj") for other in later)
