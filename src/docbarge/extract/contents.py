"""Opening a file that the walk has found."""

import errno
import hashlib
import os
import stat
from collections.abc import Callable
from typing import BinaryIO

from docbarge.extract.reading import Heartbeat
from docbarge.extract.recipe import Recipe


def open_file(
    recipe: Recipe,
    file: str,
    beat: Heartbeat = lambda: None,
    is_wanted: Callable[[bytes], bool] = lambda head: True,
) -> BinaryIO:
    """A file that has to be fetched ends after its head, if that is not wanted."""
    if recipe.store:
        from docbarge.extract.stored import fetch

        return fetch(recipe.store, file, beat, is_wanted)
    return open_regular(file, recipe.follow_links)


def open_regular(path: str, follow_links: bool, folder: int | None = None) -> BinaryIO:
    """Never blocks. Since the walk, a pipe or a link may have taken the file's place."""
    flags = os.O_RDONLY | os.O_NONBLOCK | (0 if follow_links else os.O_NOFOLLOW)
    descriptor = os.open(path, flags, dir_fd=folder)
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
