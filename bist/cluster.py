"""Parsing a corpus on a Dask cluster, with a bounded number of parts in flight."""

import logging
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import dask
from distributed import Client, Future, KilledWorker, LocalCluster, wait
from tqdm import tqdm

from bist.corpus import CorpusFile, Job, Part, output_names, parse_part
from bist.errors import BistError, describe
from bist.windows import Summary

logger = logging.getLogger(__name__)

_PARTS_FOR_EACH_THREAD = 3
# Dask makes malloc return freed memory at once, so each matrix product faults its buffers in again.
_KEEP_FREED_MEMORY = {"distributed.nanny.pre-spawn-environ.MALLOC_TRIM_THRESHOLD_": None}


@contextmanager
def connect(scheduler: str | None, jobs: int) -> Iterator[Client]:
    """A client of the user's scheduler, or of a new cluster that listens on loopback only."""
    logging.getLogger("distributed").setLevel(logging.CRITICAL)  # we report faults, once each
    with ExitStack() as stack:
        stack.enter_context(dask.config.set(_KEEP_FREED_MEMORY))
        cluster = scheduler or stack.enter_context(
            LocalCluster(
                n_workers=jobs,
                threads_per_worker=1,  # a process has one DyNet graph
                host="127.0.0.1",
                scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
                memory_limit=0,
                silence_logs=logging.CRITICAL,
            )
        )
        try:
            client = Client(cluster)
        except (OSError, ValueError) as error:
            raise BistError(f"--scheduler {scheduler}: {error}") from None
        yield stack.enter_context(client)


@dataclass
class _Progress:
    file: CorpusFile
    unfinished: int = 1  # its parts in flight, and one more until it is wholly cut
    bytes_counted: int = 0
    summary: Summary = field(default_factory=Summary)
    errors: list[tuple[float, str]] = field(default_factory=list)  # with their places in the file


class CorpusRun:
    def __init__(self, client: Client, job: Job) -> None:
        self._client, self._job = client, job
        self._in_flight: dict[Future, tuple[_Progress, Part, int]] = {}
        self._total = Summary()
        self._parsed = self._already_done = self._failed = 0

    def parse(self, files: Sequence[str]) -> None:
        """Parse what is missing. A bad file stops no other, and raises at the end."""
        started, names = time.perf_counter(), output_names(files)
        size = sum(source.stat().st_size for source in names if source.is_file())
        with tqdm(total=size, unit="B", unit_scale=True, leave=False, disable=None) as self._bar:
            for source, name in names.items():
                self._submit_file(source, name)
            while self._in_flight:
                self._collect()
        seconds, total = time.perf_counter() - started, self._total
        logger.info(
            f"{self._parsed} files parsed, {self._already_done} already done,"
            f" {self._failed} failed; {total.sentences:,} sentences ({total.skipped} skipped)"
            f" and {total.words:,} words in {seconds:.0f} s, {total.words / seconds:,.0f} words/s"
        )
        if self._failed:
            raise BistError(f"{self._failed} of {len(names)} files failed")

    def _submit_file(self, source: Path, name: Path) -> None:
        try:
            file = CorpusFile(self._job, source, name)
            if file.is_done():
                self._already_done += 1
                self._bar.update(file.size)
                return
        except (BistError, OSError) as error:
            self._fail(describe(error))
            return
        progress = _Progress(file)
        for part in self._parts(progress):
            if not part.target.exists():  # an interrupted call may have left it
                self._wait_for_room()
                future = self._client.submit(parse_part, part, pure=False)
                self._in_flight[future] = progress, part, part.offset - progress.bytes_counted
                progress.bytes_counted = part.offset
                progress.unfinished += 1
        self._finish_one(progress)

    def _parts(self, progress: _Progress) -> Iterator[Part]:
        try:
            for part in progress.file.parts():
                if progress.errors:
                    return
                yield part
        except (BistError, OSError) as error:
            progress.errors.append((progress.file.size, describe(error)))

    def _wait_for_room(self) -> None:
        threads = sum(self._client.nthreads().values())  # workers come and go
        while len(self._in_flight) >= _PARTS_FOR_EACH_THREAD * max(threads, 1):
            self._collect()

    def _collect(self) -> None:
        for future in wait(list(self._in_flight), return_when="FIRST_COMPLETED").done:
            progress, part, size = self._in_flight.pop(future)
            try:
                summary, faults = future.result()
            except KilledWorker:
                progress.errors.append((part.offset, f"{part.source}: its workers kept dying"))
            except (BistError, OSError, MemoryError) as error:
                progress.errors.append((part.offset, describe(error)))
            else:
                progress.summary.add(summary)
                for fault in faults:
                    logger.warning("%s", fault)
            self._bar.update(size)
            self._finish_one(progress)

    def _finish_one(self, progress: _Progress) -> None:
        progress.unfinished -= 1
        if progress.unfinished:
            return
        self._bar.update(progress.file.size - progress.bytes_counted)
        if progress.errors:
            self._fail(min(progress.errors)[1])
            return
        try:
            progress.file.publish()
        except OSError as error:
            self._fail(describe(error))
            return
        self._parsed += 1
        self._total.add(progress.summary)
        progress.summary.warn_of_unknown_tags(str(progress.file.source))

    def _fail(self, cause: str) -> None:
        self._failed += 1
        logger.error("%s", cause)
