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
_MODIFIERS_BEFORE = {"det", "amod", "compound", "nummod", "nmod", "advmod", "clf"}
_NAME_PARTS_AFTER = {"flat", "fixed", "goeswith", "compound"}
# What stands outside a noun phrase, though it depends on the noun.
_BOUNDARIES = {"case", "cop", "mark", "aux", "nsubj"}

PARSED_BY_BIST = "parsed by bist"  # a key of `doc.user_data`, which crosses to other processes too

SpacyChunks = Iterator[tuple[int, int, int]]  # the start, the end and the label of each


class _Chunk(NamedTuple):
    start: int
    head: int
    end: int


class ChunksByParser(NamedTuple):
    """Replaces `vocab.get_noun_chunks`. Documents that BIST did not parse keep the old iterator."""

    old_iterator: Callable[[Any], SpacyChunks] | None

    def __call__(self, doclike: Any) -> SpacyChunks:
        if doclike.doc.user_data.get(PARSED_BY_BIST):
            return noun_chunks(doclike)
        if not self.old_iterator:
            raise NotImplementedError("spaCy has no noun chunks for this language")
        return self.old_iterator(doclike)


def take_over_chunks(vocab: Any) -> None:
    if not isinstance(vocab.get_noun_chunks, ChunksByParser):
        vocab.get_noun_chunks = ChunksByParser(vocab.get_noun_chunks)


def noun_chunks(doclike: Any) -> SpacyChunks:
    """Each base noun phrase: a nominal with its modifiers in front, and the rest of its name."""
    doc = doclike.doc
    if not doc.has_annotation("DEP"):
        raise ValueError("noun chunks need a parse")
    heads = [t for t in doclike if t.pos_ in _NOMINALS and _relation(t) in _PHRASE_HEADS]
    arguments = {token.i for token in heads if _relation(token) in _ARGUMENTS}
    chunks: list[_Chunk] = []
    for token in heads:
        start = _start_of_phrase(token)
        # Chunks may not overlap. This one swallows earlier ones, but an argument keeps its own.
        while chunks and chunks[-1].start >= start and chunks[-1].head not in arguments:
            chunks.pop()
        if chunks:
            start = max(start, chunks[-1].end)
        if start <= token.i:
            chunks.append(_Chunk(start, token.i, _end_of_phrase(token)))
    label = doc.vocab.strings.add("NP")
    return iter([(chunk.start, chunk.end, label) for chunk in chunks])


def _start_of_phrase(head: Any) -> int:
    """A modifier before a preposition or a copula, as in "just in time", is not the noun's."""
    start: int = head.i
    for child in reversed(list(head.lefts)):
        if _relation(child) in _BOUNDARIES:
            break
        if _relation(child) in _MODIFIERS_BEFORE:
            start = min(start, child.left_edge.i)
    return start


def _end_of_phrase(head: Any) -> int:
    doc = head.doc
    end: int = head.i + 1
    while end < len(doc) and doc[end].head == head and _relation(doc[end]) in _NAME_PARTS_AFTER:
        end += 1
    return end


def _relation(token: Any) -> str:
    """Its label without a subtype."""
    return str(token.dep_.partition(":")[0])
