"""A few numbers that a worker and its parent share in memory. They outlive a crash, and wake no one."""

import mmap
import os

BROKEN = 87  # the exit code by which a worker says that a library is missing, and no file is to blame
_BEATS, _TASKS, _DOCUMENT, _CORES, _SLOTS = range(5)


class WorkerStatus:
    def __init__(self, descriptor: int | None = None) -> None:
        """Both sides give the same empty file. With none, the board is this process's alone."""
        if descriptor is not None:
            os.ftruncate(descriptor, _SLOTS * 8)
        self._slots = memoryview(mmap.mmap(-1 if descriptor is None else descriptor, _SLOTS * 8)).cast("q")

    def beat(self) -> None:
        self._slots[_BEATS] += 1

    def begin_task(self) -> None:
        self._slots[_DOCUMENT] = 0
        self._slots[_TASKS] += 1
        self.beat()

    def set_member(self, document: int) -> None:
        self._slots[_DOCUMENT] = document
        self.beat()

    def set_cores(self, cores: int) -> None:
        self._slots[_CORES] = cores

    def cores(self) -> int:
        return self._slots[_CORES] or 1

    @property
    def beats(self) -> int:
        return self._slots[_BEATS]

    @property
    def tasks_begun(self) -> int:
        return self._slots[_TASKS]

    @property
    def document(self) -> int:
        return self._slots[_DOCUMENT]
