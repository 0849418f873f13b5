"""A corpus as parts that any process can parse, and the record of what is done.

Finished parts wait under OUTDIR/.bist, named by their content. When a file's last part is there,
the parts become its output, and a stamp records the model, the options and the input that gave it.
"""

import hashlib
import os
import shutil
import stat
import urllib.parse
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from bist.core.errors import BistError, quote
from bist.core.settings import Settings
from bist.formats.conll import readable_sentences
from bist.formats.files import checksum, compression_of
from bist.formats.output import write_text
from bist.formats.table import output_format_of, write_as
from bist.parsing.models import ModelSource
from bist.parsing.options import Options
from bist.parsing.pipeline import Parsed, in_worker, parse_to_text
from bist.parsing.reading import Reader, Source, sources_of
from bist.parsing.windows import Window, cut_windows

WINDOWS_IN_A_PART = 2


@dataclass(frozen=True)
class Job:
    """What all files share."""

    model: ModelSource
    settings: Settings
    options: Options
    outdir: Path
    suffix: str | None = None
    unique_ids: bool = False


class Part(NamedTuple):
    windows: list[Window]
    target: Path


def output_names(files: Sequence[str], suffix: str | None = None) -> dict[Source, Path]:
    """Each input's name under the output folder: its own, with folders if another has it too."""
    paths = list(dict.fromkeys(os.path.abspath(file) for file in files))
    # A file that is named itself stays what it is to `parse` alone; a folder's are documents.
    names = {
        Source(file, name * (file not in paths)): Path(name)
        for file, name in sources_of(paths, named=True)
    }
    if len(set(names.values())) < len(names):
        raise BistError("two inputs would have the same output; parse them in separate calls")
    if suffix is None:
        return names
    if os.sep in suffix:
        raise BistError(f"--suffix may not name a folder: {quote(suffix)}")
    stems = {
        s: (n.with_suffix("") if compression_of(n) else n).with_suffix("") for s, n in names.items()
    }
    # a.txt and a.md keep their own endings, or they would share an output.
    counts = Counter(map(str, stems.values()))
    names = {
        s: Path(f"{stem if counts[str(stem)] == 1 else names[s]}{suffix}")
        for s, stem in stems.items()
    }
    if len(set(names.values())) < len(names):
        raise BistError("--suffix would give two files the same name")
    return names


class CorpusFile:
    def __init__(self, job: Job, source: Source, name: Path) -> None:
        self.job, self.source, self.output = job, Path(str(source.file)), job.outdir / name
        if not stat.S_ISREG(self.source.stat().st_mode):  # which raises for a missing file
            raise BistError(f"{self.source}: not a regular file; for a pipe, use the parse command")
        self._input, self._state = source, _state_of(self.source)
        self._kind = output_format_of(name if job.suffix else "", job.options.output_format)
        has_offsets = job.options.offsets or (
            self._kind != "conll" and job.options.format_of(self.source) != "conll"
        )
        self.options = replace(job.options, offsets=has_offsets)
        if job.unique_ids:
            own = urllib.parse.quote(os.fsencode(name), safe="").replace("%2F", ":")
            self.options = replace(self.options, id_prefix=f"{job.options.id_prefix}{own}:")
        self._checksum, key = "", _digest(str(name))
        self._recipe = f"{job.model.checksum} {job.model.engine} {source.name} {self.options}"
        self._stamp = job.outdir / ".bist" / f"{key}.done"
        self._folder = job.outdir / ".bist" / key
        self._targets: list[Path] = []

    def _stamp_text(self) -> str:
        return f"{_digest(self._recipe + self._checksum)} {self.output.stat().st_size}\n"

    def is_done(self) -> bool:
        if not (self._stamp.exists() and self.output.exists()):
            return False
        self._checksum = checksum(self.source)
        return self._stamp.read_text() == self._stamp_text()

    def parts(self) -> Iterator[Part]:
        """The windows are those of `parse`, so the output is too."""
        self._folder.mkdir(parents=True, exist_ok=True)
        digest = hashlib.sha256()
        items = Reader(self.options, self.job.settings).files([self._input], digest)
        windows = cut_windows(items, str(self.source), is_file=True)
        while some := list(islice(windows, WINDOWS_IN_A_PART)):
            content = _digest(self._recipe + repr([window.items for window in some]))
            self._targets.append(self._folder / f"{len(self._targets)}-{content}")
            yield Part(some, self._targets[-1])
        self._checksum = digest.hexdigest()

    def publish(self) -> None:
        """Make the output of the parts, once all are there."""
        if _state_of(self.source) != self._state:
            raise BistError(f"{self.source}: it changed while it was being parsed; run again")
        self._stamp.unlink(missing_ok=True)
        self.output.parent.mkdir(parents=True, exist_ok=True)
        if self._kind == "conll":
            texts = (target.read_bytes().decode() for target in self._targets)
            write_text(self.output, texts, self.options.encoding)
        else:
            sentences = chain.from_iterable(map(readable_sentences, self._targets))
            write_as(self.output, sentences, self._kind, self.options.encoding)
        write_text(self._stamp, [self._stamp_text()])
        shutil.rmtree(self._folder, ignore_errors=True)


def _state_of(path: Path) -> tuple[int, ...]:
    """No program can set the time of the last change back, as it can that of the last write."""
    status = path.stat()
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:24]


def parse_part(model: ModelSource, options: Options, windows: list[Window]) -> list[Parsed[str]]:
    """Runs in a worker, which needs no file but the model."""
    return [in_worker(parse_to_text, model, options, window) for window in windows]
