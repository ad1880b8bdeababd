"""The `Store` for HDFS, and the delegation tokens that let a job's tasks use it."""

import io
import os
import posixpath
import secrets
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import IO, TypeVar

from docbarge.errors import DocbargeError, UsageError
from docbarge.storage.hdfs.address import clean_path, locate
from docbarge.storage.hdfs.client import Client, FileStatus
from docbarge.storage.hdfs.config import read_config
from docbarge.storage.hdfs.faults import FaultKind, HdfsFault, Missing
from docbarge.storage.hdfs.lock import HdfsLock
from docbarge.storage.hdfs.namenodes import Namenodes, Timing
from docbarge.storage.hdfs.reader import HdfsReader
from docbarge.storage.hdfs.transport import HdfsIdentity
from docbarge.storage.store import LOCK, TEMPORARY, Entry, Store

T = TypeVar("T")
_PRIVATE = 0o700
_USUAL = Timing()

RENEW_SECONDS = 3600.0  # a token lapses after a day by default


def open_hdfs(place: str, webhdfs: str | None = None, timing: Timing = _USUAL) -> "HdfsStore":
    system, path = locate(place, webhdfs, read_config())
    return HdfsStore(Namenodes(system, timing, HdfsIdentity()), path)


class HdfsStore(Store):
    kind = "HDFS"

    def __init__(self, namenodes: Namenodes, path: str) -> None:
        self._namenodes, self.path = namenodes, path
        self.place = namenodes.uri + path
        self._held_lock: HdfsLock | None = None

    def home(self) -> "HdfsStore":
        """The user's home folder on the same file system."""
        path = self._namenodes.do(f"find the home folder on {self._namenodes.uri}/", Client.home)
        return HdfsStore(self._namenodes, clean_path(path))

    def hadoop_uri(self, name: str = "") -> str:
        return self.locate(name)

    def __reduce__(self) -> tuple[object, ...]:
        return HdfsStore, (self._namenodes, self.path)  # the lock stays with this process

    @contextmanager
    def delegated(self) -> Iterator["HdfsStore"]:
        self.entry()
        with delegated_identity(own := self._namenodes) as identity:
            yield HdfsStore(Namenodes(own.system, own.timing, identity), self.path)

    def parent(self) -> "HdfsStore | None":
        return None if self.path == "/" else HdfsStore(self._namenodes, posixpath.dirname(self.path))

    def below(self, name: str) -> "HdfsStore":
        return HdfsStore(self._namenodes, self._path(name))

    def entry(self, name: str = "") -> Entry | None:
        found = self._status(name)
        return _entry(found) if found else None

    def listing(self, folder: str = "") -> dict[str, Entry]:
        entries: dict[str, Entry] = {}
        more = True
        while more:
            next_page = partial(Client.page, path=self._path(folder), after=next(reversed(entries), ""))
            try:
                page, more = self._namenodes.do(f"list {self.locate(folder)}", next_page)
            except Missing:
                return {}
            if "" in page:
                raise UsageError(f"cannot list {self.locate(folder)}: it is a file. Name a folder.")
            entries |= {name: _entry(found) for name, found in page.items()}
        return entries

    def acl(self, name: str) -> list[str]:
        try:
            reply = self._namenodes.do(
                f"read the ACL of {self.locate(name)}", lambda client: client.acl_status(self._path(name))
            )
        except Missing:
            raise FileNotFoundError(2, "No such file or directory", self.locate(name)) from None
        return list(reply["entries"])

    def open(self, name: str) -> IO[bytes]:
        return io.BufferedReader(self._reader(name), 1 << 16)

    def read_range(self, name: str, offset: int, length: int) -> bytes:
        with self._reader(name, offset, length) as reader:
            return reader.readall()

    def _reader(self, name: str, offset: int = 0, length: int = sys.maxsize) -> HdfsReader:
        try:
            return HdfsReader(self._namenodes, self._path(name), offset, offset + length)
        except Missing:
            raise FileNotFoundError(2, "No such file or directory", self.locate(name)) from None

    def write(self, name: str, content: IO[bytes]) -> None:
        target, doing = self._path(name), f"write {self.locate(name)}"
        folder, mode = posixpath.dirname(target), self._mode() if name else _PRIVATE
        size = content.seek(0, os.SEEK_END)
        drafts: list[str] = []

        def upload(client: Client) -> FileStatus:
            # Create the folder first. One that an upload creates implicitly gets its parent's permissions.
            client.makedirs(folder, f"{mode:o}")
            while drafts:
                client.delete(drafts[0])  # it counts against the quota
                drafts.pop()
            # A new name each time, since a datanode may still be busy with the last try.
            drafts.append(posixpath.join(folder, TEMPORARY + secrets.token_hex(8)))
            content.seek(0)
            client.write(drafts[0], content if size else b"", permission=f"{mode & 0o666:o}")
            written = client.file_status(drafts[0])
            if written.size != size:
                raise HdfsFault(FaultKind.BUSY, f"only {written.size} of {size} bytes arrived")
            return written

        try:
            written = self._change(doing, upload)
            self._change(doing, lambda client: self._move(client, drafts[0], written, target))
        except BaseException:
            if drafts:
                self._namenodes.cleanup(lambda client: client.delete(drafts[0]))
            raise

    def rename(self, name: str, new_name: str) -> None:
        source, doing = self._path(name), f"rename {self.locate(name)}"
        file = self._namenodes.do(doing, lambda client: client.file_status(source))
        self._change(doing, lambda client: self._move(client, source, file, self._path(new_name)))

    def delete(self, name: str) -> None:
        self._change(f"delete {self.locate(name)}", lambda client: client.delete(self._path(name)))

    def remove(self) -> None:
        self._change(f"remove {self.place}", lambda client: client.delete(self.path, recursive=True))

    def make_private(self) -> None:
        def make(client: Client) -> None:
            client.makedirs(self.path, f"{_PRIVATE:o}")
            client.set_permission(self.path, f"{_PRIVATE:o}")

        self._change(f"make the folder {self.place}", make)

    @contextmanager
    def lock(self) -> Iterator[None]:
        lock = HdfsLock(self._namenodes, self._path(LOCK), self.place, self._mode())
        with lock.held():
            self._held_lock = lock
            try:
                yield
            finally:
                self._held_lock = None

    def _path(self, name: str) -> str:
        return clean_path(f"{self.path}/{name}")

    def _status(self, name: str) -> FileStatus | None:
        try:
            return self._namenodes.do(
                f"use {self.locate(name)}", lambda client: client.file_status(self._path(name))
            )
        except Missing:
            return None

    def _mode(self) -> int:
        place = self._status("")
        return place.mode if place else _PRIVATE

    def _change(self, doing: str, action: Callable[[Client], T]) -> T:
        """Runs an action that modifies HDFS. If this store is locked, each attempt first checks the lock."""

        def checked(client: Client) -> T:
            if self._held_lock:
                self._held_lock.check(client)
            return action(client)

        return self._namenodes.do(doing, checked)

    def _move(self, client: Client, source: str, file: FileStatus, target: str) -> None:
        try:
            if not client.replace(source, target):
                client.file_status(source)  # raises if the source is gone, so that the target is not deleted
                if self._held_lock:
                    self._held_lock.delete(client, target)
                else:
                    client.delete(target)
                if not client.replace(source, target):
                    raise HdfsFault(FaultKind.FAILED, f"HDFS refused to rename {source}")
        except HdfsFault as fault:
            # The source is also gone if an earlier try worked, and only its answer was lost.
            if fault.kind is not FaultKind.MISSING or not _is_at(client, target, file):
                raise


