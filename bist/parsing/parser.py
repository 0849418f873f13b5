"""A trained model, ready to parse."""

import logging
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, islice
from typing import TYPE_CHECKING, Any, cast
from unicodedata import normalize

from bist.analysis.given import require_tags
from bist.contextual.record import TransformerRecord
from bist.core.errors import BistError, quote
from bist.core.sentence import TAG_COLUMNS, Sentence, blank_row, check_length
from bist.core.settings import Shape
from bist.formats.documents import NOT_IN_TEXT
from bist.formats.files import File, FilePath, count_line_ends, source_name
from bist.formats.output import protect_inputs
from bist.formats.sources import sources_of
from bist.formats.table_files import output_format_of
from bist.formats.text import Passage
from bist.languages.names import NAMES
from bist.parsing.choosing import Chooser, model_for
from bist.parsing.items import Unreadable, surely_ends
from bist.parsing.models import AUTO, ModelSource, Runtime, model_path, packaged_names
from bist.parsing.options import (
    DOCUMENT_FORMATS,
    LONGEST_SENTENCE,
    DocumentOptions,
    FileOptions,
    Options,
    TextOptions,
    WordOptions,
)
from bist.parsing.parts import write_parts
from bist.parsing.pipeline import parse_window, write_window
from bist.parsing.reading import Item, Reader
from bist.parsing.running import Cores, results_of
from bist.parsing.stages import opened
from bist.parsing.summary import Summary, warn
from bist.parsing.windows import cut_windows

if TYPE_CHECKING:
    from typing_extensions import Unpack

logger = logging.getLogger(__name__)

Words = Sentence | Sequence[str] | Sequence[tuple[str, str]]

_NOT_IN_A_CELL = re.compile("[\t\n\r\0\ud800-\udfff]")


@dataclass(frozen=True)
class Document:
    """A parsed text. Its `id` and `meta` are as they were given."""

    id: Any
    meta: dict[str, Any]
    sentences: list[Sentence]


