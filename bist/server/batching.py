"""Sharing the workers: small requests go into one batch, and long ones take turns with them."""

import asyncio
import signal
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from bist.parsing.models import ModelSource
from bist.parsing.open_model import opened
from bist.parsing.results import Result
from bist.parsing.workers import Worker, WorkerDied
from bist.server.answers import answer
from bist.server.chunks import CHUNK_WORDS, Chunk


class PendingRequest:
    """A request that is being parsed. Several workers may each have a chunk of it."""

    def __init__(self, chunks: Iterator[Chunk]) -> None:
        self._chunks = chunks
        self._chunks_taken = 0
        self._answers: dict[int, Result] = {}  # by the number of their chunk
        self.next_chunk: Chunk | None = next(chunks)
        self.words_done = 0
        self.done: asyncio.Future[list[Result]] = asyncio.get_running_loop().create_future()

    def take(self) -> "_Turn":
        """Hand out the next chunk, and read the one after it."""
        assert self.next_chunk
        turn = _Turn(self, self._chunks_taken, self.next_chunk)
        self._chunks_taken += 1
        try:
            self.next_chunk = next(self._chunks, None)
        except Exception as error:  # it is this request's alone
            self.fail(error)
        return turn

    def finish(self, number: int, result: Result) -> None:
        if self.done.done():  # it has failed or was cancelled
            return
        self._answers[number] = result
        self.words_done += result.summary.words
        if not self.next_chunk and len(self._answers) == self._chunks_taken:
            self.done.set_result([self._answers[number] for number in range(self._chunks_taken)])

    def fail(self, error: Exception) -> None:
        if not self.done.done():
            self.done.set_exception(error)


class _Turn(NamedTuple):
    """One request's share of a batch."""

    request: PendingRequest
    number: int  # of the chunk within its request
    chunk: Chunk


class Batcher:
    """Feeds the workers from two queues: of requests under one chunk, and of longer ones."""

    def __init__(self, jobs: int, first_models: Sequence[ModelSource]) -> None:
        """Each worker opens the `first_models` at once, and others when they are needed."""
        self._short_requests = deque[PendingRequest]()
        self._long_requests = deque[PendingRequest]()
        self._is_turn_of_long = False
        self._has_work = asyncio.Event()
        self._workers = [_new_worker() for _ in range(jobs)]
        try:
            for worker in self._workers:
                for model in first_models:
                    worker(partial(_open, model))
        except BaseException:
            self.close()
            raise

    def submit(self, chunks: Iterator[Chunk]) -> PendingRequest:
        """Cancelling its future `done` drops the chunks that still wait."""
        request = PendingRequest(chunks)
        if request.next_chunk and request.next_chunk.words >= CHUNK_WORDS:
            self._long_requests.append(request)
        else:
            self._short_requests.append(request)
        self._has_work.set()
        return request

    async def run(self) -> None:
        await asyncio.gather(*map(self._keep_busy, range(len(self._workers))))

    def close(self) -> None:
        for worker in self._workers:
            worker.close()

    async def _keep_busy(self, worker: int) -> None:
        while True:
            batch = self._next_batch()
            if batch:
                await self._answer(worker, batch)
            elif not self._short_requests and not self._long_requests:
                self._has_work.clear()
                await self._has_work.wait()

    def _next_batch(self) -> list[_Turn]:
        """Take the next chunk of each request in one queue, as far as they fit into a batch.

        The two queues take turns. A request with more chunks goes to the back of the long queue.
        """
        self._is_turn_of_long = not self._is_turn_of_long
        queue = self._long_requests if self._is_turn_of_long else self._short_requests
        batch: list[_Turn] = []
        words = 0
        for request in list(queue):
            chunk = request.next_chunk
            if request.done.done() or not chunk:
                queue.remove(request)
            elif not batch or (words < CHUNK_WORDS and _can_share(chunk, batch[0].chunk)):
                queue.remove(request)
                batch.append(request.take())
                words += chunk.words
                if request.next_chunk:
                    self._long_requests.append(request)
        return batch

    async def _answer(self, worker: int, batch: list[_Turn], may_retry: bool = True) -> None:
        """A batch that fails is halved, until the error is one request's alone."""
        work = partial(answer, [turn.chunk for turn in batch])
        try:
            results = await asyncio.to_thread(self._workers[worker], work)
        except Exception as error:
            if isinstance(error, WorkerDied):
                self._replace(worker)
            if len(batch) > 1:
                half = len(batch) // 2
                await self._answer(worker, batch[:half])
                await self._answer(worker, batch[half:])
            elif isinstance(error, WorkerDied) and may_retry:  # it may have died while it was idle
                await self._answer(worker, batch, may_retry=False)
            else:
                batch[0].request.fail(error)
            return
        for turn, result in zip(batch, results, strict=True):
            turn.request.finish(turn.number, result)

    def _replace(self, worker: int) -> None:
        with suppress(OSError):  # if none can be started now, the next batch tries again
            self._workers[worker].close()
            self._workers[worker] = _new_worker()


def _can_share(one: Chunk, other: Chunk) -> bool:
    if one.task.is_for_page or other.task.is_for_page:
        return False
    return one.task.options == other.task.options and one.task.stages == other.task.stages


def _open(model: ModelSource) -> None:
    """Open it in a worker, without sending it back."""
    opened(model)


def _new_worker() -> Worker:
    """It outlives a SIGTERM to the process group, so that accepted requests are still answered."""
    return Worker(blocked=[signal.SIGTERM])
