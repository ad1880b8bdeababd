"""Runs functions on files in a separate process. Like all reading, they may crash or stall."""

import subprocess
import sys
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from multiprocessing.reduction import recv_handle, send_handle
from typing import Any, BinaryIO

from docbarge.extract.runners.process import WORKER_UMASK, worker_environment
from docbarge.scratch import scratch_folder


class Isolated:
    """The process is started when it is first needed, and again after a failure."""

    def __init__(self) -> None:
        self._held = ExitStack()
        self._connection: Connection | None = None

    def close(self) -> None:
        self._connection = None
        self._held.close()

    def run(
        self, function: Callable[..., bytes], file: BinaryIO, *arguments: Any, seconds: float
    ) -> bytes | None:
        """Returns `function(file, *arguments)`, or None if that fails or takes too long."""
        descriptor, connection = file.fileno(), self._connection or self._start()
        file.flush()
        with suppress(EOFError, ConnectionError):
            send_handle(connection, descriptor, 0)
            connection.send((function, arguments))
            if connection.poll(seconds):
                return connection.recv_bytes()
        self.close()
        return None

    def _start(self) -> Connection:
        scratch = self._held.enter_context(scratch_folder())
        self._connection, theirs = Pipe()
        self._held.enter_context(self._connection)
        with theirs:
            process = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__, str(theirs.fileno())],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                env=worker_environment(str(scratch)),
                umask=WORKER_UMASK,
            )
        self._held.callback(process.wait)
        self._held.callback(process.kill)
        return self._connection


def run_isolated(
    function: Callable[..., bytes], file: BinaryIO, *arguments: Any, seconds: float
) -> bytes | None:
    """Like `Isolated.run`, for a single file."""
    with closing(Isolated()) as isolated:
        return isolated.run(function, file, *arguments, seconds=seconds)


def _serve(connection: Connection) -> None:
    while True:
        with open(recv_handle(connection), "rb") as file:
            function, arguments = connection.recv()
            file.seek(0)
            connection.send_bytes(function(file, *arguments))


if __name__ == "__main__":
    with suppress(EOFError):
        _serve(Connection(int(sys.argv[1])))
