"""A corpus as parts that any process can parse, and the record of what is done.

Workers write parts under OUTDIR/.bist. When a file's last part is there, the parts become its
output, and a stamp records the model, the options and the input that gave it.
"""

import hashlib
import os
import shutil
import threading
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from bist.errors import BistError
from bist.files import COMPRESSIONS, atomic_output, checksum, write_text
from bist.parser import load_network
from bist.windows import InputOptions, Summary, parse_window, read_windows

if TYPE_CHECKING:
    from bist.network import Network

WINDOWS_IN_A_PART = 2
_SMALL_FILE_BYTES = 1 << 17


@dataclass(frozen=True)
class Job:
    """What all files share."""

    model: Path
    model_checksum: str
    options: InputOptions
    outdir: Path


@dataclass(frozen=True)
class Part:
    job: Job
    source: Path
    target: Path
    offset: int = 0  # in bytes
    line: int = 1
    windows: int | None = None  # None: to the file's end


def output_names(files: Sequence[str]) -> dict[Path, Path]:
    """Each input's name under the output folder: its own, with folders if another has it too."""
    sources = list(dict.fromkeys(Path(os.path.abspath(file)) for file in files))
    counts = Counter(source.name for source in sources)
    colliding = [source.parent for source in sources if counts[source.name] > 1]
    base = os.path.commonpath(colliding) if colliding else ""
    return {s: s.relative_to(base) if counts[s.name] > 1 else Path(s.name) for s in sources}


class CorpusFile:
    def __init__(self, job: Job, source: Path, name: Path) -> None:
        self.job, self.source, self.output = job, source, job.outdir / name
        self.size = source.stat().st_size
        if self.output.exists() and self.output.samefile(source):
            raise BistError(f"{source}: its output would replace it; choose another --outdir")
        key = _digest(str(name))
        self._fingerprint = _digest(f"{job.model_checksum} {job.options} {checksum(source)}")
        self._stamp = job.outdir / ".bist" / f"{key}.done"
        self._folder = job.outdir / ".bist" / key / self._fingerprint
        self._targets: list[Path] = []

    def _stamp_text(self) -> str:
        return f"{self._fingerprint} {self.output.stat().st_size}\n"

    def is_done(self) -> bool:
        exist = self._stamp.exists() and self.output.exists()
        return exist and self._stamp.read_text() == self._stamp_text()

    def parts(self) -> Iterator[Part]:
        self._folder.mkdir(parents=True, exist_ok=True)
        for offset, line, windows in self._cuts():
            # The suffix decides the compression.
            self._targets.append(self._folder / f"{offset}-{windows}{self.source.suffix}")
            yield Part(self.job, self.source, self._targets[-1], offset, line, windows)

    def _cuts(self) -> Iterator[tuple[int, int, int | None]]:
        """The byte and the line where each part starts, which is where a window of `parse` does."""
        options = self.job.options
        has_plain_line_ends = "\r\n".encode(options.encoding) == b"\r\n"  # unlike UTF-16
        is_compressed = self.source.suffix.lower() in COMPRESSIONS
        offset, line = 0, 1
        if has_plain_line_ends and not is_compressed and self.size > _SMALL_FILE_BYTES:
            windows = read_windows(self.source, options)
            with open(self.source, encoding="latin-1", newline="") as raw:  # a character a byte
                for window in islice(windows, WINDOWS_IN_A_PART, None, WINDOWS_IN_A_PART):
                    yield offset, line, WINDOWS_IN_A_PART
                    offset += sum(map(len, islice(raw, window.blocks[0].line - line)))
                    line = window.blocks[0].line
        yield offset, line, None

    def publish(self) -> None:
        """Make the output of the parts, once all are there."""
        self._stamp.unlink(missing_ok=True)
        self.output.parent.mkdir(parents=True, exist_ok=True)
        with atomic_output(self.output) as output:
            for target in self._targets:
                with open(target, "rb") as part:
                    shutil.copyfileobj(part, output)
        write_text(self._stamp, [self._stamp_text()])
        shutil.rmtree(self._folder.parent, ignore_errors=True)


def _digest(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:24]


_loading = threading.Lock()


@cache
def _network(model: Path, model_checksum: str) -> "Network":
    """Loaded once in each worker, and again only if a later job brings another model."""
    if checksum(model) != model_checksum:
        raise BistError(f"{model}: a worker sees another model here than the command did")
    return load_network(model, gpu=False)


def parse_part(part: Part) -> tuple[Summary, list[str]]:
    """Runs in a worker. Returns what it met, and the faults of the skipped sentences."""
    with _loading:
        network = _network(part.job.model, part.job.model_checksum)
    options, summary, faults = part.job.options, Summary(), list[str]()

    def texts() -> Iterator[str]:
        windows = read_windows(part.source, options, part.offset, part.line)
        for window in islice(windows, part.windows):
            parsed = parse_window(network, window, options)
            summary.add(parsed.summary)
            faults.extend(parsed.faults)
            yield parsed.text

    write_text(part.target, texts(), options.encoding)
    return summary, faults
