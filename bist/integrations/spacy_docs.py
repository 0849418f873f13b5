"""From spaCy's `Doc` to sentences, and their analysis back into it."""

import re
from bisect import bisect_left
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from spacy.parts_of_speech import IDS as UNIVERSAL_TAGS
from spacy.tokens import Doc, Token

from bist.core.sentence import UPOS, XPOS, Sentence, blank_row
from bist.core.word import EMPTY, Word
from bist.integrations.spacy_chunks import PARSED_BY_BIST, noun_chunks, take_over_chunks
from bist.parsing.open_model import OpenModel
from bist.parsing.options import Options
from bist.parsing.tokenising import split_texts
from bist.splitting.spacy_rules import mark_sentences

_BLANK_LINE = re.compile(r"(\r\n|\r(?!\n)|\n)\s*?[\r\n]")


class DocSentence(NamedTuple):
    """A sentence, and the token of each of its words."""

    sentence: Sentence
    tokens: list[Token]


class _Paragraph(NamedTuple):
    doc_index: int
    start: int  # in the doc's text
    text: str


def sentences_of_docs(
    docs: list[Doc], model: OpenModel, options: Options
) -> list[list[DocSentence]]:
    """The sentences of each doc. A boundary that an earlier component has decided stays."""
    tags = model.stored.shape.tags
    by_doc = []
    for doc, offsets in zip(docs, _proposed_starts(docs, model, options), strict=True):
        token_starts = [token.idx for token in doc]
        first_tokens = {bisect_left(token_starts, offset) for offset in offsets}
        groups = _words_by_sentence(doc, first_tokens)
        by_doc.append([DocSentence(_as_sentence(tokens, tags), tokens) for tokens in groups])
    return by_doc


def _proposed_starts(docs: list[Doc], model: OpenModel, options: Options) -> list[list[int]]:
    """For each doc, the places in its text at which BIST would start a sentence."""
    undecided = {
        index: doc
        for index, doc in enumerate(docs)
        if not doc.has_annotation("SENT_START", require_complete=True)
    }
    paragraphs = []
    for index, doc in undecided.items():
        text = doc.text
        cuts = [0, *(blank.end() for blank in _BLANK_LINE.finditer(text)), len(text)]
        paragraphs += [_Paragraph(index, start, text[start:end]) for start, end in pairwise(cuts)]

    starts: list[list[int]] = [[] for _ in docs]
    for paragraph in paragraphs:
        starts[paragraph.doc_index].append(paragraph.start)
    if model.splitter:
        split = split_texts(model, [paragraph.text for paragraph in paragraphs], options)
        for paragraph, sentences in zip(paragraphs, split, strict=True):
            for sentence in sentences:
                starts[paragraph.doc_index].append(paragraph.start + sentence.tokens[0].start)
    else:
        for index, doc in undecided.items():
            spaces = [bool(token.whitespace_) for token in doc]
            copy = Doc(doc.vocab, [token.text for token in doc], spaces)
            starts[index] += [span.start_char for span in mark_sentences(copy).sents]
    return starts


def _words_by_sentence(doc: Doc, proposed_starts: set[int]) -> list[list[Token]]:
    """White space is no word, so a start that falls on it moves to the next word."""
    sentences: list[list[Token]] = []
    starts_sentence = True
    for token in doc:
        is_undecided = token.is_sent_start is None
        if token.is_sent_start or (is_undecided and token.i in proposed_starts):
            starts_sentence = True
        if not token.is_space:
            if starts_sentence:
                sentences.append([])
            sentences[-1].append(token)
            starts_sentence = False
    return sentences


def _as_sentence(tokens: list[Token], tags: str) -> Sentence:
    """With only the tags that the model reads, so that it predicts all others."""
    rows = [blank_row(word_id, token.text) for word_id, token in enumerate(tokens, 1)]
    for row, token in zip(rows, tokens, strict=True):
        if tags == "upos":
            row[UPOS] = token.pos_ or EMPTY
        elif tags == "xpos":
            row[XPOS] = token.tag_ or EMPTY
    return Sentence(rows, source="<doc>")


def write_into(doc: Doc, sentences: list[DocSentence], has_features: bool) -> None:
    """Give the doc the trees of its parsed sentences, and the annotation that its tokens lack."""
    # White space, which no treebank has, hangs on the token before it or else on the first word.
    first_word = sentences[0].tokens[0].i if sentences else 0
    heads = np.maximum(np.arange(len(doc)) - 1, first_word)
    labels = ["dep"] * len(doc)
    for sentence, tokens in sentences:
        for token, word in zip(tokens, sentence, strict=True):
            heads[token.i] = tokens[word.head - 1].i if word.head else token.i  # a root is its own
            labels[token.i] = word.label
            _fill(token, word, has_features)

    # spaCy stores a head as its distance from the token.
    distances = (heads - np.arange(len(doc))).astype(np.uint64)
    label_ids = np.array([doc.vocab.strings.add(label) for label in labels], np.uint64)
    doc.from_array(["HEAD", "DEP"], np.stack([distances, label_ids], axis=1))
    take_over_chunks(doc.vocab)  # which may be another pipeline's, if that took the component
    doc.user_data[PARSED_BY_BIST] = True
    doc.noun_chunks_iterator = noun_chunks


def _fill(token: Token, word: Word, has_features: bool) -> None:
    if not token.pos and word.upos in UNIVERSAL_TAGS:
        token.pos_ = word.upos
    if not token.tag and word.xpos != EMPTY:
        token.tag_ = word.xpos
    if not token.lemma and word.lemma != EMPTY:
        token.lemma_ = word.lemma
    if has_features and not token.has_morph():
        token.set_morph(word.features)
    if word.confidence is not None:
        token._.confidence = word.confidence
