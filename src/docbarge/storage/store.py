"""What docbarge needs from a file system."""

import io
from abc import ABC, abstractmethod
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from typing import IO, ClassVar

# A write in progress. Hadoop skips names that start with an underscore.
TEMPORARY = "_tmp-"
LOCK = "_lock"


@dataclass(frozen=True)
class Entry:
    size: int
    is_folder: bool
    is_special: bool = False  # a pipe or device
    # Only HDFS fills these in.
    modified: int = field(default=0, compare=False)  # microseconds
    inode: int = field(default=0, compare=False)


class Store(ABC):
    """A place, and the names below it. The empty name is the place itself. It can be pickled."""

    kind: ClassVar[str]  # how messages name this sort of store
    place: str

    def locate(self, name: str) -> str:
        return f"{self.place.rstrip('/')}/{name}" if name else self.place

    def hadoop_uri(self, name: str = "") -> str | None:
        """How a Hadoop or Spark job names the file, unquoted. None if a cluster cannot see it."""
        return None

    def delegated(self) -> AbstractContextManager["Store"]:
        """This place for a job's tasks, with this user's rights while the block lasts. Keep it secret."""
        return nullcontext(self)

    @abstractmethod
    def below(self, name: str) -> "Store":
        """A place under this one. It need not exist."""

    @abstractmethod
    def entry(self, name: str = "") -> Entry | None:
        """None if there is nothing of that name."""

    @abstractmethod
    def listing(self, folder: str = "") -> dict[str, Entry]:
        """Empty if the folder does not exist."""

    @abstractmethod
    def open(self, name: str) -> AbstractContextManager[IO[bytes]]:
        """Raises FileNotFoundError if there is no such file."""

    @abstractmethod
    def read_range(self, name: str, offset: int, length: int) -> bytes:
        """Shorter at the file's end, and empty past it. Raises FileNotFoundError if there is no such file."""

    @abstractmethod
    def write(self, name: str, content: IO[bytes]) -> None:
        """Replace a file in one step with all of `content`, which must be seekable.

        The place itself is written for its owner alone. A file below it is as readable as the place is.
        """

    @abstractmethod
    def rename(self, name: str, new_name: str) -> None: ...

    @abstractmethod
    def delete(self, name: str) -> None:
        """Remove a file, if it is there."""

    @abstractmethod
    def remove(self) -> None:
        """Remove the place and all below it, if it is there. Nothing goes to a trash folder."""

    @abstractmethod
    def make_private(self) -> None:
        """Make the place a folder for its owner alone."""

    @abstractmethod
    def lock(self) -> AbstractContextManager[None]:
        """Be the only writer, or fail at once. A dead run's lock does not count."""

    def read_bytes(self, name: str) -> bytes | None:
        try:
            with self.open(name) as file:
                return file.read()
        except FileNotFoundError:
            return None

    def write_bytes(self, name: str, content: bytes) -> None:
        self.write(name, io.BytesIO(content))
