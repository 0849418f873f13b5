"""`parse-corpus`: an output for each file, and the record of what is done.

Finished parts wait under OUTDIR/.bist. When a file's output is whole they are deleted, and a stamp
records the models, the options and the input that gave it.
"""

import logging
import os
import shutil
import stat
import time
import urllib.parse
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, takewhile
from pathlib import Path

from tqdm import tqdm

from bist.core.errors import BistError, describe, quote
from bist.formats.files import File, checksum, compression_of
from bist.formats.output import clear_leftovers, identity, locked_folder, write_text
from bist.formats.sources import Source, sources_of
from bist.formats.table_files import output_format_of
from bist.parsing.choosing import Chooser, NoModel
from bist.parsing.models import ModelSource, Runtime, model_path, packaged_names
from bist.parsing.options import Options
from bist.parsing.parts import Parts, WindowPart, digest_of, recipe_of, write_parts
from bist.parsing.reading import Reader
from bist.parsing.running import Runner, RunnerFault, in_order
from bist.parsing.summary import Summary, warn
from bist.parsing.windows import Window, cut_windows
from bist.parsing.workers import WorkerDied

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Job:
    """What all files share."""

    model: ModelSource | None  # None chooses by the language
    runtime: Runtime
    options: Options
    outdir: Path
    suffix: str | None = None
    unique_ids: bool = False


def output_names(
    files: Sequence[str], suffix: str | None = None, encoding: str = "utf-8"
) -> dict[Source, Path]:
    """Each input's name under the output folder: its own, with folders if another has it too."""
    paths = list(dict.fromkeys(os.path.abspath(file) for file in files))
    # A file that is named itself stays what it is to `parse` alone; a folder's are documents.
    names = {
        Source(file, "" if file in paths else name): Path(name)
        for file, name in sources_of(paths, encoding, named=True)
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


def parse_corpus(runner: Runner, job: Job, files: Sequence[str]) -> None:
    """Parse what is missing. A bad file stops no other, and raises at the end."""
    started, names = time.perf_counter(), output_names(files, job.suffix, job.options.encoding)
    models = (
        [job.model] if job.model else [ModelSource.of(n, job.runtime) for n in packaged_names()]
    )
    stored, warned = job.model.read() if job.model else None, set[str]()  # a bad model is one fault
    warn(job.options.check(stored) if stored else (), warned)
    inputs = {
        identity(path) for path in (*(s.file for s in names), *(model_path(m.name) for m in models))
    }
    reader = Reader(job.options, not stored or bool(stored.settings.get("splitter")))
    outcomes, total = Counter[str](), Summary()

    def fail(error: Exception, file: File) -> None:
        outcomes["failed"] += 1
        logger.error(
            "%s", f"{file}: {error}" if isinstance(error, WorkerDied | NoModel) else describe(error)
        )

    def tasks() -> Iterator[tuple[_CorpusFile, Window]]:
        for source, name in tqdm(names.items(), unit=" files", leave=False, disable=None):
            try:
                if identity(job.outdir / name) in inputs - {None}:
                    raise BistError(
                        f"{source.file}: its output would replace an input; choose another --outdir"
                    )
                file = _CorpusFile(job, source, name, list(map(recipe_of, models)))
            except (BistError, OSError) as error:
                fail(error, source.file)
                continue
            outcomes["done"] += file.is_done
            yield from () if file.is_done else ((file, window) for window in file.windows(reader))

    with locked_folder(job.outdir):
        for folder in {job.outdir / ".bist", *(job.outdir / n.parent for n in names.values())}:
            clear_leftovers(folder)
        stream = in_order(runner, tasks(), lambda task: task[0].parts.work(runner, task[1]))
        for file, own in groupby(stream, lambda pair: pair[0][0]):
            try:
                summary = file.publish((window, result()) for (_, window), result in own)
            except RunnerFault:
                raise
            except (BistError, OSError, MemoryError) as error:
                file.error = error
                fail(error, file.path)
            else:
                outcomes["parsed"] += 1
                total.add(summary)
                warn(summary.warnings(), warned, str(file.path))
    warn(job.options.idle(reader.formats), warned)
    seconds = time.perf_counter() - started
    logger.info(
        f"{outcomes['parsed']} files parsed, {outcomes['done']} already done,"
        f" {outcomes['failed']} failed; {total.sentences:,} sentences ({total.skipped} skipped)"
        f" and {total.words:,} words in {seconds:.0f} s, {total.words / seconds:,.0f} words/s"
    )
    if outcomes["failed"]:
        raise BistError(f"{outcomes['failed']} of {len(names)} files failed")


class _CorpusFile:
    def __init__(self, job: Job, source: Source, name: Path, models: object) -> None:
        self.path, self._output = Path(str(source.file)), job.outdir / name
        if not stat.S_ISREG(self.path.stat().st_mode):  # which raises for a missing file
            raise BistError(f"{self.path}: not a regular file; for a pipe, use the parse command")
        self._job, self._source, self._state = job, source, _state_of(self.path)
        self._kind = output_format_of(
            name if job.suffix or job.options.output_format else "", job.options.output_format
        )
        self._options = job.options
        if job.unique_ids:
            own = urllib.parse.quote(os.fsencode(name), safe="").replace("%2F", ":")
            self._options = replace(job.options, id_prefix=f"{job.options.id_prefix}{own}:")
        self._recipe = digest_of(models, source.name, self._options.changed(), checksum(self.path))
        self._folder = job.outdir / ".bist" / digest_of(str(name))
        self._stamp = self._folder.with_suffix(".done")
        self.parts = Parts(self._folder, self._options, with_spans=self._kind != "conll")
        self.is_done = (
            self._stamp.exists()
            and self._output.exists()
            and self._stamp.read_text() == self._stamp_text()
        )
        self.error: Exception | None = None

    def _stamp_text(self) -> str:
        return f"{self._recipe} {self._output.stat().st_size}\n"

    def windows(self, reader: Reader) -> Iterator[Window]:
        """Those of `parse`, so the output is too; then an empty one. A fault waits for its turn."""
        chooser = Chooser(self._job.model, self._job.runtime, self._options)
        try:
            windows = cut_windows(
                chooser(reader.files([self._source])), str(self.path), is_file=True
            )
            yield from takewhile(lambda _: not self.error, windows)
            chooser.report()
        except (BistError, OSError) as error:
            self.error = error
        yield Window([], [], str(self.path))

    def publish(self, parts: Iterable[tuple[Window, WindowPart]]) -> Summary:
        def checked() -> Iterator[tuple[Window, WindowPart]]:
            yield from parts
            if self.error:
                raise self.error
            if _state_of(self.path) != self._state:
                raise BistError(f"{self.path}: it changed while it was being parsed; run again")
            self._stamp.unlink(missing_ok=True)

        self._output.parent.mkdir(parents=True, exist_ok=True)
        summary = write_parts(self._output, checked(), self._kind, self._options)
        write_text(self._stamp, [self._stamp_text()])
        shutil.rmtree(self._folder, ignore_errors=True)
        return summary


def _state_of(path: Path) -> tuple[int, ...]:
    """No program can set the time of the last change back, as it can that of the last write."""
    status = path.stat()
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
