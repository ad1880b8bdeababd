"""A file lock shared with other docbarge processes."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from docbarge.report import Reporter


@contextmanager
def exclusive(file: Path, reporter: Reporter, waiting: str) -> Iterator[None]:
    """Holds a lock that is released if the process dies. Any wait is reported as a step named `waiting`."""
    lock = FileLock(file, mode=0o600)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        with reporter.step(waiting):
            lock.acquire()
    try:
        yield
    finally:
        lock.release()
