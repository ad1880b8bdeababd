"""Deciding from the inventory what a run does: which files to read, and whose records to remove."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto

from docbarge.extract.inventory import SAME_SIZE_AND_MTIME, UNCHANGED, WANTS_OCR, Inventory
from docbarge.extract.settings.config import ExtractConfig
from docbarge.extract.settings.options import Limits
from docbarge.extract.worker.task import FILE_WORK, SCAN_WORK, PreviousRecord, Task
from docbarge.folder.deletions import DeletionLimit
from docbarge.model.records import decode_path
from docbarge.sources.patterns import LeftOut

_WORTH_A_TRY = "(attempts < :max_attempts OR recorded.limits != :limits OR :retry)"
_PREVIOUS = f"""CASE WHEN part IS NULL THEN {PreviousRecord.NOTHING:d}
                     WHEN status = 'failed' THEN {PreviousRecord.FAILURE:d}
                     WHEN {SAME_SIZE_AND_MTIME} THEN {PreviousRecord.SAME:d}
                     ELSE {PreviousRecord.OLDER:d} END"""
_FOR_OCR = f"""FROM recorded CROSS JOIN files USING (source)
               WHERE {WANTS_OCR} AND {UNCHANGED} AND {_WORTH_A_TRY}"""
# A run that stopped during OCR can leave a scan waiting although a duplicate of it has been read.
_HAS_READ_COPY = """source IN (SELECT source FROM documents WHERE status = 'needs_ocr' AND checksum IN (
    SELECT checksum FROM documents WHERE ocr != '' AND NOT scans AND checksum != ''))"""


class ReadList:
    """Files to read. They are kept in a table of the inventory's database, since there may be millions."""

    def __init__(self, inventory: Inventory, table: str, query: str, limits: Limits) -> None:
        self._inventory, self.table, self._limits = inventory, table, limits
        inventory.db.execute(
            f"CREATE TABLE {table} AS SELECT * FROM ({query}) WHERE source NOT IN narrowed",
            _parameters(inventory, limits),
        )
        totals = f"SELECT count(*), total({FILE_WORK} + size + scans * {SCAN_WORK}) FROM {table}"
        self.files, self.work = map(int, inventory.db.execute(totals).fetchone())

    def sources(self) -> Iterator[str]:
        return (row[0] for row in self._inventory.db.execute(f"SELECT source FROM {self.table}"))

    def tasks(self, config: ExtractConfig) -> Iterator[Task]:
        """Yields a task for each file.

        The largest files come first, so that no slow file is left for the end. In the OCR pass, the files
        with the fewest scanned pages come first. Files that were tried before come last, or one that always
        stalls could use up the time limit of every run.
        """
        archive, limits = self._inventory.archive, self._limits.per_file
        query = f"""SELECT source, todo.size, todo.modified, todo.changed, attempts, scans, previous,
                           checksum, deferred, permissions, inode, mode_digest
                    FROM {self.table} AS todo CROSS JOIN files USING (source)
                    ORDER BY was_tried, scans, todo.size DESC, source"""
        for *row, permissions, inode, mode_digest in self._inventory.db.execute(query):
            source, size, modified, changed, attempts, scans, previous, checksum, deferred = row
            yield Task(
                config,
                file=archive.file(source),
                path=decode_path(source),
                size=size,
                modified=modified,
                changed=changed,
                attempts=attempts,
                limits=limits,
                scans=scans,
                previous=previous,
                checksum=checksum,
                deferred=frozenset(json.loads(deferred)) if deferred else (),
                listed=archive.manifest.of(archive.relative(source)),
                permissions=permissions,
                inode=inode,
                mode_digest=mode_digest,
            )


class Absence(Enum):
    """Why the walk did not find a recorded file."""

    LEFT_OUT = auto()  # it is excluded or hidden
    NOT_INCLUDED = auto()
    MOVED = auto()  # a new file has the same size and date
    UNKNOWN = auto()


