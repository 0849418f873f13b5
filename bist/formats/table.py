"""A parse as a table with a row for each word. The first columns are those of R's `udpipe`."""

import logging
from collections.abc import Collection, Iterable, Iterator
from typing import Any

from bist.core.document import META, DocumentMetadata, key_and_value
from bist.core.errors import quote
from bist.core.sentence import Sentence
from bist.core.word import EMPTY
from bist.formats.conll import readable_sentences, with_documents, write_conll
from bist.formats.files import File
from bist.formats.table_files import TableRow, write_table

logger = logging.getLogger(__name__)

FIELDS = (
    *("doc_id", "paragraph_id", "sentence_id", "token_id", "token", "lemma", "upos", "xpos"),
    *("feats", "head_token_id", "dep_rel", "misc", "start", "end", "confidence"),
    *("language", "head_lemma", "head_upos", "model"),
)

_LONGEST_FIELD = 500  # characters


def table(
    parse: Any, encoding: str = "utf-8", *, keep_fields: Collection[str] = ()
) -> Iterator[TableRow]:
    """Yield a dictionary for each word of a CoNLL-U file, of sentences or of documents."""
    paragraph, document, meta, fields_of = 0, None, {}, DocumentFields(FIELDS, keep_fields)
    for number, sentence in enumerate(with_documents(readable_sentences(parse, encoding)), 1):
        comments = dict(map(key_and_value, sentence.comments))
        if is_new := number == 1 or sentence.starts_document:
            paragraph = 0
        paragraph += is_new or sentence.starts_paragraph
        assert sentence.document
        if sentence.document is not document:
            document, meta = sentence.document, fields_of(sentence.document)
        place = sentence.document.id, paragraph, comments.get("sent_id") or str(number)
        language, model, words = comments.get("lang"), model_name(sentence), list(sentence)
        lemmas = [word.lemma if word.form == EMPTY else given(word.lemma) for word in words]
        for w, lemma in zip(words, lemmas, strict=True):
            tags, has_head = map(given, (w.upos, w.xpos, w.feats)), 0 < (w.head or 0) <= len(words)
            head = (
                (lemmas[(w.head or 0) - 1], given(words[(w.head or 0) - 1].upos))
                if has_head
                else (None, None)
            )
            cells = (
                w.id,
                w.form,
                lemma,
                *tags,
                w.head,
                given(w.label),
                given(w.misc),
                w.start,
                w.end,
            )
            yield (
                dict(
                    zip(FIELDS, (*place, *cells, w.confidence, language, *head, model), strict=True)
                )
                | meta
            )


def given(cell: str) -> str | None:
    return None if cell == EMPTY else cell


def model_name(sentence: Sentence) -> str | None:
    return sentence.provenance.partition(" ")[0] or None


class DocumentFields:
    """A document's fields as columns. A long one would swell every row, so it is left out."""

    def __init__(self, taken: Collection[str], kept: Collection[str]) -> None:
        self._taken, self._warned = taken, set[str]()
        self._kept = {kept} if isinstance(kept, str) else set(kept)

    def __call__(self, document: DocumentMetadata) -> TableRow:
        columns = {}
        for name, value in ((str(name), value) for name, value in document.meta.items()):
            if name in self._kept or len(str(value)) <= _LONGEST_FIELD:
                columns[META + name if name in self._taken else name] = value
            elif name not in self._warned:
                self._warned.add(name)
                cause = f"is left out of the table where it has over {_LONGEST_FIELD} characters"
                logger.warning("the field %s %s; --keep-fields keeps it", quote(name), cause)
        return columns


def write_as(
    output: File,
    sentences: Iterable[Sentence],
    kind: str,
    encoding: str = "utf-8",
    keep_fields: Collection[str] = (),
) -> None:
    if kind == "conll":
        write_conll(output, sentences, encoding)
    else:
        write_table(output, table(sentences, keep_fields=keep_fields), FIELDS, kind, encoding)
