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
from contextlib import suppress
from multiprocessing import resource_tracker
from multiprocessing.connection import Connection
from queue import SimpleQueue
from typing import Any, TypeVar

from bist.core.errors import BistError

Task = TypeVar("Task")
Result = TypeVar("Result")


def ordered_map(
    function: Callable[[Task], Result],
    tasks: Iterable[Task],
    jobs: int,
) -> Iterator[Result]:
    """Yield `function(task)` for each task, computed in `jobs` processes.

    After a task whose `paused` is true, all results are yielded before the next task is read.
    """
    idle: SimpleQueue[Connection] = SimpleQueue()

    def run(task: Task) -> Any:
        connection = idle.get()
        try:
            connection.send(task)
            result = connection.recv()
        except (EOFError, OSError):
            raise BistError("a worker process died; was it short of memory?") from None
        finally:
            idle.put(connection)
        if isinstance(result, Exception):
            raise result
        return result

    processes = []
    threads = ThreadPoolExecutor(jobs)
    try:
        # Workers inherit a blocked Ctrl-C and so leave it to us, even while they start.
        resource_tracker.ensure_running()  # starting it later would undo the block
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        try:
            for _ in range(jobs):
                ours, theirs = multiprocessing.Pipe()
                process = multiprocessing.get_context("spawn").Process(
                    target=_serve, args=(theirs, function, gc.get_threshold()), daemon=True
                )
                process.start()
                processes.append(process)
                theirs.close()
                idle.put(ours)
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)

        pending: deque[Future[Result]] = deque()
        for task in tasks:
            pending.append(threads.submit(run, task))
            while len(pending) > (0 if getattr(task, "paused", False) else 2 * jobs):
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        for process in processes:
            process.kill()
            process.join()
        threads.shutdown(cancel_futures=True)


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
