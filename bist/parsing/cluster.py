"""A Dask cluster as a runner, and what to say when it is not as it should be."""

import asyncio
import logging
import time
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from typing import Any, cast
from weakref import WeakSet

import dask
from distributed import Client, Future, KilledWorker, LocalCluster, wait

from bist.core.errors import BistError, describe
from bist.parsing.running import Result, RunnerFault, Work
from bist.parsing.workers import WorkerDied

logger = logging.getLogger(__name__)

_POLL_SECONDS = 2
_WINDOWS_FOR_EACH_THREAD = 4
# Dask makes malloc return freed memory at once, so each matrix product faults its buffers in again.
_KEEP_FREED_MEMORY = {"distributed.nanny.pre-spawn-environ.MALLOC_TRIM_THRESHOLD_": None}
# As source text, since a process without BIST could not be sent one of its functions.
_HAS_BIST = "bool(__import__('importlib.util').util.find_spec('bist'))"


@contextmanager
def connect(scheduler: str | None, jobs: int) -> Iterator["Cluster"]:
    """The user's scheduler, or a new cluster that listens on loopback only."""
    # We report faults ourselves, once each.
    for name in "distributed", "distributed.client", "tornado", "asyncio":
        logging.getLogger(name).setLevel(logging.CRITICAL)
    with ExitStack() as stack:
        stack.enter_context(dask.config.set(_KEEP_FREED_MEMORY))
        cluster = scheduler or stack.enter_context(
            LocalCluster(
                n_workers=jobs,
                threads_per_worker=1,  # a process has one DyNet graph
                host="127.0.0.1",
                scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
                # Older releases of Dask give each worker an HTTP server on every interface.
                worker_dashboard_address="127.0.0.1:0",
                memory_limit=0,
                silence_logs=logging.CRITICAL,
            )
        )
        try:
            client = Client(cluster)
        except (OSError, ValueError) as error:
            raise BistError(f"--scheduler {scheduler}: {error}") from None
        yield Cluster(stack.enter_context(client))


class Cluster:
    def __init__(self, client: Client) -> None:
        self.client, self._address = client, client.scheduler.address
        self._checked: set[str] = set()
        self._has_waited = False
        self._running = WeakSet[Future]()

    def capacity(self) -> int:
        return _WINDOWS_FOR_EACH_THREAD * self._threads()

    def submit(self, work: Work[Result]) -> Work[Result]:
        return partial(self._result, work, self._submit(work))

    def _submit(self, work: Work[Any]) -> Future:
        # Within a partial, Dask does not search the window's lines for keys of its own.
        self._running.add(future := self.client.submit(work, pure=False))
        return future

    def _result(self, work: Work[Result], future: Future, is_alone: bool = False) -> Result:
        """Work whose workers died runs again alone: it may be innocent."""
        try:
            return cast(Result, self._awaited(future).result())
        except KilledWorker:
            if is_alone:
                raise WorkerDied("its workers kept dying") from None
        except (BistError, MemoryError):
            raise
        except Exception as error:
            self._threads()
            raise RunnerFault(f"a worker cannot parse: {describe(error)}") from None
        for other in list(self._running):
            self._awaited(other)
        return self._result(work, self._submit(work), is_alone=True)

    def _awaited(self, future: Future) -> Future:
        while not future.done():
            with suppress(TimeoutError, asyncio.TimeoutError, CancelledError):
                wait(future, _POLL_SECONDS)
            self._threads()
        return future

    def _lost(self) -> BistError:
        cause = "the scheduler has gone away; the same command goes on from here"
        return RunnerFault(f"{self._address}: {cause}")

    def _threads(self) -> int:
        """How many windows can run at once. This waits for a worker, and checks each new one."""
        try:
            while self.client.status == "running":
                if threads := self.client.nthreads():
                    self._check(threads.keys() - self._checked)
                    return int(sum(threads.values()))
                if not self._has_waited:
                    logger.warning("waiting for a worker: dask worker %s", self._address)
                self._has_waited = True
                time.sleep(_POLL_SECONDS / 4)
        except (OSError, CancelledError, AttributeError):  # the last, while it tries to reconnect
            pass
        raise self._lost()

    def _check(self, workers: set[str]) -> None:
        if not workers:
            return
        found = {self._address: self.client.run_on_scheduler(eval, _HAS_BIST, {})}
        found |= self.client.run(eval, _HAS_BIST, {}, workers=list(workers), on_error="ignore")
        if lacking := [address for address, has_bist in found.items() if not has_bist]:
            raise RunnerFault(
                f"{lacking[0]}: BIST must be installed on the scheduler and on each worker"
            )
        self._checked |= workers
