"""Processes that work for this one.

Each worker has a pipe of its own. If either side dies the other reads its end, whereas the
standard pools share one pipe and hang when a worker is killed in the middle of an answer.
"""

import gc
import multiprocessing
import signal
from collections.abc import Callable, Iterable
from contextlib import suppress
from multiprocessing import resource_tracker
from multiprocessing.connection import Connection
from typing import TypeVar

from bist.core.errors import BistError

Result = TypeVar("Result")


class WorkerDied(BistError):
    pass


class Worker:
    """A process that runs the work that it is called with. One caller at a time."""

    def __init__(self, blocked: Iterable[int] = ()) -> None:
        """It inherits Ctrl-C and these signals blocked, and so leaves them to us from its start."""
        resource_tracker.ensure_running()  # starting it later would undo the block
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT, *blocked])
        try:
            self._connection, theirs = multiprocessing.Pipe()
            self._process = multiprocessing.get_context("spawn").Process(
                target=_serve, args=(theirs, gc.get_threshold()), daemon=True
            )
            self._process.start()
            theirs.close()
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)

    def __call__(self, work: Callable[[], Result]) -> Result:
        try:
            self._connection.send(work)
            result: Result = self._connection.recv()
        except (EOFError, OSError):
            raise WorkerDied("a worker process died; was it short of memory?") from None
        if isinstance(result, Exception):
            raise result
        return result

    def close(self) -> None:
        self._process.kill()
        self._process.join()


def _serve(
    connection: Connection,
    thresholds: tuple[int, ...],
) -> None:
    gc.set_threshold(*thresholds)
    with suppress(EOFError, OSError):  # the parent has gone
        while True:
            work = connection.recv()
            try:
                result = work()
            except Exception as error:  # raised again in the parent
                result = error
            connection.send(result)
