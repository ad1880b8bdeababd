"""The process that holds a lock, as it is spelled in the name of its claim."""

import hashlib
import os
import re
import secrets
import socket
from dataclasses import dataclass
from pathlib import Path

import psutil

_NAME = re.compile(r"(.*)_(\d{1,9})_([0-9a-f]+)_[0-9a-f]+")


@dataclass(frozen=True)
class Holder:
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
    """The same only where a process id means the same. Containers and clones may share a host name."""
    try:
        scope = Path("/proc/sys/kernel/random/boot_id").read_text() + os.readlink("/proc/self/ns/pid")
    except OSError:
        scope = f"{socket.gethostname()} {psutil.boot_time()}"
    return hashlib.sha256(scope.encode()).hexdigest()[:12]
