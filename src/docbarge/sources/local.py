"""An archive on a local or mounted disk."""

import errno
import os
import stat
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import filterfalse
from typing import BinaryIO

from docbarge.formats.api import Heartbeat
from docbarge.model.permissions import Permissions
from docbarge.sources.local_permissions import Mode, PermissionReader
from docbarge.sources.patterns import LeftOut, Rules
from docbarge.sources.source import (
    FolderListing,
    FoundFile,
    NoLongerAFile,
    Source,
    Walk,
    access_digest,
    stamp,
)
from docbarge.storage.paths import is_listed

THREADS = 32
_STATS_PER_TASK = 32
_INODES = 2**63  # SQLite's integers have a sign
# By default, Linux gives the holder of a file lease 45 seconds to release it.
_LEASE_SECONDS = 60


@dataclass(frozen=True)
class LocalSource(Source):
    is_local = True

    def walk(self, rules: Rules, own: Collection[str] = ()) -> Walk:
        return LocalWalk(self.place, rules, own, self.follow_links, share_root=self.share_root)

    def open(
        self,
        file: str,
        beat: Heartbeat = lambda: None,
        is_wanted: Callable[[bytes], bool] = lambda head: True,
    ) -> BinaryIO:
        return open_regular(file, self.follow_links, beat=beat)

    def permissions_towards(self, relative: str) -> Permissions:
        return self._permissions.on_way_to(os.path.join(self.place, relative), is_strict=False)

    def mounts_with_hidden_rules(self) -> list[str]:
        return self._permissions.mounts_with_hidden_rules()

    @property
    def _permissions(self) -> PermissionReader:
        return PermissionReader(self.place, self.share_root)


class LocalWalk(Walk):
    def __init__(
        self,
        archive: str,
        rules: Rules,
        own: Collection[str],
        follow_links: bool,
        threads: int = THREADS,
        share_root: str = "",
    ) -> None:
        super().__init__(rules, own, threads)
        self._archive, self._follow_links = archive, follow_links
        self._above_own = {os.path.dirname(path) for path in own}
        self._covered, self._permissions = {archive}, PermissionReader(archive, share_root)

    def _first_steps(self) -> Iterator[Callable[[], FolderListing]]:
        yield partial(self._list, "", self._archive, Permissions())
        # Links are followed last and in sorted order, so that a file with several paths is always found under
        # the same one.
        while self._links:
            links, self._links = sorted(self._links), []
            for link in links:
                yield partial(self._follow, link)

    def _list(self, folder: str, real: str, permissions: Permissions) -> FolderListing:
        found = FolderListing(folder)
        try:
            permissions = self._permissions.entered(permissions, real)
            with os.scandir(real) as listing:
                entries = list(listing)
            if only := self._only_name(folder):
                entries = [entry for entry in entries if entry.name == only]
            files = [entry.name for entry in entries if entry.is_file(follow_symlinks=False)]
            if self._follow_links or real in self._above_own or not self._rules.takes_all(files):
                files = self._sort_out(entries, permissions, found)
            elif len(files) < len(entries):
                others = [entry for entry in entries if not entry.is_file(follow_symlinks=False)]
                files += self._sort_out(others, permissions, found)
        except OSError as error:
            if folder and has_vanished(real, error):
                return FolderListing(left_out=[LeftOut.VANISHED])
            return FolderListing(unreadable={folder: reason_of(error)})
        stamps = self._stamps_of(folder)
        for start in range(0, len(files), _STATS_PER_TASK):
            some = files[start : start + _STATS_PER_TASK]
            found.more.append(partial(self._stat, folder, real, some, permissions, stamps))
        return found

    def _sort_out(
        self, entries: list[os.DirEntry[str]], permissions: Permissions, found: FolderListing
    ) -> list[str]:
        """Adds the links, the folders and what is left out to `found`. Returns the names of the rest."""
        files, prefix = [], f"{found.folder}/" if found.folder else ""
        for entry in entries:
            relative, path, is_folder = prefix + entry.name, entry.path, entry.is_dir(follow_symlinks=False)
            if self._follow_links and entry.is_symlink():
                found.links.append(relative)
            elif entry.is_symlink() or path in self._covered:
                found.left_out.append(LeftOut.LINK)
            elif path in self._own:
                found.left_out.append(LeftOut.OWN)
            elif reason := self._rules.leave_out(relative, is_folder=is_folder):
                found.left_out.append(reason)
            elif is_folder:
                found.more.append(partial(self._list, relative, path, permissions))
            else:
                files.append(entry.name)
        return files

    def _stat(
        self, folder: str, real: str, names: list[str], above: Permissions, stamps: dict[str, int]
    ) -> FolderListing:
        found = FolderListing(folder)
        if stamps:
            with suppress(OSError):  # the remaining files get a closer look, which explains the error
                self._take_unchanged(real, names, above, stamps, found.unchanged)
        if len(found.unchanged) < len(names):
            for name in filterfalse(set(found.unchanged).__contains__, names):
                self._describe(name, os.path.join(real, name), above, stamps, found)
        return found

    def _take_unchanged(
        self, real: str, names: list[str], above: Permissions, stamps: dict[str, int], unchanged: list[str]
    ) -> None:
        """A nightly run spends most of its time here.

        A file that had no ACL and has the same ctime still has none, which saves asking for it.
        """
        descriptor, previous = os.open(real, os.O_RDONLY | os.O_DIRECTORY), None
        try:
            for name in names:
                info = os.lstat(name, dir_fd=descriptor)
                if (own := (info.st_mode, info.st_uid, info.st_gid)) != previous:
                    previous, access = own, access_digest(*self._permissions.of_file(above, Mode(*own)))
                modified, inode = info.st_mtime_ns // 1000, info.st_ino % _INODES
                if stamps.get(name) == stamp(info.st_size, modified, info.st_ctime_ns, inode, access):
                    del stamps[name]
                    unchanged.append(name)
        finally:
            os.close(descriptor)

    def _describe(
        self, name: str, path: str, above: Permissions, stamps: dict[str, int], found: FolderListing
    ) -> None:
        relative = f"{found.folder}/{name}" if found.folder else name
        try:
            info = _lstat(path)
            mode = self._permissions.mode(path, info) if stat.S_ISREG(info.st_mode) else None
        except OSError as error:
            if has_vanished(path, error):
                found.left_out.append(LeftOut.VANISHED)
            else:
                found.unreadable[relative] = reason_of(error)
            return
        if not mode:
            found.left_out.append(LeftOut.SPECIAL)
            return
        permissions, digest = self._permissions.of_file(above, mode)
        size_and_times = info.st_size, info.st_mtime_ns // 1000, info.st_ctime_ns
        self._add(
            FoundFile(relative, *size_and_times, permissions, info.st_ino % _INODES, digest),
            name,
            stamps,
            found,
        )

    def _follow(self, link: str) -> FolderListing:
        real = os.path.realpath(os.path.join(self._archive, link))
        if _lies_in(real, self._covered):
            return FolderListing(left_out=[LeftOut.LINK])
        if _lies_in(real, self._own):
            return FolderListing(left_out=[LeftOut.OWN])
        try:
            is_folder = stat.S_ISDIR(os.stat(real).st_mode)
            above = self._permissions.on_way_to(os.path.join(self._archive, link))
        except OSError as error:
            if error.errno in (errno.ELOOP, errno.ENOTDIR) or has_vanished(real, error):
                return FolderListing(left_out=[LeftOut.LINK])
            if reason := self._rules.leave_out(link, is_folder=True):
                return FolderListing(left_out=[reason])
            return FolderListing(unreadable={link: reason_of(error)})
        if reason := self._rules.leave_out(link, is_folder=is_folder):
            return FolderListing(left_out=[reason])
        self._covered.add(real)
        if is_folder:
            return self._list(link, real, above)
        folder, _, name = link.rpartition("/")
        self._describe(name, real, above, self._stamps_of(folder), found := FolderListing(folder))
        return found


