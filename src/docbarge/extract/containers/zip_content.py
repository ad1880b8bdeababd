"""Decrypting and unpacking a zip's entry.

zipfile knows neither Deflate64 nor AES, and unpacks bzip2 and LZMA in steps of any size.
"""

import bz2
import hashlib
import hmac
import lzma
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import chain
from typing import BinaryIO

import inflate64
from Cryptodome.Cipher import AES
from Cryptodome.Util import Counter

from docbarge.extract.containers.expanding import Inflater, expand
from docbarge.extract.containers.streams import (
    OpenChunks,
    as_damage,
    beating,
    checked,
    corrupt,
    read_at,
    span,
)
from docbarge.extract.containers.zip_entries import SIZES_FOLLOW, ZipEntry, local_header
from docbarge.extract.context import Context
from docbarge.extract.reading import Cause, Locked, ReadFailure

_ENCRYPTED = 0x1
_AES_METHOD, _AES_FIELD, _AES_MAC_SIZE = 99, 0x9901, 10
_ZIPCRYPTO_HEADER = 12
_DEFLATE64_STEP = 2 << 10  # its output cannot be limited, and may be 30,000 times its input

Chunks = Iterable[bytes]


def content(file: BinaryIO, entry: ZipEntry, context: Context) -> Chunks:
    _, start = local_header(file, entry.offset)
    if not entry.flags & _ENCRYPTED:
        return _unpacked(span(file, start, start + entry.packed), entry, entry.method, entry.crc)
    decrypt = _with_aes if entry.method == _AES_METHOD else _with_zipcrypto
    for password in _spellings(context.passwords()):
        # A wrong password can pass the format's short check, so only a whole reading proves it.
        with suppress(Locked, ReadFailure):
            for _ in beating(decrypt(file, entry, start, password), context.beat):
                pass
            return decrypt(file, entry, start, password)
    raise Locked


def _spellings(passwords: Iterable[str]) -> Iterator[bytes]:
    """The format does not say how a password becomes bytes, and programs differ."""
    for password in passwords:
        yield from dict.fromkeys(password.encode(codec, "replace") for codec in ("utf-8", "cp850", "cp1252"))


def _with_zipcrypto(file: BinaryIO, entry: ZipEntry, start: int, password: bytes) -> Chunks:
    decrypt = zipfile._ZipDecrypter(password)  # type: ignore[attr-defined]
    check = entry.dos_time >> 8 if entry.flags & SIZES_FOLLOW else (entry.crc or 0) >> 24
    if decrypt(read_at(file, start, _ZIPCRYPTO_HEADER))[-1:] != bytes([check]):
        raise Locked
    packed = map(decrypt, span(file, start + _ZIPCRYPTO_HEADER, start + entry.packed))
    return _unpacked(packed, entry, entry.method, entry.crc)


def _with_aes(file: BinaryIO, entry: ZipEntry, start: int, password: bytes) -> Iterator[bytes]:
    field = entry.extras.get(_AES_FIELD, b"")
    if len(field) < 7 or field[4] not in (1, 2, 3):
        raise Locked
    key_size, end = 8 + 8 * field[4], start + entry.packed - _AES_MAC_SIZE
    header = read_at(file, start, key_size // 2 + 2)
    keys = hashlib.pbkdf2_hmac("sha1", password, header[:-2], 1000, 2 * key_size + 2)
    if keys[-2:] != header[-2:]:
        raise Locked
    mac = hmac.new(keys[key_size:-2], digestmod="sha1")
    for chunk in span(file, start + len(header), end):
        mac.update(chunk)
        yield b""  # for the heartbeat
    if mac.digest()[:_AES_MAC_SIZE] != read_at(file, end, _AES_MAC_SIZE):
        raise corrupt()
    cipher = AES.new(keys[:key_size], AES.MODE_CTR, counter=Counter.new(128, little_endian=True))
    packed = (cipher.decrypt(chunk) for chunk in span(file, start + len(header), end))
    yield from _unpacked(packed, entry, int.from_bytes(field[5:7], "little"), None)


def _unpacked(packed: Chunks, entry: ZipEntry, method: int, crc: int | None) -> Chunks:
    if entry.size == 0 and not entry.packed:
        return ()
    if method not in _METHODS:
        raise ReadFailure(Cause.NO_READER, f"docbarge cannot unpack zip method {method}")
    return checked(_METHODS[method](packed), entry.size, crc)


def _deflate64(packed: Chunks) -> Iterator[bytes]:
    source, inflater = OpenChunks(packed), inflate64.Inflater()
    while not inflater.eof and (piece := source.some(_DEFLATE64_STEP)):
        with as_damage():
            output = inflater.inflate(piece)
        yield output


def _lzma(packed: Chunks) -> Iterator[bytes]:
    source = OpenChunks(packed)
    properties = b"".join(source.pieces(9))[4:]
    header = properties + b"\xff" * 8  # of a .lzma file of unknown size
    rest = iter(lambda: source.some(1 << 16), b"")
    yield from expand(lzma.LZMADecompressor(lzma.FORMAT_ALONE), chain([header], rest), marks_end=False)


_METHODS: dict[int, Callable[[Chunks], Chunks]] = {
    0: lambda packed: packed,
    8: lambda packed: expand(Inflater(-15), packed),
    9: _deflate64,
    12: lambda packed: expand(bz2.BZ2Decompressor(), packed),
    14: _lzma,
    95: lambda packed: expand(lzma.LZMADecompressor(lzma.FORMAT_XZ), packed),
}