class Parser:
    """Either kind of parser, or one for each language. Several threads may call its methods."""

    def __init__(
        self,
        model: FilePath = AUTO,
        *,
        gpu: bool = False,
        engine: str | None = None,
        contextual: FilePath | None = None,
        device: str = "cpu",
    ) -> None:
        runtime = Runtime.of(engine, gpu, contextual, device)
        self.__setstate__((None if model == AUTO else ModelSource.of(model, runtime), runtime))
        for name, is_given in ("--contextual", contextual), ("--device", device != "cpu"):
            if is_given and self._stages and not self._stages.model.has(TransformerRecord):
                logger.warning("%s has no effect: %s reads no transformer", name, model)

    def __getstate__(self) -> tuple[ModelSource | None, Runtime]:
        """No engine can cross to another process, so that one opens the file again."""
        return self._source, self._runtime

    def __setstate__(self, state: tuple[ModelSource | None, Runtime]) -> None:
        (self._source, self._runtime), self._warned = state, set[str]()
        self._stages = opened(self._source) if self._source else None
        self._shape = self._stages.model.shape if self._stages else Shape(tags="none")
        self._has_splitter = not self._stages or bool(self._stages.splitter)

    @property
    def kind(self) -> str:
        """Which parser this is: graph or transition."""
        return self._shape.parser

    @property
    def tags(self) -> str | None:
        """The tags that the input must have: xpos, upos, or None."""
        return self._shape.tags if self._shape.tags in TAG_COLUMNS else None

    @property
    def languages(self) -> list[str]:
        """The codes of the model's; for "auto", of those that have a fast model."""
        return (
            self._stages.languages if self._stages else [n for n in packaged_names() if n in NAMES]
        )

    def parse(
        self, sentences: Iterable[Words], *, jobs: int | None = 1, **options: "Unpack[WordOptions]"
    ) -> list[Sentence]:
        """Parse sentences, each a list of words, a list of (word, tag) pairs or a `Sentence`."""
        limit = options.pop("max_words", Options.max_words)  # here it may be of any size
        chosen = replace(Options.among(WordOptions, options), max_words=LONGEST_SENTENCE)
        checked = [self._sentence(words, number) for number, words in enumerate(sentences, 1)]
        for sentence in checked:
            check_length(sentence, limit)
        require_tags(checked, self._shape.tags)
        return [own for _, [own] in self._by_item(checked, "<sentences>", "conll", chosen, jobs)]

    def parse_text(
        self, text: str, *, jobs: int | None = 1, **options: "Unpack[TextOptions]"
    ) -> list[Sentence]:
        """Split running text and analyse it."""
        [sentences] = self.parse_texts([text], jobs=jobs, **options)
        return sentences

    def parse_texts(
        self, texts: Iterable[str], *, jobs: int | None = 1, **options: "Unpack[TextOptions]"
    ) -> list[list[Sentence]]:
        """The sentences of each text. Many texts at once are much faster than one by one."""
        chosen = _for_text(Options.among(TextOptions, options), texts)
        reader, items, lines = Reader(chosen, self._has_splitter), list[list[Passage]](), 0
        for number, text in enumerate(texts, 1):
            if not isinstance(text, str) or NOT_IN_TEXT.search(text):
                raise BistError(
                    f"text {number} must be a string, without NUL or half a surrogate pair"
                )
            # Lines are counted on from text to text, so that all sentences' ids differ.
            own = filter(None, reader.passages([text], "<text>"))
            items.append([passage._replace(line=lines + passage.line) for passage in own])
            lines += count_line_ends(text) + bool(text)
        parsed = self._by_item(
            chain.from_iterable(items), "<text>", chosen.text_format, chosen, jobs
        )
        found = iter([sentences for _, sentences in parsed])
        return [list(chain.from_iterable(islice(found, len(of_text)))) for of_text in items]

    def parse_documents(
        self,
        documents: Iterable[str | Mapping[str, Any]],
        *,
        jobs: int | None = 1,
        **options: "Unpack[DocumentOptions]",
    ) -> Iterator[Document]:
        """Yield each string or mapping as a parsed document, reading only a little ahead."""
        chosen = _for_text(Options.among(DocumentOptions, options), documents)
        items = Reader(chosen, self._has_splitter).given(documents)
        return _documents(self._by_item(items, "<documents>", "jsonl", chosen, jobs))

    def parse_file(
        self,
        source: File | Sequence[File],
        output: File,
        *,
        jobs: int | None = 1,
        **options: "Unpack[FileOptions]",
    ) -> Summary:
        """Parse files or folders in flat memory, as the commands do. "-" is stdin or stdout."""
        chosen = Options.among(FileOptions, options)
        given = source if isinstance(source, list | tuple) else [cast(File, source)]
        sources = sources_of(given, chosen.encoding)
        kind = output_format_of(output, chosen.output_format)
        files = [each.file for each in sources]
        # A table of documents would lose its other rows and fields by being replaced.
        is_alone = len(files) == 1 and not sources[0].name
        in_place = (
            files.pop() if is_alone and chosen.format_of(files[0]) not in DOCUMENT_FORMATS else None
        )
        models = [self._source.name] if self._source else packaged_names()
        protect_inputs(output, [*map(model_path, models), *files], in_place)
        chooser = self._chooser(chosen)

        def may_end(text: str) -> bool:
            return surely_ends(
                opened(chooser.latest or model_for("en", self._runtime)), chosen, text
            )

        reader = Reader(chosen, self._has_splitter, may_end)
        name = source_name(sources[0].file) if len(sources) == 1 else f"{len(sources)} files"
        windows = cut_windows(chooser(reader.files(sources)), name, is_file=True)
        with Cores(jobs) as cores:
            step = partial(write_window, chosen, kind != "conll")
            summary = write_parts(output, results_of(cores, step, windows), kind, chosen)
        summary.skipped += chooser.left_out.total()
        chooser.report()
        warn(chosen.idle(reader.formats), self._warned)
        warn(summary.warnings(), set(), name)
        return summary

    def _chooser(self, options: Options) -> Chooser:
        warn(options.check(self._stages.model) if self._stages else (), self._warned)
        return Chooser(self._source, self._runtime, options)

    def _by_item(
        self,
        items: Iterable[Item | None],
        source: str,
        kind: str,
        options: Options,
        jobs: int | None,
    ) -> Iterator[tuple[Item, list[Sentence]]]:
        chooser, total = self._chooser(options), Summary()
        warn(options.idle({kind}), self._warned)
        windows = cut_windows(chooser(items), source, is_file=kind == "jsonl")
        with Cores(jobs) as cores:
            for window, (by_item, summary) in results_of(
                cores, partial(parse_window, options), windows
            ):
                total.add(summary)
                for item, found in zip(window.items, by_item, strict=True):
                    yield item, [] if isinstance(found, Unreadable) else found
        chooser.report()
        warn(total.warnings(), self._warned, source)

    def _sentence(self, words: Words, number: int) -> Sentence:
        if isinstance(words, Sentence):
            if "\0" in "".join(words.forms):
                raise words.error("a word holds a NUL character")
            return words
        if isinstance(words, str):
            raise BistError(f"sentence {number} is a string; give each as a list of its words")
        rows = []
        for position, word in enumerate(words, 1):
            cells = word if isinstance(word, tuple | list) else (word, "_")
            if len(cells) != 2 or not all(map(_is_cell, cells)):
                raise BistError(
                    f"sentence {number}: {quote(str(word))} is neither a word nor a (word, tag)"
                    " pair; these must be strings, not empty, without tabs, line breaks or NUL"
                )
            rows.append(blank_row(position, normalize("NFC", cells[0])))
            rows[-1][TAG_COLUMNS[self.tags or "upos"]] = normalize("NFC", cells[1])
        return Sentence(rows, source="<sentences>", line=number)


def load(
    model: FilePath = AUTO,
    *,
    gpu: bool = False,
    engine: str | None = None,
    contextual: FilePath | None = None,
    device: str = "cpu",
) -> Parser:
    """Open a model file or a packaged model. "auto" takes one for each document's language."""
    return Parser(model, gpu=gpu, engine=engine, contextual=contextual, device=device)


def _for_text(options: Options, texts: object) -> Options:
    if isinstance(texts, str | Mapping) or options.input_format in ("conll", *DOCUMENT_FORMATS):
        raise BistError("give a list of texts, as text, lines or tokens")
    return options


def _documents(parsed: Iterator[tuple[Item, list[Sentence]]]) -> Iterator[Document]:
    document = None
    for item, sentences in parsed:
        if isinstance(item, Passage) and item.document and item.opens == "document":
            if document:
                yield document
            document = Document(item.document.id, dict(item.document.meta), [])
        if document:
            document.sentences.extend(sentences)
    if document:
        yield document


def _is_cell(text: object) -> bool:
    return isinstance(text, str) and bool(text) and not _NOT_IN_A_CELL.search(text)
