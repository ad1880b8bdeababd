"""A part's side file. It has one row for each line of the part, so that planning a run reads no text.

Each row is a JSON array on its own line. The last line, the seal, contains the format version, the part's
size and a checksum of the rows.
"""

import io
import json
import re
import zlib
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any, NamedTuple
from urllib.parse import quote, unquote

from docbarge.model.documents import fingerprint
from docbarge.model.records import BadRecord, decode, normalize_line

ROWS_VERSION = 2  # the latest format version that changed the rows
_FINGERPRINT = re.compile(r'\n\["\w*","(\w*)')
_JSON = json.JSONEncoder(separators=(",", ":"))


class Row(NamedTuple):
    """The metadata of one record. It is a tuple for speed: a run may load ten million into SQLite."""

    id: str
    fingerprint: str
    source: str  # the outer file's path, encoded by `encode_path`
    member: str  # a member's full path, encoded likewise; empty in the outer file's own row
    status: str
    type: str
    error: str
    checksum: str = ""  # the start of the content's SHA-256; empty unless the reading is certainly of it
    cause: str = ""  # the `Cause` of a failure
    integral: bool = False  # true for a member that is read regardless of --include
    restricted: bool = False  # as the record says
    # The following fields cover the document and all its members.
    scans: int = 0  # pages that wait for OCR, or on which it has failed
    ocr: str = ""  # the OCR versions that produced text, if any
    attempts: int = 0  # consecutive failures that a retry may fix
    uses: str = ""  # what the reading depends on, from `encode_uses`
    largest: int = 0  # bytes of the largest file that was read
    longest: int = 0  # bytes of the longest text
    skipped: int = 0  # members that were left out
    excluded: int = 0  # of those, by a pattern
    # Only an outer file's row has these.
    size: int = 0
    modified: int = 0  # microseconds
    changed: int | None = None  # the inode's change time; None if the file must be checked again
    own_fields: str = ""  # the `OwnFields.version` that the lines were made with
    permissions: str = ""  # those of the lines, from `Permissions.encode`
    inode: int = 0
    mode_digest: int = 0  # of the file's own mode, owner and ACL
    limits: str = ""  # the `Limits.per_file` under which the failures happened
    # The following fields are needed to reuse the reading at another path.
    read_as: str = ""  # the type, plus the charset or name if the reader needs it; empty if not reusable
    members: int = 0  # how many of the rows directly before this one are its members, at any depth
    place: str = ""  # the string that is hashed to make a member's id
    extra: dict[str, Any] | None = None  # data of the reading that the line does not contain
    length: int = 0  # of the line in its part, with its line end

    @property
    def path(self) -> str:
        return self.member or self.source


# The placeholder row for a line that is not a record, so that rows and lines stay aligned.
DAMAGED = Row("", "", "", "", "", "", "")
# The number of basic fields: the leading ones, which are the same in every format version.
_BASIC = Row._fields.index("checksum")


class Dependency(NamedTuple):
    """Something that a reading depends on: a setting, or the reader of a MIME type."""

    name: str
    version: str


def encode_uses(uses: Iterable[Dependency]) -> str:
    """Encodes dependencies as one string, which a million rows can share and SQLite can group by."""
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


def fingerprints_in(rows: bytes) -> list[str]:
    """Returns the fingerprints in encoded rows, which is much faster than parsing them."""
    return _FINGERPRINT.findall(f"\n{rows.decode()}")


def seal(part_size: int, checksum: int, version: int = ROWS_VERSION) -> bytes:
    mark = b',"format":%d' % version if version > 1 else b""
    return b'{"size":%d,"crc32":%d%b}\n' % (part_size, checksum, mark)


# Where the records of whole outer files are: the start and the end of their lines in the part, and those of
# their rows in its side file.
Span = tuple[int, int, int, int]


class SideFile(NamedTuple):
    """The content of a side file whose seal has been checked."""

    version: int
    content: bytes

    def arrays(self) -> Iterator[tuple[int, list[Any]]]:
        """Yields each row's length in bytes and its values."""
        side = io.BytesIO(self.content)
        while lines := side.readlines(1 << 20):
            lines = lines[:-1] if side.tell() == len(self.content) else lines  # the last is the seal
            yield from zip(map(len, lines), json.loads(b"[%b]" % b",".join(lines)), strict=True)

    @property
    def end_of_rows(self) -> int:
        return self.content.rfind(b"\n", 0, -1) + 1

    @property
    def seal(self) -> str:
        return self.content[self.end_of_rows :].decode()

    def rows_between(self, start: int, end: int) -> Iterator[Row]:
        return map(Row._make, map(json.loads, io.BytesIO(self.content[start:end])))

    def files(self) -> Iterator[tuple[Span, list[Row]]]:
        """Yields the span and the rows of each outer file, its own last."""
        start = end = rows_start = rows_end = 0
        rows = []
        for length, values in self.arrays():
            rows.append(row := Row._make(values))
            end, rows_end = end + row.length, rows_end + length
            if not row.member:
                yield (start, end, rows_start, rows_end), rows
                start, rows_start, rows = end, rows_end, []
        if rows:
            yield (start, end, rows_start, rows_end), rows

    def rows(self) -> Iterator[Row]:
        """Returns the rows. In a side file of an earlier format version, only the basic fields are set."""
        if self.version == ROWS_VERSION:
            return (Row._make(values) for _, values in self.arrays())
        return (Row(*values[:_BASIC]) for _, values in self.arrays())


def open_side_file(content: bytes | None, part_size: int) -> SideFile | None:
    """Returns the side file, or None if it is missing, damaged, or was written for a part of another size."""
    if not content:
        return None
    end = content.rfind(b"\n", 0, -1) + 1
    checksum = zlib.crc32(memoryview(content)[:end])
    for version in range(1, ROWS_VERSION + 1):
        if content[end:] == seal(part_size, checksum, version):
            return SideFile(version, content)
    return None


def rebuild_rows(lines: Iterable[bytes]) -> Iterator[Row]:
    """Rebuilds rows from a part's lines. Only the basic fields are set."""
    for line in map(normalize_line, lines):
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
        row = Row(meta["id"], fingerprint(line), outer or path, outer and path, meta["status"], mime, error)
        yield row._replace(restricted=bool(meta.get("restricted")))
