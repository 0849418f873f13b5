"""Running one function on every core, with results in order and bounded queues.

Each worker has a pipe of its own. If either side dies the other reads its end, whereas the
standard pools share one pipe and hang when a worker is killed in the middle of an answer.
"""

import gc
import multiprocessing
import signal
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from multiprocessing import resource_tracker
from multiprocessing.connection import Connection
from queue import SimpleQueue
from typing import Any, TypeVar

from bist.core.errors import BistError

Task = TypeVar("Task")
Result = TypeVar("Result")


class WorkerDied(BistError):
    pass


class Worker:
    """A process that computes `function(task)` when it is called. One caller at a time."""

    def __init__(self, function: Callable[[Any], Any], blocked: Iterable[int] = ()) -> None:
        """It inherits Ctrl-C and these signals blocked, and so leaves them to us from its start."""
        resource_tracker.ensure_running()  # starting it later would undo the block
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT, *blocked])
        try:
            self._connection, theirs = multiprocessing.Pipe()
            self._process = multiprocessing.get_context("spawn").Process(
                target=_serve, args=(theirs, function, gc.get_threshold()), daemon=True
            )
            self._process.start()
            theirs.close()
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)

    def __call__(self, task: Any) -> Any:
        try:
            self._connection.send(task)
            result = self._connection.recv()
        except (EOFError, OSError):
            raise WorkerDied("a worker process died; was it short of memory?") from None
        if isinstance(result, Exception):
            raise result
        return result

    def close(self) -> None:
        self._process.kill()
        self._process.join()


def ordered_map(
    function: Callable[[Task], Result],
    tasks: Iterable[Task],
    jobs: int,
) -> Iterator[Result]:
    """Yield `function(task)` for each task, computed in `jobs` processes.

    After a task whose `paused` is true, all results are yielded before the next task is read.
    """
    idle: SimpleQueue[Worker] = SimpleQueue()

    def run(task: Task) -> Any:
        worker = idle.get()
        try:
            return worker(task)
        finally:
            idle.put(worker)

    with ExitStack() as stack:
        threads = ThreadPoolExecutor(jobs)
        stack.callback(threads.shutdown, cancel_futures=True)
        for _ in range(jobs):
            idle.put(stack.enter_context(closing(Worker(function))))
        pending: deque[Future[Result]] = deque()
        for task in tasks:
            pending.append(threads.submit(run, task))
            while len(pending) > (0 if getattr(task, "paused", False) else 2 * jobs):
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def _serve(
    connection: Connection,
    function: Callable[..., Any],
    thresholds: tuple[int, ...],
) -> None:
    gc.set_threshold(*thresholds)
    with suppress(EOFError, OSError):  # the parent has gone
        while True:
            task = connection.recv()
            try:
                result = function(task)
            except Exception as error:  # raised again in the parent
                result = error
            connection.send(result)
