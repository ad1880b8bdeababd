"""An archive in HDFS: listing it, and fetching its files."""

import errno
import tempfile
from collections.abc import Callable, Collection
from functools import partial
from typing import BinaryIO, cast

from docbarge.errors import DocbargeError, UsageError
from docbarge.formats.api import Heartbeat
from docbarge.sources.local import FolderListing, FoundFile, Walk
from docbarge.sources.patterns import LeftOut, Rules
from docbarge.sources.source import NoLongerAFile
from docbarge.storage.store import Store

_HEAD = 64 << 10
_IN_MEMORY = 16 << 20
_THREADS = 8  # a namenode serves the whole cluster


class StoreWalk(Walk):
    def __init__(self, store: Store, rules: Rules, own: Collection[str]) -> None:
        super().__init__(store.place, rules, own, follow_links=False, threads=_THREADS)
        self._store = store

    def _list(self, folder: str, real: str) -> FolderListing:
        try:
            entries = self._store.listing(folder)
        except DocbargeError as error:
            return FolderListing(
                unreadable={folder: str(error).removeprefix(f"cannot list {real}: ").rstrip(".")}
            )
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
                found.more.append(partial(self._list, relative, path))
            else:
                found.files.append(FoundFile(relative, entry.size, entry.modified, entry.inode))
        return found


def fetch(store: Store, file: str, beat: Heartbeat, is_wanted: Callable[[bytes], bool]) -> BinaryIO:
    """A copy that can seek: of the whole file, or only of a head that is not wanted."""
    copy = cast(BinaryIO, tempfile.SpooledTemporaryFile(_IN_MEMORY))  # noqa: SIM115
    try:
        with store.open(file.removeprefix(store.place).lstrip("/")) as stream:
            copy.write(head := stream.read(_HEAD))
            if is_wanted(head):
                while block := stream.read(1 << 20):
                    copy.write(block)
                    beat()
    except FileNotFoundError as error:
        raise NoLongerAFile(*error.args) from None
    except DocbargeError as error:  # its message names hosts, which a record must not
        refused = isinstance(error, UsageError)
        raise OSError(errno.EIO, "HDFS refuses to give the file" if refused else "HDFS failed") from error
    copy.seek(0)
    return copy
