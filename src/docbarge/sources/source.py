"""What extraction needs from an archive: a walk that lists its files, and a way to open one."""

import hashlib
from abc import ABC, abstractmethod
from collections import Counter, deque
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from typing import BinaryIO, ClassVar, NamedTuple, Self

from docbarge.formats.api import Heartbeat
from docbarge.permissions import Permissions
from docbarge.sources.patterns import LeftOut, Rules


class NoLongerAFile(OSError):
    """The file has certainly been removed since the walk. A folder, pipe or device may now have its name."""


class FoundFile(NamedTuple):
    relative: str
    size: int
    modified: int  # microseconds, since nanoseconds overflow SQLite's integers for the years 1601 and 2263
    changed: int  # ctime, which also moves when a file is replaced by one of the same size and date
    permissions: str = ""  # from `Permissions.encode`
    # On a disk, these two tell a chmod from other changes of the ctime.
    inode: int = 0
    mode_digest: int = 0


@dataclass
class FolderListing:
    """What one step of a walk found, and the steps that follow from it."""

    files: list[FoundFile] = field(default_factory=list)
    left_out: list[LeftOut] = field(default_factory=list)
    unreadable: dict[str, str] = field(default_factory=dict)
    links: list[str] = field(default_factory=list)
    more: list[Callable[[], "FolderListing"]] = field(default_factory=list)


class Walk(ABC):
    """Lists an archive's files, in no fixed order. It can be iterated only once.

    Afterwards, `left_out` and `unreadable` describe what was skipped. Many folders are listed in parallel,
    because a network share has a high latency.
    """

    def __init__(self, rules: Rules, own: Collection[str], threads: int) -> None:
        self.left_out: Counter[LeftOut] = Counter()
        self.unreadable: dict[str, str] = {}  # the reason, by relative path
        self._rules, self._own, self._threads = rules, set(own), threads
        self._links: list[str] = []

    def __iter__(self) -> Iterator[FoundFile]:
        pool = ThreadPoolExecutor(self._threads)
        try:
            for first in self._first_steps():
                yield from self._run(pool, first)
        finally:
            pool.shutdown(wait=False, cancel_futures=True)

    @abstractmethod
    def _first_steps(self) -> Iterator[Callable[[], FolderListing]]:
        """Yields the steps that start the walk.

        Each one is run to completion, with all the steps that follow from it, before the next is requested.
        """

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


@dataclass(frozen=True)
class Source(ABC):
    """An archive's folder. It can be pickled, since workers and executors open the files."""

    place: str
    follow_links: bool = field(default=False, kw_only=True)
    # True if `open` returns the file itself, which can change while it is read. False if it returns a copy.
    is_local: ClassVar[bool]

    @abstractmethod
    def walk(self, rules: Rules, own: Collection[str] = ()) -> Walk:
        """Returns a walk over the archive that leaves out `own`, docbarge's own files and folders."""

    @abstractmethod
    def open(
        self,
        file: str,
        beat: Heartbeat = lambda: None,
        is_wanted: Callable[[bytes], bool] = lambda head: True,
    ) -> BinaryIO:
        """Opens a file by its full path.

        A source that makes a copy stops after the first bytes if `is_wanted` returns False for them.
        """

    @abstractmethod
    def permissions_towards(self, relative: str) -> Permissions:
        """Returns the rules of the folders that lead to a path, as far as they exist and can be read."""

    def require_reachable(self, file: str) -> None:  # noqa: B027 - on a disk, a fault is the file's own
        """Raises if a file has failed for a reason that is not its own, as when credentials have expired.

        The run then stops, instead of failing every other file too.
        """

    def delegated(self) -> AbstractContextManager[Self]:
        """Returns a version of this source for a job's tasks.

        It has this user's access rights until the `with` block ends.
        """
        return nullcontext(self)


def checksum(file: BinaryIO, beat: Heartbeat = lambda: None) -> str:
    digest = hashlib.sha256()
    file.seek(0)
    while block := file.read(1 << 20):
        digest.update(block)
        beat()
    file.seek(0)
    return digest.hexdigest()