def open_regular(
    path: str, follow_links: bool, folder: int | None = None, beat: Heartbeat = lambda: None
) -> BinaryIO:
    """Opens a regular file for reading.

    A pipe or a link may have replaced the file since the walk, so this never blocks on a pipe, and follows a
    link only if asked to.
    """
    flags = os.O_RDONLY | os.O_NONBLOCK | (0 if follow_links else os.O_NOFOLLOW)
    descriptor = _open_after_lease(path, flags, folder, beat)
    if not stat.S_ISREG(os.fstat(descriptor).st_mode):
        os.close(descriptor)
        raise NoLongerAFile(errno.ENOENT, "It is no longer a file", path)
    return open(descriptor, "rb")


def _open_after_lease(path: str, flags: int, folder: int | None, beat: Heartbeat) -> int:
    """Opens a file, and retries while another process holds a lease on it.

    On a file server, Samba or NFS holds a lease on each open file. The first attempt asks for its release.
    """
    deadline = time.monotonic() + _LEASE_SECONDS
    while True:
        try:
            return os.open(path, flags, dir_fd=folder)
        except BlockingIOError:
            if time.monotonic() > deadline:
                raise
        beat()
        time.sleep(0.05)


def has_vanished(path: str, error: OSError) -> bool:
    return isinstance(error, FileNotFoundError) and not is_listed(path)


def reason_of(error: OSError) -> str:
    """Returns the reason why a path that still exists cannot be read."""
    if isinstance(error, FileNotFoundError):
        return "its folder lists it, but it cannot be opened"
    return error.strerror or type(error).__name__


def _lstat(path: str) -> os.stat_result:
    try:
        return os.lstat(path)
    except OSError:  # retry once: a stale handle, or an editor replacing the file, causes a transient error
        return os.lstat(path)


def _lies_in(path: str, folders: Collection[str]) -> bool:
    while path not in folders:
        if path == "/":
            return False
        path = os.path.dirname(path)
    return True
