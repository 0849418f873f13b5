"""A client of a Dask cluster, and what to say when the cluster is not as it should be."""

import logging
import time
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager

import dask
from distributed import Client, LocalCluster

from bist.core.errors import BistError

logger = logging.getLogger(__name__)

POLL_SECONDS = 2
# Dask makes malloc return freed memory at once, so each matrix product faults its buffers in again.
_KEEP_FREED_MEMORY = {"distributed.nanny.pre-spawn-environ.MALLOC_TRIM_THRESHOLD_": None}
# As source text, since a process without BIST could not be sent one of its functions.
_HAS_BIST = "bool(__import__('importlib.util').util.find_spec('bist'))"


@contextmanager
def connect(scheduler: str | None, jobs: int) -> Iterator[Client]:
    """A client of the user's scheduler, or of a new cluster that listens on loopback only."""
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
        yield stack.enter_context(client)


class Workers:
    def __init__(self, client: Client) -> None:
        self._client, self._address = client, client.scheduler.address
        self._checked: set[str] = set()
        self._has_waited = False

    def lost(self) -> BistError:
        cause = "the scheduler has gone away; the same command goes on from here"
        return BistError(f"{self._address}: {cause}")

    def threads(self) -> int:
        """How many parts can run at once. This waits for a worker, and checks each new one."""
        try:
            while self._client.status == "running":
                if threads := self._client.nthreads():
                    self._check(threads.keys() - self._checked)
                    return int(sum(threads.values()))
                if not self._has_waited:
                    logger.warning("waiting for a worker: dask worker %s", self._address)
                self._has_waited = True
                time.sleep(POLL_SECONDS / 4)
        except (OSError, CancelledError, AttributeError):  # the last, while it tries to reconnect
            pass
        raise self.lost()

    def _check(self, workers: set[str]) -> None:
        if not workers:
            return
        found = {self._address: self._client.run_on_scheduler(eval, _HAS_BIST, {})}
        found |= self._client.run(eval, _HAS_BIST, {}, workers=list(workers), on_error="ignore")
        if lacking := [address for address, has_bist in found.items() if not has_bist]:
            raise BistError(
                f"{lacking[0]}: BIST must be installed on the scheduler and on each worker"
            )
        self._checked |= workers
