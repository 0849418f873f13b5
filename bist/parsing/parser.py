"""A trained model, ready to parse."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, islice
from typing import Any

from bist.analysis.given import require_tags
from bist.core.errors import BistError, quote
from bist.core.sentence import MAX_WORDS, TAG_COLUMNS, Sentence, blank_row, check_length
from bist.formats.files import File, FilePath, source_name
from bist.formats.modelfile import model_path
from bist.formats.output import protect_inputs, write_text
from bist.parsing.models import ModelSource
from bist.parsing.options import LONGEST_SENTENCE, Options, check_jobs
from bist.parsing.pipeline import ParsedWindow, gathered, parse_window
from bist.parsing.summary import Summary, report
from bist.parsing.windows import Item, Window, cut_windows, passages, read_windows

Words = Sentence | Sequence[str] | Sequence[tuple[str, str]]

_NOT_IN_A_CELL = re.compile("[\t\n\r\0\ud800-\udfff]")
_NOT_IN_TEXT = re.compile("[\0\ud800-\udfff]")


def load(
    model: FilePath, *, gpu: bool = False, engine: str = "dynet", contextual: FilePath | None = None
) -> "Parser":
    """Open a model file, or one of the packaged English models, "en" and "en-transition"."""
    return Parser(model, gpu=gpu, engine=engine, contextual=contextual)


class Parser:
    """Either kind of parser. Its methods may be called from several threads."""

    def __init__(
        self,
        model: FilePath,
        *,
        gpu: bool = False,
        engine: str = "dynet",
        contextual: FilePath | None = None,
    ) -> None:
        self.__setstate__(ModelSource.of(model, engine, gpu, contextual))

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

    def parse(
        self,
        sentences: Iterable[Words],
        *,
        jobs: int = 1,
        max_words: int = MAX_WORDS,
        retag: bool = False,
        confidence: bool = False,
        keep_arcs: bool = False,
    ) -> list[Sentence]:
        """Parse sentences, each a list of words, a list of (word, tag) pairs or a `Sentence`."""
        checked = [self._sentence(words, number) for number, words in enumerate(sentences, 1)]
        for sentence in checked:
            check_length(sentence, max_words)
        require_tags(checked, self._settings.tags)
        options = Options(
            max_words=LONGEST_SENTENCE, retag=retag, confidence=confidence, keep_arcs=keep_arcs
        )
        return [sentence for [sentence] in self._parse_items(checked, "<sentences>", options, jobs)]

    def parse_text(self, text: str, **options: Any) -> list[Sentence]:
        """Split running text and analyse it. The options are those of `parse_texts`."""
        [sentences] = self.parse_texts([text], **options)
        return sentences

    def parse_texts(
        self,
        texts: Iterable[str],
        *,
        input_format: str = "text",
        language: str | None = None,
        offsets: bool = False,
        confidence: bool = False,
        max_words: int = MAX_WORDS,
        jobs: int = 1,
    ) -> list[list[Sentence]]:
        """The sentences of each text. Many texts at once are much faster than one by one."""
        if isinstance(texts, str) or input_format == "conll":
            raise BistError("parse_texts takes a list of texts, as text, lines or tokens")
        options = Options(
            input_format, "utf-8", language, max_words, offsets=offsets, confidence=confidence
        )
        items: list[list[Item]] = []
        for number, text in enumerate(texts, 1):
            if not isinstance(text, str) or _NOT_IN_TEXT.search(text):
                raise BistError(
                    f"text {number} must be a string, without NUL or half a surrogate pair"
                )
            items.append(list(filter(None, passages([text], "<text>", options, self._settings))))
        found = iter(self._parse_items(chain.from_iterable(items), "<text>", options, jobs))
        return [list(chain.from_iterable(islice(found, len(of_text)))) for of_text in items]

    def parse_file(
        self,
        source: File,
        output: File,
        *,
        input_format: str = "conll",
        encoding: str = "utf-8",
        language: str | None = None,
        max_words: int = MAX_WORDS,
        skip_invalid: bool = False,
        jobs: int = 1,
        retag: bool = False,
        offsets: bool = False,
        confidence: bool = False,
        keep_arcs: bool = False,
        id_prefix: str = "",
    ) -> Summary:
        """Parse a file of any size in flat memory, as the commands do. "-" is stdin or stdout."""
        reading = input_format, encoding, language, max_words, skip_invalid
        options = Options(*reading, retag, offsets, confidence, keep_arcs, id_prefix)
        protect_inputs(output, [model_path(self._source.name)], in_place=source)
        summary, windows = Summary(), read_windows(source, options, self._settings)
        parsed = self._parse_windows(windows, options, jobs, summary, as_text=True)
        write_text(output, (window.text for window in parsed), encoding)
        report(summary, source_name(source), self._model.analyser.vocabulary, set())
        return summary

    def _parse_items(
        self, items: Iterable[Item], source: str, options: Options, jobs: int
    ) -> list[list[Sentence]]:
        summary, windows = Summary(), cut_windows(items, source, is_file=False)
        parsed = self._parse_windows(windows, options, jobs, summary, as_text=False)
        sentences = [of_item for window in parsed for of_item in window.sentences]
        report(summary, source, self._model.analyser.vocabulary, self._warned)
        return sentences

    def _parse_windows(
        self,
        windows: Iterable[Window],
        options: Options,
        jobs: int,
        summary: Summary,
        as_text: bool,
    ) -> Iterator[ParsedWindow]:
        check_jobs(jobs)
        options.check(self._settings, bool(self._model.analyser.calibration), self._warned)
        if jobs == 1:
            return gathered(
                map(partial(parse_window, self._model, options, as_text), windows), summary
            )
        from bist.parsing.workers import ordered_map  # multiprocessing would slow every start

        in_worker = partial(parse_window, self._source, options, as_text)
        return gathered(ordered_map(in_worker, windows, jobs), summary)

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
            rows.append(blank_row(position, cells[0]))
            rows[-1][TAG_COLUMNS[self.tags or "upos"]] = cells[1]
        return Sentence(rows, source="<sentences>", line=number)


def _is_cell(text: object) -> bool:
    return isinstance(text, str) and bool(text) and not _NOT_IN_A_CELL.search(text)
