"""An archive on a local or mounted disk."""

import errno
import os
import stat
import time
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from functools import partial
from typing import BinaryIO

from docbarge.formats.api import Heartbeat
from docbarge.model.permissions import Permissions
from docbarge.sources.local_permissions import Mode, PermissionReader
from docbarge.sources.patterns import LeftOut, Rules
from docbarge.sources.source import FolderListing, FoundFile, NoLongerAFile, Source, Walk, stamp
from docbarge.storage.paths import is_listed

THREADS = 32
_STATS_PER_TASK = 32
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
            links = {entry.name for entry in entries if entry.is_symlink()}  # on some mounts this can fail
        except OSError as error:
            if folder and has_vanished(real, error):
                return FolderListing(left_out=[LeftOut.VANISHED])
            return FolderListing(unreadable={folder: reason_of(error)})
        if only := self._only_name(folder):
            entries = [entry for entry in entries if entry.name == only]
        files, prefix = [], f"{folder}/" if folder else ""
        for entry in entries:
            if entry.name in links:
                if self._follow_links:
                    found.links.append(prefix + entry.name)
                else:
                    found.left_out.append(LeftOut.LINK)
            elif (path := entry.path) in self._covered:
                found.left_out.append(LeftOut.LINK)
            elif path in self._own:
                found.left_out.append(LeftOut.OWN)
            elif reason := self._rules.leave_out(
                prefix + entry.name, is_folder=(is_folder := entry.is_dir())
            ):
                found.left_out.append(reason)
            elif is_folder:
                found.more.append(partial(self._list, prefix + entry.name, path, permissions))
            else:
                files.append((entry.name, path))
        stamps = self._stamps_of(folder)
        for start in range(0, len(files), _STATS_PER_TASK):
            some = files[start : start + _STATS_PER_TASK]
            found.more.append(partial(self._stat, folder, some, permissions, stamps))
        return found

    def _stat(
        self, folder: str, files: list[tuple[str, str]], above: Permissions, stamps: dict[str, int]
    ) -> FolderListing:
        """`files` are the name and the real path of each."""
        found, previous, prefix = FolderListing(folder), None, f"{folder}/" if folder else ""
        for name, path in files:
            try:
                info = _lstat(path)
                # A file that had no ACL and has the same ctime still has none, which saves asking for it.
                if name in stamps:
                    if (own := (info.st_mode, info.st_uid, info.st_gid)) != previous:
                        previous, (permissions, digest) = own, self._permissions.of_file(above, Mode(*own))
                    modified, inode = info.st_mtime_ns // 1000, info.st_ino % 2**63
                    if stamps[name] == stamp(
                        info.st_size, modified, info.st_ctime_ns, permissions, inode, digest
                    ):
                        del stamps[name]
                        found.unchanged.append(name)
                        continue
                mode = self._permissions.mode(path, info) if stat.S_ISREG(info.st_mode) else None
            except OSError as error:
                if has_vanished(path, error):
                    found.left_out.append(LeftOut.VANISHED)
                else:
                    found.unreadable[prefix + name] = reason_of(error)
                continue
            if mode:
                self._add(self._described(prefix + name, info, above, mode), name, stamps, found)
            else:
                found.left_out.append(LeftOut.SPECIAL)
        return found

    def _described(self, relative: str, info: os.stat_result, folder: Permissions, mode: Mode) -> FoundFile:
        permissions, digest = self._permissions.of_file(folder, mode)
        size_and_times = info.st_size, info.st_mtime_ns // 1000, info.st_ctime_ns
        return FoundFile(relative, *size_and_times, permissions, info.st_ino % 2**63, digest)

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
        return self._stat(folder, [(name, real)], above, self._stamps_of(folder))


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
