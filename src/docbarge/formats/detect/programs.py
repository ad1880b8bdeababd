"""Finds the archive in a self-extracting program.

An unpacker's code contains archives' signatures, and many programs have a zip among their resources. So only
the places where self-extractors keep an archive are searched, and the archive must fill its place.
"""

import re
import struct
import zlib
from collections.abc import Iterator
from contextlib import suppress
from typing import BinaryIO, NamedTuple

from docbarge.formats.api import ReadFailure
from docbarge.formats.registry import Format
from docbarge.formats.streams import errors_as_corrupt, read_at, size_of, window

_HEAD = 64 << 10
_MAX_BEFORE = 1 << 20  # settings, icons, or the code of a 16-bit Windows program
_MAX_AFTER = 64 << 10  # padding, or small resources
_MAX_PADDING = 4 << 10
_START = re.compile(
    rb"PK\x03\x04[\x0a-\x3f].{3}[\x00-\x63]\x00"
    rb"|7z\xbc\xaf\x27\x1c\x00.{25}"
    rb"|Rar!\x1a\x07(?:\x00..\x73..\x0d\x00|\x01\x00.{5}[\x01\x04])"
    rb"|MSCF\x00{4}.{4}\x00{4}.{4}\x00{4}\x03\x01",
    re.DOTALL,
)
_IEXPRESS = (b"CABINET\0", "CABINET".encode("utf-16-le"))  # the name of its resource
_PE_32 = b"\x0b\x01"
_ELF_NO_BITS = 8


class Payload(NamedTuple):
    """An archive's format, and the part of the program's file that its reader needs."""

    format: Format
    start: int
    end: int


def may_hold_archive(head: bytes, size: int | None) -> bool:
    """Whether a program has a place for an archive, to judge by its first 64 kB and its size."""
    return size is None or bool(_places(head, size))


def find_archive(file: BinaryIO, head: bytes = b"") -> Payload | None:
    places = _places(head or read_at(file, 0, _HEAD), size_of(file))
    return next(filter(None, (_archive_in(file, *place) for place in places)), None)


def _places(head: bytes, size: int) -> list[tuple[int, int]]:
    with suppress(struct.error):
        found = _windows_places(head, size) if head.startswith(b"MZ") else [(_linux_end(head), size)]
        return [(start, min(end, size)) for start, end in found if start < min(end, size)]
    return []


def _windows_places(head: bytes, size: int) -> Iterator[tuple[int, int]]:
    (header,) = struct.unpack_from("<I", head, 60)
    if not head.startswith(b"PE\0\0", header):
        last_page, pages = struct.unpack_from("<2H", head, 2)
        yield max(0, (pages - 1) * 512 + last_page), size
        return
    count, length = struct.unpack_from("<H12xH", head, header + 6)
    optional, end = header + 24, 0
    for number in range(count):
        name, stored, start = struct.unpack_from("<8s8x2I", head, optional + length + 40 * number)
        end = max(end, start + stored if stored else 0)
        if name == b"_winzip_" or (name == b".rsrc\0\0\0" and any(mark in head for mark in _IEXPRESS)):
            yield start, start + stored
    entry = optional + (128 if head.startswith(_PE_32, optional) else 144)
    certificate, stored = struct.unpack_from("<2I", head, entry)
    # A certificate is aligned to 8 bytes, so the program may end a little before it.
    is_last = stored and size - 8 < certificate + stored <= size
    if (last := certificate if is_last else size) - end >= 8:
        yield end, last


def _linux_end(head: bytes) -> int:
    """Returns the end of an ELF file's last segment, section or table, as far as `head` lists them."""
    order, is_wide = ">" if head[5:6] == b"\2" else "<", head[4:5] == b"\2"
    header, segment, section = (
        ("32x2Q6x4H", "8xQ16xQ", "4xI16x2Q") if is_wide else ("28x2I6x4H", "4xI8xI", "4xI8x2I")
    )
    segments, sections, segment_size, segment_count, section_size, section_count = struct.unpack_from(
        order + header, head
    )
    ends = [sections + section_size * section_count]
    for number in range(segment_count):
        ends.append(
            sum(struct.unpack_from(order + segment, head, min(segments, _HEAD) + segment_size * number))
        )
    for number in range(section_count if ends[0] <= len(head) else 0):
        kind, start, stored = struct.unpack_from(order + section, head, sections + section_size * number)
        ends.append(0 if kind == _ELF_NO_BITS else start + stored)
    return int(max(ends))


def _archive_in(file: BinaryIO, start: int, end: int) -> Payload | None:
    """Returns the first archive that runs to the end of this place. A later one may be its member."""
    listed: tuple[int, list[str]] | None = None
    for found in _START.finditer(read_at(file, start, min(end - start, _MAX_BEFORE))):
        header, offset = found[0], start + found.start()
        least = end - offset - _MAX_AFTER
        if header.startswith(b"PK"):
            first, names = listed = listed or _zip_directory(window(file, 0, end))
            if offset == first:  # its offsets may count from the program's start
                return None if _is_code(names) else Payload(Format.ZIP, 0, end)
            if found.start() <= _MAX_PADDING:  # its directory is lost
                return Payload(Format.ZIP, offset, end)
        elif header.startswith(b"7z"):
            checksum, before_list, list_size = struct.unpack_from("<I2Q", header, 8)
            if checksum == zlib.crc32(header[12:]) and before_list + list_size >= least:
                return Payload(Format.SEVEN_ZIP, offset, end)
        # A RAR does not state its size.
        elif header.startswith(b"Rar") or int.from_bytes(header[8:12], "little") >= least:
            return Payload(Format.OTHER_ARCHIVES, offset, end)
    return None


def _zip_directory(file: BinaryIO) -> tuple[int, list[str]]:
    """Returns the offset of the first member of the zip that ends the file, or -1, and the members' names."""
    import zipfile  # slow to import, and few programs get here

    with suppress(ReadFailure), errors_as_corrupt(), zipfile.ZipFile(file) as archive:
        return min(info.header_offset for info in archive.infolist()), archive.namelist()
    return -1, []


def _is_code(names: list[str]) -> bool:
    """Whether a zip is the Java or Python code that the program runs."""
    is_java = "META-INF/MANIFEST.MF" in names and any(name.endswith(".class") for name in names)
    return is_java or "__main__.py" in names or all(name.endswith((".pyc", ".pyo", "/")) for name in names)
