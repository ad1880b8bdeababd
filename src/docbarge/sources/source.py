"""Opening a file that the walk has found."""

import errno
import hashlib
import os
import stat
import time
from collections.abc import Callable
from typing import BinaryIO

from docbarge.extract.config import ExtractConfig
from docbarge.formats.api import Heartbeat

# By default Linux gives the holder of a lease 45 seconds to give it up.
_LEASE_SECONDS = 60


class NoLongerAFile(OSError):
    """The file is certainly gone since the walk, though a folder, pipe or device may have taken its name."""


def open_file(
    config: ExtractConfig,
    file: str,
    beat: Heartbeat = lambda: None,
    is_wanted: Callable[[bytes], bool] = lambda head: True,
) -> BinaryIO:
    """A file that has to be fetched ends after its head, if that is not wanted."""
    if config.store:
        from docbarge.sources.remote import fetch

        return fetch(config.store, file, beat, is_wanted)
    return open_regular(file, config.follow_links, beat=beat)


def open_regular(
    path: str, follow_links: bool, folder: int | None = None, beat: Heartbeat = lambda: None
) -> BinaryIO:
    """Never blocks on a pipe, and follows a link only if asked: either may have taken the file's place."""
    flags = os.O_RDONLY | os.O_NONBLOCK | (0 if follow_links else os.O_NOFOLLOW)
    descriptor = _open_after_lease(path, flags, folder, beat)
    if not stat.S_ISREG(os.fstat(descriptor).st_mode):
        os.close(descriptor)
        raise NoLongerAFile(errno.ENOENT, "It is no longer a file", path)
    return open(descriptor, "rb")


def _open_after_lease(path: str, flags: int, folder: int | None, beat: Heartbeat) -> int:
    """On a file server, Samba or NFS holds a lease on an open file. The first try asks for its release."""
    deadline = time.monotonic() + _LEASE_SECONDS
    while True:
        try:
            return os.open(path, flags, dir_fd=folder)
        except BlockingIOError:
            if time.monotonic() > deadline:
                raise
        beat()
        time.sleep(0.05)


def checksum(file: BinaryIO, beat: Heartbeat = lambda: None) -> str:
    digest = hashlib.sha256()
    file.seek(0)
    while block := file.read(1 << 20):
        digest.update(block)
        beat()
    file.seek(0)
    return digest.hexdigest()
