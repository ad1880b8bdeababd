"""A lock that allows only one writer at a time in an HDFS folder.

Each run creates its own entry (a claim) under `_lock`, and the oldest live claim holds the lock. Names are
never reused, so two runs that both remove a dead claim cannot remove each other's by mistake. A claim is a
folder, because the namenode updates a folder's modification time whenever its content changes. A heartbeat
therefore needs no datanode, and only the namenode's clock matters.
"""

import hashlib
import os
import re
import secrets
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from docbarge.errors import DocbargeError
from docbarge.storage.hdfs.client import Client
from docbarge.storage.hdfs.faults import FaultKind, HdfsFault
from docbarge.storage.hdfs.namenodes import Namenodes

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


class HdfsLock:
    """One run's claim on a folder, kept alive by a heartbeat thread while it is held."""

    def __init__(self, namenodes: Namenodes, folder: str, place: str, mode: int) -> None:
        self._namenodes, self._folder, self._place = namenodes, folder, place
        self._permission = f"{mode:o}"
        self._name = Holder.this_process().new_claim()
        self._path = f"{folder}/{self._name}"
        self._doing = f"lock {place}"
        self._inode = 0
        self._released = threading.Event()

    @contextmanager
    def held(self) -> Iterator[None]:
        heart = threading.Thread(target=self._keep_beating, name="hdfs-lock", daemon=True)
        try:
            self._namenodes.do(self._doing, self._take)
            heart.start()
            yield
        finally:
            self._released.set()
            if heart.is_alive():
                heart.join(self._namenodes.timing.cleanup)
            self._namenodes.cleanup(self._withdraw)

    def check(self, client: Client) -> None:
        """Raises if this run's claim has been removed, as another run does when it looks stale."""
        try:
            if client.file_status(self._path).inode == self._inode:
                return
        except HdfsFault as fault:
            if fault.kind is not FaultKind.MISSING:
                raise
        raise DocbargeError(
            f"this run has lost its lock on {self._place}: it was silent too long, or that was removed. "
            "When no other run is writing there, run the same command again."
        )

    def _take(self, client: Client) -> None:
        try:
            client.makedirs(self._path, self._permission)
        except HdfsFault as fault:
            if fault.kind is not FaultKind.MISSING:
                raise
            client.delete(self._folder)  # it is a lock file, copied here with a local record folder
            client.makedirs(self._path, self._permission)
        claims, _ = client.page(self._folder, "")
        mine = claims.pop(self._name, None)
        if mine is None:
            raise HdfsFault(FaultKind.BUSY, "its lock keeps being removed")
        self._inode = mine.inode
        stale = self._namenodes.timing.stale
        for name, claim in claims.items():
            holder = Holder.of(name)
            if mine.modified - claim.modified > stale * 1000 or (holder and holder.is_known_dead()):
                client.delete(f"{self._folder}/{name}", recursive=True)
            elif claim.inode <= mine.inode:
                raise DocbargeError(
                    f"another run is writing to {self._place} ({holder or name}). Wait for it, or stop it. "
                    f"If it has died, its lock lapses within {stale:g} seconds."
                )

    def _keep_beating(self) -> None:
        while not self._released.wait(self._namenodes.timing.heartbeat):
            # The writer learns of any trouble from its own next request.
            with suppress(DocbargeError):
                self._namenodes.do(self._doing, self._beat)

    def _beat(self, client: Client) -> None:
        self.check(client)
        if not self._released.is_set():
            client.makedirs(f"{self._path}/beat", self._permission)
            client.delete(f"{self._path}/beat")

    def _withdraw(self, client: Client) -> None:
        client.delete(self._path, recursive=True)
        client.delete(self._folder)  # refused while another claim is in it
