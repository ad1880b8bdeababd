"""The process that holds a lock in a remote store, and the errors about such a lock."""

import hashlib
import os
import re
import secrets
import socket
from dataclasses import dataclass
from pathlib import Path

import psutil

from docbarge.errors import DocbargeError

_NAME = re.compile(r"(.*)_(\d{1,9})_([0-9a-f]+)_[0-9a-f]+")


@dataclass(frozen=True)
class Holder:
    """The process that made a claim, as encoded in the claim's name."""

    host: str
    pid: int
    machine: str

    @classmethod
    def this_process(cls) -> "Holder":
        return cls(re.sub(r"[^A-Za-z0-9.-]", "-", socket.gethostname())[:100], os.getpid(), _machine())

    @classmethod
    def of(cls, claim: str) -> "Holder | None":
        parts = _NAME.fullmatch(claim)
        return cls(parts[1], int(parts[2]), parts[3]) if parts else None

    def __str__(self) -> str:
        return f"process {self.pid} on {self.host}"

    def new_claim(self) -> str:
        return f"{self.host}_{self.pid}_{self.machine}_{secrets.token_hex(4)}"

    def is_known_dead(self) -> bool:
        if self.machine != _machine():
            return False
        try:
            os.kill(self.pid, 0)  # sees other users' processes even where /proc hides them
            return psutil.Process(self.pid).status() == psutil.STATUS_ZOMBIE
        except ProcessLookupError:
            return True
        except (PermissionError, psutil.Error):
            return False


def _machine() -> str:
    """Returns an id that two processes share only if they see the same process ids.

    A host name is not enough, because containers and cloned machines may share one.
    """
    try:
        scope = Path("/proc/sys/kernel/random/boot_id").read_text() + os.readlink("/proc/self/ns/pid")
    except OSError:
        scope = f"{socket.gethostname()} {psutil.boot_time()}"
    return hashlib.sha256(scope.encode()).hexdigest()[:12]


def held_by_another(place: str, holder: object, stale_seconds: float) -> DocbargeError:
    return DocbargeError(
        f"another run is writing to {place} ({holder}). Wait for it, or stop it. "
        f"If it has died, its lock lapses within {stale_seconds:g} seconds."
    )


def lost_lock(place: str) -> DocbargeError:
    return DocbargeError(
        f"this run has lost its lock on {place}: it was silent too long, or that was removed. "
        "When no other run is writing there, run the same command again."
    )
