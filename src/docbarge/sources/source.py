"""What extraction needs from an archive: a walk that lists its files, and a way to open one."""

import hashlib
import time
from abc import ABC, abstractmethod
from collections import Counter, deque
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain
from typing import BinaryIO, ClassVar, NamedTuple, Self

from docbarge.formats.api import Heartbeat
from docbarge.model.permissions import Permissions
from docbarge.sources.patterns import LeftOut, Rules

_MOMENT = 0.01  # seconds
_PARALLEL_STEPS = 2000  # after these, the walk looks again whether it still has to wait


class NoLongerAFile(OSError):
    """The file has certainly been removed since the walk. A folder, pipe or device may now have its name."""


class FoundFile(NamedTuple):
    relative: str
    size: int
    modified: int  # microseconds, since nanoseconds overflow SQLite's integers for the years 1601 and 2263
    changed: int  # ctime, which also moves when a file is replaced by one of the same size and date
    permissions: str = ""  # from `Permissions.encode`
    # On a disk, a file's checksum is also compared when one of these has changed.
    inode: int = 0
    mode_digest: int = 0


def stamp(size: int, modified: int, changed: int, inode: int, access: int) -> int:
    """Returns a hash of all that a walk says about a file, except its path. See `access_digest`."""
    return hash((size, modified, changed, inode, access))


@lru_cache(4096)
def access_digest(permissions: str, mode_digest: int) -> int:
    return int.from_bytes(hashlib.sha256(f"{mode_digest} {permissions}".encode()).digest()[:7])


# Returns the stamps of a folder's recorded files, by name. It is called in any thread.
StampsOf = Callable[[str], dict[str, int]]


@dataclass
class FolderListing:
    """What one step of a walk found in one folder, and the steps that follow from it."""

    folder: str = ""
    files: list[FoundFile] = field(default_factory=list)
    unchanged: list[str] = field(default_factory=list)  # the names of the files with their recorded stamps
    left_out: list[LeftOut] = field(default_factory=list)
    unreadable: dict[str, str] = field(default_factory=dict)
    links: list[str] = field(default_factory=list)
    more: list[Callable[[], "FolderListing"]] = field(default_factory=list)


_Step = Callable[[], FolderListing]


class Walk(ABC):
    """Lists an archive's files, in no fixed order. It can be iterated only once.

    Afterwards, `left_out` and `unreadable` describe what was skipped. On a network share, which has a
    high latency, many folders are listed in parallel.
    """

    def __init__(self, rules: Rules, own: Collection[str], threads: int) -> None:
        self.left_out: Counter[LeftOut] = Counter()
        self.unreadable: dict[str, str] = {}  # the reason, by relative path
        self._rules, self._own, self._threads = rules, set(own), threads
        self._links: list[str] = []
        self._stamps_of: StampsOf = lambda folder: {}
        self._within = ""

    def __iter__(self) -> Iterator[FoundFile]:
        return chain.from_iterable(found.files for found in self.listings())

    def listings(self, stamps_of: StampsOf | None = None, within: str = "") -> Iterator[FolderListing]:
        """Yields what each step found, in the whole archive or only `within` one folder or file.

        A file that has its recorded stamp costs less: it is only named, and its stamp is taken out.
        """
        self._stamps_of, self._within = stamps_of or self._stamps_of, within
        pool = ThreadPoolExecutor(self._threads)
        try:
            for first in self._first_steps():
                for found in self._run(pool, first):
                    if found.left_out:
                        self.left_out.update(found.left_out)
                    self.unreadable |= found.unreadable
                    self._links += found.links
                    yield found
        finally:
            pool.shutdown(wait=False, cancel_futures=True)

    @abstractmethod
    def _first_steps(self) -> Iterator[Callable[[], FolderListing]]:
        """Yields the steps that start the walk.

        Each one is run to completion, with all the steps that follow from it, before the next is requested.
        """

    def _only_name(self, folder: str) -> str:
        """Returns the one name in a folder that leads to the part of the tree to walk, if it lies below."""
        is_above = self._within.startswith(prefix := f"{folder}/" if folder else "")
        return self._within.removeprefix(prefix).partition("/")[0] if is_above else ""

    def _add(self, file: FoundFile, name: str, stamps: dict[str, int], found: FolderListing) -> None:
        if name in stamps and stamps[name] == stamp(
            file.size,
            file.modified,
            file.changed,
            file.inode,
            access_digest(file.permissions, file.mode_digest),
        ):
            del stamps[name]
            found.unchanged.append(name)
        else:
            found.files.append(file)

    def _run(self, pool: ThreadPoolExecutor, first: _Step) -> Iterator[FolderListing]:
        """Runs steps one at a time while they keep the processor busy, and in parallel when they wait.

        Busy threads would get in each other's way. Even single steps run in a thread, so that Ctrl-C works on
        a share that hangs.
        """
        waiting = [first]
        while waiting:
            single = pool.submit(_one_at_a_time, waiting)
            while not wait([single], _MOMENT * 3).done:
                yield from self._in_parallel(pool, waiting)
            listings, has_waited = single.result()
            yield from listings
            if has_waited:
                yield from self._in_parallel(pool, waiting)

    def _in_parallel(self, pool: ThreadPoolExecutor, waiting: list[_Step]) -> Iterator[FolderListing]:
        running: deque[Future[FolderListing]] = deque()
        steps = _PARALLEL_STEPS
        while True:
            while steps and len(running) < self._threads * 4 and (step := _take(waiting)):
                running.append(pool.submit(step))
                steps -= 1
            if not running:
                return
            waiting += (found := running.popleft().result()).more
            yield found


def _take(waiting: list[_Step]) -> _Step | None:
    try:
        return waiting.pop()
    except IndexError:  # another thread may have taken the last one
        return None


def _one_at_a_time(waiting: list[_Step]) -> tuple[list[FolderListing], bool]:
    """Runs steps for a moment. Also returns whether most of that time went on waiting."""
    began, busy, listings = time.monotonic(), time.thread_time(), []
    while time.monotonic() - began < _MOMENT and (step := _take(waiting)):
        listings.append(step())
        waiting += listings[-1].more
    return listings, time.thread_time() - busy < (time.monotonic() - began) / 3


@dataclass(frozen=True)
class Source(ABC):
    """An archive's folder. It can be pickled, since workers and executors open the files."""

    place: str
    follow_links: bool = field(default=False, kw_only=True)
    share_root: str = field(default="", kw_only=True)  # the permissions above this folder do not count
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

    def mounts_with_hidden_rules(self) -> list[str]:
        """Returns the mount points, at, above or in the archive, that do not show who may open a file."""
        return []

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
