"""`nlp.add_pipe("bist")`. spaCy finds this module through an entry point."""

import re
import sys
import traceback
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NoReturn

import numpy as np
from spacy.language import Language
from spacy.parts_of_speech import IDS as UNIVERSAL_TAGS
from spacy.scorer import Scorer
from spacy.tokens import Doc, Token
from spacy.util import minibatch

from bist.core.sentence import MAX_WORDS, UPOS, XPOS, Sentence, blank_row
from bist.core.word import EMPTY, Word
from bist.formats.modelfile import check_unchanged, model_path
from bist.formats.output import atomic_output
from bist.parsing.parser import Parser
from bist.parsing.spacy_chunks import noun_chunks
from bist.parsing.spacy_rules import mark_sentences

_BLANK_LINE = re.compile(r"(\r\n|\r(?!\n)|\n)\s*?[\r\n]")
_STORED = "model.bist"


class Component:
    """Sets heads and labels, and of UPOS, tag, features and lemma those that a token lacks."""

    def __init__(
        self, name: str, model: str, loading: dict[str, Any], parsing: dict[str, Any]
    ) -> None:
        self.name, self._loading, self._parsing = name, loading, parsing
        self._model, self._on_error = model, _raise
        self._parser: Parser | None = None
        self._scratch: TemporaryDirectory[str] | None = None

    @property
    def name(self) -> str:
        return self._name

    @name.setter
    def name(self, name: str) -> None:
        """A pipeline names each component that joins it, and with `source=` does nothing else.

        Its vocabulary gives the noun chunks of copied documents, and of those from other processes.
        """
        self._name = name
        if isinstance(nlp := sys._getframe(1).f_locals.get("self"), Language):
            nlp.vocab.get_noun_chunks = noun_chunks

    @property
    def parser(self) -> Parser:
        self._parser = self._parser or Parser(self._model, **self._loading)
        return self._parser

    @property
    def labels(self) -> tuple[str, ...]:
        # spaCy asks before it has handed over a saved model.
        lifted = self._parser._model.analyser.vocabulary.labels if self._parser else []
        return tuple(sorted({label.partition("\t")[0] for label in lifted}))

    def set_error_handler(self, handler: Callable[..., Any]) -> None:
        self._on_error = handler

    def get_error_handler(self) -> Callable[..., Any]:
        return self._on_error

    def __call__(self, doc: Doc) -> Doc:
        return self._parse([doc])[0]

    def pipe(self, docs: Iterable[Doc], batch_size: int = 256) -> Iterator[Doc]:
        for batch in minibatch(docs, batch_size):
            parsed = None
            with suppress(Exception):  # one by one, below, to find the document at fault
                parsed = self._parse(batch)
            for doc in batch:
                try:
                    done = doc if parsed else self(doc)
                except Exception as error:
                    self._on_error(self.name, self, [doc], error)
                else:
                    yield done

    def score(self, examples: Iterable[Any], **_: Any) -> dict[str, Any]:
        """For `nlp.evaluate`. As spaCy's own parser does, it leaves punctuation out."""
        examples = list(examples)
        scores: dict[str, Any] = Scorer.score_deps(
            examples, "dep", getter=_label, ignore_labels=["p", "punct"]
        )
        scores |= Scorer.score_spans(examples, "sents", has_annotation=_has_sentences)
        for attribute in "pos", "tag", "morph", "lemma":
            scores |= Scorer.score_token_attr(examples, attribute, getter=_value)
        return scores

    def _parse(self, docs: list[Doc]) -> list[Doc]:
        sentences = list(map(_sentences, docs, self._proposed_starts(docs)))
        inputs = (
            _as_sentence(tokens, self.parser.tags) for of_doc in sentences for tokens in of_doc
        )
        parsed = iter(self.parser.parse(inputs, **self._parsing))
        for doc, of_doc in zip(docs, sentences, strict=True):
            _annotate(
                doc, [(tokens, next(parsed)) for tokens in of_doc], self.parser._settings.feats
            )
        return docs

    def _proposed_starts(self, docs: list[Doc]) -> Iterator[set[int]]:
        """The tokens at which we would start a sentence, if nothing else had been decided."""
        splitter = self.parser._model.splitter
        texts = [
            "" if doc.has_annotation("SENT_START", require_complete=True) else doc.text
            for doc in docs
        ]
        cuts = [[0, *(found.end() for found in _BLANK_LINE.finditer(text))] for text in texts]
        paragraphs = [
            t[a:b]
            for t, at in zip(texts, cuts, strict=True)
            for a, b in zip(at, [*at[1:], None], strict=True)
        ]
        split = iter(splitter(paragraphs) if splitter else [[]] * len(paragraphs))
        for doc, text, offsets in zip(docs, texts, cuts, strict=True):
            places = offsets + [at + s.tokens[0].start for at in offsets for s in next(split)]
            if text and not splitter:
                copy = Doc(doc.vocab, [t.text for t in doc], [bool(t.whitespace_) for t in doc])
                places += [span.start_char for span in mark_sentences(copy).sents]
            firsts = [token.idx for token in doc]
            yield {bisect_left(firsts, place) for place in places}

    def to_bytes(self, **_: Any) -> bytes:
        source = self.parser._source
        content = (path := model_path(source.name)).read_bytes()
        check_unchanged(path, source.checksum, content)
        return content

    def from_bytes(self, content: bytes, **_: Any) -> "Component":
        self._scratch = TemporaryDirectory()
        Path(self._scratch.name, _STORED).write_bytes(content)
        return self.from_disk(self._scratch.name)

    def to_disk(self, path: str | Path, **_: Any) -> None:
        content = self.to_bytes()
        Path(path).mkdir(parents=True, exist_ok=True)
        with atomic_output(Path(path, _STORED)) as stream:
            stream.write(content)

    def from_disk(self, path: str | Path, **_: Any) -> "Component":
        if Path(path, _STORED).exists():  # release 1.0 saved the model's name alone
            self._model, self._parser = str(Path(path, _STORED)), None
        self._parser = self.parser
        return self


