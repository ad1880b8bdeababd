"""The properties of an Outlook message, its recipients and its attachments."""

import codecs
import io
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from enum import IntEnum
from typing import IO

from docbarge.charsets import decode
from docbarge.formats.metadata import iso_date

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
    SEARCH_KEY = 0x300B
    ATTACHED = 0x3701
    SHORT_FILE_NAME = 0x3704
    ATTACH_METHOD = 0x3705
    FILE_NAME = 0x3707
    MIME_TYPE = 0x370E
    SMTP_ADDRESS = 0x39FE
    INTERNET_CODE_PAGE = 0x3FDE
    CODE_PAGE = 0x3FFD
    SENDER_SMTP_ADDRESS = 0x5D01
    ON_BEHALF_SMTP_ADDRESS = 0x5D02


class Kind(IntEnum):
    INTEGER = 0x0003
    OBJECT = 0x000D
    NARROW = 0x001E
    WIDE = 0x001F
    TIME = 0x0040
    BINARY = 0x0102


Values = Mapping[tuple[int, int], bytes]  # by tag and kind


class Properties:
    """A message, a recipient or an attachment. Each kind of file has a subclass that finds the others."""

    def __init__(self, values: Values, parent: "Properties | None" = None) -> None:
        self.values, self._parent = values, parent

    def recipients(self) -> Iterable["Properties"]:
        return ()

    def attachments(self) -> Iterable["Properties"]:
        return ()

    def attached_message(self) -> "Properties | None":
        return None

    def has_file(self) -> bool:
        return (Tag.ATTACHED, Kind.BINARY) in self.values

    def open_file(self) -> IO[bytes]:
        return io.BytesIO(self.binary(Tag.ATTACHED))

    def binary(self, tag: int) -> bytes:
        return self.values.get((tag, Kind.BINARY), b"")

    def string(self, *tags: int) -> str:
        """Returns the value of the first of these tags that is present and not empty."""
        return next(filter(None, map(self._string, tags)), "")

    def string_tags(self) -> list[int]:
        return sorted(tag for tag, kind in self.values if kind in (Kind.NARROW, Kind.WIDE))

    def number(self, tag: int) -> int:
        return int.from_bytes(self.values.get((tag, Kind.INTEGER), b"")[:4], "little")

    def date(self, *tags: int) -> str:
        for tag in tags:
            if ticks := int.from_bytes(self.values.get((tag, Kind.TIME), b""), "little"):
                with suppress(OverflowError):
                    return iso_date(_EPOCH + timedelta(microseconds=ticks // 10))
        return ""

    def code_page(self, tag: int) -> str:
        with suppress(LookupError):
            return codecs.lookup(_CODECS.get(self.number(tag), f"cp{self.number(tag)}")).name
        return ""

    def _codec(self) -> str:
        return self.code_page(Tag.CODE_PAGE) or (self._parent._codec() if self._parent else "")

    def _string(self, tag: int) -> str:
        if wide := self.values.get((tag, Kind.WIDE)):
            return wide.decode("utf-16-le", "replace").rstrip("\0")
        narrow = self.values.get((tag, Kind.NARROW), b"").rstrip(b"\0")
        return decode(narrow, self._codec() or self.code_page(Tag.INTERNET_CODE_PAGE)) if narrow else ""
