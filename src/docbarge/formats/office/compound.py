"""OLE compound files, the container of the old Office formats."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, BinaryIO

import olefile

from docbarge.formats.api import ReadFailure, is_disk_error
from docbarge.records import Cause


@contextmanager
def open_compound(file: BinaryIO) -> Iterator[Any]:
    """Damage, also where it shows only later, is a `ReadFailure`."""
    file.seek(0)
    try:
        yield olefile.OleFileIO(file)
    except (OSError, ValueError, IndexError, OverflowError, RecursionError) as error:
        if is_disk_error(error):
            raise
        raise ReadFailure(Cause.CORRUPT, "the file is damaged or cut short") from error


def has_stream(file: BinaryIO, name: str) -> bool:
    """Whether this is a compound file with such a stream, and the stream holds anything."""
    with suppress(ReadFailure), open_compound(file) as compound:
        return bool(compound.get_type(name) == olefile.STGTY_STREAM and compound.get_size(name))
    return False


def change_stream(path: str, name: str, change: Callable[[bytes], bytes | None]) -> None:
    """In place, so the length must stay. Damage is left for the parser to report."""
    with suppress(ReadFailure), open(path, "r+b") as file, open_compound(file) as compound:
        if compound.get_type(name) == olefile.STGTY_STREAM and (
            new := change(compound.openstream(name).read())
        ):
            compound.write_stream(name, new)
