"""A summary of each part's rows, so that a run need not load the rows of files that have not changed.

A summary is only a cache. It names the side file that it was made from, and is ignored if that has changed.
"""

import hashlib
import json
import struct
import zlib
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from typing import NamedTuple

from docbarge.extract.settings.config import ExtractConfig
from docbarge.extract.worker.known import readings_of
from docbarge.folder.layout import Part, RecordFolder
from docbarge.folder.rows import ROWS_VERSION, Row, SideFile, Span
from docbarge.model.documents import Totals, short_fingerprint
from docbarge.model.records import UNREAD, Status, decode_path

STAMP_BYTES = 8
_VERSION = 4  # raise it when a summary would come out differently, or every file must be looked at anew
_SPAN = struct.Struct("<4Q")
_UNSUPPORTED, _UNREAD = Status.UNSUPPORTED.value, frozenset(status.value for status in UNREAD)


@dataclass
class PartSummary:
    """Most counts cover only the part's settled files: those that were fully read, with all their members."""

    seal: str
    version: int = _VERSION
    is_sound: bool = True  # every line is a record, and every member has its outer file
    unsettled: list[Span] = field(default_factory=list)  # the other files' spans
    files: int = 0
    size: int = 0
    statuses: dict[str, int] = field(default_factory=dict)
    unsupported: dict[str, int] = field(default_factory=dict)  # by type
    skipped: int = 0
    excluded: int = 0
    largest: int = 0
    longest: int = 0
    versions: list[tuple[str, str, str]] = field(default_factory=list)  # each `uses`, `ocr` and `own_fields`
    # Of all records: the number and the sum of short fingerprints, without and then with restriction.
    totals: list[int] = field(default_factory=lambda: [0, 0, 0, 0])

    def is_current(self, config: ExtractConfig) -> bool:
        """Whether the settings leave all the settled files as they are."""
        fits = self.is_sound and self.largest <= config.max_file_size and self.longest <= config.max_text
        return fits and all(
            not config.outdated(uses) and ocr in ("", config.ocr_version) and own == config.fields.version
            for uses, ocr, own in self.versions
        )

    @property
    def has_ocr(self) -> bool:
        return any(ocr for _, ocr, _ in self.versions)

    def count(self, rows: list[Row], times: int = 1) -> None:
        """Adds a settled file to the counts, or with -1 takes it away."""
        own = rows[-1]
        self.files += times
        self.size += times * own.size
        self.skipped += times * own.skipped
        self.excluded += times * own.excluded
        for row in rows:
            self.statuses[row.status] = self.statuses.get(row.status, 0) + times
            if row.status == _UNSUPPORTED:
                self.unsupported[row.type] = self.unsupported.get(row.type, 0) + times


class StoredSummary(NamedTuple):
    summary: PartSummary
    stamps: bytes  # of the settled files, in the part's order
    spans: bytes  # likewise
    readings: bytes  # from `readings_of`

    def span(self, position: int) -> Span:
        return _SPAN.unpack_from(self.spans, position * _SPAN.size)


def stamp(
    path: str, size: int, modified: int, changed: int | None, permissions: str, inode: int, mode: int
) -> bytes:
    """Returns a hash of all that the walk says about a file."""
    text = f"{size} {modified} {changed} {inode} {mode} {permissions} {path}"
    return hashlib.blake2s(text.encode("utf-8", "surrogatepass")).digest()[:STAMP_BYTES]


def _is_settled(rows: list[Row]) -> bool:
    own = rows[-1]
    has_work = own.attempts or own.scans or own.changed is None or own.status in _UNREAD
    return not has_work and (len(rows) == 1 or _UNREAD.isdisjoint(row.status for row in rows))


class PartSummaries:
    """The summaries of a locked record folder."""

    def __init__(self, folder: RecordFolder) -> None:
        self._folder = folder
        self._checked: dict[str, PartSummary] = {}  # by the part's name

    def load(self, part: Part, side: SideFile | None) -> StoredSummary | None:
        """Returns the part's summary, if it has one that was made from this side file."""
        stored = self._read(part) if side else None
        if not (side and stored and (stored.summary.seal, stored.summary.version) == (side.seal, _VERSION)):
            return None
        self._checked[part.name] = stored.summary
        return stored

    def readings(self, part: Part) -> bytes | None:
        stored = self._read(part) if part.name in self._checked else None
        return stored.readings if stored else None

    def complete(self, parts: Iterable[Part]) -> None:
        """Writes the summaries that these parts lack."""
        for part in parts:
            side = None if part.name in self._checked else self._folder.side_file(part)
            if side and side.version == ROWS_VERSION and not self.load(part, side):
                summary, *tables = _summarise(side)
                body = b"".join([json.dumps(asdict(summary)).encode(), b"\n", *tables])
                self._folder.store.write_bytes(part.summary_file, body + zlib.crc32(body).to_bytes(4))
                self._checked[part.name] = summary

    def totals(self, parts: Iterable[Part]) -> tuple[Totals, Totals] | None:
        """Returns the totals of the records that are not restricted, and of the others, if all are known."""
        found = [self._checked.get(part.name) for part in parts]
        if not all(one and one.is_sound for one in found):
            return None
        sums = [sum(one.totals[place] for one in found if one) for place in range(4)]
        return Totals(*sums[:2]), Totals(*sums[2:])

    def _read(self, part: Part) -> StoredSummary | None:
        content = self._folder.store.read_bytes(part.summary_file) or b""
        if len(content) < 5 or zlib.crc32(content[:-4]).to_bytes(4) != content[-4:]:
            return None
        head, _, rest = content[:-4].partition(b"\n")
        if (fields := json.loads(head)).get("version") != _VERSION:
            return None
        spans = STAMP_BYTES * fields["files"]
        readings = spans + _SPAN.size * fields["files"]
        return StoredSummary(PartSummary(**fields), rest[:spans], rest[spans:readings], rest[readings:])


def _summarise(side: SideFile) -> StoredSummary:
    summary, stamps, spans, readings = PartSummary(side.seal), bytearray(), bytearray(), list[bytes]()
    versions, totals = set(), summary.totals
    for span, rows in side.files():
        if (own := rows[-1]).member or not own.source:
            return StoredSummary(PartSummary(side.seal, is_sound=False), b"", b"", b"")
        readings += readings_of(side, span, rows)
        for row in rows:
            totals[2 * row.restricted] += 1
            totals[2 * row.restricted + 1] += short_fingerprint(row.fingerprint)
        if not _is_settled(rows):
            summary.unsettled.append(span)
            continue
        path = decode_path(own.source)
        stamps += stamp(
            path, own.size, own.modified, own.changed, own.permissions, own.inode, own.mode_digest
        )
        spans += _SPAN.pack(*span)
        versions.add((own.uses, own.ocr, own.own_fields))
        summary.count(rows)
        summary.largest = max(summary.largest, own.largest)
        summary.longest = max(summary.longest, own.longest)
    summary.versions = sorted(versions)
    return StoredSummary(summary, bytes(stamps), bytes(spans), b"".join(sorted(readings)))
