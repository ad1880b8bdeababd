"""Reads 7z files.

py7zr parses and decodes them, but its own extraction is not used: it pushes data to the caller instead of
being read on demand, and it stops at the first error.
"""

import stat
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import accumulate, groupby
from typing import IO, Any, BinaryIO

from py7zr import SevenZipFile
from py7zr.compressor import SevenZipDecompressor, SupportedMethods
from py7zr.exceptions import PasswordRequired, UnsupportedCompressionMethodError
from py7zr.py7zr import ArchiveFile

from docbarge.formats.api import Context, Locked, Member, ReadFailure, Reading
from docbarge.formats.containers import DEVICES, LINKS, ContainerResult, windows_date
from docbarge.formats.streams import ChunkReader, checked, corrupt, errors_as_corrupt, stream, with_heartbeat
from docbarge.model.records import Cause

_NO_LIST = "the list of members is missing or damaged"
_DEVICES = (stat.S_IFCHR, stat.S_IFBLK, stat.S_IFIFO, stat.S_IFSOCK)
# The decoder consumes input at each step, whether it needs it or not. An input step that is much smaller than
# the output step keeps its buffer small.
_STEP_IN, _STEP_OUT = 16 << 10, 16 << 20


def read_7z(file: BinaryIO, context: Context) -> Reading:
    result = ContainerResult(context)
    for entry, block, offset in _placed(file, _open(file, context), context):
        if entry.is_symlink or entry.is_junction:
            result.leave_out(LINKS)
        elif entry.st_fmt in _DEVICES and entry.emptystream:
            result.leave_out(DEVICES)
        elif not entry.is_directory:
            opener = partial(block.open, entry, offset) if block else partial(stream, ())
            modified = windows_date(entry.lastwritetime or 0)
            if not result.take(Member(entry.filename, opener, entry.uncompressed, modified)):
                break
    return result.reading()


def _open(file: BinaryIO, context: Context) -> SevenZipFile:
    with errors_as_corrupt(_NO_LIST), suppress(PasswordRequired):
        return SevenZipFile(file)
    for password in context.passwords():
        context.beat()
        file.seek(0)
        with suppress(ReadFailure), errors_as_corrupt():
            return SevenZipFile(file, password=password)
    raise Locked


class _Block:
    """A block of members that were compressed together. It is unpacked once, and only as far as needed."""

    def __init__(self, file: BinaryIO, start: int, packed: int, folder: Any, context: Context) -> None:
        self._file, self._start, self._packed, self._folder = file, start, packed, folder
        self._context = context
        self._source: ChunkReader | None = None

    def open(self, entry: ArchiveFile, offset: int) -> IO[bytes]:
        self._source = self._source or ChunkReader(self._unlocked())
        self._source.skip_to(offset)
        return stream(checked(self._source.pieces(entry.uncompressed), entry.uncompressed, entry.crc32))

    def _unlocked(self) -> Iterator[bytes]:
        is_locked = SupportedMethods.needs_password(self._folder.coders)
        yield from self._unpack(self._password() if is_locked else None)

    def _password(self) -> str:
        """Finds the password by unpacking the first member, since only a checksum shows that one is right."""
        first = next(iter(self._folder.files))
        for password in self._context.passwords():
            try:
                pieces = ChunkReader(self._unpack(password)).pieces(first.uncompressed)
                for _ in checked(pieces, first.uncompressed, first.crc32):
                    pass
                return password
            except ReadFailure as failure:
                if failure.cause is Cause.NO_READER:
                    break
        raise Locked

    def _unpack(self, password: str | None) -> Iterator[bytes]:
        return with_heartbeat(self._decode(password), self._context.beat)

    def _decode(self, password: str | None) -> Iterator[bytes]:
        with errors_as_corrupt():
            decoder, left = self._decoder(password), self._folder.get_unpack_size()
            while left > 0:
                before = decoder.consumed
                self._file.seek(self._start + before)
                output = decoder.decompress(self._file, min(left, _STEP_OUT))
                if not output and decoder.consumed == before:
                    raise corrupt()
                left -= len(output)
                yield output

    def _decoder(self, password: str | None) -> SevenZipDecompressor:
        folder = self._folder
        try:
            return SevenZipDecompressor(
                folder.coders, self._packed, folder.unpacksizes, None, password, _STEP_IN
            )
        except UnsupportedCompressionMethodError:
            raise ReadFailure(Cause.NO_READER, "docbarge cannot unpack this 7z method") from None


def _placed(
    file: BinaryIO, archive: SevenZipFile, context: Context
) -> Iterator[tuple[ArchiveFile, _Block | None, int]]:
    """Yields each entry with its block and its offset in the block. Entries with no content come first."""
    entries = list(getattr(archive, "files", ()))
    yield from ((entry, None, 0) for entry in entries if entry.folder is None)
    ranges = _ranges(archive) if any(entry.folder for entry in entries) else {}
    for folder, group in groupby((entry for entry in entries if entry.folder), lambda entry: entry.folder):
        block, offset = _Block(file, *ranges[id(folder)], folder, context), 0
        for entry in group:
            yield entry, block, offset
            offset += entry.uncompressed


def _ranges(archive: SevenZipFile) -> dict[int, tuple[int, int]]:
    """Returns each block's offset in the file and its packed size, keyed by the `id` of its py7zr folder."""
    streams: Any = archive.header.main_streams
    starts = list(
        accumulate(streams.packinfo.packsizes, initial=archive.afterheader + streams.packinfo.packpos)
    )
    ranges, index = {}, 0
    with errors_as_corrupt(_NO_LIST):
        for folder in streams.unpackinfo.folders:
            ranges[id(folder)] = starts[index], starts[index + 1] - starts[index]
            index += sum(coder["numinstreams"] for coder in folder.coders) - len(folder.bindpairs)
    return ranges
