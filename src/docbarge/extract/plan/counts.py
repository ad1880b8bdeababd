"""Counting what the plan holds."""

import sqlite3
from collections import Counter
from collections.abc import Collection

from docbarge.extract.plan.tables import WANTS_OCR, marks
from docbarge.parts.rows import Row
from docbarge.records import Status
from docbarge.sources.patterns import LeftOut


class Counts:
    def __init__(self, db: sqlite3.Connection, ocr_version: str) -> None:
        self._db, self._ocr_version = db, ocr_version

    def totals(self) -> tuple[int, int]:
        """The number of files that the walk found, and their bytes."""
        count, size = self._db.execute("SELECT count(*), total(size) FROM files").fetchone()
        return count, int(size)

    def recorded(self, since_part: int = 0) -> int:
        return int(self._db.execute("SELECT count(*) FROM held WHERE part >= ?", [since_part]).fetchone()[0])

    def statuses(self) -> dict[str, int]:
        counts = dict(self._db.execute("SELECT status, count(*) FROM documents GROUP BY status"))
        return {status.value: counts[status] for status in Status if status in counts}

    def unsupported_types(self) -> dict[str, int]:
        query = "SELECT type, count(*) FROM documents WHERE status = ? GROUP BY type ORDER BY 2 DESC, 1"
        return dict(self._db.execute(query, [Status.UNSUPPORTED.value]))

    def unread(self, statuses: Collection[Status], limit: int) -> list[Row]:
        """Faults come before files that merely have no reader."""
        query = f"""SELECT * FROM documents WHERE status IN ({marks(statuses)})
                    ORDER BY error LIKE 'no reader%', source, member LIMIT ?"""
        return [Row(*found) for found in self._db.execute(query, [*map(str, statuses), limit])]

    def wants_ocr(self) -> bool:
        found = self._db.execute(f"SELECT 1 FROM held WHERE {WANTS_OCR}", {"ocr": self._ocr_version})
        return found.fetchone() is not None

    def has_unopened(self, max_attempts: int) -> bool:
        """Whether some file's content is unknown after a failure that later runs will try again."""
        query = "SELECT 1 FROM held WHERE checksum = '' AND attempts BETWEEN 1 AND ?"
        return self._db.execute(query, [max_attempts - 1]).fetchone() is not None

    def members_left_out(self) -> Counter[LeftOut]:
        counts = {LeftOut.MEMBER: "skipped - excluded", LeftOut.EXCLUDED_MEMBER: "excluded"}
        return Counter({reason: self._sum(column) for reason, column in counts.items()})

    def _sum(self, column: str) -> int:
        return int(self._db.execute(f"SELECT total({column}) FROM held").fetchone()[0])
