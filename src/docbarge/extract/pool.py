"""Worker processes. One that crashes, stalls or grows too large costs one file."""

import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Generator, Iterable
from contextlib import suppress
from multiprocessing import Pipe
from multiprocessing.connection import wait

import psutil

from docbarge.errors import DocbargeError
from docbarge.extract.describe import Outcome, Task, describe_failure
from docbarge.extract.reading import Cause
from docbarge.extract.settings import Limits

_TICK = 0.1
_START_SECONDS = 120
# A longer gap between two looks means that this process was stopped, or the machine slept.
_LONGEST_TICK = 1.0


def read_files(tasks: Iterable[Task], limits: Limits) -> Generator[list[Outcome], None, None]:
    """Outcomes as they come. While there are none, an empty list comes several times a second."""
    waiting = iter(tasks)
    workers: list[_Worker] = []
    try:
        outcomes: list[Outcome] = []
        while True:
            # Workers get their next file before the caller spends time on their last.
            idle = [worker for worker in workers if worker.task is None]
            while (idle or len(workers) < limits.workers) and (task := next(waiting, None)):
                if not idle:
                    idle.append(_Worker(limits))
                    workers += idle
                idle.pop().give(task)
            yield outcomes
            busy = [worker for worker in workers if worker.task is not None]
            if not busy:
                return
            ready = wait([worker.connection for worker in busy], _TICK)
            outcomes = [outcome for worker in busy if (outcome := worker.check(worker.connection in ready))]
            workers = [worker for worker in workers if not worker.connection.closed]
    finally:
        for worker in workers:
            worker.end()


class _Worker:
    def __init__(self, limits: Limits) -> None:
        self.task: Task | None = None
        self.connection, theirs = Pipe()
        self._limits = limits
        self._started = False
        self._quiet = 0.0
        self._looked = self._weighed = time.monotonic()
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115 - closed by end()
        # A process that parses strangers' files has no use for credentials.
        environment = {name: value for name, value in os.environ.items() if "DOCBARGE_ES_" not in name}
        with theirs:
            self._process = psutil.Popen(
                [sys.executable, "-P", "-m", "docbarge.extract.worker", str(theirs.fileno())],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=self._errors,
                pass_fds=[theirs.fileno()],
                env=environment | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
                start_new_session=True,  # Ctrl-C is for the parent
            )

    def give(self, task: Task) -> None:
        self.task, self._quiet, self._looked = task, 0.0, time.monotonic()
        with suppress(ConnectionError):  # check() finds the dead worker
            self.connection.send(task)

    def check(self, has_message: bool) -> Outcome | None:
        """The outcome of the worker's file, once there is one."""
        now = time.monotonic()
        self._quiet += min(now - self._looked, _LONGEST_TICK)
        self._looked = now
        if has_message:
            try:
                outcome: Outcome | None = self.connection.recv()
            except (EOFError, OSError):
                return self._fail(Cause.CRASHED, f"the reader ended with {self._ending()}")
            self._started, self._quiet = True, 0.0
            if outcome is not None:
                self.task = None
                # What one file left behind must not be blamed on the next.
                if self._megabytes(now) > self._limits.max_memory / 2:
                    self.end()
                return outcome
        if self._quiet > (self._limits.timeout if self._started else _START_SECONDS):
            return self._fail(Cause.TIMEOUT, "the reader made no progress; raise --timeout")
        if self._started and self._megabytes(now) > self._limits.max_memory:
            return self._fail(Cause.MEMORY, "the reader passed its memory cap; raise --max-memory")
        return None

    def end(self) -> None:
        # A process stuck on a dead mount cannot be reaped, and must not hold up the run.
        with suppress(psutil.Error):
            self._process.kill()
            self._process.wait(0.5)
        for stream in (self._process.stdin, self._errors, self.connection):
            stream.close()

    def _megabytes(self, now: float) -> float:
        """The worker's size, or 0 if it was weighed a moment ago."""
        if now - self._weighed < _TICK / 2:
            return 0
        self._weighed = now
        try:
            return self._process.memory_info().rss / 2**20
        except psutil.Error:
            return 0

    def _ending(self) -> str:
        with suppress(psutil.Error):
            code = self._process.wait(1) or 0
            return signal.Signals(-code).name if code < 0 else f"exit code {code}"
        return "a closed connection"

    def _fail(self, cause: Cause, detail: str) -> Outcome:
        assert self.task is not None
        self._errors.seek(0)
        complaint = self._errors.read(1 << 16).decode(errors="replace").strip().rpartition("\n")[2]
        self.end()
        # Every file would fail alike, and their records would hide the cause.
        if not self._started and (complaint or cause == Cause.TIMEOUT):
            raise DocbargeError(f"a worker could not start: {complaint or detail}. Install docbarge again.")
        return describe_failure(self.task, cause, detail)
