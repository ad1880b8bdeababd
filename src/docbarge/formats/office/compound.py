"""OLE compound files, the container of the old Office formats."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, BinaryIO

import olefile

from docbarge.formats.api import ReadFailure, is_disk_error
from docbarge.model.records import Cause


@contextmanager
def open_compound(file: BinaryIO) -> Iterator[Any]:
    """Opens a compound file. Damage raises `ReadFailure`, even if it is found inside the `with` block."""
    file.seek(0)
    try:
        yield olefile.OleFileIO(file)
    except (OSError, ValueError, IndexError, OverflowError, RecursionError) as error:
        if is_disk_error(error):
            raise
        raise ReadFailure(Cause.CORRUPT, "the file is damaged or cut short") from error


def has_stream(file: BinaryIO, name: str) -> bool:
    """Returns whether the file is a compound file that has a non-empty stream with this name."""
    with suppress(ReadFailure), open_compound(file) as compound:
        return bool(compound.get_type(name) == olefile.STGTY_STREAM and compound.get_size(name))
    return False


def change_stream(path: str, name: str, change: Callable[[bytes], bytes | None]) -> bytes:
    """Rewrites a stream in place, so `change` must keep its length, or return None to leave it as it is.

    Returns the new stream, or b"". Damage is ignored here, and left for the parser to report.
    """
    with suppress(ReadFailure), open(path, "r+b") as file, open_compound(file) as compound:
        if compound.get_type(name) == olefile.STGTY_STREAM and (
            new := change(compound.openstream(name).read())
        ):
            compound.write_stream(name, new)
            return new
    return b""
