"""The copies of embedded files that Tika leaves behind when its process is killed.

Its native build writes them to /tmp, whatever TMPDIR or `java.io.tmpdir` says. It keeps each one open for as
long as it needs it.
"""

import os
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import psutil

COPY_PREFIX = "office-"  # of the document's own copy, which is in scratch space while Tika reads it
_FOLDER = Path("/tmp")
_NAMES = ("apache-tika-*", "poifiles/*")
_SECOND_LOOK_SECONDS = 0.2


def remove_own() -> None:
    """Call this just before this process kills itself."""
    _remove(_open_in([psutil.Process()]).intersection(_spooled(since=0)))


def remove_after_death(scratch: str) -> None:
    """Call this once the process that had this scratch folder has ended, and before the folder goes."""
    for copy in Path(scratch).glob(f"{COPY_PREFIX}*"):
        # A living Tika closes a new file for a moment before it opens it again, so one look is not enough.
        if closed := set(_spooled(since=copy.stat().st_mtime)) - _open_in(psutil.process_iter()):
            time.sleep(_SECOND_LOOK_SECONDS)
            _remove(closed - _open_in(psutil.process_iter()))


def _spooled(since: float) -> Iterator[Path]:
    for file in (file for name in _NAMES for file in _FOLDER.glob(name)):
        with suppress(OSError):
            if (found := file.lstat()).st_uid == os.getuid() and found.st_mtime >= since:
                yield file


def _open_in(processes: Iterable[psutil.Process]) -> set[Path]:
    files: set[Path] = set()
    for process in processes:
        with suppress(psutil.Error, OSError):
            if process.uids().real == os.getuid():
                files.update(Path(file.path) for file in process.open_files())
    return files


def _remove(files: Iterable[Path]) -> None:
    for file in files:
        with suppress(OSError):
            file.unlink()
