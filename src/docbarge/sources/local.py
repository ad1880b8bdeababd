"""Finding an archive's files. Many folders are listed at once, because a network share answers slowly."""

import errno
import os
import stat
from collections import Counter, deque
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from docbarge.sources.patterns import LeftOut, Rules
from docbarge.storage.paths import is_listed

THREADS = 32
_STATS_PER_TASK = 32


class FoundFile(NamedTuple):
    relative: str
    size: int
    modified: int  # microseconds, since nanoseconds overflow SQLite's integers for the years 1601 and 2263
    changed: int  # ctime, which also moves when a file is replaced by one of the same size and date


@dataclass
class FolderListing:
    """What one task found."""

    files: list[FoundFile] = field(default_factory=list)
    left_out: list[LeftOut] = field(default_factory=list)
    unreadable: dict[str, str] = field(default_factory=dict)
    links: list[str] = field(default_factory=list)
    more: list[Callable[[], "FolderListing"]] = field(default_factory=list)


class Walk:
    """Iterate once for the files, in no fixed order. The attributes then tell what was passed over."""

    def __init__(
        self, archive: str, rules: Rules, own: Collection[str], follow_links: bool, threads: int = THREADS
    ) -> None:
        self.left_out: Counter[LeftOut] = Counter()
        self.unreadable: dict[str, str] = {}  # by relative path
        self._archive, self._rules, self._own = archive, rules, set(own)
        self._follow_links, self._threads = follow_links, threads
        self._covered = {archive}
        self._links: list[str] = []

    def __iter__(self) -> Iterator[FoundFile]:
        pool = ThreadPoolExecutor(self._threads)
        try:
            yield from self._run(pool, partial(self._list, "", self._archive))
            # Links come last and in order, so that a file is always known by the same one of its paths.
            while self._links:
                links, self._links = sorted(self._links), []
                for link in links:
                    yield from self._run(pool, partial(self._follow, link))
        finally:
            pool.shutdown(wait=False, cancel_futures=True)

    def _run(self, pool: ThreadPoolExecutor, first: Callable[[], FolderListing]) -> Iterator[FoundFile]:
        waiting = [first]
        running: deque[Future[FolderListing]] = deque()
        while waiting or running:
            while waiting and len(running) < self._threads * 4:
                running.append(pool.submit(waiting.pop()))
            found = running.popleft().result()
            waiting += found.more
            self.left_out.update(found.left_out)
            self.unreadable |= found.unreadable
            self._links += found.links
            yield from found.files

    def _list(self, folder: str, real: str) -> FolderListing:
        found = FolderListing()
        try:
            with os.scandir(real) as listing:
                entries = [(e.name, e.path, e.is_symlink(), e.is_dir(follow_symlinks=False)) for e in listing]
        except OSError as error:
            if folder and has_vanished(real, error):
                return FolderListing(left_out=[LeftOut.VANISHED])
            return FolderListing(unreadable={folder: reason_of(error)})
        files = []
        for name, path, is_link, is_folder in entries:
            relative = f"{folder}/{name}" if folder else name
            if is_link and self._follow_links:
                found.links.append(relative)
            elif is_link or path in self._covered:
                found.left_out.append(LeftOut.LINK)
            elif path in self._own:
                found.left_out.append(LeftOut.OWN)
            elif reason := self._rules.leave_out(relative, is_folder=is_folder):
                found.left_out.append(reason)
            elif is_folder:
                found.more.append(partial(self._list, relative, path))
            else:
                files.append((relative, path))
        for start in range(0, len(files), _STATS_PER_TASK):
            found.more.append(partial(self._stat, files[start : start + _STATS_PER_TASK]))
        return found

    def _stat(self, files: list[tuple[str, str]]) -> FolderListing:
        found = FolderListing()
        for relative, path in files:
            try:
                info = _lstat(path)
            except OSError as error:
                if has_vanished(path, error):
                    found.left_out.append(LeftOut.VANISHED)
                else:
                    found.unreadable[relative] = reason_of(error)
                continue
            if stat.S_ISREG(info.st_mode):
                found.files.append(
                    FoundFile(relative, info.st_size, info.st_mtime_ns // 1000, info.st_ctime_ns)
                )
            else:
                found.left_out.append(LeftOut.SPECIAL)
        return found

    def _follow(self, link: str) -> FolderListing:
        real = os.path.realpath(os.path.join(self._archive, link))
        if _lies_in(real, self._covered):
            return FolderListing(left_out=[LeftOut.LINK])
        if _lies_in(real, self._own):
            return FolderListing(left_out=[LeftOut.OWN])
        try:
            is_folder = stat.S_ISDIR(os.stat(real).st_mode)
        except OSError as error:
            if error.errno in (errno.ELOOP, errno.ENOTDIR) or has_vanished(real, error):
                return FolderListing(left_out=[LeftOut.LINK])
            if reason := self._rules.leave_out(link, is_folder=True):
                return FolderListing(left_out=[reason])
            return FolderListing(unreadable={link: reason_of(error)})
        if reason := self._rules.leave_out(link, is_folder=is_folder):
            return FolderListing(left_out=[reason])
        self._covered.add(real)
        return self._list(link, real) if is_folder else self._stat([(link, real)])


def has_vanished(path: str, error: OSError) -> bool:
    return isinstance(error, FileNotFoundError) and not is_listed(path)


def reason_of(error: OSError) -> str:
    """Why a path that has not vanished cannot be read."""
    if isinstance(error, FileNotFoundError):
        return "its folder lists it, but it cannot be opened"
    return error.strerror or type(error).__name__


def _lstat(path: str) -> os.stat_result:
    try:
        return os.lstat(path)
    except OSError:  # a stale handle passes, and so does the moment in which an editor replaces a file
        return os.lstat(path)


def _lies_in(path: str, folders: Collection[str]) -> bool:
    while path not in folders:
        if path == "/":
            return False
        path = os.path.dirname(path)
    return True
