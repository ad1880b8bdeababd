"""The `Store` for a local or mounted disk."""

import os
import shutil
import stat
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import filelock

from docbarge.errors import DocbargeError
from docbarge.home import make_private
from docbarge.storage.store import LOCK, TEMPORARY, Entry, Store


class LocalStore(Store):
    kind = "the disk"

    def __init__(self, path: Path) -> None:
        path = path.expanduser()
        # The pipe behind /dev/stdin or a shell's <(...) has no real path.
        self.path = path.absolute() if path.is_fifo() else Path(os.path.realpath(path))
        self.place = str(self.path)

    def below(self, name: str) -> "LocalStore":
        return LocalStore(self.path / name)

    def entry(self, name: str = "") -> Entry | None:
        try:
            found = (self.path / name).stat()
        except (FileNotFoundError, NotADirectoryError):
            return None
        is_folder = stat.S_ISDIR(found.st_mode)
        is_special = not (is_folder or stat.S_ISREG(found.st_mode))
        return Entry(found.st_size, is_folder, is_special, modified=found.st_mtime_ns // 1000)

    def listing(self, folder: str = "") -> dict[str, Entry]:
        try:
            names = os.listdir(self.path / folder)
        except FileNotFoundError:
            return {}
        return {name: entry for name in names if (entry := self.entry(os.path.join(folder, name)))}

    def open(self, name: str) -> IO[bytes]:
        return (self.path / name).open("rb")

    def read_range(self, name: str, offset: int, length: int) -> bytes:
        with self.open(name) as file:
            return os.pread(file.fileno(), length, offset)

    def write(self, name: str, content: IO[bytes]) -> None:
        target = self.path / name
        try:
            mode = stat.S_IMODE(self.path.stat().st_mode) if name else 0o700
            if not target.parent.is_dir():
                make_private(target.parent).chmod(mode)
            _replace(target, content, mode & 0o666)
        except OSError as error:
            raise DocbargeError(
                f"cannot write {target}: {error.strerror}. Fix that, and run the same command again."
            ) from error

    def rename(self, name: str, new_name: str) -> None:
        (self.path / name).replace(self.path / new_name)
        _sync((self.path / new_name).parent)

    def delete(self, name: str) -> None:
        (self.path / name).unlink(missing_ok=True)

    def remove(self) -> None:
        if self.path.is_dir():
            shutil.rmtree(self.path)
        else:
            self.delete("")

    def make_private(self) -> None:
        make_private(self.path).chmod(0o700)

    @contextmanager
    def lock(self) -> Iterator[None]:
        lock = filelock.FileLock(self.path / LOCK, mode=0o600)
        try:
            lock.acquire(blocking=False)
        except filelock.Timeout:
            raise DocbargeError(f"another run is writing to {self.place}. Wait for it, or stop it.") from None
        try:
            yield
        finally:
            lock.release()


def _replace(target: Path, content: IO[bytes], mode: int) -> None:
    descriptor, temporary = tempfile.mkstemp(prefix=TEMPORARY, dir=target.parent)
    try:
        with open(descriptor, "wb") as file:
            os.fchmod(descriptor, mode)
            content.seek(0)
            shutil.copyfileobj(content, file, 1 << 20)
            file.flush()
            os.fsync(descriptor)
        os.replace(temporary, target)
    finally:
        Path(temporary).unlink(missing_ok=True)
    _sync(target.parent)


def _sync(folder: Path) -> None:
    """Syncs a folder, so that a new name in it survives a power cut before dependent files are written."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    except OSError:
        pass  # some network file systems cannot sync a folder
    finally:
        os.close(descriptor)
