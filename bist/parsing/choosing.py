"""Which model parses each segment: the named one, or else one for its document's language."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from functools import cache, lru_cache
from itertools import chain
from typing import NamedTuple

from bist.contextual import hub
from bist.contextual.record import TransformerRecord
from bist.core.document import key_and_value
from bist.core.errors import BistError, error_at
from bist.formats.segment import PAUSE, Pause, Segment
from bist.languages.detection import (
    SAMPLE_CHARACTERS,
    likeliest_language,
    sure_language,
    unload_detector,
)
from bist.languages.model_languages import language_in_name, stated_language
from bist.languages.names import NAMES, language_name
from bist.parsing.models import MULTILINGUAL, ModelSource, Runtime, is_packaged, read_model
from bist.parsing.options import Options

logger = logging.getLogger(__name__)

_MOST_WAITING_DOCUMENTS = 2000  # doubtful ones, which wait for one whose language is sure
_SAMPLED_SEGMENTS = 100  # of a document's start
_END = Segment("")  # follows the last segment


class Choice(NamedTuple):
    model: ModelSource | None  # None for a segment that holds an error
    language: str | None = None  # if it is stated


class NoModel(BistError):
    """No model can run for a language."""


class _Identified(NamedTuple):
    segment: Segment
    language: str
    is_stated: bool = False  # by an option, a comment or a file's name, and not guessed


@cache
def model_for(language: str, runtime: Runtime) -> ModelSource:
    """Return the language's fast model, or else the multilingual one if that is ready to run."""
    if language != MULTILINGUAL and is_packaged(language):
        return ModelSource.of(language, runtime._replace(contextual=None, device="cpu"))
    cause = f"there is no fast model for {language_name(language)}"
    if not can_run_multilingual(runtime):
        install = "" if hub.is_installed() else "run pip install '.[ud]' in BIST's folder, and "
        raise NoModel(cause, f"{install}parse once with --model ud, which downloads 1.1 GB")
    return ModelSource.of(MULTILINGUAL, runtime)


def can_run_multilingual(runtime: Runtime) -> bool:
    """Whether it would run without installing or downloading anything."""
    if not hub.is_installed():
        return False
    record = read_model(MULTILINGUAL).section(TransformerRecord)
    return bool(runtime.contextual or hub.local_folder(record.name, record.revision))


class Chooser:
    """Chooses the models for one input."""

    def __init__(self, named: ModelSource | None, runtime: Runtime, options: Options) -> None:
        self.options = options
        self.left_out = Counter[str]()  # documents without a model, by language
        self._named = named
        self._runtime = runtime
        self._latest_model = named
        self._sure_documents = Counter[str]()  # by language
        self._missing: dict[str, NoModel] = {}  # why a language's documents are left out

    def assign_models(
        self, segments: Iterable[Segment | Pause]
    ) -> Iterator[tuple[Segment, Choice] | Pause]:
        if self._named:
            for segment in segments:
                if segment is PAUSE:
                    yield PAUSE
                else:
                    language = self.options.language or _language_of_file(segment) or None
                    yield segment, Choice(self._named, language)
            return
        for item in self._languages(segments):
            if item is PAUSE:
                yield PAUSE
            elif item.segment.error:
                yield item.segment, Choice(None)
            else:
                model = self._model(item.language, item.segment)
                if model:
                    self._latest_model = model
                    yield item.segment, Choice(model, item.language if item.is_stated else None)

    def likely_model(self) -> ModelSource:
        """The model that the next segment will probably get."""
        return self._latest_model or model_for("en", self._runtime)

    def warn_of_left_out(self) -> None:
        for language, count in self.left_out.items():
            logger.warning("%d document(s) are left out: %s", count, self._missing[language])

    def _model(self, language: str, segment: Segment) -> ModelSource | None:
        """Return its model. If there is none, --skip-invalid leaves the document out."""
        if language not in self._missing:
            try:
                return model_for(language, self._runtime)
            except NoModel as error:
                document = segment.document
                if self.options.skip_invalid:
                    self._missing[language] = error
                elif document:  # add its place to the message
                    error.args = error_at(document.source, document.line or 1, str(error)).args
                    raise
                else:
                    raise
        if segment.starts_document or not self.left_out[language]:
            self.left_out[language] += 1
        return None

    def _languages(self, segments: Iterable[Segment | Pause]) -> Iterator[_Identified | Pause]:
        """A document's start decides. A doubtful one waits a while for others to follow."""
        waiting: list[list[Segment]] = []  # the starts of documents; the last may still grow
        language = ""  # of the document at hand, once it is sure
        characters = 0  # of its start
        sure = self._sure_documents
        for segment in chain(segments, [_END]):
            if segment is PAUSE or segment is _END:
                is_new = segment is _END
                stated = ""
                is_due = True
            else:
                is_new = segment.starts_document
                stated = self._stated(segment)
                is_due = bool(stated or (waiting and len(waiting[-1]) > _SAMPLED_SEGMENTS))

            if waiting and (is_new or is_due or characters >= SAMPLE_CHARACTERS):
                language = sure_language(_sample(waiting[-1]), sure)
                if language:
                    sure[language] += 1
                    if sure.total() == 1 and not is_new:  # a long first one may be the only one
                        unload_detector()
                if sure or is_due or not is_new or len(waiting) > _MOST_WAITING_DOCUMENTS:
                    yield from self._resolved(waiting, language)
                    waiting = []

            if segment is _END:
                return
            if segment is PAUSE:
                yield PAUSE
                continue
            if stated:
                language = stated
                if is_new or not sure[stated]:
                    sure[stated] += 1
            elif is_new:
                language = ""
            if language or (segment.error and not waiting):
                yield _Identified(segment, language, bool(stated))
                continue
            if is_new or not waiting:
                waiting.append([])
                characters = 0
            waiting[-1].append(segment)
            characters += len(_sample([segment]))

    def _resolved(self, waiting: list[list[Segment]], last_language: str) -> Iterator[_Identified]:
        """The waiting segments with their likeliest languages. The last document's may be sure."""
        others: Mapping[str, int] = self._sure_documents
        if not others and len(waiting) > 1:  # together they may be enough
            together = " ".join(map(_sample, waiting))
            others = {sure_language(together) or likeliest_language(together, {}): 1}
        for segments in waiting:
            if last_language and segments is waiting[-1]:
                language = last_language
            else:
                language = likeliest_language(_sample(segments), others)
            for segment in segments:
                yield _Identified(segment, language)

    def _stated(self, segment: Segment) -> str:
        values = (value for key, value in map(key_and_value, segment.comments) if key == "lang")
        commented = stated_language(next(values, None))
        return self.options.language or commented or _language_of_file(segment)


def _language_of_file(segment: Segment) -> str:
    """The language in a name such as de_gsd-ud-test.conllu. A text's name must have "-ud-" too."""
    is_in_table = segment.document and segment.document.line  # only a table's rows have lines
    if segment.lines or (segment.text and "-ud-" in segment.source and not is_in_table):
        return _language_in(segment.source)
    return ""


@lru_cache(1)
def _language_in(file_name: str) -> str:
    language = language_in_name(file_name)
    return language if language in NAMES else ""


def _sample(segments: list[Segment]) -> str:
    texts = []
    for segment in segments:
        if segment.text is not None:
            texts.append(segment.text[:SAMPLE_CHARACTERS])
            continue
        wording = segment.wording()
        if wording:
            texts.append(wording)
    return " ".join(texts)
