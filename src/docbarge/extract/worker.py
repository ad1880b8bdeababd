"""A worker process. It answers each task with an outcome, and sends None to show that it is alive."""

import os
import sys
import threading
import time
from contextlib import suppress
from multiprocessing.connection import Connection

from docbarge.extract.formats import read_file

_BEAT_SECONDS = 0.1


def serve(connection: Connection) -> None:
    last_beat = 0.0

    def beat() -> None:
        nonlocal last_beat
        if (now := time.monotonic()) - last_beat >= _BEAT_SECONDS:
            last_beat = now
            connection.send(None)

    beat()
    with suppress(EOFError, ConnectionError):
        while True:
            connection.send(read_file(connection.recv(), beat))


def _exit_with_parent() -> None:
    """The parent holds standard input open and never writes to it. It closes however the parent ends."""
    os.read(0, 1)
    os._exit(0)


if __name__ == "__main__":
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    serve(Connection(int(sys.argv[1])))
