"""`nlp.add_pipe("bist")`. spaCy finds this module through an entry point."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NoReturn

from spacy.language import Language
from spacy.scorer import Scorer
from spacy.tokens import Doc, Token
from spacy.util import minibatch

from bist.core.sentence import MAX_WORDS
from bist.formats.modelfile import check_unchanged
from bist.formats.output import atomic_output
from bist.integrations.spacy_chunks import take_over_chunks
from bist.integrations.spacy_docs import sentences_of_docs, write_into
from bist.parsing.choosing import model_for
from bist.parsing.models import AUTO, ModelSource, Runtime, model_path
from bist.parsing.open_model import OpenModel, opened
from bist.parsing.options import LONGEST_SENTENCE, Options
from bist.parsing.preparing import prepare
from bist.parsing.stages import check_needs, run_stages, stages_of
from bist.parsing.summary import warn

_MODEL_FILE = "model.bist"  # in a saved pipeline


class Component:
    """Sets heads and labels, and of UPOS, tag, features and lemma those that a token lacks."""

    def __init__(
        self, name: str, model_name: str, runtime: Runtime, options: Options, language: str
    ) -> None:
        """The model is opened on first use, because a saved pipeline brings its own after this."""
        self.name = name
        self._model_name = model_name
        self._runtime = runtime
        self._options = options
        self._language = language
        self._on_error: Callable[..., Any] = _raise
        self._opened: tuple[ModelSource, OpenModel] | None = None
        self._scratch: TemporaryDirectory[str] | None = None  # holds a model that came as bytes

    def __getstate__(self) -> dict[str, Any]:
        """No engine can cross to another process, so that one opens the file again."""
        return vars(self) | {"_opened": None, "_scratch": None}

    def _open(self) -> tuple[ModelSource, OpenModel]:
        if not self._opened:
            if self._model_name == AUTO:
                source = model_for(self._language, self._runtime)
            else:
                source = ModelSource.of(self._model_name, self._runtime)
            model = opened(source)
            self._opened = source, model
            warn(self._options.check(model.stored), set())
        return self._opened

    # Parsing

    def __call__(self, doc: Doc) -> Doc:
        self._parse([doc])
        return doc

    def pipe(self, docs: Iterable[Doc], batch_size: int = 256) -> Iterator[Doc]:
        """A batch that fails is parsed again one by one, so only the bad document is reported."""
        for batch in minibatch(docs, batch_size):
            try:
                self._parse(batch)
            except Exception:
                pass
            else:
                yield from batch
                continue
            for doc in batch:
                try:
                    self._parse([doc])
                except Exception as error:
                    self._on_error(self.name, self, [doc], error)
                else:
                    yield doc

    def _parse(self, docs: list[Doc]) -> None:
        """Run only the tagger and the parser, since spaCy has the tokens already."""
        _, model = self._open()
        by_doc = sentences_of_docs(docs, model, self._options)
        sentences = [sentence for of_doc in by_doc for sentence, _ in of_doc]
        stages = stages_of(model.stored)
        check_needs(stages, sentences)
        prepared = [prepare(sentence, model, self._options) for sentence in sentences]
        run_stages(model, stages, prepared, self._options)
        has_features = bool(model.stored.settings.get("feats"))
        for doc, of_doc in zip(docs, by_doc, strict=True):
            write_into(doc, of_doc, has_features)

    # What else spaCy asks of a component

    @property
    def labels(self) -> tuple[str, ...]:
        try:
            _, model = self._open()
        except FileNotFoundError:  # spaCy asks before it has handed over a saved model
            return ()
        # After a tab, a pseudo-projective label names the true head's label too.
        labels = {label.partition("\t")[0] for label in model.stored.vocabulary.labels}
        return tuple(sorted(labels))

    def set_error_handler(self, handler: Callable[..., Any]) -> None:
        self._on_error = handler

    def get_error_handler(self) -> Callable[..., Any]:
        return self._on_error

    def score(self, examples: Iterable[Any], **_: Any) -> dict[str, Any]:
        """For `nlp.evaluate`. As spaCy's own parser does, it leaves punctuation out."""
        examples = list(examples)
        scores: dict[str, Any] = Scorer.score_deps(
            examples, "dep", getter=_label, ignore_labels=["p", "punct"]
        )
        scores |= Scorer.score_spans(examples, "sents", has_annotation=_has_sentences)
        for attribute in "pos", "tag", "morph", "lemma":
            scores |= Scorer.score_token_attr(examples, attribute, getter=_attribute_id)
        return scores

    # Saving and loading

    def to_bytes(self, **_: Any) -> bytes:
        source, _model = self._open()
        path = model_path(source.name)
        content = path.read_bytes()
        check_unchanged(path, source.checksum, content)
        return content

    def from_bytes(self, content: bytes, **_: Any) -> "Component":
        self._scratch = TemporaryDirectory()
        Path(self._scratch.name, _MODEL_FILE).write_bytes(content)
        return self.from_disk(self._scratch.name)

    def to_disk(self, path: str | Path, **_: Any) -> None:
        content = self.to_bytes()
        Path(path).mkdir(parents=True, exist_ok=True)
        with atomic_output(Path(path, _MODEL_FILE)) as stream:
            stream.write(content)

    def from_disk(self, path: str | Path, **_: Any) -> "Component":
        saved_model = Path(path, _MODEL_FILE)
        if saved_model.exists():  # or else the configuration names the model
            self._model_name = str(saved_model.absolute())
            self._opened = None
        self._open()
        return self


def _label(token: Token, attribute: str) -> str:
    return str(token.dep_).lower()  # so that ROOT is root


def _attribute_id(token: Token, attribute: str) -> int:
    return token.morph.key if attribute == "morph" else int(getattr(token, attribute))


def _has_sentences(doc: Doc) -> bool:
    return bool(doc.has_annotation("SENT_START"))


def _raise(name: str, component: Component, docs: list[Doc], error: Exception) -> NoReturn:
    raise error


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
    """spaCy calls this with the component's settings, which saved pipelines hold by these names."""
    max_words = min(max_words, LONGEST_SENTENCE)
    options = Options(language=language, max_words=max_words, confidence=confidence)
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
