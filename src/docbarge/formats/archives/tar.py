"""Tar files, read once from front to back."""

import tarfile
from collections.abc import Iterable, Iterator
from typing import IO, BinaryIO, Self, cast

from docbarge.formats.api import Context, Member, ReadFailure, Reading
from docbarge.formats.containers import DEVICES, LINKS, ContainerResult, unix_date
from docbarge.formats.streams import (
    CHUNK,
    CUT_SHORT,
    ChunkReader,
    corrupt,
    errors_as_corrupt,
    read_at,
    size_of,
    stream,
)

BLOCK = tarfile.BLOCKSIZE

_BAD_HEADER = "a member's header is damaged"
_MAX_HEADER = 16 << 20  # tarfile reads a long name into memory, whatever size the header claims
_MAX_GAP = 256 << 20  # a few compressed kilobytes can expand to blank blocks that take hours to read
_VOLUME_LABEL, _GNU_FOLDER = b"V", b"D"


def read_tar(file: BinaryIO, context: Context) -> Reading:
    result = ContainerResult(context)
    _take_all(_Plain(file), result, context)
    return result.reading()


def take_unpacked(chunks: Iterable[bytes], result: ContainerResult, context: Context) -> None:
    _take_all(_Unpacked(chunks), result, context)


def starts_tar(head: bytes, name: str) -> bool:
    if head == bytes(BLOCK):
        return name.lower().endswith(".tar")
    try:
        return bool(tarfile.TarInfo.frombuf(head, "utf-8", "surrogateescape"))
    except tarfile.HeaderError:
        return False


class _TarSource:
    """The file object that tarfile reads from.

    Reaching the end of the data is an error, except when reading one block in search of a header.
    """

    def __init__(self) -> None:
        self._position = 0
        self.last = b""

    def tell(self) -> int:
        return self._position

    def seek(self, position: int) -> None:
        if position < self._position - 1:
            raise corrupt(_BAD_HEADER)
        self._position = position

    def read(self, size: int) -> bytes:
        if not 0 <= size <= _MAX_HEADER:
            raise corrupt(_BAD_HEADER)
        self.last = self._read_at(self._position, size)
        if len(self.last) < size and size != BLOCK:
            raise corrupt(CUT_SHORT)
        self._position += len(self.last)
        return self.last

    def seekable(self) -> bool:
        return True

    def _read_at(self, position: int, size: int) -> bytes:
        raise NotImplementedError


class _Plain(_TarSource):
    def __init__(self, file: BinaryIO) -> None:
        super().__init__()
        self._file, self._size = file, size_of(file)

    def _read_at(self, position: int, size: int) -> bytes:
        return read_at(self._file, min(position, self._size), size)


class _Unpacked(_TarSource):
    def __init__(self, chunks: Iterable[bytes]) -> None:
        super().__init__()
        self._source = ChunkReader(chunks)

    def _read_at(self, position: int, size: int) -> bytes:
        self._source.skip_to(position)
        return b"".join(self._source.pieces(size))


def _take_all(source: _TarSource, result: ContainerResult, context: Context) -> None:
    try:
        for archive, entry in _entries(source, result, context):
            if not _take(archive, entry, result):
                return
    except ReadFailure as failure:
        result.fault(failure.detail)


def _entries(
    source: _TarSource, result: ContainerResult, context: Context
) -> Iterator[tuple[tarfile.TarFile, tarfile.TarInfo]]:
    gap, has_end_mark = 0, False

    class Watched(tarfile.TarInfo):
        """Detects missing and damaged headers, which tarfile silently treats as the end of the archive."""

        @classmethod
        def fromtarfile(cls, archive: tarfile.TarFile) -> Self:
            nonlocal gap, has_end_mark
            context.beat()
            try:
                entry = super().fromtarfile(archive)
            except tarfile.SubsequentHeaderError:  # type: ignore[attr-defined]
                # tarfile stops at a bad header that follows an extended header, but skips any other bad
                # header. Raise the error that makes it skip this one too.
                raise tarfile.InvalidHeaderError from None  # type: ignore[attr-defined]
            except tarfile.HeaderError:
                if source.last == bytes(BLOCK):
                    has_end_mark = True
                elif len(source.last) == BLOCK:
                    result.fault(_BAD_HEADER)
                if (gap := gap + BLOCK) > _MAX_GAP:
                    raise corrupt(f"stopped after {_MAX_GAP >> 20} MB that hold no member") from None
                raise
            gap, has_end_mark = 0, False
            return entry

    with errors_as_corrupt(_BAD_HEADER):
        # Reading past blank and bad blocks finds concatenated archives, and the members after any damage.
        archive = tarfile.TarFile(
            fileobj=cast(IO[bytes], source), tarinfo=Watched, ignore_zeros=True, encoding="utf-8"
        )
    while True:
        with errors_as_corrupt(_BAD_HEADER):
            entry = archive.next()
        if entry is None:
            break
        archive.members.clear()  # type: ignore[attr-defined]
        yield archive, entry
    if not has_end_mark:
        result.fault(CUT_SHORT)


def _take(archive: tarfile.TarFile, entry: tarfile.TarInfo, result: ContainerResult) -> bool:
    name = entry.name.removeprefix("./")
    if entry.islnk():
        result.hard_link(name)
    elif entry.issym():
        result.leave_out(LINKS)
    elif entry.isdev():
        result.leave_out(DEVICES)
    elif not entry.isdir() and entry.type not in (_VOLUME_LABEL, _GNU_FOLDER):
        return result.take(
            Member(name, lambda: stream(_content(archive, entry)), entry.size, unix_date(entry.mtime))
        )
    return True


def _content(archive: tarfile.TarFile, entry: tarfile.TarInfo) -> Iterator[bytes]:
    with errors_as_corrupt(CUT_SHORT):
        content = cast(IO[bytes], archive.extractfile(entry))
        yield from iter(lambda: content.read(CHUNK), b"")
