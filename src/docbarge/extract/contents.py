"""Opening a file that the walk has found."""

import errno
import hashlib
import os
import stat
from typing import BinaryIO

from docbarge.extract.reading import Heartbeat


def open_regular(path: str, follow_links: bool) -> BinaryIO:
    """Never blocks. Since the walk, a pipe or a link may have taken the file's place."""
    descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK | (0 if follow_links else os.O_NOFOLLOW))
    if not stat.S_ISREG(os.fstat(descriptor).st_mode):
        os.close(descriptor)
        raise FileNotFoundError(errno.ENOENT, "It is no longer a file", path)
    return open(descriptor, "rb")


def checksum(file: BinaryIO, beat: Heartbeat = lambda: None) -> str:
    digest = hashlib.sha256()
    file.seek(0)
    while block := file.read(1 << 20):
        digest.update(block)
        beat()
    file.seek(0)
    return digest.hexdigest()
