"""Which model parses each item: the one that is named, or else one for its document's language."""

import logging
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from itertools import chain
from typing import NamedTuple

from bist.contextual import hub
from bist.contextual.record import TransformerRecord
from bist.core.errors import BistError, error_at
from bist.core.sentence import FORM, Sentence
from bist.formats.conll import Block
from bist.formats.documents import BadRow
from bist.formats.text import Passage
from bist.languages.detection import SAMPLE_CHARACTERS, forget, likeliest_language, sure_language
from bist.languages.model_languages import stated_language
from bist.languages.names import language_name
from bist.parsing.models import MULTILINGUAL, ModelSource, Runtime, is_packaged, read_model
from bist.parsing.options import Options
from bist.parsing.reading import Item

logger = logging.getLogger(__name__)

_WAITING = 2000  # doubtful documents' items, which wait for one that is sure
_SAMPLED_ITEMS = 100
_LANG = re.compile(r"\s*#\s*lang\s*=(.*)")


class Choice(NamedTuple):
    model: ModelSource | None  # None for a bad row
    language: str | None = None  # if it is stated


class NoModel(BistError):
    pass


@cache
def model_for(language: str, runtime: Runtime) -> ModelSource:
    """A fast one; or else the multilingual one, if it needs no installing and no download."""
    if language != MULTILINGUAL and is_packaged(language):
        return ModelSource.of(language, runtime._replace(contextual=None, device="cpu"))
    cause = f"there is no fast model for {language_name(language)}"
    if not can_run_multilingual(runtime):
        install = "" if hub.is_installed() else "run pip install '.[ud]' in BIST's folder, and "
        raise NoModel(cause, f"{install}parse once with --model ud, which downloads 1.1 GB")
    return ModelSource.of(MULTILINGUAL, runtime)


def can_run_multilingual(runtime: Runtime) -> bool:
    if not hub.is_installed():
        return False
    record = read_model(MULTILINGUAL).section(TransformerRecord)
    return bool(runtime.contextual or hub.at_hand(record.name, record.revision))


class Chooser:
    """For one input."""

    def __init__(self, named: ModelSource | None, runtime: Runtime, options: Options) -> None:
        self._named, self._runtime, self._options = named, runtime, options
        self._seen = Counter[str]()  # the sure documents of each language
        self._missing: dict[str, NoModel] = {}
        self.left_out = Counter[str]()  # documents, by language
        self.latest = named

    def __call__(self, items: Iterable[Item | None]) -> Iterator[tuple[Item, Choice] | None]:
        """None is a pause."""
        if self._named:
            for item in items:
                stated = self._options.language or getattr(item, "language", None) or None
                yield None if item is None else (item, Choice(self._named, stated))
            return
        for item, language, is_stated in self._languages(items):
            if item is None or isinstance(item, BadRow):
                yield item and (item, Choice(None))
            elif model := self._model(language, item):
                self.latest = model
                yield item, Choice(model, language if is_stated else None)

    def _model(self, language: str, item: Block | Passage | Sentence) -> ModelSource | None:
        try:
            if language not in self._missing:
                return model_for(language, self._runtime)
        except NoModel as error:
            if not self._options.skip_invalid:
                if not item.document:
                    raise
                error.args = (
                    str(error_at(item.document.source, item.document.line or 1, str(error))),
                )
                raise
            self._missing[language] = error
        self.left_out[language] += _opens(item) or not self.left_out[language]
        return None

    def report(self) -> None:
        for language, count in self.left_out.items():
            logger.warning("%d document(s) are left out: %s", count, self._missing[language])

    def _languages(self, items: Iterable[Item | None]) -> Iterator[tuple[Item | None, str, bool]]:
        """A document's start decides. A doubtful one waits a while for others to follow."""
        waiting: list[list[Item]] = []  # the starts of documents; the last may still grow
        language, characters = "", 0  # of the document at hand, once it is sure; of its start
        for item in chain(items, [_END]):
            is_new = item is _END or (item is not None and _opens(item))
            is_stated = bool(stated := self._stated(item)) if item and item is not _END else False
            is_due = (
                item is None
                or item is _END
                or is_stated
                or sum(map(len, waiting[-1:])) > _SAMPLED_ITEMS
            )
            if waiting and (is_new or is_due or characters >= SAMPLE_CHARACTERS):
                if language := sure_language(_sample(waiting[-1]), self._seen):
                    self._seen[language] += 1
                    if self._seen.total() == 1 and not is_new:  # a long first one may be the only
                        forget()
                if self._seen or is_due or not is_new or len(waiting) > _WAITING:
                    yield from self._settled(waiting, language)
                    waiting = []
            if item is _END:
                return
            language = "" if is_new else language
            if item is not None and is_stated:
                self._seen[language := stated] += is_new or not self._seen[stated]
            if item is None or language or (isinstance(item, BadRow) and not waiting):
                yield item, language, is_stated
                continue
            if is_new or not waiting:
                waiting.append([])
                characters = 0
            waiting[-1].append(item)
            characters += len(_sample([item]))

    def _settled(self, waiting: list[list[Item]], last: str) -> Iterator[tuple[Item, str, bool]]:
        others: Mapping[str, int] = self._seen
        if not others and waiting[1:]:  # together they may be enough
            together = " ".join(map(_sample, waiting))
            others = {sure_language(together) or likeliest_language(together, {}): 1}
        for items in waiting:
            language = (
                last
                if last and items is waiting[-1]
                else likeliest_language(_sample(items), others)
            )
            yield from ((item, language, False) for item in items)

    def _stated(self, item: Item) -> str:
        lines = item.lines if isinstance(item, Block) else getattr(item, "comments", ())
        comments = (_LANG.match(line) for line in lines if "lang" in line)
        stated = next((stated_language(found[1]) for found in comments if found), "")
        return self._options.language or stated or getattr(item, "language", "")


_END = Passage("")


def _opens(item: Item) -> bool:
    if (
        isinstance(item, Block)
        and item.lines[0][:1] == "#"
        and any("newdoc" in line[:10] for line in item.lines)
    ):
        return True
    if isinstance(item, Sentence):
        return any("newdoc" in line[:10] for line in item.comments)
    return getattr(item, "opens", "") == "document"


def _sample(items: list[Item]) -> str:
    words: list[str] = []
    for item in items:
        if isinstance(item, Block):
            place = item.layout.index("FORM") if item.layout else FORM
            words += (
                c
                for line in item.lines
                if line[:1] != "#"
                for c in line.split("\t")[place : place + 1]
            )
        elif not isinstance(item, BadRow):
            words += item.forms if isinstance(item, Sentence) else [item.text[:SAMPLE_CHARACTERS]]
    return " ".join(words)
