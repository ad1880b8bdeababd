"""A part's side file: one narrow row for each line, so that planning a run reads no text."""

import json
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from docbarge.documents import fingerprint
from docbarge.records import BadRecord, decode, tidy


class Row(NamedTuple):
    """A tuple, because a run may pass ten million of them from JSON to SQLite."""

    id: str
    fingerprint: str
    source: str  # the outer file, spelled exactly
    size: int
    modified: int  # microseconds
    stamp: str  # changes when the file must be read again; empty if not known
    attempts: int  # failures in a row that another try may mend
    limits: str  # under which those failures happened
    status: str
    type: str
    error: str


# Stands for a line that is not a record, so that rows and lines keep in step.
DAMAGED = Row("", "", "", 0, 0, "", 0, "", "", "", "")


def encode_rows(part_size: int, rows: list[Row]) -> bytes:
    return json.dumps({"size": part_size, "rows": rows}, separators=(",", ":")).encode()


def decode_rows(content: bytes | None, part_size: int) -> list[Row] | None:
    """None if the side file is lost, damaged, or was written for other content."""
    try:
        side = json.loads(content or b"")
        return list(map(Row._make, side["rows"])) if side["size"] == part_size else None
    except (ValueError, KeyError, TypeError):
        return None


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
        yield DAMAGED._replace(
            id=meta["id"],
            fingerprint=fingerprint(line),
            source=str(meta.get("exact_path", record.path)),
            status=meta["status"],
            type=str(meta.get("type", "")),
            error=str(meta.get("error", "")),
        )
