"""Decompressing in bounded steps."""

import zlib
from collections.abc import Generator, Iterable
from typing import Protocol

from docbarge.extract.containers.streams import CHUNK, CUT_SHORT, as_damage, corrupt


class Decompressor(Protocol):
    """As bz2 and lzma have them."""

    @property
    def eof(self) -> bool: ...
    @property
    def needs_input(self) -> bool: ...
    @property
    def unused_data(self) -> bytes: ...
    def decompress(self, data: bytes, max_length: int) -> bytes: ...


class Inflater:
    """zlib as an Engine."""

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
    """One compressed stream. Returns what was read beyond its end."""
    for chunk in chunks:
        while chunk or not engine.needs_input:
            with as_damage():
                output = engine.decompress(chunk, CHUNK)
            yield output
            if engine.eof:
                return engine.unused_data
            chunk = b""
    if marks_end:
        raise corrupt(CUT_SHORT)
    return b""
