"""Runs one function on one file in a separate process. Like all reading, it may crash or stall."""

import pickle
import subprocess
import sys
import tempfile
from collections.abc import Callable
from typing import Any, BinaryIO

from docbarge.extract.jobs.process import WORKER_UMASK, worker_environment
from docbarge.scratch import scratch_folder


def run_isolated(
    function: Callable[..., bytes], file: BinaryIO, *arguments: Any, seconds: float
) -> bytes | None:
    """Returns `function(file, *arguments)`, or None if that fails or takes too long."""
    with tempfile.TemporaryFile() as result, scratch_folder() as scratch:
        descriptors = file.fileno(), result.fileno()
        file.flush()
        try:
            subprocess.run(
                [sys.executable, "-P", "-m", __name__, *map(str, descriptors)],
                input=pickle.dumps((function, arguments)),
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                pass_fds=descriptors,
                env=worker_environment(str(scratch)),
                umask=WORKER_UMASK,
                timeout=seconds,
                check=True,
            )
        except subprocess.SubprocessError:
            return None
        result.seek(0)
        return result.read()


def _main(source: int, target: int) -> None:
    function, arguments = pickle.load(sys.stdin.buffer)
    with open(source, "rb") as file, open(target, "wb") as result:
        file.seek(0)
        result.write(function(file, *arguments))


if __name__ == "__main__":
    _main(*map(int, sys.argv[1:]))
