"""The record format: one line per document, `path TAB title TAB text TAB meta`."""

import hashlib
import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from itertools import pairwise
from typing import Any
from urllib.parse import quote_from_bytes, unquote_to_bytes

from docbarge.text import LINE_BREAK, UNPRINTABLE, escaped, is_printable

FORMAT_VERSION = 3  # of record folders and indices
LINE_VERSION = 1  # the `v` of a record
JSON = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), allow_nan=False, check_circular=False)
MAIL_TYPES = ("message/rfc822", "application/vnd.ms-outlook", "application/vnd.ms-tnef")
INSIDE = "!/"  # separates a container's path from its member's name
_URI = "file://"
_BOM = b"\xef\xbb\xbf"


class Status(StrEnum):
    OK = "ok"
    EMPTY = "empty"
    UNSUPPORTED = "unsupported"
    PARTIAL = "partial"
    NEEDS_OCR = "needs_ocr"
    ENCRYPTED = "encrypted"
    FAILED = "failed"


_STATUSES = [status.value for status in Status]


class Cause(StrEnum):
    """The first words of a failed record's `error`."""

    CORRUPT = "corrupt"
    TIMEOUT = "timeout"
    CRASHED = "crashed"
    MEMORY = "memory"
    TOO_LARGE = "too large"
    UNREADABLE = "unreadable"
    NO_READER = "no reader"


# The statuses which mean that the file contains text that is missing from its record.
UNREAD = (Status.PARTIAL, Status.NEEDS_OCR, Status.ENCRYPTED, Status.FAILED)


def unread_statuses(*, ocr_is_off: bool) -> list[Status]:
    """A scan does not count as unread where the user has turned OCR off."""
    return [status for status in UNREAD if not (ocr_is_off and status == Status.NEEDS_OCR)]


@dataclass(frozen=True)
class UnreadFile:
    path: str
    status: str
    error: str


class BadRecord(ValueError):
    """A line that is not a record. The message never quotes the line."""


@dataclass(frozen=True)
class Record:
    """A line's columns. A three-column record has no `meta`, and its `path` is a folder."""

    path: str
    title: str
    text: str
    meta: Mapping[str, Any] = field(default_factory=dict)
    more_text: Sequence[bytes] = ()  # written after `text`. A decoded record has all of its text in `text`

    def encode(self) -> bytes:
        """The line, without its line end."""
        columns = [
            f"{escaped(self.path)}\t{escaped(self.title)}\t".encode(),
            self.text.encode(),
            *self.more_text,
        ]
        return b"".join([*columns, b"\t", encode_meta(self.meta)] if self.meta else columns)


def encode_meta(meta: Mapping[str, Any]) -> bytes:
    if is_printable(text := JSON.encode(meta)):
        return text.encode()
    return UNPRINTABLE.sub(lambda match: f"\\u{ord(match[0]):04x}", text).encode()


def normalize_line(line: bytes) -> bytes:
    """Removes a byte order mark and the line end, and replaces any other CR with a space.

    Hadoop would end a line at any CR.
    """
    return line.removeprefix(_BOM).rstrip(b"\r\n").replace(b"\r", b" ")


def decode(line: bytes) -> Record:
    """Parses a line that has been through `normalize_line`. Raises BadRecord if it is not a valid record."""
    columns: list[str] = []
    try:
        # Splitting first saves a copy of the decoded text, which may take four bytes for each character.
        for column in line.split(b"\t"):
            columns.append(column.decode())
    except UnicodeDecodeError as error:
        before = sum(len(one.encode()) + 1 for one in columns)
        raise BadRecord(f"byte {before + error.start + 1} is not UTF-8; save the file as UTF-8") from None
    if "\0" in columns[0]:
        raise BadRecord("the path holds NUL bytes, as in a UTF-16 file; save the file as UTF-8")
    if len(columns) not in (3, 4):
        raise BadRecord(f"a record has 3 or 4 tab-separated columns, and this line has {len(columns)}")
    path, title, text, *meta = columns
    if not (path.strip() or title.strip()):
        raise BadRecord("the path and the title are both empty")
    return Record(path, title, text, _decode_meta(meta[0]) if meta else {})


def _decode_meta(column: str) -> dict[str, Any]:
    try:
        meta = json.loads(column)
    except (ValueError, RecursionError):
        meta = None
    if not isinstance(meta, dict):
        raise BadRecord("the fourth column is not a JSON object (or a three-column record's text has a tab)")
    version, given_id = meta.get("v"), meta.get("id")
    if type(version) is int and version > LINE_VERSION:
        raise BadRecord(f"the record has format version {version}; upgrade docbarge to read it")
    if version != LINE_VERSION:
        raise BadRecord(f'the fourth column lacks "v":{LINE_VERSION}')
    if not isinstance(given_id, str) or len(given_id) != 32 or given_id.strip("0123456789abcdef"):
        raise BadRecord('"id" is not 32 lower-case hex digits')
    if meta.get("status") not in _STATUSES:
        raise BadRecord(f'"status" is not one of {", ".join(Status)}')
    starts = meta.get("page_starts", [])
    if not isinstance(starts, list) or any(type(start) is not int for start in starts):
        raise BadRecord('"page_starts" is not a list of whole numbers')
    if type(meta.get("pages_end", 0)) is not int or not isinstance(meta.get("page_names", []), list):
        raise BadRecord('"pages_end" is not a whole number, or "page_names" is not a list')
    return meta


def join_pages(pages: Sequence[str]) -> tuple[str, list[int]]:
    """Returns the joined text and each page's offset in it. An empty page starts where the next one does."""
    text = LINE_BREAK.join(filter(None, pages))
    starts, offset = [], 0
    for page in pages:
        starts.append(min(offset, len(text)))
        offset += len(page) + len(LINE_BREAK) if page else 0
    return text, starts


def split_pages(text: str, starts: Sequence[int]) -> list[str]:
    """The inverse of `join_pages`."""
    return [text[start:end].removesuffix(LINE_BREAK) for start, end in pairwise([*starts, len(text)])]


def page_edges(fields: Mapping[str, Any]) -> list[int]:
    """Returns where each page starts in a document's text, and where the text that is on no page does."""
    return [*(fields.get("page_starts") or ()), *filter(None, [fields.get("pages_end")])]


def make_id(exact_path: bytes) -> str:
    return hashlib.sha256(exact_path).hexdigest()[:32]


def record_id(record: Record) -> str:
    if record.meta:
        return str(record.meta["id"])
    # A three-column record must not share an id with the file's full record, or it would overwrite it.
    return make_id(f"{record.path.rstrip('/')}\t{record.title}".encode())


def encode_path(path: str) -> str:
    """Encodes an absolute path as valid text without loss: as it is if possible, else as a `file://` URI."""
    is_plain = path.isprintable() or not UNPRINTABLE.search(path)
    return path if is_plain else _URI + quote_from_bytes(os.fsencode(path))


def display_path(spelling: str) -> str:
    """Converts the result of `encode_path` to a form for display."""
    return escaped(decode_path(spelling))


def decode_path(spelling: str) -> str:
    """The inverse of `encode_path`."""
    if spelling.startswith(_URI):
        return os.fsdecode(unquote_to_bytes(spelling.removeprefix(_URI)))
    return spelling
