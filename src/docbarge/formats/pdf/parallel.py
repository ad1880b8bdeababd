"""Reads the pages of a long PDF in parallel, on the cores that other files are not using.

The helper processes are forks, so they already have the document open, wherever it came from.
"""

import os
import pickle
import resource
import tempfile
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from typing import IO, Generic, NoReturn, TypeVar

from docbarge.formats.api import Context

T = TypeVar("T")

_LEAST_PAGES = 24  # per process; fewer pages are not worth a fork
_STRETCH = 1000  # pages per process before the free cores are counted again
# The processes take turns at runs of this many consecutive pages. Consecutive pages share fonts, and taking
# turns spreads slow chapters over all the processes.
_RUN = 4
_HELPER_BYTES = 512 << 20


class SharedPages(Generic[T]):
    def __init__(self, read: Callable[[int], T], count: int, context: Context) -> None:
        self._read, self._count, self._context = read, count, context
        self._ahead: dict[int, T] = {}
        self._shared_to = 0

    def page(self, index: int) -> T:
        """Returns a page. It is fastest when the pages are requested in order."""
        processes = min(self._context.cores(), (self._count - index) // _LEAST_PAGES)
        if index >= self._shared_to and processes > 1:
            self._shared_to = min(self._count, index + processes * _STRETCH)
            self._read_ahead(range(index, self._shared_to), processes)
        # If a helper failed, its pages are read here, where the worker's limits can identify the cause.
        return self._ahead.pop(index) if index in self._ahead else self._read(index)

    def _read_ahead(self, indices: range, processes: int) -> None:
        mine, *theirs = ([i for i in indices if i // _RUN % processes == n] for n in range(processes))
        with ExitStack() as stack:
            for share in theirs:
                results = stack.enter_context(tempfile.TemporaryFile())
                try:
                    pid = os.fork()
                except OSError:
                    break
                if pid == 0:
                    self._help(share, results)
                stack.callback(self._collect, pid, results)
            self._ahead |= self._read_all(mine)

    def _read_all(self, indices: Sequence[int]) -> dict[int, T]:
        pages = {}
        for index in indices:
            self._context.beat()
            pages[index] = self._read(index)
        return pages

    def _help(self, indices: Sequence[int], results: IO[bytes]) -> NoReturn:
        code = 1
        try:
            _limit_growth()
            pickle.dump(self._read_all(indices), results)
            results.flush()
            code = 0
        finally:
            os._exit(code)

    def _collect(self, pid: int, results: IO[bytes]) -> None:
        if os.waitpid(pid, 0)[1] == 0:
            results.seek(0)
            self._ahead |= pickle.load(results)


def _limit_growth() -> None:
    """Limits a helper's memory, because the worker's parent monitors only the worker's own memory."""
    import psutil

    if held := getattr(psutil.Process().memory_info(), "data", 0):
        resource.setrlimit(resource.RLIMIT_DATA, (held + _HELPER_BYTES,) * 2)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