def _label(token: Token, attribute: str) -> str:
    return str(token.dep_).lower()


def _value(token: Token, attribute: str) -> int:
    return token.morph.key if attribute == "morph" else int(getattr(token, attribute))


def _has_sentences(doc: Doc) -> bool:
    return bool(doc.has_annotation("SENT_START"))


def _raise(name: str, component: Component, docs: list[Doc], error: Exception) -> NoReturn:
    raise error


def _sentences(doc: Doc, proposed: set[int]) -> list[list[Token]]:
    """The words of each. What an earlier component has decided stays."""
    sentences: list[list[Token]] = []
    is_due = False  # a start that falls on white space moves to the next word
    for token in doc:
        is_given = token.is_sent_start
        is_due |= token.i in proposed if is_given is None else is_given
        if not token.is_space:
            if is_due or not sentences:
                sentences.append([])
            sentences[-1].append(token)
            is_due = False
    return sentences


def _as_sentence(tokens: list[Token], tags: str | None) -> Sentence:
    """With only the tags that the model reads, so that it predicts all others."""
    rows = [blank_row(number, token.text) for number, token in enumerate(tokens, 1)]
    for row, token in zip(rows, tokens, strict=True):
        if tags == "upos":
            row[UPOS] = token.pos_ or EMPTY
        elif tags == "xpos":
            row[XPOS] = token.tag_ or EMPTY
    return Sentence(rows, source="<doc>")


def _annotate(doc: Doc, sentences: list[tuple[list[Token], Sentence]], has_features: bool) -> None:
    # White space, which no treebank has, hangs on the token before it or else on the first word.
    first_word = sentences[0][0][0].i if sentences else 0
    heads = np.maximum(np.arange(len(doc)) - 1, first_word)
    labels = ["dep"] * len(doc)
    for tokens, sentence in sentences:
        for token, word in zip(tokens, sentence, strict=True):
            heads[token.i] = tokens[word.head - 1].i if word.head else token.i
            labels[token.i] = word.label
            _fill(token, word, has_features)
    offsets = (heads - np.arange(len(doc))).astype(np.uint64)
    label_ids = np.array([doc.vocab.strings.add(label) for label in labels], np.uint64)
    doc.from_array(["HEAD", "DEP"], np.stack([offsets, label_ids], axis=1))
    doc.noun_chunks_iterator = doc.vocab.get_noun_chunks = noun_chunks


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


def make_component(
    nlp: Language,
    name: str,
    model: str,
    max_words: int,
    engine: str,
    contextual: str | None,
    confidence: bool = False,
    language: str | None = None,
    device: str = "cpu",
) -> Component:
    loading = {"engine": engine, "contextual": contextual, "device": device}
    parsing = {"max_words": max_words, "confidence": confidence, "language": language}
    component = Component(name, model, loading, parsing)
    # A saved pipeline brings its own model, so the path in its configuration need not exist.
    # spaCy tells a factory in no other way that it is loading one.
    if not any(frame.name == "from_config" for frame in traceback.extract_stack()):
        _ = component.parser
    nlp.vocab.get_noun_chunks = noun_chunks
    return component


if not Token.has_extension("confidence"):
    Token.set_extension("confidence", default=None)
Language.factory(
    "bist",
    func=make_component,
    default_config={"model": "en", "max_words": MAX_WORDS, "engine": "dynet", "contextual": None},
    default_score_weights={"dep_uas": 0.5, "dep_las": 0.5},
    assigns=[
        f"token.{name}" for name in ("head", "dep", "pos", "tag", "morph", "lemma", "is_sent_start")
    ],
)
