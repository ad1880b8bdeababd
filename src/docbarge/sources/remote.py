"""An archive in a store, such as HDFS or S3. Each file is read from a temporary local copy."""

import errno
import tempfile
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import BinaryIO, Self, cast

from docbarge.errors import DocbargeError, UsageError
from docbarge.formats.api import Heartbeat
from docbarge.model.permissions import Permissions
from docbarge.sources.patterns import LeftOut, Rules
from docbarge.sources.source import FolderListing, FoundFile, NoLongerAFile, Source, Walk
from docbarge.sources.store_permissions import StorePermissions
from docbarge.storage.store import Entry, FileUnavailable, Store, StoreUnavailable

_HEAD = 64 << 10
_IN_MEMORY = 16 << 20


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
            with self.store.open(self._name(file)) as stream:
                copy.write(head := stream.read(_HEAD))
                if is_wanted(head):
                    while block := stream.read(1 << 20):
                        copy.write(block)
                        beat()
        except FileNotFoundError as error:
            raise NoLongerAFile(*error.args) from None
        except FileUnavailable as error:
            raise OSError(errno.EIO, error.reason) from error
        except DocbargeError as error:  # its message contains host names, which must not end up in a record
            what = "refuses to give the file" if isinstance(error, UsageError) else "failed"
            raise OSError(errno.EIO, f"{self.store.kind} {what}") from error
        copy.seek(0)
        return copy

    def permissions_towards(self, relative: str) -> Permissions:
        return StorePermissions(self.store).towards(relative)

    def require_reachable(self, file: str) -> None:
        self.store.entry()
        try:
            self.store.read_range(self._name(file), 0, 1)
        except StoreUnavailable:
            raise
        except (DocbargeError, FileNotFoundError):
            pass

    def _name(self, file: str) -> str:
        return file.removeprefix(f"{self.store.place.rstrip('/')}/")

    @contextmanager
    def delegated(self) -> Iterator[Self]:
        with self.store.delegated() as store:
            yield replace(self, store=store)


class _StoreWalk(Walk):
    def __init__(self, store: Store, rules: Rules, own: Collection[str]) -> None:
        super().__init__(rules, own, store.listing_threads)
        self._store, self._permissions = store, StorePermissions(store)

    def _first_steps(self) -> Iterator[Callable[[], FolderListing]]:
        yield partial(self._list, "", Permissions(), None)

    def _list(self, folder: str, above: Permissions, own: Entry | None) -> FolderListing:
        try:
            permissions = self._permissions.narrowed(above, folder, own or self._store.entry(folder))
        except DocbargeError as error:
            return self._unreadable(folder, error)
        return self._next_page(folder, permissions, self._store.pages(folder))

    def _next_page(
        self, folder: str, permissions: Permissions, pages: Iterator[list[tuple[str, Entry]]]
    ) -> FolderListing:
        try:
            page = next(pages, None)
        except DocbargeError as error:
            return self._unreadable(folder, error)
        if page is None:
            return FolderListing()
        found = FolderListing(folder, more=[partial(self._next_page, folder, permissions, pages)])
        stamps, only = self._stamps_of(folder), self._only_name(folder)
        for name, entry in (one for one in page if one[0] == only) if only else page:
            relative = f"{folder}/{name}" if folder else name
            if self._store.locate(relative) in self._own:
                found.left_out.append(LeftOut.OWN)
            elif name.endswith("._COPYING_"):  # `hdfs dfs -put` is still writing it
                found.left_out.append(LeftOut.HIDDEN)
            elif reason := self._rules.leave_out(relative, is_folder=entry.is_folder):
                found.left_out.append(reason)
            elif entry.is_folder:
                found.more.append(partial(self._list, relative, permissions, entry))
            else:
                encoded = self._permissions.of_file(permissions, relative, entry)
                self._add(
                    FoundFile(relative, entry.size, entry.modified, entry.version, encoded),
                    name,
                    stamps,
                    found,
                )
        return found

    def _unreadable(self, folder: str, error: DocbargeError) -> FolderListing:
        if isinstance(error, StoreUnavailable):
            raise error
        self._store.entry()  # raises if the fault is not this folder's own
        why = str(error).removeprefix(f"cannot list {self._store.locate(folder)}: ").rstrip(".")
        return FolderListing(unreadable={folder: why})