class Removals:
    """The recorded files that the walk did not find, and which of their records must be kept anyway.

    Create this after the walk and before any file is read, while the inventory still shows which are new.
    """

    def __init__(self, inventory: Inventory, limit: DeletionLimit) -> None:
        self._inventory, db = inventory, inventory.db
        self._find_missing()
        # A share that was mounted inside the archive, and now shows no file, has probably been unmounted.
        empty = filter(inventory.is_empty_mount, inventory.archive.marker.mounts)
        self._empty_mounts = () if limit.force else tuple(f"{decode_path(mount)}/" for mount in empty)
        # --include is easily mistaken for "read only these today", so what it would remove always needs
        # force.
        self._keeps_not_included = not (limit.force or limit.percent >= 100)
        if not self._keeps_not_included:
            db.execute("DELETE FROM narrowed")
        self._narrowed = {source for (source,) in db.execute("SELECT source FROM narrowed")}
        files = records = 0
        for source, why in self.missing():
            if why is Absence.UNKNOWN:
                files, records = files + 1, records + 1 + inventory.count_members(source)
        # Both count: a few mailboxes can hold most records, and one that stays can outweigh many lost files.
        self._too_many = bool(files) and (
            limit.holds_back(files, inventory.count_recorded())
            or limit.holds_back(records, sum(inventory.statuses().values()))
        )
        held, self.held_back_members = Counter[Absence](), 0
        for source, why in self.missing():
            if self.holds_back(source, why):
                held[why] += 1
                self.held_back_members += inventory.count_members(source)
        present = db.execute("SELECT source FROM narrowed CROSS JOIN files USING (source)")
        self.narrowed = [source for (source,) in present]  # containers that would lose members to --include
        self.held_back = held.total() + len(self.narrowed)
        self.not_included = held[Absence.NOT_INCLUDED] + len(self.narrowed)

    def missing(self) -> Iterator[tuple[str, Absence]]:
        """Yields each recorded file that is certainly gone or is now left out, with the reason."""
        archive = self._inventory.archive
        # Each new file accounts for one missing file of the same size and date, which counts as moved.
        query = """SELECT source, row_number() OVER (PARTITION BY size, modified) <= coalesce(number, 0)
                   FROM missing LEFT JOIN arrivals USING (size, modified)"""
        for source, has_moved in self._inventory.db.execute(query):
            if reason := archive.config.rules.leave_out_path(archive.relative(source)):
                yield source, Absence.NOT_INCLUDED if reason is LeftOut.NOT_INCLUDED else Absence.LEFT_OUT
            elif self._inventory.is_unlisted(source):
                continue
            elif source in self._narrowed:  # if it has moved, its new path is read without those members
                yield source, Absence.NOT_INCLUDED
            else:
                yield source, Absence.MOVED if has_moved else Absence.UNKNOWN

    def sources(self, *, moves: bool = True) -> Iterator[str]:
        """Yields the files whose records are removed.

        A run that stops early passes `moves=False` to keep moved files, since it may not have read their new
        paths yet.
        """
        for source, why in self.missing():
            if not self.holds_back(source, why) and (moves or why is not Absence.MOVED):
                yield source

    def holds_back(self, source: str, why: Absence) -> bool:
        if why is Absence.NOT_INCLUDED:
            return self._keeps_not_included
        is_suspect = self._too_many or decode_path(source).startswith(self._empty_mounts)
        return why is Absence.UNKNOWN and is_suspect

    def _find_missing(self) -> None:
        db = self._inventory.db
        db.execute(
            """CREATE TABLE missing AS
               SELECT source, size, modified FROM recorded WHERE source NOT IN (SELECT source FROM files)"""
        )
        db.execute("CREATE TABLE arrivals (size, modified, number, PRIMARY KEY (size, modified))")
        if db.execute("SELECT 1 FROM missing").fetchone():
            # A file that an unfinished run has staged still counts as new.
            db.execute(
                f"""INSERT INTO arrivals SELECT files.size, files.modified, count(*)
                    FROM files LEFT JOIN recorded USING (source)
                    WHERE NOT {UNCHANGED} OR staged GROUP BY 1, 2"""
            )


@dataclass(frozen=True)
class Plan:
    """The work of a run's first pass. Records that only need restamping are handled when it is published."""

    read: ReadList
    remove: Removals


def make_plan(inventory: Inventory, limits: Limits, deletions: DeletionLimit, *, can_ocr: bool) -> Plan:
    """Plans the first pass. With `can_ocr`, a failed file that also needs OCR is left to the second pass."""
    removals = Removals(inventory, deletions)
    query = f"""
        SELECT source, files.size, files.modified, files.changed,
               CASE WHEN {UNCHANGED} AND NOT old_reader THEN attempts ELSE 0 END AS attempts,
               0 AS scans, {_PREVIOUS} AS previous, coalesce(checksum, '') AS checksum,
               NULL AS deferred, {SAME_SIZE_AND_MTIME} AS was_tried
        FROM files LEFT JOIN recorded USING (source)
        WHERE NOT {UNCHANGED} OR old_reader OR (scans AND {_HAS_READ_COPY})
           OR (attempts AND {_WORTH_A_TRY} AND NOT ({WANTS_OCR} AND {can_ocr:d}))
           OR (:retry AND source IN (SELECT source FROM documents WHERE status = 'failed'))"""
    return Plan(ReadList(inventory, "first_pass", query, limits), removals)


def plan_ocr(inventory: Inventory, limits: Limits) -> ReadList:
    """Returns the files that need OCR. If several contain the same scan, only the first runs OCR on it."""
    deferred = "ocr_pass_deferred"
    inventory.db.execute(
        f"""CREATE TABLE {deferred} AS SELECT DISTINCT source, checksum FROM (
                SELECT source, checksum, min(source) OVER (PARTITION BY checksum) AS first FROM documents
                WHERE {WANTS_OCR} AND checksum != '' AND source IN (SELECT source {_FOR_OCR}))
            WHERE source != first""",
        _parameters(inventory, limits),
    )
    inventory.db.execute(f"CREATE INDEX deferred_by_source ON {deferred} (source, checksum)")
    checksums = f"(SELECT json_group_array(checksum) FROM {deferred} WHERE source = recorded.source)"
    return ReadList(
        inventory, "ocr_pass", _ocr_query(checksums, f"(source, checksum) NOT IN {deferred}"), limits
    )


def plan_ocr_copies(inventory: Inventory, limits: Limits, ocr: ReadList) -> ReadList:
    """Returns the files with a duplicate scan that `plan_ocr` left to another file. They copy its text."""
    query = _ocr_query("NULL", f"source IN (SELECT source FROM {ocr.table}_deferred)")
    return ReadList(inventory, "ocr_copies", query, limits)


def _ocr_query(deferred: str, condition: str) -> str:
    return f"""SELECT source, recorded.size, recorded.modified, recorded.changed, attempts,
                      max(scans, 1) AS scans, {_PREVIOUS} AS previous, checksum,
                      {deferred} AS deferred, attempts > 0 AS was_tried
               {_FOR_OCR} AND {condition}"""


def _parameters(inventory: Inventory, limits: Limits) -> dict[str, object]:
    return {
        **inventory.versions,
        "max_attempts": limits.max_attempts,
        "limits": limits.per_file,
        "retry": limits.retry_failed,
    }
