"""An archive in a store, such as HDFS. Each file is read from a temporary local copy."""

import errno
import tempfile
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import BinaryIO, Self, cast

from docbarge.errors import DocbargeError, UsageError
from docbarge.formats.api import Heartbeat
from docbarge.permissions import Permissions
from docbarge.sources.patterns import LeftOut, Rules
from docbarge.sources.source import FolderListing, FoundFile, NoLongerAFile, Source, Walk
from docbarge.sources.store_permissions import StorePermissions
from docbarge.storage.store import Entry, Store

_HEAD = 64 << 10
_IN_MEMORY = 16 << 20
_THREADS = 8  # kept low, since one namenode serves the whole cluster


@dataclass(frozen=True)
class RemoteSource(Source):
    store: Store
    is_local = False

    def walk(self, rules: Rules, own: Collection[str] = ()) -> Walk:
        return _StoreWalk(self.store, rules, own)

    def open(
        self,
        file: str,
        beat: Heartbeat = lambda: None,
        is_wanted: Callable[[bytes], bool] = lambda head: True,
    ) -> BinaryIO:
        copy = cast(BinaryIO, tempfile.SpooledTemporaryFile(_IN_MEMORY))  # noqa: SIM115
        try:
            with self.store.open(file.removeprefix(self.store.place).lstrip("/")) as stream:
                copy.write(head := stream.read(_HEAD))
                if is_wanted(head):
                    while block := stream.read(1 << 20):
                        copy.write(block)
                        beat()
        except FileNotFoundError as error:
            raise NoLongerAFile(*error.args) from None
        except DocbargeError as error:  # its message contains host names, which must not end up in a record
            what = "refuses to give the file" if isinstance(error, UsageError) else "failed"
            raise OSError(errno.EIO, f"{self.store.kind} {what}") from error
        copy.seek(0)
        return copy

    def permissions_towards(self, relative: str) -> Permissions:
        return StorePermissions(self.store).towards(relative)

    @contextmanager
    def delegated(self) -> Iterator[Self]:
        with self.store.delegated() as store:
            yield replace(self, store=store)


class _StoreWalk(Walk):
    def __init__(self, store: Store, rules: Rules, own: Collection[str]) -> None:
        super().__init__(rules, own, _THREADS)
        self._store, self._permissions = store, StorePermissions(store)

    def _first_steps(self) -> Iterator[Callable[[], FolderListing]]:
        yield partial(self._list, "", self._store.place, Permissions(), None)

    def _list(self, folder: str, real: str, permissions: Permissions, own: Entry | None) -> FolderListing:
        try:
            permissions = self._permissions.narrowed(permissions, folder, own or self._store.entry(folder))
            entries = self._store.listing(folder)
        except DocbargeError as error:
            why = str(error).removeprefix(f"cannot list {real}: ").rstrip(".")
            return FolderListing(unreadable={folder: why})
        found = FolderListing()
        for name, entry in entries.items():
            relative = f"{folder}/{name}" if folder else name
            if (path := self._store.locate(relative)) in self._own:
                found.left_out.append(LeftOut.OWN)
            elif name.endswith("._COPYING_"):  # `hdfs dfs -put` is still writing it
                found.left_out.append(LeftOut.HIDDEN)
            elif reason := self._rules.leave_out(relative, is_folder=entry.is_folder):
                found.left_out.append(reason)
            elif entry.is_folder:
                found.more.append(partial(self._list, relative, path, permissions, entry))
            else:
                encoded = self._permissions.of_file(permissions, relative, entry)
                found.files.append(FoundFile(relative, entry.size, entry.modified, entry.inode, encoded))
        return found
