"""A trained model, ready to parse."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import partial
from itertools import chain, islice, tee
from typing import Any, cast
from unicodedata import normalize

from bist.analysis.given import require_tags
from bist.core.errors import BistError, quote
from bist.core.sentence import TAG_COLUMNS, Sentence, blank_row, check_length
from bist.formats.documents import NOT_IN_TEXT
from bist.formats.files import File, FilePath, count_line_ends, source_name
from bist.formats.modelfile import model_path
from bist.formats.output import protect_inputs, write_text
from bist.formats.table import output_format_of, write_as
from bist.formats.text import Passage
from bist.parsing.items import Unreadable, surely_ends
from bist.parsing.models import ModelSource
from bist.parsing.options import LONGEST_SENTENCE, Options, check_jobs
from bist.parsing.pipeline import Result, Step, gathered, in_worker, parse_to_text, parse_window
from bist.parsing.reading import Item, Reader, sources_of
from bist.parsing.summary import Summary, report
from bist.parsing.windows import Window, cut_windows

Words = Sentence | Sequence[str] | Sequence[tuple[str, str]]

_NOT_IN_A_CELL = re.compile("[\t\n\r\0\ud800-\udfff]")

# Which of the `Options` each kind of input takes.
_ALWAYS = {"language", "max_words", "confidence", "constraints"}
_OF_WORDS = _ALWAYS | {"retag", "keep_arcs"}
_OF_TEXTS = _ALWAYS | {"input_format", "line_breaks", "offsets"}
_OF_DOCUMENTS = _OF_TEXTS | {"text_field", "id_field", "skip_invalid", "id_prefix"}
_OF_FILES = {option.name for option in fields(Options)}


@dataclass(frozen=True)
class Document:
    """A parsed text. Its `id` and `meta` are as they were given."""

    id: Any
    meta: dict[str, Any]
    sentences: list[Sentence]


def load(
    model: FilePath,
    *,
    gpu: bool = False,
    engine: str = "dynet",
    contextual: FilePath | None = None,
    device: str = "cpu",
) -> "Parser":
    """Open a model file, or a packaged model: "en", "en-transition" or "ud"."""
    return Parser(model, gpu=gpu, engine=engine, contextual=contextual, device=device)


class Parser:
    """Either kind of parser. Its methods may be called from several threads."""

    def __init__(
        self,
        model: FilePath,
        *,
        gpu: bool = False,
        engine: str = "dynet",
        contextual: FilePath | None = None,
        device: str = "cpu",
    ) -> None:
        self.__setstate__(ModelSource.of(model, engine, gpu, contextual, device))

    def __getstate__(self) -> ModelSource:
        """No engine can cross to another process, so that one opens the file again."""
        return self._source

    def __setstate__(self, source: ModelSource) -> None:
        self._source, self._model = source, source.open()
        self._settings = self._model.analyser.settings
        self._warned: set[str] = set()

    @property
    def kind(self) -> str:
        """Which parser this is: graph or transition."""
        return self._settings.parser

    @property
    def tags(self) -> str | None:
        """The tags that the input must have: xpos, upos, or None."""
        return self._settings.tags if self._settings.tags in TAG_COLUMNS else None

    @property
    def languages(self) -> list[str]:
        """Their codes, if the model tells languages apart."""
        return self._model.analyser.vocabulary.languages

    def parse(self, sentences: Iterable[Words], *, jobs: int = 1, **options: Any) -> list[Sentence]:
        """Parse sentences, each a list of words, a list of (word, tag) pairs or a `Sentence`."""
        limit = options.pop("max_words", Options.max_words)  # here it may be of any size
        chosen = replace(Options.among(_OF_WORDS, options), max_words=LONGEST_SENTENCE)
        checked = [self._sentence(words, number) for number, words in enumerate(sentences, 1)]
        for sentence in checked:
            check_length(sentence, limit)
        require_tags(checked, self._settings.tags)
        windows = cut_windows(checked, "<sentences>", is_file=False)
        return [
            sentence for [sentence] in self._by_item(windows, "<sentences>", "conll", chosen, jobs)
        ]

    def parse_text(self, text: str, **options: Any) -> list[Sentence]:
        """Split running text and analyse it. The options are those of `parse_texts`."""
        [sentences] = self.parse_texts([text], **options)
        return sentences

    def parse_texts(
        self, texts: Iterable[str], *, jobs: int = 1, **options: Any
    ) -> list[list[Sentence]]:
        """The sentences of each text. Many texts at once are much faster than one by one."""
        chosen = _for_text(Options.among(_OF_TEXTS, options), texts)
        reader, items, lines = Reader(chosen, self._settings), list[list[Passage]](), 0
        for number, text in enumerate(texts, 1):
            if not isinstance(text, str) or NOT_IN_TEXT.search(text):
                raise BistError(
                    f"text {number} must be a string, without NUL or half a surrogate pair"
                )
            # Lines are counted on from text to text, so that all sentences' ids differ.
            own = filter(None, reader.passages([text], "<text>"))
            items.append([passage._replace(line=lines + passage.line) for passage in own])
            lines += count_line_ends(text) + bool(text)
        windows = cut_windows(chain.from_iterable(items), "<text>", is_file=False)
        found = iter(list(self._by_item(windows, "<text>", chosen.text_format, chosen, jobs)))
        return [list(chain.from_iterable(islice(found, len(of_text)))) for of_text in items]

    def parse_documents(
        self, documents: Iterable[str | Mapping[str, Any]], *, jobs: int = 1, **options: Any
    ) -> Iterator[Document]:
        """Yield each string or mapping as a parsed document, reading only a little ahead."""
        chosen = _for_text(Options.among(_OF_DOCUMENTS, options), documents)
        items, again = tee(filter(None, Reader(chosen, self._settings).given(documents)))
        windows = cut_windows(items, "<documents>", is_file=True)
        return _documents(self._by_item(windows, "<documents>", "jsonl", chosen, jobs), again)

    def parse_file(
        self, source: File | Sequence[File], output: File, *, jobs: int = 1, **options: Any
    ) -> Summary:
        """Parse files or folders in flat memory, as the commands do. "-" is stdin or stdout."""
        chosen = Options.among(_OF_FILES, options)
        sources = sources_of(source if isinstance(source, list | tuple) else [cast(File, source)])
        formats = {chosen.format_of(each.file) for each in sources}
        kind = output_format_of(output, chosen.output_format)
        files = [each.file for each in sources]
        # A table of documents would lose its other rows and fields by being replaced.
        in_place = (
            files.pop()
            if len(files) == 1 and not (sources[0].name or formats & {"jsonl", "csv"})
            else None
        )
        protect_inputs(output, [model_path(self._source.name), *files], in_place)
        chosen.check(self._model.analyser, formats, self._warned)
        reader = Reader(chosen, self._settings, partial(surely_ends, self._model, chosen))
        name = source_name(sources[0].file) if len(sources) == 1 else f"{len(sources)} files"
        summary, windows = Summary(), cut_windows(reader.files(sources), name, is_file=True)
        if kind == "conll":
            write_text(
                output, self._run(parse_to_text, windows, chosen, jobs, summary), chosen.encoding
            )
        else:
            items = chain.from_iterable(self._run(parse_window, windows, chosen, jobs, summary))
            readable = (found for found in items if not isinstance(found, Unreadable))
            write_as(output, chain.from_iterable(readable), kind, chosen.encoding)
        report(summary, name, self._model.analyser.vocabulary, set())
        return summary

    def _by_item(
        self, windows: Iterable[Window], source: str, kind: str, options: Options, jobs: int
    ) -> Iterator[list[Sentence]]:
        options.check(self._model.analyser, [kind], self._warned)
        for window in self._run(parse_window, windows, options, jobs, summary := Summary()):
            yield from ([] if isinstance(found, Unreadable) else found for found in window)
        report(summary, source, self._model.analyser.vocabulary, self._warned)

    def _run(
        self,
        step: Step[Result],
        windows: Iterable[Window],
        options: Options,
        jobs: int,
        summary: Summary,
    ) -> Iterator[Result]:
        check_jobs(jobs)
        if jobs == 1:
            return gathered(map(partial(step, self._model, options), windows), summary)
        from bist.parsing.workers import ordered_map  # multiprocessing would slow every start

        return gathered(
            ordered_map(partial(in_worker, step, self._source, options), windows, jobs), summary
        )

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


def _for_text(options: Options, texts: object) -> Options:
    if isinstance(texts, str | Mapping) or options.input_format in ("conll", "jsonl", "csv"):
        raise BistError("give a list of texts, as text, lines or tokens")
    return options


def _documents(parsed: Iterator[list[Sentence]], items: Iterator[Item]) -> Iterator[Document]:
    document = None
    for sentences, item in zip(parsed, items, strict=True):
        if isinstance(item, Passage) and item.heading and item.opens == "document":
            if document:
                yield document
            document = Document(item.heading.id, dict(item.heading.meta), [])
        if document:
            document.sentences.extend(sentences)
    if document:
        yield document


def _is_cell(text: object) -> bool:
    return isinstance(text, str) and bool(text) and not _NOT_IN_A_CELL.search(text)
