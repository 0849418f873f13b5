"""Parsing a corpus on a Dask cluster, with a bounded number of parts in flight."""

import asyncio
import logging
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import NamedTuple

from distributed import Client, Future, KilledWorker, wait
from tqdm import tqdm

from bist.core.errors import BistError, describe
from bist.core.vocab import Vocabulary
from bist.formats.modelfile import model_path
from bist.formats.output import clear_leftovers, identity, locked_folder, write_text
from bist.parsing.connection import POLL_SECONDS, Workers
from bist.parsing.corpus import CorpusFile, Job, Part, output_names, parse_part
from bist.parsing.pipeline import gathered
from bist.parsing.reading import Source
from bist.parsing.summary import Summary, report

logger = logging.getLogger(__name__)

_PARTS_FOR_EACH_THREAD = 3


@dataclass
class _Progress:
    file: CorpusFile
    unfinished: int = 1  # its parts in flight, and one more until it is wholly cut
    summary: Summary = field(default_factory=Summary)
    errors: list[tuple[float, str]] = field(default_factory=list)  # with their places in the file


class _Task(NamedTuple):
    progress: _Progress
    part: Part
    number: int
    is_alone: bool = False


class CorpusRun:
    def __init__(self, client: Client, job: Job, vocabulary: Vocabulary) -> None:
        self._client, self._job, self._vocabulary = client, job, vocabulary
        self._workers = Workers(client)
        self._in_flight: dict[Future, _Task] = {}
        self._suspects: list[_Task] = []
        self._total, self._warned = Summary(), set[str]()
        self._parsed = self._already_done = self._failed = 0

    def parse(self, files: Sequence[str]) -> None:
        """Parse what is missing. A bad file stops no other, and raises at the end."""
        started, job = time.perf_counter(), self._job
        names = output_names(files, job.suffix)
        inputs = {
            identity(path) for path in (*(s.file for s in names), model_path(job.model.name))
        } - {None}
        self._bar = tqdm(unit=" words", unit_scale=True, leave=False, disable=None)
        with locked_folder(job.outdir), self._bar:
            for folder in {job.outdir / ".bist", *(job.outdir / n.parent for n in names.values())}:
                clear_leftovers(folder)
            for number, (source, name) in enumerate(names.items(), 1):
                self._bar.set_description(f"file {number} of {len(names)}", refresh=False)
                if identity(job.outdir / name) in inputs:
                    self._fail(
                        f"{source.file}: its output would replace an input; choose another --outdir"
                    )
                else:
                    self._submit_file(source, name)
            while self._in_flight or self._suspects:
                self._advance()
        seconds, total = time.perf_counter() - started, self._total
        logger.info(
            f"{self._parsed} files parsed, {self._already_done} already done,"
            f" {self._failed} failed; {total.sentences:,} sentences ({total.skipped} skipped)"
            f" and {total.words:,} words in {seconds:.0f} s, {total.words / seconds:,.0f} words/s"
        )
        if self._failed:
            raise BistError(f"{self._failed} of {len(names)} files failed")

    def _submit_file(self, source: Source, name: Path) -> None:
        try:
            file = CorpusFile(self._job, source, name)
            if file.is_done():
                self._already_done += 1
                return
        except (BistError, OSError) as error:
            self._fail(describe(error))
            return
        progress = _Progress(file)
        for number, part in enumerate(self._parts(progress)):
            if not part.target.exists():  # an interrupted call may have left it
                while self._suspects or not self._has_room():
                    self._advance()
                progress.unfinished += 1
                self._submit(_Task(progress, part, number))
        self._finish_one(progress)

    def _parts(self, progress: _Progress) -> Iterator[Part]:
        try:
            for part in progress.file.parts():
                if progress.errors:
                    return
                yield part
        except (BistError, OSError) as error:
            progress.errors.append((float("inf"), describe(error)))

    def _has_room(self) -> bool:
        is_isolated = any(task.is_alone for task in self._in_flight.values())
        return (
            not is_isolated
            and len(self._in_flight) < _PARTS_FOR_EACH_THREAD * self._workers.threads()
        )

    def _submit(self, task: _Task) -> None:
        # Within a partial, Dask does not search the windows' lines for keys of its own.
        work = partial(parse_part, self._job.model, task.progress.file.options, task.part.windows)
        self._in_flight[self._client.submit(work, pure=False)] = task

    def _advance(self) -> None:
        """Wait for some part. One whose workers died runs again alone: it may be innocent."""
        if not self._in_flight and self._suspects:
            self._submit(self._suspects.pop()._replace(is_alone=True))
        try:
            done = wait(list(self._in_flight), POLL_SECONDS, return_when="FIRST_COMPLETED").done
        except (TimeoutError, asyncio.TimeoutError):
            self._workers.threads()
            return
        except CancelledError:
            raise self._workers.lost() from None
        for future in done:
            self._receive(future, self._in_flight.pop(future))

    def _receive(self, future: Future, task: _Task) -> None:
        progress = task.progress
        try:
            results = future.result()
        except KilledWorker:
            if not task.is_alone:
                self._suspects.append(task)
                return
            progress.errors.append((task.number, f"{progress.file.source}: its workers kept dying"))
        except (BistError, MemoryError) as error:
            progress.errors.append((task.number, describe(error)))
        except Exception as error:  # of the cluster, not of this file
            self._workers.threads()
            raise BistError(f"a worker cannot parse: {describe(error)}") from None
        else:
            write_text(task.part.target, gathered(results, progress.summary))
            self._bar.update(sum(window.summary.words for window in results))
        self._finish_one(progress)

    def _finish_one(self, progress: _Progress) -> None:
        progress.unfinished -= 1
        if progress.unfinished:
            return
        if progress.errors:
            self._fail(min(progress.errors)[1])
            return
        try:
            progress.file.publish()
        except (BistError, OSError) as error:
            self._fail(describe(error))
            return
        self._parsed += 1
        self._total.add(progress.summary)
        report(progress.summary, str(progress.file.source), self._vocabulary, self._warned)

    def _fail(self, cause: str) -> None:
        self._failed += 1
        logger.error("%s", cause)
