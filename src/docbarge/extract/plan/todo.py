"""Which files to read, and in which order."""

import sqlite3
from collections.abc import Iterator

from docbarge.extract.archive import Archive
from docbarge.extract.plan.tables import SAME, SAME_LOOK
from docbarge.extract.recipe import Recipe
from docbarge.extract.settings import Limits
from docbarge.extract.task import FILE_WORK, SCAN_WORK, Held, Task

_WORTH_A_TRY = "(attempts < :most OR held.limits != :limits OR :retry)"
_HELD = f"""CASE WHEN part IS NULL THEN {Held.NOTHING:d} WHEN status = 'failed' THEN {Held.FAILURE:d}
                 WHEN {SAME_LOOK} THEN {Held.SAME:d} ELSE {Held.OLDER:d} END"""


class Todo:
    def __init__(self, db: sqlite3.Connection, archive: Archive) -> None:
        self._db, self._archive = db, archive
        self._rounds = 0

    def choose(self, limits: Limits, *, ocr_follows: bool = False) -> tuple[int, int]:
        """Decide what to read. Gives the number of files and their work."""
        return self._choose(
            f"""SELECT source, files.size, files.modified, files.stamp,
                       CASE WHEN {SAME} THEN attempts ELSE 0 END AS attempts, :limits AS limits, 0 AS scans,
                       {_HELD} AS held, {SAME_LOOK} AS again
                FROM files LEFT JOIN held USING (source)
                WHERE NOT {SAME} OR (attempts AND {_WORTH_A_TRY} AND NOT (scans AND {ocr_follows:d}))
                   OR (:retry AND source IN (SELECT source FROM documents WHERE status = 'failed'))""",
            limits,
        )

    def choose_scans(self, limits: Limits) -> tuple[int, int]:
        """Decide what goes to OCR. Gives the number of files and their work."""
        return self._choose(
            f"""SELECT source, held.size, held.modified, held.stamp, attempts, :limits AS limits, scans,
                       {_HELD} AS held, attempts > 0 AS again
                FROM held CROSS JOIN files USING (source) WHERE scans AND {SAME} AND {_WORTH_A_TRY}""",
            limits,
        )

    def _choose(self, query: str, limits: Limits) -> tuple[int, int]:
        self._rounds += 1  # a run that was cut short may still have a cursor on the last round's table
        values = {"most": limits.max_attempts, "limits": limits.per_file, "retry": limits.retry_failed}
        self._db.execute(f"CREATE TABLE todo{self._rounds} AS {query}", values)
        work = f"total({FILE_WORK} + size + scans * {SCAN_WORK})"
        count, total = self._db.execute(f"SELECT count(*), {work} FROM todo{self._rounds}").fetchone()
        return count, int(total)

    def tasks(self, recipe: Recipe) -> Iterator[Task]:
        """The largest come first, so that no long file is left for the end; of scans, the shortest.

        Files that were tried before come last, or one that always stalls could use up every time limit.
        """
        query = f"SELECT * FROM todo{self._rounds} ORDER BY again, scans, size DESC, source"
        for *known, _ in self._db.execute(query):
            yield self._archive.task(recipe, *known)

    def chosen(self) -> Iterator[str]:
        return (row[0] for row in self._db.execute(f"SELECT source FROM todo{self._rounds}"))
