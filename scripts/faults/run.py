"""One docbarge command, running while something happens to it."""

import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import IO

import psutil

from scripts.benchmark.measure import DOCBARGE

_LIMIT = 300


@dataclass(frozen=True)
class Ending:
    code: int
    output: str
    errors: str

    def __str__(self) -> str:
        return f"exit {self.code}: {' '.join((self.errors[-600:] + self.output[-600:]).split())}"


class Run:
    def __init__(self, process: psutil.Popen, output: IO[bytes], errors: IO[bytes]) -> None:
        self.process, self._output, self._errors = process, output, errors

    def wait_until(self, condition: Callable[[], object], pause: float = 0.005) -> bool:
        """False if the command ends first."""
        deadline = time.monotonic() + _LIMIT
        while self.process.poll() is None and time.monotonic() < deadline:
            if condition():
                return True
            time.sleep(pause)
        return False

    def has_workers(self) -> bool:
        with suppress(psutil.Error):
            return bool(self.process.children())
        return False

    @contextmanager
    def paused(self) -> Iterator[None]:
        """So that the command cannot finish while a slow fault is being inflicted."""
        self._signal(signal.SIGSTOP)
        try:
            yield
        finally:
            self._signal(signal.SIGCONT)

    def kill(self) -> None:
        self._signal(signal.SIGKILL)

    def end(self) -> Ending:
        code = self.process.wait(_LIMIT)
        assert code is not None
        return Ending(int(code), _text(self._output), _text(self._errors))

    def _signal(self, which: signal.Signals) -> None:
        with suppress(psutil.NoSuchProcess):
            self.process.send_signal(which)


@contextmanager
def started(arguments: Sequence[str], before: Callable[[], None] | None = None) -> Iterator[Run]:
    """`before` is called in the new process."""
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        process = psutil.Popen(
            [*DOCBARGE, *arguments], stdin=subprocess.DEVNULL, stdout=output, stderr=errors, preexec_fn=before
        )
        run = Run(process, output, errors)
        try:
            yield run
        finally:
            run.kill()
            process.wait(_LIMIT)


def complete(arguments: Sequence[str], before: Callable[[], None] | None = None) -> Ending:
    with started(arguments, before) as run:
        return run.end()


def _text(file: IO[bytes]) -> str:
    file.seek(0)
    return file.read().decode(errors="replace")
