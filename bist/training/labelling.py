"""Beyond the paper: a teacher's labels for an even sample of any amount of text, made once."""

import hashlib
import logging
import time
from collections import Counter
from collections.abc import Generator, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from bist.core.errors import BistError
from bist.core.sentence import HEAD, Sentence
from bist.core.word import EMPTY
from bist.formats.conll import Block
from bist.formats.documents import BadRow
from bist.formats.files import STANDARD_STREAM, Digest, FilePath
from bist.formats.output import locked_folder
from bist.formats.sources import sources_of
from bist.formats.text import Passage
from bist.parsing.choosing import Choice
from bist.parsing.items import Unreadable
from bist.parsing.models import ModelSource
from bist.parsing.options import Options
from bist.parsing.parts import Parts
from bist.parsing.pipeline import sentences_in, split_window
from bist.parsing.reading import Item, Reader
from bist.parsing.running import Cores, in_order
from bist.parsing.windows import Window
from bist.training.history import duration
from bist.training.sources import GOLDEN_RATIO

logger = logging.getLogger(__name__)

_PART_CHARACTERS = 60_000  # a kill loses no more than this for each job
_PARTS_A_PASS = 200  # whose text is in memory
_LONGEST_SENTENCE = 80  # words; longer ones are mostly lists, or sentences that were run together
_CHARACTERS_A_WORD = 6


class Texts:
    """The passages of all files, dealt into parts of which each is a sample of the whole."""

    def __init__(self, files: Sequence[FilePath], options: Options, outdir: FilePath) -> None:
        """What lies within `outdir` is the run's own, even if a folder of text holds that."""
        self._options, own = options, Path(outdir).resolve()
        found = (
            s
            for s in sources_of(files, options.encoding)
            if s.file in files or own not in Path(str(s.file)).resolve().parents
        )
        self._sources = [source._replace(name="") for source in found]
        for path in (Path(str(source.file)) for source in self._sources):
            if str(path) == STANDARD_STREAM or (path.exists() and not path.is_file()):
                raise BistError(f"{path}: --text is read several times, so it cannot be a pipe")
        digest = hashlib.sha256()
        self.characters = sum(len(passage.text) for passage in self._passages(digest))
        if not self.characters:
            raise BistError(f"{files[0]}: there is no text")
        self.parts, self.checksum = -(-self.characters // _PART_CHARACTERS), digest.hexdigest()

    def _passages(self, digest: Digest | None = None) -> Iterator[Passage]:
        for item in (
            item
            for source in self._sources
            for item in Reader(self._options).files([source], digest)
        ):
            if isinstance(item, Block):
                raise BistError("--text takes text; give labelled CoNLL-U to train --silver")
            if isinstance(item, BadRow) and not self._options.skip_invalid:
                raise BistError(item.message)
            if isinstance(item, BadRow) and digest:  # the first pass
                logger.warning("%s; left out", item.message)
            elif isinstance(item, Passage) and item.text:
                yield item

    def windows(self, teacher: ModelSource) -> Iterator[Window]:
        for start in range(0, self.parts, _PARTS_A_PASS):
            parts: dict[int, list[str]] = {
                n: [] for n in range(self.parts)[start : start + _PARTS_A_PASS]
            }
            for number, passage in enumerate(self._passages()):
                parts.get(int(number * GOLDEN_RATIO % 1 * self.parts), []).append(passage.text)
            for texts in parts.values():
                items: list[Item] = [
                    Passage(t, n, opens="paragraph") for n, t in enumerate(dict.fromkeys(texts), 1)
                ]
                yield Window(
                    items, [Choice(teacher, self._options.language)] * len(items), "--text"
                )


def label(
    teacher: ModelSource, texts: Texts, options: Options, words: int, folder: Path, jobs: int
) -> Generator[Sentence, None, None]:
    """About so many words. Those that the folder holds are not labelled again."""
    options = replace(options, skip_invalid=True, max_words=_LONGEST_SENTENCE)
    parts, found, started = Parts(folder, options, with_spans=True), 0, time.monotonic()
    total = min(words, texts.characters // _CHARACTERS_A_WORD)
    with locked_folder(folder), Cores(jobs) as cores:
        for window, result in in_order(cores, texts.windows(teacher), partial(parts.work, cores)):
            for sentence in sentences_in(window, result()[0]):
                if sentence.rows[0][HEAD] != EMPTY:
                    found += len(sentence)
                    yield replace(sentence, provenance="")
                if found >= words:
                    return
            left = (time.monotonic() - started) * max(0, total - found) / max(found, 1)
            logger.info("labelled %d of about %d words; %s left", found, total, duration(left))


def count_forms(teacher: ModelSource, texts: Texts, options: Options, words: int) -> Counter[str]:
    """In about so many words, as the teacher cuts them, which is far quicker than labelling."""
    counts = Counter[str]()
    for window in texts.windows(teacher):
        for found in split_window(options, window):
            for sentence in () if isinstance(found, Unreadable) else found:
                counts.update(sentence.forms)
        if counts.total() >= words:
            break
    return counts
