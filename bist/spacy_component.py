"""`nlp.add_pipe("bist")`. spaCy finds this module through an entry point."""

from collections.abc import Iterable, Iterator

import numpy as np
from spacy.language import Language
from spacy.parts_of_speech import IDS as UNIVERSAL_TAGS
from spacy.tokens import Doc, Token
from spacy.util import minibatch

import bist
from bist.conll import EMPTY, UPOS, XPOS, Sentence, blank_row
from bist.text import mark_sentences
from bist.windows import MAX_WORDS


class Component:
    """Sets heads and labels, and UPOS where a token has none. Existing sentences are kept."""

    def __init__(self, model: str, max_words: int) -> None:
        self._parser, self._max_words = bist.load(model), max_words

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, docs: Iterable[Doc], batch_size: int = 256) -> Iterator[Doc]:
        for batch in minibatch(docs, batch_size):
            sentences = [self._sentences(doc) for doc in batch]
            inputs = (_as_sentence(tokens) for of_doc in sentences for tokens in of_doc)
            parsed = iter(self._parser.parse(inputs, max_words=self._max_words))
            for doc, of_doc in zip(batch, sentences, strict=True):
                if of_doc:
                    _annotate(doc, [(tokens, next(parsed)) for tokens in of_doc])
                yield doc

    def _sentences(self, doc: Doc) -> list[list[Token]]:
        if not doc.has_annotation("SENT_START"):
            mark_sentences(doc)
        words = ([token for token in span if not token.is_space] for span in doc.sents)
        return list(filter(None, words))


def _as_sentence(tokens: list[Token]) -> Sentence:
    rows = [blank_row(number, token.text) for number, token in enumerate(tokens, 1)]
    for row, token in zip(rows, tokens, strict=True):
        row[UPOS], row[XPOS] = token.pos_ or EMPTY, token.tag_ or EMPTY
    return Sentence(rows, source="<doc>")


def _annotate(doc: Doc, sentences: list[tuple[list[Token], Sentence]]) -> None:
    # White space, which no treebank has, hangs on the token before it or else on the first word.
    first_word = sentences[0][0][0].i
    heads = np.maximum(np.arange(len(doc)) - 1, first_word)
    labels = ["dep"] * len(doc)
    for tokens, sentence in sentences:
        for token, word in zip(tokens, sentence, strict=True):
            heads[token.i] = tokens[word.head - 1].i if word.head else token.i
            labels[token.i] = word.label
            if word.upos in UNIVERSAL_TAGS:
                token.pos_ = word.upos
    offsets = (heads - np.arange(len(doc))).astype(np.uint64)
    label_ids = np.array([doc.vocab.strings.add(label) for label in labels], np.uint64)
    doc.from_array(["HEAD", "DEP"], np.stack([offsets, label_ids], axis=1))


def make_component(nlp: Language, name: str, model: str, max_words: int) -> Component:
    return Component(model, max_words)


Language.factory(
    "bist",
    func=make_component,
    default_config={"model": "en", "max_words": MAX_WORDS},
    assigns=["token.head", "token.dep", "token.pos", "token.is_sent_start"],
)
