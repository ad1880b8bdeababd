"""The local runner: a pool of worker processes.

If a worker crashes, stalls or uses too much memory, only the document that it was reading fails.
"""

import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from itertools import chain, islice, takewhile
from multiprocessing.connection import wait
from typing import ClassVar

from docbarge.extract.runners.process import TICK, Worker
from docbarge.extract.runners.runner import BatchResult, ReadRequest
from docbarge.extract.settings.options import Limits
from docbarge.extract.worker.stored import ReadingSource
from docbarge.extract.worker.task import Outcome, Task
from docbarge.model.records import Cause
from docbarge.storage.store import Store

_BATCH_FILES = 64
_BATCH_BYTES = 256 << 10
_MAX_SAME_SIZE = 8
_MAY_BE_OUTAGE = (Cause.UNREADABLE, Cause.TIMEOUT)


class LocalRunner:
    """Reads files in worker processes on this machine."""

    is_job: ClassVar[bool] = False

    def check(self, records: Store) -> None:
        """Does nothing, since this runner can use any record folder."""

    def read(self, request: ReadRequest, commit: Callable[[BatchResult], None]) -> None:
        deadline = time.monotonic() + request.seconds_left
        tasks = while_time_lasts(request.tasks, lambda: time.monotonic() < deadline, first=1)
        with closing(read_files(tasks, request.limits, request.sources)) as finished:
            for outcomes in finished:
                result = BatchResult()
                result.outcomes = [outcome for outcome in outcomes if result.count(outcome)]
                commit(result)


def while_time_lasts(tasks: Iterable[Task], has_time: Callable[[], bool], *, first: int) -> Iterator[Task]:
    """Yields tasks while `has_time` returns True. The `first` tasks are yielded regardless."""
    waiting = iter(tasks)
    return chain(islice(waiting, first), takewhile(lambda _: has_time(), waiting))


def read_files(
    tasks: Iterable[Task], limits: Limits, sources: Sequence[ReadingSource] = ()
) -> Generator[list[Outcome], None, None]:
    """Reads files in worker processes, and yields lists of outcomes as they complete.

    While there are none, it yields an empty list several times a second.
    """
    fresh, again = batches(tasks, limits.workers), deque[list[Task]]()
    workers: list[Worker] = []
    try:
        outcomes: list[Outcome] = []
        while True:
            # Give workers their next files before yielding, so that they work while the caller is busy.
            idle = [worker for worker in workers if not worker.waiting]
            while idle or len(workers) < limits.workers:
                if not (batch := again.popleft() if again else next(fresh, None)):
                    break
                if not idle:
                    idle.append(Worker(limits, sources))
                    workers += idle
                idle.pop().submit(batch)
            busy = [worker for worker in workers if worker.waiting]
            # When there are fewer busy workers than cores, the spare cores are divided among them.
            for position, worker in enumerate(busy):
                each, spare = divmod(limits.workers, len(busy))
                worker.status.set_cores(each + 1 if position < spare else each)
            yield outcomes
            if not busy:
                return
            ready = wait([worker.connection for worker in busy], TICK)
            outcomes = [outcome for worker in busy for outcome in worker.check(worker.connection in ready)]
            if failed := next(
                (one.task for one in outcomes if one and one.row.cause in _MAY_BE_OUTAGE), None
            ):
                failed.config.source.require_reachable(failed.file)
            again.extend([task] for worker in busy for task in worker.left_over)
            workers = [worker for worker in workers if not worker.connection.closed]
    finally:
        for worker in workers:
            worker.end()


def batches(tasks: Iterable[Task], workers: int) -> Iterator[list[Task]]:
    """Groups tasks into batches for the workers.

    Small files are grouped together, and so are consecutive files of the same size, which may be duplicates.
    The first batches are short, so that a few small files are still shared among the workers.
    """
    batch: list[Task] = []
    size = 0
    for count, task in enumerate(tasks):
        small = size + task.size <= _BATCH_BYTES and not task.enricher_work
        fits = small and len(batch) < min(_BATCH_FILES, count // (4 * workers))
        if batch and not fits and not (len(batch) < _MAX_SAME_SIZE and task.size == batch[-1].size > 1000):
            yield batch
            batch, size = [], 0
        batch.append(task)
        size += task.size
    if batch:
        yield batch
