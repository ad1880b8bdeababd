"""Removes the temporary copies of embedded files that Tika leaves behind when its process is killed.

Tika's native build writes them to /tmp, regardless of TMPDIR and `java.io.tmpdir`. It keeps each one open for
as long as it needs it.
"""

import os
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import psutil

COPY_PREFIX = "office-"  # names the copy of the document that is in scratch space while Tika reads it
_FOLDER = Path("/tmp")
_NAMES = ("apache-tika-*", "poifiles/*")
_RECHECK_SECONDS = 0.2


def remove_own() -> None:
    """Removes the Tika files that this process has open. Call it just before the process kills itself."""
    _remove(_open_in([psutil.Process()]).intersection(_spooled(since=0)))


def remove_after_death(scratch: str) -> None:
    """Removes the Tika files that a dead process left behind.

    Call it after the process that used this scratch folder has ended, and before the folder is deleted.
    """
    for copy in Path(scratch).glob(f"{COPY_PREFIX}*"):
        # A running Tika briefly closes a new file before it reopens it, so check twice that it is not open.
        if closed := set(_spooled(since=copy.stat().st_mtime)) - _open_in(psutil.process_iter()):
            time.sleep(_RECHECK_SECONDS)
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
