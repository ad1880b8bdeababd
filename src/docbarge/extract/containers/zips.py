"""Zip files."""

import stat
from typing import BinaryIO

from docbarge.charsets import decode
from docbarge.extract.containers.streams import stream
from docbarge.extract.containers.tally import DEVICES, LINKS, ContainerResult
from docbarge.extract.containers.zip_content import content
from docbarge.extract.containers.zip_entries import ZipEntry, listed, salvaged
from docbarge.extract.context import Context, Member
from docbarge.extract.reading import ReadFailure, Reading

_DEVICES = (stat.S_IFCHR, stat.S_IFBLK, stat.S_IFIFO, stat.S_IFSOCK)


def read_zip(file: BinaryIO, context: Context) -> Reading:
    tally = ContainerResult(context)
    try:
        entries, comment = listed(file)
    except ReadFailure as failure:
        tally.fault(failure.detail)
        entries, comment = salvaged(file, context.beat), b""
    for entry in entries:
        if not _take(file, entry, tally, context):
            break
    return tally.reading(decode(comment) if comment else "")


def _take(file: BinaryIO, entry: ZipEntry, tally: ContainerResult, context: Context) -> bool:
    name, kind = entry.name, stat.S_IFMT(entry.mode)
    is_folder = not entry.size and (not name or name.endswith("/") or kind == stat.S_IFDIR)
    if kind == stat.S_IFLNK:
        tally.leave_out(LINKS)
    elif kind in _DEVICES and not entry.size:  # what was zipped from a pipe has its mode, and content
        tally.leave_out(DEVICES)
    elif not is_folder:
        return tally.take(
            Member(name, lambda: stream(content(file, entry, context)), entry.size, entry.modified)
        )
    return True
