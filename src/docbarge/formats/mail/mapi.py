"""The properties of an Outlook message, its recipients and its attachments, as [MS-OXMSG] stores them."""

import codecs
import re
import struct
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from enum import IntEnum
from typing import Any

from docbarge.charsets import decode
from docbarge.formats.api import ReadFailure
from docbarge.formats.metadata import iso_date
from docbarge.formats.streams import CUT_SHORT
from docbarge.records import Cause

_STRING = re.compile(r"__substg1\.0_([0-9a-f]{4})001[ef]")
_EPOCH = datetime(1601, 1, 1, tzinfo=UTC)
_CODECS = {
    20127: "cp1252",
    20866: "koi8-r",
    28591: "cp1252",
    28592: "iso8859-2",
    50220: "cp932",
    65001: "utf-8",
}


class Tag(IntEnum):
    CLASS = 0x001A
    SUBJECT = 0x0037
    SENT = 0x0039
    ON_BEHALF_NAME = 0x0042
    ON_BEHALF_ADDRESS = 0x0065
    HEADERS = 0x007D
    RECIPIENT_KIND = 0x0C15
    SENDER_NAME = 0x0C1A
    SENDER_ADDRESS = 0x0C1F
    SHOWN_BCC = 0x0E02
    SHOWN_CC = 0x0E03
    SHOWN_TO = 0x0E04
    DELIVERED = 0x0E06
    BODY = 0x1000
    RTF_BODY = 0x1009
    HTML_BODY = 0x1013
    MESSAGE_ID = 0x1035
    NAME = 0x3001
    ADDRESS = 0x3003
    CREATED = 0x3007
    MODIFIED = 0x3008
    ATTACHED = 0x3701
    SHORT_FILE_NAME = 0x3704
    FILE_NAME = 0x3707
    MIME_TYPE = 0x370E
    SMTP_ADDRESS = 0x39FE
    INTERNET_CODE_PAGE = 0x3FDE
    CODE_PAGE = 0x3FFD
    SENDER_SMTP_ADDRESS = 0x5D01
    ON_BEHALF_SMTP_ADDRESS = 0x5D02


class Storage:
    """A message, a recipient or an attachment."""

    def __init__(self, compound: Any, entry: Any, parent: "Storage | None" = None) -> None:
        self._compound = compound
        self._entries = entry.kids_dict  # by lower-case name
        self.path: list[str] = [*parent.path, entry.name] if parent else []
        table = self.stream("__properties_version1.0")
        # The table's header is 8, 24 or 32 bytes long, and each row is 16 bytes.
        start = 32 if not parent else 24 if entry.name.lower().startswith("__substg") else 8
        rows = table[start : len(table) - (len(table) - start) % 16]
        self._numbers: dict[int, int] = {tag: value for _, tag, _, value in struct.iter_unpack("<HHIQ", rows)}
        self.codec: str = self.code_page(Tag.CODE_PAGE) or (parent.codec if parent else "")

    def stream(self, name: str) -> bytes:
        if not self.has_stream(name):
            return b""
        content: bytes = self._compound.openstream([*self.path, name]).read()
        if len(content) < self._entries[name].size:
            raise ReadFailure(Cause.CORRUPT, CUT_SHORT)
        return content

    def has_stream(self, name: str) -> bool:
        return name in self._entries and self._entries[name].entry_type == 2

    def children(self, prefix: str) -> list["Storage"]:
        names = sorted(name for name in self._entries if name.startswith(prefix))
        return [Storage(self._compound, self._entries[name], self) for name in names]

    def binary(self, tag: int) -> bytes:
        return self.stream(stream_name(tag, 0x0102))

    def string(self, *tags: int) -> str:
        """Returns the value of the first of these tags that is present and not empty."""
        return next(filter(None, map(self._string, tags)), "")

    def string_tags(self) -> list[int]:
        return sorted(int(found[1], 16) for found in map(_STRING.fullmatch, self._entries) if found)

    def number(self, tag: int) -> int:
        return self._numbers.get(tag, 0) & 0xFFFFFFFF

    def date(self, *tags: int) -> str:
        for ticks in filter(None, map(self._numbers.get, tags)):
            with suppress(OverflowError):
                return iso_date(_EPOCH + timedelta(microseconds=ticks // 10))
        return ""

    def code_page(self, tag: int) -> str:
        with suppress(LookupError):
            return codecs.lookup(_CODECS.get(self.number(tag), f"cp{self.number(tag)}")).name
        return ""

    def _string(self, tag: int) -> str:
        if wide := self.stream(stream_name(tag, 0x001F)):
            return wide.decode("utf-16-le", "replace").rstrip("\0")
        narrow = self.stream(stream_name(tag, 0x001E)).rstrip(b"\0")
        return decode(narrow, self.codec or self.code_page(Tag.INTERNET_CODE_PAGE)) if narrow else ""


def stream_name(tag: int, kind: int) -> str:
    return f"__substg1.0_{tag:04x}{kind:04x}"
