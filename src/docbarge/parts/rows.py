"""A part's side file: one narrow row for each line, so that planning a run reads no text.

It is one JSON array a line, and last a seal: the part's size and a checksum of the rows.
"""

import io
import json
import zlib
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from docbarge.documents import fingerprint
from docbarge.records import BadRecord, decode, tidy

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
    # Only an outer file's row has the rest, and it speaks for the members too.
    size: int = 0
    modified: int = 0  # microseconds
    stamp: str = ""  # changes when the file must be read again; empty if not known
    uses: str = ""  # the settings that only some files depend on, each with the version that was used
    attempts: int = 0  # failures in a row that another try may mend
    limits: str = ""  # under which those failures happened
    scans: int = 0  # pages that wait for OCR
    largest: int = 0  # bytes of the largest file that was read
    longest: int = 0  # bytes of the longest text
    skipped: int = 0  # members that were left out on purpose
    excluded: int = 0  # of those, by a pattern

    @property
    def path(self) -> str:
        return self.member or self.source


# Stands for a line that is not a record, so that rows and lines keep in step.
DAMAGED = Row("", "", "", "", "", "", "")


def encode_row(row: Row) -> bytes:
    return _JSON.encode(row).encode() + b"\n"


def seal(part_size: int, checksum: int) -> bytes:
    return b'{"size":%d,"crc32":%d}\n' % (part_size, checksum)


def decode_rows(content: bytes | None, part_size: int) -> Iterator[Row] | None:
    """None if the side file is lost, damaged, or was written for other content."""
    if not content:
        return None
    end = content.rfind(b"\n", 0, -1) + 1
    whole = content[end:] == seal(part_size, zlib.crc32(memoryview(content)[:end]))
    return _rows(io.BytesIO(content)) if whole else None


def _rows(side: io.BytesIO) -> Iterator[Row]:
    while lines := side.readlines(1 << 20):
        yield from (Row._make(row) for row in json.loads(b"[%b]" % b",".join(lines)) if type(row) is list)


def rebuild_rows(lines: Iterable[bytes]) -> Iterator[Row]:
    """Rows from the part itself. They have no stamp, so their files are read again."""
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
