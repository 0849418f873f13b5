"""Sharing the workers: small requests go into one batch, and long ones take turns with them."""

import asyncio
import signal
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial

from bist.parsing.models import ModelSource
from bist.parsing.stages import opened
from bist.parsing.workers import Worker, WorkerDied
from bist.server.formats import Answer, Chunk
from bist.server.steps import answer

_BATCH_WORDS = 1500


class PendingRequest:
    """One request. Several workers may each have a chunk of it."""

    def __init__(self, chunks: Iterator[Chunk]) -> None:
        self._chunks, self._answers, self._taken = chunks, dict[int, Answer](), 0
        self.words_done = 0
        self.next: Chunk | None = next(chunks)
        self.done: asyncio.Future[list[Answer]] = asyncio.get_running_loop().create_future()

    def take(self) -> tuple["PendingRequest", int, Chunk]:
        chunk = self.next
        assert chunk
        self._taken += 1
        try:
            self.next = next(self._chunks, None)
        except Exception as error:  # it is this request's alone
            self.finish(0, error)
        return self, self._taken - 1, chunk

    def finish(self, number: int, result: Answer | Exception) -> None:
        if self.done.done():
            return
        if isinstance(result, Exception):
            return self.done.set_exception(result)
        self._answers[number] = result
        self.words_done += result.summary.words
        if not self.next and len(self._answers) == self._taken:
            self.done.set_result([self._answers[number] for number in range(self._taken)])


class Batcher:
    def __init__(self, jobs: int, first: Sequence[ModelSource]) -> None:
        """Each worker opens the models in `first` at once, and others when they are needed."""
        self._short, self._long = self._queues = [deque[PendingRequest](), deque[PendingRequest]()]
        self._has_work, self._workers = asyncio.Event(), [_new_worker() for _ in range(jobs)]
        try:
            for worker in self._workers:
                for model in first:
                    worker(partial(_open, model))
        except BaseException:
            self.close()
            raise

    def submit(self, chunks: Iterator[Chunk]) -> PendingRequest:
        """Cancelling its future drops the chunks that still wait."""
        job = PendingRequest(chunks)
        (self._long if job.next and job.next.words >= _BATCH_WORDS else self._short).append(job)
        self._has_work.set()
        return job

    async def run(self) -> None:
        await asyncio.gather(*map(self._keep_busy, range(len(self._workers))))

    def close(self) -> None:
        for worker in self._workers:
            worker.close()

    async def _keep_busy(self, worker: int) -> None:
        while True:
            if batch := self._next_batch():
                await self._answer(worker, batch)
            elif not any(self._queues):
                self._has_work.clear()
                await self._has_work.wait()

    def _next_batch(self) -> list[tuple[PendingRequest, int, Chunk]]:
        """The two queues take turns. A batch has at most one chunk of each job."""
        self._queues.reverse()
        queue, batch, words = self._queues[0], list[tuple[PendingRequest, int, Chunk]](), 0
        for job in list(queue):
            if job.done.done() or not job.next:
                queue.remove(job)
            elif not batch or (words < _BATCH_WORDS and _kind(job.next) == _kind(batch[0][2])):
                queue.remove(job)
                words += job.next.words
                batch.append(job.take())
                if job.next:
                    self._long.append(job)
        return batch

    async def _answer(
        self, worker: int, batch: list[tuple[PendingRequest, int, Chunk]], may_retry: bool = True
    ) -> None:
        """A batch that fails is halved, until the fault is one request's alone."""
        results: Sequence[Answer | Exception]
        try:
            results = await asyncio.to_thread(
                self._workers[worker], partial(answer, [part[2] for part in batch])
            )
        except Exception as error:
            if isinstance(error, WorkerDied):
                with suppress(OSError):
                    self._workers[worker].close()
                    self._workers[worker] = _new_worker()
                if may_retry and len(batch) == 1:  # it may have died while it was idle
                    return await self._answer(worker, batch, may_retry=False)
            if half := len(batch) // 2:
                await self._answer(worker, batch[:half])
                return await self._answer(worker, batch[half:])
            results = [error]
        for (job, number, _), result in zip(batch, results, strict=True):
            job.finish(number, result)


def _kind(chunk: Chunk) -> object:
    task = chunk.task
    return id(task) if task.is_for_page else (task.options, task.tagger, task.parser)


def _open(model: ModelSource) -> None:
    opened(model)


def _new_worker() -> Worker:
    """A SIGTERM for the whole group must not take the workers from the requests that are left."""
    return Worker(blocked=[signal.SIGTERM])
