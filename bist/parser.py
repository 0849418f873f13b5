"""A trained model, ready to parse."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from bist.conll import TAG_COLUMNS, Sentence, blank_row
from bist.errors import BistError, quote
from bist.files import FilePath, source_name, write_text
from bist.modelfile import malformed_model_errors, read_model
from bist.settings import GRAPH, TRANSITION
from bist.windows import (
    MAX_WORDS,
    WINDOW_WORDS,
    InputOptions,
    Summary,
    check_length,
    parse_window,
    read_windows,
    require_tags,
    summarise,
)

if TYPE_CHECKING:
    from bist.network import Network

logger = logging.getLogger(__name__)

Task = TypeVar("Task")
Result = TypeVar("Result")
Words = Sentence | Sequence[str] | Sequence[tuple[str, str]]

PACKAGED = {GRAPH: "en", TRANSITION: "en-transition"}
MAX_JOBS = 1024


def model_path(model: FilePath) -> Path:
    if model in PACKAGED.values():
        return Path(__file__).parent / "models" / f"{model}.bist"
    return Path(model)


def load_network(path: Path, gpu: bool) -> "Network":
    from bist import backend  # these load DyNet, which `import bist` must not
    from bist.network import Network

    stored = read_model(path).for_parsing()
    backend.start(gpu)
    with malformed_model_errors(path):
        return Network(stored)


def load(model: FilePath, *, gpu: bool = False) -> "Parser":
    """Open a model file, or one of the packaged English models, "en" and "en-transition"."""
    return Parser(model, gpu=gpu)


class Parser:
    """Either kind of parser. Its methods may be called from several threads."""

    def __init__(self, model: FilePath, *, gpu: bool = False) -> None:
        path = model_path(model)
        self._network = load_network(path, gpu)
        self._reopen = partial(Parser, path.absolute(), gpu=gpu)
        self._load_in_worker = partial(load_network, path.absolute(), gpu)

    def __reduce__(self) -> tuple[Callable[[], "Parser"], tuple[()]]:
        """Nothing of DyNet's can cross to another process, so that one opens the file again."""
        return self._reopen, ()

    @property
    def kind(self) -> str:
        """Which parser this is: graph or transition."""
        return self._network.settings.parser

    @property
    def tags(self) -> str | None:
        """The tags that the input must have: xpos, upos, or None."""
        tags = self._network.settings.tags
        return tags if tags in TAG_COLUMNS else None

    def parse(
        self, sentences: Iterable[Words], *, jobs: int = 1, max_words: int = MAX_WORDS
    ) -> list[Sentence]:
        """Parse sentences, each a list of words, a list of (word, tag) pairs or a `Sentence`."""
        checked = [self._sentence(words, number) for number, words in enumerate(sentences, 1)]
        for sentence in checked:
            check_length(sentence, max_words)
        require_tags(checked, self._network.settings.tags)
        summarise(self._network, checked).warn_of_unknown_tags("<sentences>")
        windows = self._map(type(self._network).parse, _windows(checked), jobs)
        return [sentence for window in windows for sentence in window]

    def parse_file(
        self,
        source: FilePath,
        output: FilePath,
        *,
        input_format: str = "conll",
        encoding: str = "utf-8",
        language: str = "en",
        max_words: int = MAX_WORDS,
        skip_invalid: bool = False,
        jobs: int = 1,
    ) -> Summary:
        """Parse a file of any size in flat memory, as the commands do. "-" is stdin or stdout."""
        options = InputOptions(input_format, encoding, language, max_words, skip_invalid)
        parse = partial(parse_window, options=options)
        summary = Summary()

        def texts() -> Iterator[str]:
            for window in self._map(parse, read_windows(source, options), jobs):
                for fault in window.faults:
                    logger.warning("%s", fault)
                summary.add(window.summary)
                yield window.text

        write_text(output, texts(), encoding)
        summary.warn_of_unknown_tags(source_name(source))
        return summary

    def _map(
        self, function: Callable[["Network", Task], Result], tasks: Iterable[Task], jobs: int
    ) -> Iterator[Result]:
        check_jobs(jobs)
        if jobs == 1:
            return (function(self._network, task) for task in tasks)
        from bist.workers import ordered_map  # multiprocessing would slow every start

        return ordered_map(self._load_in_worker, function, tasks, jobs)

    def _sentence(self, words: Words, number: int) -> Sentence:
        if isinstance(words, Sentence):
            return words
        if isinstance(words, str):
            raise BistError(f"sentence {number} is a string; give each as a list of its words")
        rows = []
        for position, word in enumerate(words, 1):
            cells = word if isinstance(word, tuple | list) else (word, "_")
            if len(cells) != 2 or not all(map(_is_cell, cells)):
                raise BistError(
                    f"sentence {number}: {quote(str(word))} is neither a word nor a (word, tag)"
                    " pair; these must be strings, not empty, without tabs or line breaks"
                )
            rows.append(blank_row(position, cells[0]))
            rows[-1][TAG_COLUMNS[self.tags or "upos"]] = cells[1]
        return Sentence(rows, source="<sentences>", line=number)


def check_jobs(jobs: int) -> None:
    if not 1 <= jobs <= MAX_JOBS:
        raise BistError(f"--jobs must be between 1 and {MAX_JOBS}, not {jobs}")


def _is_cell(text: object) -> bool:
    return isinstance(text, str) and bool(text) and not {"\t", "\n", "\r"}.intersection(text)


def _windows(sentences: list[Sentence]) -> Iterator[list[Sentence]]:
    start = words = 0
    for end, sentence in enumerate(sentences, 1):
        words += len(sentence)
        if words >= WINDOW_WORDS or end == len(sentences):
            yield sentences[start:end]
            start, words = end, 0
