"""Finding a zip's entries: in its directory, or else one by one from the front."""

import struct
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from typing import BinaryIO

from docbarge.extract.containers.streams import CUT_SHORT, as_damage, corrupt, places_of, read_at, size_of
from docbarge.extract.containers.tally import unix_date, windows_date
from docbarge.extract.metadata import iso_date
from docbarge.extract.reading import Heartbeat

NO_DIRECTORY = "the list of members is missing or damaged, so some may be lost"
SIZES_FOLLOW = 0x8

_LISTED_MARK, _LOCAL_MARK, _SIZES_MARK = b"PK\x01\x02", b"PK\x03\x04", b"PK\x07\x08"
_LOCAL = struct.Struct("<4sHHHHHIIIHH")
_UTF8_NAME = 0x800
_ZIP64, _NTFS_TIMES, _UNIX_TIMES, _UNICODE_PATH = 0x0001, 0x000A, 0x5455, 0x7075
_SEE_ZIP64 = 0xFFFFFFFF
_UNIX_SYSTEMS = (3, 19)


@dataclass(frozen=True)
class ZipEntry:
    offset: int  # of its local header
    raw_name: bytes
    extras: dict[int, bytes]
    flags: int
    method: int
    dos_date: int
    dos_time: int
    packed: int
    size: int | None  # unknown, like the checksum, where the file ends before telling
    crc: int | None
    mode: int = 0

    @property
    def name(self) -> str:
        path = self.extras.get(_UNICODE_PATH, b"")
        # A program that renames an entry may leave this field behind, and the checksum shows that.
        is_current = path[5:] and path[1:5] == struct.pack("<I", zlib.crc32(self.raw_name))
        raw = path[5:] if is_current else self.raw_name
        try:
            name = raw.decode()  # macOS and Linux write UTF-8 without saying so
        except UnicodeDecodeError:
            name = raw.decode("cp437")
        return name.replace("\\", "/").removeprefix("./")

    @property
    def modified(self) -> str:
        """In UTC where the entry has that, else the writer's clock time, with no zone."""
        unix, ntfs = self.extras.get(_UNIX_TIMES, b""), self.extras.get(_NTFS_TIMES, b"")
        if len(unix) >= 5 and unix[0] & 1:
            return unix_date(int.from_bytes(unix[1:5], "little"))
        if len(ntfs) >= 16 and (date := windows_date(int.from_bytes(ntfs[8:16], "little"))):
            return date
        day, time = self.dos_date, self.dos_time
        with suppress(ValueError):
            clock = time >> 11, time >> 5 & 63, (time & 31) * 2
            return iso_date(datetime(1980 + (day >> 9), day >> 5 & 15, day & 31, *clock))
        return ""


def listed(file: BinaryIO) -> tuple[Iterator[ZipEntry], bytes]:
    """The directory's entries and comment."""
    with as_damage(NO_DIRECTORY), zipfile.ZipFile(file) as archive:
        infos = archive.infolist()
    # When a zip is cut short just behind another that it holds, the inner one's directory is found.
    if read_at(file, 0, 4) == _LOCAL_MARK and all(info.header_offset for info in infos):
        raise corrupt(NO_DIRECTORY)
    # zipfile lets an entry with a damaged length swallow those behind it.
    if any(_LISTED_MARK in info.comment + info.extra + info.orig_filename.encode() for info in infos):
        raise corrupt(NO_DIRECTORY)
    return map(_from_info, infos), archive.comment


def salvaged(file: BinaryIO, beat: Heartbeat) -> Iterator[ZipEntry]:
    position, end = 0, size_of(file)
    while (offset := next(places_of(_LOCAL_MARK, file, position, beat), end)) + _LOCAL.size <= end:
        entry, start = local_header(file, offset)
        if start > end:
            return
        if entry.flags & SIZES_FOLLOW:
            entry = _with_later_sizes(file, entry, start, beat)
        yield entry
        position = min(start + entry.packed, end)


def local_header(file: BinaryIO, offset: int) -> tuple[ZipEntry, int]:
    """The entry, and where its data starts."""
    with as_damage():
        fixed = read_at(file, offset, _LOCAL.size)
    if len(fixed) < _LOCAL.size:
        raise corrupt(CUT_SHORT)
    mark, _, flags, method, time, day, crc, packed, size, name_size, extra_size = _LOCAL.unpack(fixed)
    if mark != _LOCAL_MARK:
        raise corrupt()
    name, extras = file.read(name_size), _extras(file.read(extra_size))
    if _SEE_ZIP64 in (packed, size) and len(extras.get(_ZIP64, b"")) >= 16:
        size, packed = struct.unpack_from("<QQ", extras[_ZIP64])
    entry = ZipEntry(offset, name, extras, flags, method, day, time, packed, size, crc)
    return entry, offset + _LOCAL.size + name_size + extra_size


def _with_later_sizes(file: BinaryIO, entry: ZipEntry, start: int, beat: Heartbeat) -> ZipEntry:
    """They follow the data, and are known by telling its length rightly."""
    layout = struct.Struct("<4xIQQ" if _ZIP64 in entry.extras else "<4xIII")
    for place in places_of(_SIZES_MARK, file, start, beat):
        if len(found := read_at(file, place, layout.size)) == layout.size:
            crc, packed, size = layout.unpack(found)
            if packed == place - start:
                return replace(entry, packed=packed, size=size, crc=crc)
    # One byte more than there is: data that does not mark its own end then counts as cut short.
    return replace(entry, packed=size_of(file) - start + 1, size=None, crc=None)


def _from_info(info: zipfile.ZipInfo) -> ZipEntry:
    year, month, day, hour, minute, second = info.date_time
    return ZipEntry(
        offset=info.header_offset,
        raw_name=info.orig_filename.encode("utf-8" if info.flag_bits & _UTF8_NAME else "cp437"),
        extras=_extras(info.extra),
        flags=info.flag_bits,
        method=info.compress_type,
        dos_date=(year - 1980) << 9 | month << 5 | day,
        dos_time=hour << 11 | minute << 5 | second // 2,
        packed=info.compress_size,
        size=info.file_size,
        crc=info.CRC,
        mode=info.external_attr >> 16 if info.create_system in _UNIX_SYSTEMS else 0,
    )


def _extras(extra: bytes) -> dict[int, bytes]:
    fields, position = {}, 0
    while position + 4 <= len(extra):
        tag, size = struct.unpack_from("<HH", extra, position)
        fields[tag] = extra[position + 4 : position + 4 + size]
        position += 4 + size
    return fields