def _entry(found: FileStatus) -> Entry:
    return Entry(
        found.size,
        found.is_folder,
        modified=found.modified * 1000,
        version=found.inode,
        ownership=found.ownership,
    )


def _is_at(client: Client, path: str, file: FileStatus) -> bool:
    found = client.file_status(path)
    return (found.inode, found.size) == (file.inode, file.size)


@contextmanager
def delegated_identity(namenodes: Namenodes) -> Iterator[HdfsIdentity]:
    """Yields this user's identity for a job's tasks, with a delegation token if HDFS uses Kerberos.

    Call it only after a namenode has answered once, because until then it is not known whether Kerberos is
    required.
    """
    if not namenodes.is_secured:
        yield HdfsIdentity.own("")
        return
    token = namenodes.do(f"get a delegation token from {namenodes.uri}", Client.new_token)
    ended = threading.Event()

    def keep_alive() -> None:
        while not ended.wait(RENEW_SECONDS):
            with suppress(DocbargeError):  # the next try may work; if none does, the tasks say so
                namenodes.do("renew the delegation token", lambda client: client.renew(token))

    threading.Thread(target=keep_alive, daemon=True).start()
    try:
        yield HdfsIdentity.own(token)
    finally:
        ended.set()
        namenodes.cleanup(lambda client: client.cancel(token))
