"""The catalogue's tables, and the conversion of a row to them and back."""

import json
import zlib
from functools import lru_cache
from typing import Any

from docbarge.folder.rows import Row
from docbarge.model.records import decode_path, encode_path, make_id
from docbarge.sources.source import access_digest, stamp

# What a record's `state` can be. A record is superseded if a newer part has its file too, or if its line is
# damaged. A retired record belongs to no file, and is kept only for what enrichers found in it.
SUPERSEDED, CURRENT, RETIRED = range(3)

SCHEMA = f"""
CREATE TABLE parts (
    part INTEGER PRIMARY KEY, name UNIQUE, number, folder, size,
    seal,    -- the size and date of its side file; empty if it has no usable one
    fields   -- the version of the own fields and the manifest that all its records are known to have
);
-- The columns that many records share, with totals of the current ones. Most questions about a million
-- records are asked of a few dozen kinds.
CREATE TABLE kinds (
    kind INTEGER PRIMARY KEY,
    is_member, status, type, restricted, has_scans, ocr, has_attempts, uses, enriched,
    most_largest, most_longest,  -- no record of this kind has a greater `largest` or `longest`
    records DEFAULT 0, bytes DEFAULT 0, skipped DEFAULT 0, excluded DEFAULT 0, fingerprints DEFAULT 0
);
CREATE TABLE records (
    part, state, kind,
    line_start, row_start, row_end,  -- offsets in the part and in its side file
    first_line, first_row,           -- the same for its first member, or else for itself
    folder, name, stamp,             -- of an outer file, for the walk
    variant,                         -- copies of a file that were read alike have the same
    short_fingerprint, has_results, embedded,
    id, fingerprint, source, member, error, checksum, cause, integral, scans, attempts, largest, longest,
    skipped, excluded, size, modified, changed, own_fields, permissions, inode, mode_digest, limits, length
);
CREATE INDEX by_position ON records (part, line_start);
CREATE INDEX by_source ON records (source, member);
CREATE INDEX by_kind ON records (kind);
CREATE INDEX by_folder ON records (folder, name, stamp) WHERE state = {CURRENT} AND folder NOTNULL;
CREATE INDEX by_content ON records (checksum, variant) WHERE variant NOTNULL;
CREATE INDEX by_id ON records (id) WHERE variant < 0;
CREATE INDEX superseded ON records (part) WHERE state = {SUPERSEDED}
"""
# Raise the first number when a row would be stored differently. Stamps may differ between Python versions.
VERSION = zlib.crc32(f"1 {SCHEMA} {stamp(1, 2, 3, 4, 5)}".encode()) >> 1

KIND_COLUMNS = (
    "is_member, status, type, restricted, has_scans, ocr, has_attempts, uses, enriched, "
    "most_largest, most_longest"
)
ADD_RECORD = f"INSERT INTO records VALUES ({', '.join('?' * 38)})"
# The values of a `Row`, from `records JOIN kinds`. The catalogue lacks what only a copy of a reading needs.
ROW_COLUMNS = """
    id, fingerprint, source, member, status, type, error, checksum, cause, integral, restricted, scans, ocr,
    attempts, uses, largest, longest, records.skipped, records.excluded, records.size, modified, changed,
    own_fields, permissions, inode, mode_digest, limits, '', 0, '', embedded, length, enriched"""
_EXTRA = Row._fields.index("extra")


def as_row(values: tuple[Any, ...]) -> Row:
    row = Row._make(values)
    return row._replace(extra={"embedded": json.loads(values[_EXTRA])}) if values[_EXTRA] else row


def kind_of(row: Row) -> tuple[Any, ...]:
    return (
        row.member != "",
        row.status,
        row.type,
        row.restricted,
        row.scans > 0,
        row.ocr,
        row.attempts > 0,
        row.uses,
        row.enriched,
        _ROUNDED_UP[row.largest.bit_length()],
        _ROUNDED_UP[row.longest.bit_length()],
    )


def example_of(kind: tuple[Any, ...]) -> Row:
    """Returns a row that stands for a whole kind. It has the greatest sizes that the kind allows."""
    is_member, status, mime, restricted, scans, ocr, attempts, uses, enriched, largest, longest = kind
    row = Row("", "", "", "member" if is_member else "", status, mime, "", restricted=restricted)
    return row._replace(
        scans=scans,
        ocr=ocr,
        attempts=attempts,
        uses=uses,
        enriched=enriched,
        largest=largest,
        longest=longest,
    )


# By a size's number of bits: the power of four above it, and at least 64 KB.
_ROUNDED_UP = [1 << max(16, min(62, bits + bits % 2)) for bits in range(64)]


def for_walk(row: Row) -> tuple[int, str, int]:
    """Returns an outer file's folder, name and stamp.

    The walk never finds a name that is not plain text, so such a file is looked up by its source.
    """
    path = decode_path(row.source)
    folder, _, name = path.rpartition("/")
    changed = -1 if row.changed is None else row.changed
    return (
        folder_key(f"{folder}/"),
        name if name.isprintable() or encode_path(name) == name else f"/{row.id}",
        stamp(row.size, row.modified, changed, row.inode, access_digest(row.permissions, row.mode_digest)),
    )


@lru_cache(1 << 16)
def folder_key(folder: str) -> int:
    """Returns 60 bits of a hash of a folder's recorded path, which ends in a slash."""
    return int(make_id(folder.encode(errors="surrogatepass"))[:15], 16)


def variant_of(row: Row) -> int | None:
    """Returns a hash of how a document was read. It is negative if the reading may depend on the path."""
    if not row.checksum:
        return None
    costly = (
        [f"{name}={result[0]}" for name, result in row.results.items() if len(result) > 2]
        if row.extra
        else ()
    )
    variant = _hashed(row.read_as, row.uses, row.ocr, row.scans, row.attempts > 0, row.status, *costly)
    return -1 - variant if row.depends_on_path else variant


@lru_cache(1024)
def _hashed(*values: object) -> int:
    return zlib.crc32(ascii(values).encode())
