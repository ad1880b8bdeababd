"""Runs an engine's launcher (mrjob or spark-submit) as a process whose output goes to a log file."""

import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import psutil

from docbarge.home import data_folder, make_private

_POLL_SECONDS = 0.1
_GRACE_SECONDS = 1.0
_LOGS_KEPT = 100


def new_log(engine: str) -> Path:
    folder = make_private(data_folder() / "logs")
    for old in sorted(folder.glob("*.log"))[:-_LOGS_KEPT]:
        old.unlink(missing_ok=True)
    descriptor, name = tempfile.mkstemp(".log", f"{time.strftime('%Y%m%d-%H%M%S')}-{engine}-", folder)
    os.close(descriptor)
    return Path(name)


def without_credentials() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if not name.startswith("DOCBARGE_")}


def run_logged(
    command: Sequence[str],
    environment: Mapping[str, str],
    log: Path,
    on_line: Callable[[str], None],
    on_tick: Callable[[], None],
) -> int:
    """Runs the command, passes each line of its output to `on_line`, and returns its exit code.

    If this is interrupted, the process is terminated, and `on_line` still receives all of its output.
    """
    with log.open("ab") as output, log.open(encoding="utf-8", errors="replace") as tail:
        process = psutil.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            env=environment,
            umask=0o077,  # for the launcher's scratch files
            start_new_session=True,  # Ctrl-C must go to the driver, which also has to kill the job
        )
        unfinished = ""

        def catch_up() -> None:
            nonlocal unfinished
            *lines, unfinished = (unfinished + tail.read()).split("\n")
            for line in lines:
                on_line(line)

        try:
            while (code := process.poll()) is None:
                catch_up()
                on_tick()
                time.sleep(_POLL_SECONDS)
            return int(code)
        finally:
            if process.poll() is None:
                _kill_process_tree(process)
            catch_up()


def _kill_process_tree(process: psutil.Process) -> None:
    """Terminates a process and all its descendants.

    A signal to the process group is not enough, because mrjob starts Hadoop in a separate session.
    """
    family = [process]
    with suppress(psutil.Error):
        family += process.children(recursive=True)
    for end in (psutil.Process.terminate, psutil.Process.kill):
        for member in family:
            with suppress(psutil.Error):
                end(member)
        family = psutil.wait_procs(family, _GRACE_SECONDS if end is psutil.Process.terminate else 0.2)[1]
