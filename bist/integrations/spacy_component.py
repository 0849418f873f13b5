"""`nlp.add_pipe("bist")`. spaCy finds this module through an entry point."""

import re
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

from bist.analysis.given import require_tags
from bist.core.sentence import MAX_WORDS, UPOS, XPOS, Sentence, blank_row
from bist.core.word import EMPTY, Word
from bist.formats.modelfile import check_unchanged
from bist.formats.output import atomic_output
from bist.integrations.spacy_chunks import OURS, noun_chunks, take_over_chunks
from bist.parsing.choosing import model_for
from bist.parsing.models import AUTO, ModelSource, Runtime, model_path
from bist.parsing.options import LONGEST_SENTENCE, Options
from bist.parsing.stages import Stages, opened
from bist.parsing.summary import warn
from bist.splitting.spacy_rules import mark_sentences

_BLANK_LINE = re.compile(r"(\r\n|\r(?!\n)|\n)\s*?[\r\n]")
_STORED = "model.bist"


class Component:
    """Sets heads and labels, and of UPOS, tag, features and lemma those that a token lacks."""

    def __init__(
        self, name: str, model: str, runtime: Runtime, options: Options, language: str
    ) -> None:
        """The model is opened on first use: a saved pipeline brings its own after this."""
        self.name, self._model, self._runtime = name, model, runtime
        self._options, self._language, self._on_error = options, language, _raise
        self._opened: tuple[ModelSource, Stages] | None = None
        self._scratch: TemporaryDirectory[str] | None = None

    def __getstate__(self) -> dict[str, Any]:
        """No engine can cross to another process, so that one opens the file again."""
        return vars(self) | {"_opened": None, "_scratch": None}

    def _open(self) -> tuple[ModelSource, Stages]:
        if not self._opened:
            is_auto = self._model == AUTO
            source = (
                model_for(self._language, self._runtime)
                if is_auto
                else ModelSource.of(self._model, self._runtime)
            )
            self._opened = source, opened(source)
            warn(self._options.check(self._opened[1].model), set())
        return self._opened

    @property
    def labels(self) -> tuple[str, ...]:
        with suppress(FileNotFoundError):  # spaCy asks before it has handed over a saved model
            lifted = self._open()[1].model.vocabulary.labels
            return tuple(sorted({label.partition("\t")[0] for label in lifted}))
        return ()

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
        stages, options = self._open()[1], self._options
        tags = stages.model.shape.tags
        by_doc = list(map(_sentences, docs, self._proposed_starts(docs)))
        pairs = [[(tokens, _as_sentence(tokens, tags)) for tokens in own] for own in by_doc]
        sentences = [sentence for own in pairs for _, sentence in own]
        require_tags(sentences, tags)
        stages.analyse([stages.prepare(sentence, options) for sentence in sentences], options)
        for doc, own in zip(docs, pairs, strict=True):
            _annotate(doc, own, bool(stages.model.settings.get("feats")))
        return docs

    def _proposed_starts(self, docs: list[Doc]) -> Iterator[set[int]]:
        """The tokens at which we would start a sentence, if nothing else had been decided."""
        stages = self._open()[1]
        splitter = stages.splitter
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
        split = iter(
            stages.split(paragraphs, self._options) if splitter else [[]] * len(paragraphs)
        )
        for doc, text, offsets in zip(docs, texts, cuts, strict=True):
            places = offsets + [at + s.tokens[0].start for at in offsets for s in next(split)]
            if text and not splitter:
                copy = Doc(doc.vocab, [t.text for t in doc], [bool(t.whitespace_) for t in doc])
                places += [span.start_char for span in mark_sentences(copy).sents]
            firsts = [token.idx for token in doc]
            yield {bisect_left(firsts, place) for place in places}

    def to_bytes(self, **_: Any) -> bytes:
        source = self._open()[0]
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
        if Path(path, _STORED).exists():  # or else the configuration names the model
            self._model, self._opened = str(Path(path, _STORED).absolute()), None
        self._open()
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
    take_over_chunks(doc.vocab)  # of another pipeline, if that took the component from this one
    doc.user_data[OURS], doc.noun_chunks_iterator = True, noun_chunks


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
    engine: str | None,
    contextual: str | None,
    confidence: bool = False,
    language: str | None = None,
    device: str = "cpu",
) -> Component:
    options = Options(
        language=language, max_words=min(max_words, LONGEST_SENTENCE), confidence=confidence
    )
    take_over_chunks(nlp.vocab)
    runtime = Runtime.of(engine, False, contextual, device)
    return Component(name, model, runtime, options, language or nlp.lang)


if not Token.has_extension("confidence"):
    Token.set_extension("confidence", default=None)
Language.factory(
    "bist",
    func=make_component,
    default_config={"model": AUTO, "max_words": MAX_WORDS, "engine": None, "contextual": None},
    default_score_weights={"dep_uas": 0.5, "dep_las": 0.5},
    assigns=[
        f"token.{name}" for name in ("head", "dep", "pos", "tag", "morph", "lemma", "is_sent_start")
    ],
)
