"""Reusing an earlier reading instead of reading again, from a record folder or from this worker's cache."""

from collections import OrderedDict
from collections.abc import Hashable
from dataclasses import dataclass

from docbarge.enrich.ocr import Ocr
from docbarge.extract.settings.config import ExtractConfig
from docbarge.extract.worker.members import MAX_DEPTH, Item
from docbarge.extract.worker.overlay import holds_excluded
from docbarge.extract.worker.stored import PartGone, StoredReading, StoredReadings
from docbarge.folder.rows import Row
from docbarge.formats.api import Heartbeat, Reading, SettingKey
from docbarge.model.records import INSIDE, Status, decode_path

# A reading made with other values of these settings may contain text that must now be left out.
_RESTRICTING = (SettingKey.PASSWORDS, SettingKey.HTML, SettingKey.EXCLUDES_FOLDERS)

# A reading, the settings that it depends on, and the OCR versions that were run on its pages.
CachedReading = tuple[Reading, set[SettingKey], set[str]]

_CACHE_BYTES = 8 << 20
_MAX_CACHED = 32 << 20  # of one reading
_OVERHEAD = 8 << 10  # an estimate of the size of a reading's metadata


@dataclass(frozen=True)
class Reuse:
    """Chooses a stored reading to reuse for one document.

    A container's reading is reused together with those of all its members, or not at all.
    """

    stored: StoredReadings
    config: ExtractConfig
    item: Item
    read_as: str
    may_ocr: bool
    beat: Heartbeat

    def current(self, found: list[StoredReading]) -> StoredReading | None:
        return self._best([earlier for earlier in found if self._is_current(earlier.row)])

    def outdated(self, found: list[StoredReading]) -> StoredReading | None:
        """Returns a fallback for a document whose reader has failed, even one from an outdated reader."""
        allowed = (earlier for earlier in found if self.config.outdated(earlier.row).isdisjoint(_RESTRICTING))
        return self._best([earlier for earlier in allowed if earlier.row.status != Status.FAILED])

    def _best(self, found: list[StoredReading]) -> StoredReading | None:
        version = self.config.ocr_version
        found.sort(key=lambda earlier: (earlier.row.attempts, earlier.row.scans, earlier.row.ocr != version))
        return next(
            (earlier for earlier in found if self._fits_here(earlier.row) and self._is_reusable(earlier)),
            None,
        )

    def _is_current(self, row: Row) -> bool:
        if row.attempts or (self.may_ocr and Ocr(self.config).is_due(row)):
            return False
        return self.config.outdated(row) <= (set() if row.skipped else {SettingKey.PATTERNS})

    def _fits_here(self, row: Row) -> bool:
        """Whether the reading is valid for this item's type and path.

        Patterns and passwords depend on the path, and nothing is stored about members that were left out.
        """
        if row.read_as != self.read_as:
            return False
        skips_by_path = row.excluded or (row.skipped and self.config.rules.has_include)
        unlocks_by_path = row.uses_passwords and self.config.passwords.has_patterns
        return row.id == self.item.id or not (skips_by_path or unlocks_by_path)

    def _is_reusable(self, earlier: StoredReading) -> bool:
        """Whether all of the reading's records can be reused.

        They are all checked first, since a record cannot be withdrawn once it is emitted.
        """
        old_path = decode_path(earlier.row.path)
        try:
            for _, row in self.stored.entries(earlier):
                self.beat()
                path = self.item.path + decode_path(row.path).removeprefix(old_path)
                if (row.id != earlier.row.id and not self._is_taken(path, row)) or self._must_be_read(
                    path, row
                ):
                    return False
        except PartGone:
            return False
        return True

    def _is_taken(self, path: str, member: Row) -> bool:
        relative = self.config.relative(path)
        is_left_out = self.config.rules.leave_out_member_path(relative, integral=member.integral)
        return not is_left_out and relative.count(INSIDE) <= MAX_DEPTH

    def _must_be_read(self, path: str, row: Row) -> bool:
        return (
            holds_excluded(self.config, path, row)
            or (self.config.retry_failed and row.status == Status.FAILED)
            or self._has_better_ocr(row)
        )

    def _has_better_ocr(self, row: Row) -> bool:
        """Whether a stored duplicate has OCR text for more pages, or from another language or version."""
        is_outdated = row.has_own_ocr and row.ocr != self.config.ocr_version
        copies = self.stored.find(row.checksum) if row.checksum and (row.scans or is_outdated) else []
        others = (copy.row for copy in copies if copy.row.has_own_ocr)
        return any(other.scans < row.scans or (is_outdated and other.ocr != row.ocr) for other in others)


class ReadingCache:
    """A worker's least-recently-used cache of readings, limited by their total size."""

    def __init__(self) -> None:
        self._kept: OrderedDict[Hashable, tuple[CachedReading, int]] = OrderedDict()
        self._bytes = 0

    def get(self, key: Hashable) -> CachedReading | None:
        if key not in self._kept:
            return None
        self._kept.move_to_end(key)
        return self._kept[key][0]

    def put(self, key: Hashable, cached: CachedReading, text_bytes: int) -> None:
        if text_bytes > _MAX_CACHED:
            return
        while self._bytes > _CACHE_BYTES:
            self._bytes -= self._kept.popitem(last=False)[1][1] + _OVERHEAD
        self._kept[key] = cached, text_bytes
        self._bytes += text_bytes + _OVERHEAD
