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
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from bist.core.errors import BistError, quote
from bist.core.settings import Settings
from bist.formats.files import checksum, compression_of
from bist.formats.output import write_text
from bist.parsing.models import ModelSource
from bist.parsing.options import Options
from bist.parsing.pipeline import ParsedWindow, parse_window
from bist.parsing.windows import Window, read_windows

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


def output_names(files: Sequence[str], suffix: str | None = None) -> dict[Path, Path]:
    """Each input's name under the output folder: its own, with folders if another has it too."""
    sources = list(dict.fromkeys(Path(os.path.abspath(file)) for file in files))
    counts = Counter(source.name for source in sources)
    colliding = [source.parent for source in sources if counts[source.name] > 1]
    base = os.path.commonpath(colliding) if colliding else ""
    names = {s: s.relative_to(base) if counts[s.name] > 1 else Path(s.name) for s in sources}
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
    def __init__(self, job: Job, source: Path, name: Path) -> None:
        self.job, self.source, self.output = job, source, job.outdir / name
        if not stat.S_ISREG(source.stat().st_mode):  # which raises for a missing file
            raise BistError(f"{source}: not a regular file; for a pipe, use the parse command")
        self.options = job.options
        if job.unique_ids:
            own = urllib.parse.quote(os.fsencode(name), safe="").replace("%2F", ":")
            self.options = replace(job.options, id_prefix=f"{job.options.id_prefix}{own}:")
        self._checksum, key = checksum(source), _digest(str(name))
        self._recipe = f"{job.model.checksum} {job.model.engine} {self.options}"
        self._stamp = job.outdir / ".bist" / f"{key}.done"
        self._folder = job.outdir / ".bist" / key
        self._targets: list[Path] = []

    def _stamp_text(self) -> str:
        return f"{_digest(self._recipe + self._checksum)} {self.output.stat().st_size}\n"

    def is_done(self) -> bool:
        exist = self._stamp.exists() and self.output.exists()
        return exist and self._stamp.read_text() == self._stamp_text()

    def parts(self) -> Iterator[Part]:
        """The windows are those of `parse`, so the output is too."""
        self._folder.mkdir(parents=True, exist_ok=True)
        digest = hashlib.sha256()
        windows = read_windows(self.source, self.options, self.job.settings, digest)
        while some := list(islice(windows, WINDOWS_IN_A_PART)):
            content = _digest(self._recipe + repr([window.items for window in some]))
            self._targets.append(self._folder / f"{len(self._targets)}-{content}")
            yield Part(some, self._targets[-1])
        if digest.hexdigest() != self._checksum:
            raise self._changed()

    def _changed(self) -> BistError:
        return BistError(f"{self.source}: it changed while it was being parsed; run again")

    def publish(self) -> None:
        """Make the output of the parts, once all are there."""
        if checksum(self.source) != self._checksum:
            raise self._changed()
        self._stamp.unlink(missing_ok=True)
        self.output.parent.mkdir(parents=True, exist_ok=True)
        texts = (target.read_bytes().decode() for target in self._targets)
        write_text(self.output, texts, self.options.encoding)
        write_text(self._stamp, [self._stamp_text()])
        shutil.rmtree(self._folder, ignore_errors=True)


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:24]


def parse_part(model: ModelSource, options: Options, windows: list[Window]) -> list[ParsedWindow]:
    """Runs in a worker, which needs no file but the model."""
    return [parse_window(model, options, True, window) for window in windows]
