"""Which files to read, and in which order."""

import sqlite3
from collections.abc import Iterator

from docbarge.extract.archive import Archive
from docbarge.extract.config import ExtractConfig
from docbarge.extract.plan.tables import SAME, SAME_LOOK, WANTS_OCR
from docbarge.extract.settings import Limits
from docbarge.extract.task import FILE_WORK, SCAN_WORK, PreviousRecord, Task

_WORTH_A_TRY = "(attempts < :most OR held.limits != :limits OR :retry)"
_HELD = f"""CASE WHEN part IS NULL THEN {PreviousRecord.NOTHING:d}
                 WHEN status = 'failed' THEN {PreviousRecord.FAILURE:d}
                 WHEN {SAME_LOOK} THEN {PreviousRecord.SAME:d} ELSE {PreviousRecord.OLDER:d} END"""
_FOR_OCR = f"FROM held CROSS JOIN files USING (source) WHERE {WANTS_OCR} AND {SAME} AND {_WORTH_A_TRY}"
# A run that stopped during OCR can leave a scan waiting although a copy of it has been read.
_HAS_READ_COPY = """source IN (SELECT source FROM documents WHERE status = 'needs_ocr' AND checksum IN (
    SELECT checksum FROM documents WHERE ocr != '' AND NOT scans AND checksum != ''))"""


class Todo:
    def __init__(self, db: sqlite3.Connection, archive: Archive) -> None:
        self._db, self._archive = db, archive
        self._rounds = 0

    def choose(self, limits: Limits, *, ocr_follows: bool = False) -> tuple[int, int]:
        """Decide what to read. Gives the number of files and their work."""
        return self._choose(
            f"""SELECT source, files.size, files.modified, files.changed,
                       CASE WHEN {SAME} AND NOT old_reader THEN attempts ELSE 0 END AS attempts,
                       :limits AS limits, 0 AS scans, {_HELD} AS held, coalesce(checksum, '') AS checksum,
                       '' AS deferred, {SAME_LOOK} AS again
                FROM files LEFT JOIN held USING (source)
                WHERE NOT {SAME} OR old_reader OR (scans AND {_HAS_READ_COPY})
                   OR (attempts AND {_WORTH_A_TRY} AND NOT ({WANTS_OCR} AND {ocr_follows:d}))
                   OR (:retry AND source IN (SELECT source FROM documents WHERE status = 'failed'))""",
            limits,
        )

    def choose_scans(self, limits: Limits) -> tuple[int, int]:
        """Decide what goes to OCR. Of several files that hold the same scan, only the first reads it."""
        self._db.execute(
            f"""CREATE TABLE deferred AS SELECT DISTINCT source, checksum FROM (
                    SELECT source, checksum, min(source) OVER (PARTITION BY checksum) AS first FROM documents
                    WHERE {WANTS_OCR} AND checksum != '' AND source IN (SELECT source {_FOR_OCR}))
                WHERE source != first""",
            self._values(limits),
        )
        self._db.execute("CREATE INDEX deferred_by_source ON deferred (source, checksum)")
        deferred = "(SELECT group_concat(checksum, ' ') FROM deferred WHERE deferred.source = held.source)"
        return self._choose_for_ocr(deferred, "(source, checksum) NOT IN deferred", limits)

    def choose_copies(self, limits: Limits) -> tuple[int, int]:
        """The files in which `choose_scans` left a scan to another file."""
        return self._choose_for_ocr("''", "source IN (SELECT source FROM deferred)", limits)

    def _choose_for_ocr(self, deferred: str, condition: str, limits: Limits) -> tuple[int, int]:
        return self._choose(
            f"""SELECT source, held.size, held.modified, held.changed, attempts, :limits AS limits,
                       max(scans, 1) AS scans, {_HELD} AS held, checksum,
                       coalesce({deferred}, '') AS deferred, attempts > 0 AS again
                {_FOR_OCR} AND {condition}""",
            limits,
        )

    def _choose(self, query: str, limits: Limits) -> tuple[int, int]:
        self._rounds += 1  # a run that was cut short may still have a cursor on the last round's table
        self._db.execute(
            f"CREATE TABLE todo{self._rounds} AS SELECT * FROM ({query}) WHERE source NOT IN narrowed",
            self._values(limits),
        )
        work = f"total({FILE_WORK} + size + scans * {SCAN_WORK})"
        count, total = self._db.execute(f"SELECT count(*), {work} FROM todo{self._rounds}").fetchone()
        return count, int(total)

    def _values(self, limits: Limits) -> dict[str, object]:
        return {
            "most": limits.max_attempts,
            "limits": limits.per_file,
            "retry": limits.retry_failed,
            "ocr": self._archive.config.options.ocr_version,
        }

    def tasks(self, config: ExtractConfig) -> Iterator[Task]:
        """The largest come first, so that no long file is left for the end; of scans, the shortest.

        Files that were tried before come last, or one that always stalls could use up every time limit.
        """
        query = f"SELECT * FROM todo{self._rounds} ORDER BY again, scans, size DESC, source"
        for *known, deferred, _ in self._db.execute(query):
            yield self._archive.task(config, *known, frozenset(deferred.split()))

    def chosen(self) -> Iterator[str]:
        return (row[0] for row in self._db.execute(f"SELECT source FROM todo{self._rounds}"))
