"""Beyond the paper: a teacher's labels for an even sample of any amount of text, made once."""

import hashlib
import json
import logging
import time
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from functools import partial
from itertools import count
from pathlib import Path

from tqdm import tqdm

from bist.core.errors import BistError
from bist.core.sentence import HEAD, Sentence
from bist.core.settings import Settings
from bist.core.word import EMPTY
from bist.formats.conll import read_conll
from bist.formats.documents import BadRow
from bist.formats.files import STANDARD_STREAM, Digest, FilePath
from bist.formats.output import locked_folder, write_text
from bist.formats.text import Passage
from bist.parsing.items import Unreadable
from bist.parsing.models import ModelSource, OpenModel
from bist.parsing.options import Options
from bist.parsing.pipeline import Parsed, in_worker, parse_window
from bist.parsing.reading import Reader, sources_of
from bist.parsing.windows import Window
from bist.parsing.workers import ordered_map
from bist.training.history import duration
from bist.training.sources import GOLDEN_RATIO

logger = logging.getLogger(__name__)

_PART_CHARACTERS = 60_000  # a kill loses no more than this for each job
_PARTS_A_PASS = 200  # whose text is in memory
_LONGEST_SENTENCE = 80  # words; longer ones are mostly lists, or sentences that were run together
_RECORD = "made-of.json"
_REPORTS = 10


class Texts:
    """The passages of all files, dealt into parts of which each is a sample of the whole."""

    def __init__(self, files: Sequence[FilePath], options: Options, teacher: Settings) -> None:
        self._sources, self._options = sources_of(files), options
        for file, _ in self._sources:
            if file == STANDARD_STREAM or (
                Path(str(file)).exists() and not Path(str(file)).is_file()
            ):
                raise BistError(f"{file}: --text is read several times, so it cannot be a pipe")
        self._teacher, digest = teacher, hashlib.sha256()
        self.characters = sum(len(passage.text) for passage in self._passages(digest))
        if not self.characters:
            raise BistError(f"{files[0]}: there is no text")
        self.parts, self.checksum = -(-self.characters // _PART_CHARACTERS), digest.hexdigest()

    def _passages(self, digest: Digest | None = None) -> Iterator[Passage]:
        for source in self._sources:
            kind = self._options.format_of(source.file, default="text")
            reader = Reader(replace(self._options, input_format=kind), self._teacher)
            for item in reader.files([source], digest):
                if isinstance(item, BadRow) and not self._options.skip_invalid:
                    raise BistError(item.message)
                if isinstance(item, BadRow) and digest:  # the first pass
                    logger.warning("%s; left out", item.message)
                elif isinstance(item, Passage) and item.text:
                    yield item

    def windows(self, first: int) -> Iterator[Window]:
        """A window for each part from this one on."""
        for start in range(first, self.parts, _PARTS_A_PASS):
            end = min(start + _PARTS_A_PASS, self.parts)
            parts: dict[int, list[str]] = {number: [] for number in range(start, end)}
            for number, passage in enumerate(self._passages()):
                parts.get(int(number * GOLDEN_RATIO % 1 * self.parts), []).append(passage.text)
            for texts in parts.values():
                passages = enumerate(dict.fromkeys(texts), 1)
                yield Window(
                    [Passage(t, line, opens="paragraph") for line, t in passages], "--text"
                )


def _label(model: OpenModel, options: Options, window: Window) -> Parsed[str]:
    parsed = parse_window(model, options, window)
    sentences = (s for own in parsed.result if not isinstance(own, Unreadable) for s in own)
    text = "".join(s.to_conll() for s in sentences if s.rows[0][HEAD] != EMPTY)
    return Parsed(text, parsed.summary, [])


def label(
    teacher: ModelSource, texts: Texts, options: Options, words: int, folder: Path, jobs: int
) -> Iterator[Sentence]:
    """About so many words. Those that the folder holds are not labelled again."""
    with locked_folder(folder):
        _claim(folder, {"teacher": teacher.checksum, "text": texts.checksum, **asdict(options)})
        paths = (folder / f"{number:05}.conllu.gz" for number in count())
        made, found = list[Path](), 0
        while found < words and (path := next(paths)).exists():
            made.append(path)
            found += sum(map(len, read_conll(path)))
        if found:
            logger.info("labels: %s holds %d words already", folder, found)
        if found < words:
            options = replace(options, skip_invalid=True, max_words=_LONGEST_SENTENCE)
            step = partial(in_worker, _label, teacher, options)
            windows = texts.windows(len(made))
            results = map(step, windows) if jobs == 1 else ordered_map(step, windows, jobs)
            with _Progress(found, words, texts.parts - len(made)) as progress:
                for parsed in results:
                    write_text(path := folder / f"{len(made):05}.conllu.gz", [parsed.result])
                    made.append(path)
                    if progress.add(parsed.summary.words) >= words:
                        break
    return first_words((s for path in made for s in read_conll(path)), words)


def first_words(sentences: Iterator[Sentence], words: int) -> Iterator[Sentence]:
    for sentence in sentences:
        yield sentence
        if (words := words - len(sentence)) <= 0:
            return


def _claim(folder: Path, record: dict[str, object]) -> None:
    text, path = json.dumps(record, indent=0) + "\n", folder / _RECORD
    if path.exists() and any(folder.glob("*.gz")):
        lines = zip(path.read_text("utf-8").splitlines(), text.splitlines(), strict=False)
        if changed := [new.split('"')[1].replace("_", "-") for old, new in lines if old != new]:
            cause = f"these labels were made with another --{changed[0]}"
            raise BistError(f"{folder}: {cause}; delete them, or name another --outdir")
    write_text(path, [text])


class _Progress(tqdm):  # type: ignore[misc]
    """A bar on a terminal, and a few lines for a log."""

    def __init__(self, found: int, words: int, parts_left: int) -> None:
        super().__init__(
            desc="labelling", total=words, initial=found, unit=" words", leave=False, disable=None
        )
        self._first, self._found, self._words = found, found, words
        self._parts, self._parts_left, self._started = 0, parts_left, time.monotonic()

    def add(self, words: int) -> int:
        self._found, self._parts = self._found + words, self._parts + 1
        new = self._found - self._first
        self.total = total = min(self._words, self._first + new * self._parts_left // self._parts)
        self.update(words)
        steps = (_REPORTS * n // max(total, 1) for n in (self._found - words, self._found))
        if self.disable and new and (self._parts == 1 or len(set(steps)) > 1):
            left = (time.monotonic() - self._started) * max(0, total - self._found) / new
            logger.info(
                "labelled %d of about %d words; %s left", self._found, total, duration(left)
            )
        return self._found
