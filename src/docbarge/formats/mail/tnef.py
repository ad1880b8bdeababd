"""winmail.dat, in which Outlook sends a message's body and attachments ([MS-OXTNEF]).

The tnefparse package is not used, because it only logs damage, and so would give less text with no error.
"""

import io
import struct
from collections.abc import Iterator
from typing import IO, BinaryIO

from docbarge.formats.api import Context, ReadFailure, Reading
from docbarge.formats.mail.mapi import Kind, Properties, Tag
from docbarge.formats.mail.mapi_message import read_message
from docbarge.formats.mail.outlook import embedded_object
from docbarge.formats.read import as_partial
from docbarge.formats.streams import CUT_SHORT, corrupt
from docbarge.model.records import Cause

_SIGNATURE = b"\x78\x9f\x3e\x22"
_HEADER = 6
_INTERFACE_ID = 16  # it comes before an attached object
_OF_ATTACHMENT = 2

_NEW_ATTACHMENT, _PROPERTIES, _RECIPIENTS, _ATTACHMENT_PROPERTIES = 0x9002, 0x9003, 0x9004, 0x9005
# The older attributes, each of which stands for one property.
_PLAIN = {
    0x8004: (Tag.SUBJECT, Kind.NARROW),
    0x8008: (Tag.CLASS, Kind.NARROW),
    0x800C: (Tag.BODY, Kind.NARROW),
    0x800F: (Tag.ATTACHED, Kind.BINARY),
    0x8010: (Tag.SHORT_FILE_NAME, Kind.NARROW),
    0x9007: (Tag.CODE_PAGE, Kind.INTEGER),
}
_UNCHECKED = (0x8008, 0x0006)  # the message's class, whose checksum Outlook gets wrong
_SIZES = {**dict.fromkeys((1, 2, 3, 4, 0xA, 0xB), 4), **dict.fromkeys((5, 6, 7, 0x14, 0x40), 8), 0x48: 16}
_SEVERAL, _NAMED = 0x1000, 0x8000


def read_tnef(file: BinaryIO, context: Context) -> Reading:
    faults: list[str] = []
    reading = read_message(_Message(file.read(), faults), context)
    if faults and not reading.text:
        return Reading.failure(Cause.CORRUPT, faults[0])
    return as_partial(reading, faults[0]) if faults else reading


class _Part(Properties):
    def __init__(self, faults: list[str], parent: Properties | None = None) -> None:
        self.found: dict[tuple[int, int], bytes] = {}
        self.faults = faults
        super().__init__(self.found, parent)

    def attached_message(self) -> "_Message | None":
        content = self._object()
        return _Message(content, self.faults, self) if content.startswith(_SIGNATURE) else None

    def has_file(self) -> bool:
        return super().has_file() or bool(self._object())

    def open_file(self) -> IO[bytes]:
        return embedded_object(io.BytesIO(content)) if (content := self._object()) else super().open_file()

    def _object(self) -> bytes:
        return self.found.get((Tag.ATTACHED, Kind.OBJECT), b"")[_INTERFACE_ID:]


class _Message(_Part):
    def __init__(self, data: bytes, faults: list[str], parent: Properties | None = None) -> None:
        super().__init__(faults, parent)
        self._recipients: list[_Part] = []
        self._attachments: list[_Part] = []
        if not data.startswith(_SIGNATURE):
            raise corrupt()
        source = io.BytesIO(data[_HEADER:])
        # Some programs add a line break.
        while len(header := source.read(9)) > 2:
            level, name, size = struct.unpack("<BH2xI", header.ljust(9, b"\xff"))
            value, checksum = source.read(size), source.read(2)
            try:
                self._add(level, name, value)
                is_right = sum(value) & 0xFFFF == int.from_bytes(checksum, "little") or name in _UNCHECKED
                if len(checksum) < 2 or not is_right:
                    raise corrupt()
            except ReadFailure as failure:
                faults.append(failure.detail if checksum else CUT_SHORT)

    def recipients(self) -> list[_Part]:
        return self._recipients

    def attachments(self) -> list[_Part]:
        return self._attachments

    def _add(self, level: int, name: int, value: bytes) -> None:
        if name == _NEW_ATTACHMENT or (level == _OF_ATTACHMENT and not self._attachments):
            self._attachments.append(_Part(self.faults, self))
        owner, source = self._attachments[-1] if level == _OF_ATTACHMENT else self, io.BytesIO(value)
        if name in _PLAIN:
            owner.found.setdefault(_PLAIN[name], value)
        elif name in (_PROPERTIES, _ATTACHMENT_PROPERTIES):
            owner.found.update(_properties(source))
        elif name == _RECIPIENTS:
            for _ in range(_number(source)):
                self._recipients.append(recipient := _Part(self.faults, self))
                recipient.found.update(_properties(source))


def _properties(source: io.BytesIO) -> Iterator[tuple[tuple[int, int], bytes]]:
    """Yields each property's tag and kind, and its value. Several texts are joined, as lines."""
    for place in range(_number(source)):
        kind, tag = struct.unpack("<HH", _exactly(source, 4))
        if tag >= _NAMED:  # its name does not matter here, and its tag need not be unique
            _exactly(source, 16)
            _padded(source) if _number(source) else _number(source)
            tag = _NAMED + place
        has_several, kind = kind & _SEVERAL, kind & ~_SEVERAL
        count = _number(source) if has_several or kind not in _SIZES else 1
        values = [_exactly(source, _SIZES[kind]) if kind in _SIZES else _padded(source) for _ in range(count)]
        yield (tag, kind), {Kind.NARROW.value: b"\n", Kind.WIDE.value: b"\n\0"}.get(kind, b"").join(values)


def _number(source: io.BytesIO) -> int:
    return int.from_bytes(_exactly(source, 4), "little")


def _padded(source: io.BytesIO) -> bytes:
    value = _exactly(source, _number(source))
    source.read(-len(value) % 4)
    return value


def _exactly(source: io.BytesIO, size: int) -> bytes:
    if len(data := source.read(size)) < size:
        raise corrupt()
    return data
