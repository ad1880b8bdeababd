"""Reads gzip, bzip2, xz and zstd files, which contain either a single file or a tar."""

import bz2
import lzma
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import chain
from typing import BinaryIO

from docbarge.formats.api import Context, Member, ReadFailure, Reading
from docbarge.formats.archives import tar
from docbarge.formats.containers import ContainerResult, unix_date
from docbarge.formats.streams import (
    CHUNK,
    ChunkReader,
    Decompressor,
    Inflater,
    expand,
    read_at,
    size_of,
    span,
    stream,
    with_heartbeat,
)
from docbarge.model.records import Cause

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_GZIP = "application/gzip"
# Frames of data, and frames that only hold an index or the like.
_ZSTD_FRAMES = (b"\x28\xb5\x2f\xfd", *(b"%c\x2a\x4d\x18" % first for first in range(0x50, 0x60)))
_ANY_WINDOW: dict[int, int] = {zstd.DecompressionParameter.window_log_max: 31}  # as `zstd --long=31` needs
# For each type, the bytes that a stream may start with, and its decompressor.
_FORMATS: dict[str, tuple[tuple[bytes, ...], Callable[[], Decompressor]]] = {
    _GZIP: ((b"\x1f\x8b",), lambda: Inflater(31)),
    "application/x-bzip2": ((b"BZh",), bz2.BZ2Decompressor),
    "application/x-xz": ((b"\xfd7zXZ",), lzma.LZMADecompressor),
    "application/zstd": (_ZSTD_FRAMES, lambda: zstd.ZstdDecompressor(options=_ANY_WINDOW)),
}
_INNER_SUFFIXES = {
    **dict.fromkeys((".gz", ".gzip", ".z", ".bz2", ".bz", ".bzip2", ".xz", ".zst", ".zstd"), ""),
    **dict.fromkeys((".tgz", ".tbz", ".tbz2", ".txz", ".tzst"), ".tar"),
    ".svgz": ".svg",
    ".emz": ".emf",
    ".wmz": ".wmf",
}


def read_compressed(file: BinaryIO, context: Context) -> Reading:
    result, name = ContainerResult(context), _inner_name(context.name)
    source = ChunkReader(with_heartbeat(_unpack(file, context.type, result), context.beat))
    head = b""
    with suppress(ReadFailure):  # the error stays in `source.error`, and is handled below
        for piece in source.pieces(tar.BLOCK):
            head += piece
    chunks = chain([head], iter(lambda: source.some(CHUNK), b""))
    if tar.starts_tar(head, name):
        tar.take_unpacked(chunks, result, context)
    elif head or not source.error:
        result.take(Member(name, lambda: stream(chunks), modified=_date(file, context.type), integral=True))
    if isinstance(source.error, ReadFailure):
        if not head:
            return Reading.failure(Cause.CORRUPT, source.error.detail)
        result.fault(source.error.detail)
    elif source.error:
        raise source.error
    return result.reading()


def _unpack(file: BinaryIO, mime: str, result: ContainerResult) -> Iterator[bytes]:
    """Decompresses every stream in the file, one after another.

    The standard library's readers would mistake a damaged later stream for the end of the file.
    """
    starts, new_engine = _FORMATS[mime]
    chunks, rest = span(file, 0, size_of(file)), b""
    while True:
        rest = yield from expand(new_engine(), chain([rest], chunks))
        while len(rest := rest.lstrip(b"\0\r\n")) < len(starts[0]) and (more := next(chunks, b"")):
            rest += more
        if not rest.startswith(starts):
            break
    if rest:
        result.fault("unreadable data follows the end")


def _inner_name(name: str) -> str:
    name = name.rpartition("/")[2]
    stem, suffix = os.path.splitext(name)
    inner = _INNER_SUFFIXES.get(suffix.lower())
    return (name or "content") if inner is None else stem + inner


def _date(file: BinaryIO, mime: str) -> str:
    return unix_date(int.from_bytes(read_at(file, 4, 4), "little")) if mime == _GZIP else ""
