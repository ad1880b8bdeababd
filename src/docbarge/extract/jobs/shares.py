"""Dividing the files into shares, each of which is one Spark task."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import replace

from docbarge.extract.recipe import Recipe
from docbarge.extract.task import Task

# A share starts a worker, and a failed one is read again whole. The largest takes about a minute.
_LEAST_WORK, _MOST_WORK = 2 << 20, 256 << 20
_WANTED = 16


def divide(tasks: Iterable[Task], total_work: int) -> Iterator[list[Task]]:
    """The tasks come largest first, so a file that outweighs a share starts early, and stands alone."""
    room = min(_MOST_WORK, max(_LEAST_WORK, total_work // _WANTED))
    share: list[Task] = []
    work = 0
    for task in tasks:
        if share and work + task.work > room and not (len(share) == 1 and task.size == share[0].size):
            yield share
            share, work = [], 0
        share.append(task)
        work += task.work
    if share:
        yield share


def encode_share(number: int, share: list[Task]) -> bytes:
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
        for t in share
    ]
    return json.dumps([number, files]).encode() + b"\n"


def decode_share(line: str, recipe: Recipe) -> tuple[int, list[Task]]:
    number, files = json.loads(line)
    return number, [replace(Task(recipe, *known), deferred=frozenset(deferred)) for *known, deferred in files]
