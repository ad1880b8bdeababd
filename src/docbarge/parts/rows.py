"""A part's side file: one row for each line, so that planning a run reads no text.

It is one JSON array a line, and last a seal: the format version, the part's size and a checksum of the rows.
"""

import io
import json
import zlib
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any, NamedTuple
from urllib.parse import quote, unquote

from docbarge.documents import fingerprint
from docbarge.records import FORMAT_VERSION, BadRecord, decode, tidy

_JSON = json.JSONEncoder(separators=(",", ":"))


class Row(NamedTuple):
    """A tuple, because a run may pass ten million of them from JSON to SQLite."""

    id: str
    fingerprint: str
    source: str  # the outer file, spelled exactly
    member: str  # a member's whole path, spelled exactly; empty in the outer file's own row
    status: str
    type: str
    error: str
    checksum: str = ""  # the start of the content's SHA-256, if the reading is certainly of that content
    cause: str = ""  # of a failure
    integral: bool = False  # a member that --include always passes
    # These speak for the document and all its members.
    scans: int = 0  # pages that wait for OCR, or on which it has failed
    ocr: str = ""  # the versions of OCR that gave text, if any did
    attempts: int = 0  # failures in a row that another try may fix
    uses: str = ""  # what the reading depends on, from `encode_uses`
    largest: int = 0  # bytes of the largest file that was read
    longest: int = 0  # bytes of the longest text
    skipped: int = 0  # members that were left out on purpose
    excluded: int = 0  # of those, by a pattern
    # Only an outer file's row has these.
    size: int = 0
    modified: int = 0  # microseconds
    changed: int | None = None  # the inode's change time; None if the file must be looked at again
    own_fields: str = ""  # the version of --set and --field that the lines have
    limits: str = ""  # under which the failures happened
    # What it takes to use the reading at another path.
    read_as: str = ""  # the type, with the charset or name if the reader needs it; empty if it cannot be used
    members: int = 0  # the number of rows before this one that belong to it
    place: str = ""  # what a member's id is the hash of
    extra: dict[str, Any] | None = None  # whatever else the reading holds and the line does not show
    length: int = 0  # of the line in its part, with its line end

    @property
    def path(self) -> str:
        return self.member or self.source


# Stands for a line that is not a record, so that rows and lines keep in step.
DAMAGED = Row("", "", "", "", "", "", "")
# So many fields are the same in every version.
_BASIC = Row._fields.index("checksum")


class Dependency(NamedTuple):
    """Something that a reading depends on: a setting, or the reader of a MIME type."""

    name: str
    version: str


def encode_uses(uses: Iterable[Dependency]) -> str:
    """A row keeps them as one string, which a million rows share, and which SQLite can group by."""
    return " ".join(sorted({_encode_use(use) for use in uses}))


@lru_cache(1024)
def _encode_use(use: Dependency) -> str:
    return f"{quote(use.name, '/+', errors='replace')}={use.version}"


@lru_cache(1024)
def decode_uses(encoded: str) -> frozenset[Dependency]:
    pairs = (use.split("=") for use in encoded.split())
    return frozenset(Dependency(unquote(name), version) for name, version in pairs)


def encode_row(row: Row, length: int) -> bytes:
    return _JSON.encode((*row[:-1], length)).encode() + b"\n"


def seal(part_size: int, checksum: int, version: int = FORMAT_VERSION) -> bytes:
    mark = b',"format":%d' % version if version > 1 else b""
    return b'{"size":%d,"crc32":%d%b}\n' % (part_size, checksum, mark)


class SideFile(NamedTuple):
    version: int
    content: bytes

    def arrays(self) -> Iterator[tuple[int, list[Any]]]:
        """The bytes and the values of each row."""
        side = io.BytesIO(self.content)
        while lines := side.readlines(1 << 20):
            lines = lines[:-1] if side.tell() == len(self.content) else lines  # the last is the seal
            yield from zip(map(len, lines), json.loads(b"[%b]" % b",".join(lines)), strict=True)

    def rows(self) -> Iterator[Row]:
        """Those of an earlier version have only their basic fields."""
        if self.version == FORMAT_VERSION:
            return (Row._make(values) for _, values in self.arrays())
        return (Row(*values[:_BASIC]) for _, values in self.arrays())


def open_side_file(content: bytes | None, part_size: int) -> SideFile | None:
    """None if the side file is lost, damaged, or was written for other content."""
    if not content:
        return None
    end = content.rfind(b"\n", 0, -1) + 1
    checksum = zlib.crc32(memoryview(content)[:end])
    for version in range(1, FORMAT_VERSION + 1):
        if content[end:] == seal(part_size, checksum, version):
            return SideFile(version, content)
    return None


def rebuild_rows(lines: Iterable[bytes]) -> Iterator[Row]:
    """Rows with only their basic fields, from the part itself."""
    for line in map(tidy, lines):
        try:
            record = decode(line)
        except BadRecord:
            record = None
        if record is None or not record.meta:
            yield DAMAGED
            continue
        meta = record.meta
        path, outer = str(meta.get("exact_path", record.path)), str(meta.get("outer", ""))
        mime, error = str(meta.get("type", "")), str(meta.get("error", ""))
        yield Row(meta["id"], fingerprint(line), outer or path, outer and path, meta["status"], mime, error)
