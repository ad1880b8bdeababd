"""A lock that allows only one writer at a time in an HDFS folder.

Each run creates its own entry (a claim) under `_lock`, and the oldest live claim holds the lock. Names are
never reused, so two runs that both remove a dead claim cannot remove each other's by mistake. A claim is a
folder, because the namenode updates a folder's modification time whenever its content changes. A heartbeat
therefore needs no datanode, and only the namenode's clock matters.
"""

import secrets
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from docbarge.errors import DocbargeError
from docbarge.storage.hdfs.client import Client
from docbarge.storage.hdfs.faults import FaultKind, HdfsFault
from docbarge.storage.hdfs.namenodes import Namenodes
from docbarge.storage.holder import Holder, held_by_another, lost_lock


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
        raise lost_lock(self._place)

    def delete(self, client: Client, path: str) -> None:
        """Deletes a file by moving it into this run's claim, which cannot succeed once that is gone."""
        client.replace(path, aside := f"{self._path}/{secrets.token_hex(8)}")
        client.delete(aside)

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
                raise held_by_another(self._place, holder or name, stale)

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
