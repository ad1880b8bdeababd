"""A summary of each part's rows, so that a run need not load the rows of files that have not changed.

A summary is only a cache. It names the side file that it was made from, and is ignored if that has changed.
"""

import hashlib
import json
import zlib
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, field
from typing import NamedTuple

from docbarge.documents import Totals, short_fingerprint
from docbarge.extract.config import ExtractConfig
from docbarge.extract.known import readings_in
from docbarge.parts.folder import Part, RecordFolder
from docbarge.parts.rows import Row, SideFile
from docbarge.records import FORMAT_VERSION, UNREAD, Status

_VERSION = 1  # raise it when a summary would come out differently


@dataclass
class PartSummary:
    """Most counts cover only the part's settled files: those that were fully read, with all their members."""

    seal: str
    version: int = _VERSION
    is_sound: bool = True  # every line is a record, and every member has its outer file
    unsettled: list[tuple[int, int]] = field(default_factory=list)  # where the other files' rows are
    files: int = 0
    size: int = 0
    statuses: dict[str, int] = field(default_factory=dict)
    unsupported: dict[str, int] = field(default_factory=dict)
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


class StoredSummary(NamedTuple):
    summary: PartSummary
    stamps: "array[int]"  # of the settled files, sorted
    readings: bytes  # from `readings_in`


def stamp(source: str, size: int, modified: int, changed: int | None, permissions: str, mode: int) -> int:
    """Returns a hash of all that the walk says about a file."""
    text = f"{size} {modified} {changed} {mode} {permissions} {source}"
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest())


def stamp_of(row: Row) -> int:
    return stamp(row.source, row.size, row.modified, row.changed, row.permissions, row.mode_digest)


def files_in(side: SideFile) -> Iterator[tuple[int, int, list[Row]]]:
    """Yields the rows of each outer file, its own last, after the offsets of their start and end."""
    start, end, rows = 0, 0, []
    for length, values in side.arrays():
        end += length
        rows.append(row := Row._make(values))
        if not row.member:
            yield start, end, rows
            start, rows = end, []
    if rows:
        yield start, end, rows


def is_settled(rows: list[Row]) -> bool:
    own = rows[-1]
    has_work = own.attempts or own.scans or own.changed is None
    return not has_work and not any(row.status in UNREAD for row in rows)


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
            if side and side.version == FORMAT_VERSION and not self.load(part, side):
                summary, stamps = _summarise(side)
                body = b"%b\n%b%b" % (
                    json.dumps(asdict(summary)).encode(),
                    stamps.tobytes(),
                    readings_in(side),
                )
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
        summary = PartSummary(**fields)
        return StoredSummary(summary, array("Q", rest[: 8 * summary.files]), rest[8 * summary.files :])


def _summarise(side: SideFile) -> tuple[PartSummary, "array[int]"]:
    summary, stamps, versions = PartSummary(side.seal), [], set()
    statuses, unsupported = Counter[str](), Counter[str]()
    for start, end, rows in files_in(side):
        if (own := rows[-1]).member or not own.source:
            return PartSummary(side.seal, is_sound=False), array("Q")
        for row in rows:
            summary.totals[2 * row.restricted] += 1
            summary.totals[2 * row.restricted + 1] += short_fingerprint(row.fingerprint)
        if not is_settled(rows):
            summary.unsettled.append((start, end))
            continue
        stamps.append(stamp_of(own))
        versions.add((own.uses, own.ocr, own.own_fields))
        summary.size += own.size
        summary.skipped += own.skipped
        summary.excluded += own.excluded
        summary.largest, summary.longest = (
            max(summary.largest, own.largest),
            max(summary.longest, own.longest),
        )
        for row in rows:
            statuses[row.status] += 1
            if row.status == Status.UNSUPPORTED:
                unsupported[row.type] += 1
    summary.files, summary.versions = len(stamps), sorted(versions)
    summary.statuses, summary.unsupported = dict(statuses), dict(unsupported)
    return summary, array("Q", sorted(stamps))
