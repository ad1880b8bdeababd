"""Starts, finds and stops JVMs that outlive the command that started them.

Every JVM of a daemon has the daemon's marker among its arguments. A process belongs to the daemon only if it
is a JVM, has that marker and runs as the daemon's user. So a daemon can be found and stopped even if its
state file is lost, and an unrelated process that reuses its pid is never mistaken for it.
"""

import hashlib
import os
import re
import signal
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from docbarge.errors import DocbargeError
from docbarge.jvm.account import Account

_POLL = 0.05
_KILL_WAIT = 10.0
_CLOCK_SLACK = 1.0


@dataclass(frozen=True)
class ProcessIdentity:
    """Identifies a process by its pid and start time, because pids are reused."""

    pid: int
    started: float

    @classmethod
    def of(cls, process: psutil.Process) -> "ProcessIdentity":
        # On Linux, setting the clock changes both the boot time and the start time, but not their difference.
        boot = psutil.boot_time() if psutil.LINUX else 0.0
        return cls(process.pid, round(process.create_time() - boot, 2))

    @classmethod
    def parse(cls, saved: Mapping[str, float]) -> "ProcessIdentity":
        return cls(int(saved["pid"]), float(saved["started"]))

    def find(self) -> psutil.Process | None:
        with suppress(psutil.Error):
            process = psutil.Process(self.pid)
            if abs(ProcessIdentity.of(process).started - self.started) < _CLOCK_SLACK:
                return process
        return None

    def is_alive(self) -> bool:
        process = self.find()
        return process is not None and _is_alive(process)

    def await_exit(self) -> None:
        """Waits for the process to exit completely.

        A killed JVM loses its command line some time before it releases its ports and locks.
        """
        if process := self.find():
            _wait([process], _KILL_WAIT)


@dataclass(frozen=True)
class Daemon:
    """One background service, identified by its folder and the user that it runs as."""

    folder: Path
    account: Account

    @property
    def marker(self) -> str:
        """The JVM option that identifies this daemon. `spawn` adds it; pass it on to any child JVM."""
        return f"-Ddocbarge.daemon={hashlib.sha256(os.fsencode(self.folder)).hexdigest()[:32]}"

    @property
    def output(self) -> Path:
        """The file that contains the output of the latest start."""
        return self.folder / "start.log"

    def spawn(
        self, java: Path, arguments: Sequence[str], environment: Mapping[str, str], cwd: Path
    ) -> subprocess.Popen[bytes]:
        """Start a JVM in a session of its own, with none of the caller's descriptors or variables.

        The daemon's user must be able to list `cwd`, or the JVM silently ends up in another folder.
        """
        with open(self.output, "wb", opener=lambda path, flags: os.open(path, flags, 0o600)) as output:
            return subprocess.Popen(
                [java, self.marker, *arguments],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                cwd=cwd,
                env=environment,
                umask=0o077,
                start_new_session=True,
                **self.account.popen_options(),
            )

    def is_running(self, identity: ProcessIdentity) -> bool:
        try:
            process = identity.find()
            return process is not None and self._owns(process)
        except psutil.Error:
            return False

    def processes(self) -> list[psutil.Process]:
        found = []
        for pid in psutil.pids():
            with suppress(psutil.Error):
                if self._owns(process := psutil.Process(pid)):
                    found.append(process)
        return found

    def stop(self, grace: float = 30.0) -> bool:
        """Send TERM, and KILL after `grace` seconds. Says whether anything was running."""
        return stop_all([self], grace)

    def _owns(self, process: psutil.Process) -> bool:
        if process.uids().real != self.account.uid:
            return False
        command = process.cmdline()
        return self.marker in command[1:] and os.path.basename(command[0]) == "java"


def stop_all(daemons: Sequence[Daemon], grace: float = 30.0) -> bool:
    """Stops the daemons, and returns whether any was running.

    They are stopped at the same time, so that none starts to take over another's work.
    """

    def find() -> list[psutil.Process]:
        return [process for daemon in daemons for process in daemon.processes()]

    processes = find()
    kill(_end(processes, signal.SIGTERM, grace), find, daemons[0].folder)
    return bool(processes)


def kill(known: list[psutil.Process], find: Callable[[], list[psutil.Process]], folder: Path) -> None:
    """Kills the known processes, then any that `find` returns, since a dying process may start another."""
    while known := known or find():
        if known := _end(known, signal.SIGKILL, _KILL_WAIT):
            raise DocbargeError(
                f"cannot stop process {known[0].pid} of the sandbox: it outlives KILL. "
                f"Check that the disk that holds {folder} responds."
            )


def error_summary(output: str) -> str:
    """Returns the first exception and the root cause in a failed JVM's output, or else its last lines."""
    exceptions = re.findall(r"^(?:Caused by: )?(?:\w+\.)+(\w+(?:Exception|Error): .+)", output, re.MULTILINE)
    lines = [line.strip() for line in output.splitlines() if line.strip() and not line.startswith("\t")]
    telling = dict.fromkeys([exceptions[0], exceptions[-1]] if exceptions else lines[-3:])
    return "; ".join(line[:400].rstrip(".") for line in telling)


def _end(processes: list[psutil.Process], how: signal.Signals, wait: float) -> list[psutil.Process]:
    """Signal the processes, and return those that are left after `wait` seconds."""
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.send_signal(how)  # psutil checks that the pid has not been reused
    return _wait(processes, wait)


def _wait(processes: list[psutil.Process], seconds: float) -> list[psutil.Process]:
    deadline = time.monotonic() + seconds
    while (processes := list(filter(_is_alive, processes))) and time.monotonic() < deadline:
        time.sleep(_POLL)
    return processes


def _is_alive(process: psutil.Process) -> bool:
    """Whether a process is running. A zombie counts as dead once its other threads have exited.

    In a container a zombie may never be reaped, but its ports and locks are released with its last thread.
    """
    try:
        return process.is_running() and (
            process.status() != psutil.STATUS_ZOMBIE or process.num_threads() > 1
        )
    except psutil.Error:
        return False
