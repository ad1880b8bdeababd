"""Dividing the files into batches, each of which is one Spark task."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import replace

from docbarge.extract.config import ExtractConfig
from docbarge.extract.task import Task

# A batch starts a worker, and a failed one is read again whole. The largest takes about a minute.
_LEAST_WORK, _MOST_WORK = 2 << 20, 256 << 20
_WANTED = 16


def divide(tasks: Iterable[Task], total_work: int) -> Iterator[list[Task]]:
    """The tasks come largest first, so a file that outweighs a batch starts early, and stands alone."""
    room = min(_MOST_WORK, max(_LEAST_WORK, total_work // _WANTED))
    batch: list[Task] = []
    work = 0
    for task in tasks:
        if batch and work + task.work > room and not (len(batch) == 1 and task.size == batch[0].size):
            yield batch
            batch, work = [], 0
        batch.append(task)
        work += task.work
    if batch:
        yield batch


def encode_batch(number: int, batch: list[Task]) -> bytes:
    files = [
        (
            t.file,
            t.path,
            t.size,
            t.modified,
            t.changed,
            t.attempts,
            t.limits,
            t.scans,
            t.held,
            t.checksum,
            [*t.deferred],
        )
        for t in batch
    ]
    return json.dumps([number, files]).encode() + b"\n"


def decode_batch(line: str, config: ExtractConfig) -> tuple[int, list[Task]]:
    number, files = json.loads(line)
    return number, [replace(Task(config, *known), deferred=frozenset(deferred)) for *known, deferred in files]
