"""What docbarge needs from a file system."""

import io
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from typing import IO, TYPE_CHECKING, ClassVar

from docbarge.errors import DocbargeError

if TYPE_CHECKING:
    from docbarge.storage.link import Link

# The prefix of a file that is still being written. Hadoop skips names that start with an underscore.
TEMPORARY = "_tmp-"
LOCK = "_lock"


@dataclass(frozen=True)
class Ownership:
    owner: str
    group: str
    mode: int
    has_acl: bool = False


@dataclass(frozen=True)
class Entry:
    size: int
    is_folder: bool
    is_special: bool = False  # a pipe or device
    modified: int = field(default=0, compare=False)  # microseconds
    # Only remote stores fill these in.
    version: int = field(default=0, compare=False)  # changes when the file is replaced: an inode, or an ETag
    ownership: Ownership | None = field(default=None, compare=False)


class FileUnavailable(DocbargeError):
    """One file cannot be read, for a reason that names no host and so may be kept in a record."""

    def __init__(self, doing: str, reason: str, detail: str = "") -> None:
        super().__init__(f"cannot {doing}: {reason}. {detail}".rstrip())
        self.reason = reason


class StoreUnavailable(DocbargeError):
    """A request failed for a reason that other files and folders would fail for too."""


class Store(ABC):
    """A file or folder (the store's `place`) on some file system, and the files below it.

    Methods take names relative to the place, and the empty name means the place itself. A store can be
    pickled.
    """

    kind: ClassVar[str]  # how messages name this sort of store
    listing_threads: ClassVar[int] = 8  # kept low, since one namenode serves a whole cluster
    place: str

    def locate(self, name: str) -> str:
        return f"{self.place.rstrip('/')}/{name}" if name else self.place

    def hadoop_uri(self, name: str = "") -> str | None:
        """Returns the file's URI for Hadoop or Spark, not percent-encoded.

        None if a cluster cannot see it.
        """
        return None

    def link(self, name: str) -> "Link | None":
        """Returns a secret URL of the file for a job's tasks, if this kind of store has such."""
        return None

    def home(self) -> "Store | None":
        """Returns the user's home folder on the same file system, if a job can be staged there."""
        return None

    def parent(self) -> "Store | None":
        """Returns the folder above the place, if its permissions are this kind of store's to enforce."""
        return None

    def pages(self, folder: str = "") -> Iterator[list[tuple[str, Entry]]]:
        """Like `listing`, but in pieces and in any order. A file and a folder may have the same name."""
        yield list(self.listing(folder).items())

    def delegated(self) -> AbstractContextManager["Store"]:
        """Yields a store that a job's tasks can use with this user's permissions until the block ends.

        It may contain credentials, so keep it secret.
        """
        return nullcontext(self)

    def acl(self, name: str) -> list[str]:
        """Returns the entries of an ACL that the mode does not show, such as `group:hr:r-x`."""
        return []

    def delete_old_versions(self, is_own: Callable[[str], bool]) -> None:  # noqa: B027 - most keep none
        """Deletes what the store keeps of deleted and replaced files whose names `is_own` accepts.

        Call it while the lock is held. Raises if some version stays.
        """

    @abstractmethod
    def below(self, name: str) -> "Store":
        """Returns the store for a path under this one. The path need not exist."""

    @abstractmethod
    def entry(self, name: str = "") -> Entry | None:
        """Returns a file's or folder's size and type, or None if it does not exist."""

    @abstractmethod
    def listing(self, folder: str = "") -> dict[str, Entry]:
        """Returns a folder's entries by name, or an empty dict if the folder does not exist."""

    @abstractmethod
    def open(self, name: str) -> AbstractContextManager[IO[bytes]]:
        """Opens a file for reading. Raises FileNotFoundError if there is no such file."""

    @abstractmethod
    def read_range(self, name: str, offset: int, length: int) -> bytes:
        """Returns `length` bytes from `offset`, or fewer (possibly none) if the file ends first.

        Raises FileNotFoundError if there is no such file.
        """

    @abstractmethod
    def write(self, name: str, content: IO[bytes]) -> None:
        """Atomically replaces a file with all of `content`, which must be seekable.

        If the file is the place itself, only its owner can read it. A file below the place gets the place's
        read and write permissions.
        """

    @abstractmethod
    def rename(self, name: str, new_name: str) -> None:
        """Replaces `new_name` atomically. After a crash, the file may still have its old name too."""

    @abstractmethod
    def delete(self, name: str) -> None:
        """Remove a file, if it is there."""

    @abstractmethod
    def remove(self) -> None:
        """Remove the place and all below it, if it is there. Nothing goes to a trash folder."""

    @abstractmethod
    def make_private(self) -> None:
        """Creates the place as a folder if needed, and makes it accessible only to its owner."""

    @abstractmethod
    def lock(self) -> AbstractContextManager[None]:
        """Takes the exclusive write lock, or fails at once. A lock left by a dead run is ignored."""

    def read_bytes(self, name: str) -> bytes | None:
        try:
            with self.open(name) as file:
                return file.read()
        except FileNotFoundError:
            return None

    def write_bytes(self, name: str, content: bytes) -> None:
        self.write(name, io.BytesIO(content))
