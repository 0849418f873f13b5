"""The one way to run a step over windows: here, in workers or on a cluster, always in order."""

import os
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from functools import partial
from pathlib import Path
from queue import SimpleQueue
from typing import Any, Protocol, TypeVar, cast

from bist.core.errors import BistError
from bist.parsing.options import check_jobs

Task = TypeVar("Task")
Result = TypeVar("Result")
Work = Callable[[], Result]

_PATIENCE_SECONDS = 2.0  # of work here, after which more cores pay for their start
_SPARE_MEMORY = 1.3  # what a worker may need, against this process so far


class RunnerFault(BistError):
    """Not of one file, so the whole run ends."""


class Runner(Protocol):
    def capacity(self) -> int:
        """How much work may be under way beside that which is waited for."""

    def submit(self, work: Work[Result]) -> Work[Result]:
        """What is returned waits for the result."""


def in_order(
    runner: Runner, tasks: Iterable[Task], work_of: Callable[[Task], Work[Result]]
) -> Iterator[tuple[Task, Work[Result]]]:
    """Each task with what waits for its result. After one that is `paused`, none is read ahead.

    `work_of` submits a task, or knows its result already.
    """
    pending = deque[tuple[Task, Work[Result]]]()
    for task in tasks:
        pending.append((task, work_of(task)))
        while pending and (getattr(task, "paused", False) or len(pending) > runner.capacity()):
            yield pending.popleft()
    yield from pending


def results_of(
    runner: Runner, step: Callable[[Task], Result], tasks: Iterable[Task]
) -> Iterator[tuple[Task, Result]]:
    for task, result in in_order(runner, tasks, lambda task: runner.submit(partial(step, task))):
        yield task, result()


class Cores(ExitStack):
    """This process, or `jobs` workers. Without a number, workers start once the input is long."""

    def __init__(self, jobs: int | None) -> None:
        super().__init__()
        check_jobs(jobs)
        self._jobs, self._started, self._seconds = jobs, 0, 0.0
        self._idle: SimpleQueue[Any] = SimpleQueue()

    def capacity(self) -> int:
        return 2 * self._started

    def submit(self, work: Work[Result]) -> Work[Result]:
        if self._jobs is None and self._seconds > _PATIENCE_SECONDS:
            self._jobs = _affordable_jobs()
        if not self._started and self._jobs and self._jobs > 1:
            from bist.parsing.workers import Worker  # multiprocessing would slow every start

            self._threads = ThreadPoolExecutor(self._jobs)
            self.callback(self._threads.shutdown, cancel_futures=True)
            self._started = self._jobs
            for _ in range(self._jobs):
                self._idle.put(self.enter_context(closing(Worker())))
        if self._started:
            return self._threads.submit(self._in_worker, work).result
        return partial(self._here, work)

    def _here(self, work: Work[Result]) -> Result:
        started, result = time.perf_counter(), work()
        self._seconds += time.perf_counter() - started
        return result

    def _in_worker(self, work: Work[Result]) -> Result:
        worker = self._idle.get()
        try:
            return cast(Result, worker(work))
        finally:
            self._idle.put(worker)


def _affordable_jobs() -> int:
    import psutil

    cores = (
        len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    )
    free = psutil.virtual_memory().available
    with suppress(OSError, ValueError):  # a container's limit
        limit, used = (
            int(Path("/sys/fs/cgroup", f"memory.{n}").read_text()) for n in ("max", "current")
        )
        free = min(free, limit - used)
    return max(1, min(cores, int(free / (_SPARE_MEMORY * psutil.Process().memory_info().rss))))
