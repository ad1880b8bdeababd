"""Reads and decompresses the content of a container's members, in chunks of bounded size."""

import errno
import io
import os
import zlib
from collections.abc import Generator, Iterable, Iterator
from contextlib import contextmanager
from typing import IO, Any, BinaryIO, Protocol

from docbarge.formats.api import Heartbeat, Locked, ReadFailure, is_disk_error
from docbarge.model.records import Cause

CHUNK = 64 << 10
CUT_SHORT = "the file is cut short"
DAMAGED = "the data is damaged"


def corrupt(detail: str = DAMAGED) -> ReadFailure:
    return ReadFailure(Cause.CORRUPT, detail)


@contextmanager
def errors_as_corrupt(detail: str = DAMAGED) -> Iterator[None]:
    """Converts whatever a library raises on bad data to a `ReadFailure`. Disk errors are not converted."""
    try:
        yield
    except (ReadFailure, Locked, MemoryError):
        raise
    except Exception as error:
        # On bad data, bz2 raises OSError without an errno, and a seek to a damaged offset raises EINVAL.
        # Neither is a disk error.
        if is_disk_error(error):
            raise
        raise corrupt(detail) from error


class ChunkReader:
    """Reads bytes from a sequence of chunks.

    After an error, every read raises it again, so that it is never mistaken for the end of the data.
    """

    def __init__(self, chunks: Iterable[bytes]) -> None:
        self._chunks = iter(chunks)
        self._held = memoryview(b"")
        self.position = 0
        self.error: Exception | None = None

    def some(self, most: int) -> bytes:
        """Returns up to `most` bytes. The result is empty only at the end of the data."""
        while not self._held:
            if (chunk := self._next()) is None:
                return b""
            self._held = memoryview(chunk)
        piece, self._held = self._held[:most], self._held[most:]
        self.position += len(piece)
        return bytes(piece)

    def pieces(self, size: int) -> Iterator[bytes]:
        """Yields the next `size` bytes in pieces, or fewer bytes if the data ends first."""
        while size > 0 and (piece := self.some(min(size, CHUNK))):
            size -= len(piece)
            yield piece

    def skip_to(self, position: int) -> None:
        for _ in self.pieces(position - self.position):
            pass

    def _next(self) -> bytes | None:
        if self.error:
            raise self.error.with_traceback(None)
        try:
            return next(self._chunks, None)
        except Exception as error:
            self.error = error
            raise


class _Raw(io.RawIOBase):
    def __init__(self, source: ChunkReader) -> None:
        self._source = source

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        piece = self._source.some(len(buffer))
        buffer[: len(piece)] = piece
        return len(piece)


def stream(chunks: Iterable[bytes]) -> IO[bytes]:
    return io.BufferedReader(_Raw(ChunkReader(chunks)))


class _Window(io.RawIOBase):
    def __init__(self, file: IO[bytes], start: int, end: int) -> None:
        self._file, self._start, self._size, self._position = file, start, end - start, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        if (position := offset + (0, self._position, self._size)[whence]) < 0:
            raise OSError(errno.EINVAL, os.strerror(errno.EINVAL))
        self._position = position
        return position

    def readinto(self, buffer: Any) -> int:
        size = min(len(buffer), self._size - self._position)
        piece = read_at(self._file, self._start + self._position, size) if size > 0 else b""
        buffer[: len(piece)] = piece
        self._position += len(piece)
        return len(piece)


def window(file: IO[bytes], start: int, end: int) -> BinaryIO:
    """Returns a byte range as a file of its own. Closing it leaves `file` open."""
    return io.BufferedReader(_Window(file, start, end))


def size_of(file: IO[bytes]) -> int:
    return file.seek(0, os.SEEK_END)


def read_at(file: IO[bytes], start: int, size: int) -> bytes:
    file.seek(start)
    return file.read(size)


def span(file: IO[bytes], start: int, end: int) -> Iterator[bytes]:
    """Yields a byte range in chunks. Each read seeks first, so reads of several ranges may be interleaved."""
    while start < end:
        if not (chunk := read_at(file, start, min(CHUNK, end - start))):
            raise corrupt(CUT_SHORT)
        start += len(chunk)
        yield chunk


def offsets_of(mark: bytes, file: IO[bytes], start: int, beat: Heartbeat) -> Iterator[int]:
    """Yields each offset, from `start` on, at which `mark` occurs in the file."""
    while len(chunk := read_at(file, start, CHUNK + len(mark) - 1)) >= len(mark):
        beat()
        found = -1
        while (found := chunk.find(mark, found + 1)) >= 0:
            yield start + found
        start += CHUNK


def with_heartbeat(chunks: Iterable[bytes], beat: Heartbeat) -> Iterator[bytes]:
    for chunk in chunks:
        beat()
        yield chunk


def checked(chunks: Iterable[bytes], size: int | None, crc: int | None) -> Iterator[bytes]:
    """Yields the chunks, and raises `ReadFailure` if they do not match the given size or CRC."""
    count = found = 0
    for chunk in chunks:
        count += len(chunk)
        if size is not None and count > size:
            raise corrupt()
        found = zlib.crc32(chunk, found)
        yield chunk
    if size not in (None, count) or crc not in (None, found):
        raise corrupt()


class Decompressor(Protocol):
    """The interface of the decompressors in bz2 and lzma."""

    @property
    def eof(self) -> bool: ...
    @property
    def needs_input(self) -> bool: ...
    @property
    def unused_data(self) -> bytes: ...
    def decompress(self, data: bytes, max_length: int) -> bytes: ...


class Inflater:
    """Adapts zlib to the `Decompressor` interface."""

    def __init__(self, window_bits: int) -> None:
        self._zlib = zlib.decompressobj(window_bits)
        self.eof, self.needs_input, self.unused_data = False, True, b""

    def decompress(self, data: bytes, max_length: int) -> bytes:
        output = self._zlib.decompress(self._zlib.unconsumed_tail + data, max_length)
        self.eof, self.unused_data = self._zlib.eof, self._zlib.unused_data
        self.needs_input = len(output) < max_length
        return output


def expand(
    engine: Decompressor, chunks: Iterable[bytes], *, marks_end: bool = True
) -> Generator[bytes, None, bytes]:
    """Decompresses one stream and yields its output. Returns the input that was read beyond its end."""
    for chunk in chunks:
        while chunk or not engine.needs_input:
            with errors_as_corrupt():
                output = engine.decompress(chunk, CHUNK)
            yield output
            if engine.eof:
                return engine.unused_data
            chunk = b""
    if marks_end:
        raise corrupt(CUT_SHORT)
    return b""
