"""Overlapping the requests of a long job, so that the server and this process work at the same time."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

_AT_ONCE = 3

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


def map_ahead(function: Callable[[_Item], _Result], items: Iterable[_Item]) -> Iterator[_Result]:
    """Like `map`, but a few calls run ahead in threads. Unlike `Executor.map`, it holds only those few."""
    running = deque[Future[_Result]]()
    with ThreadPoolExecutor(_AT_ONCE) as threads:
        for item in items:
            running.append(threads.submit(function, item))
            if len(running) > _AT_ONCE:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
