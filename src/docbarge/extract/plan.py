"""The archive's files against the records: what to read, what is gone, and which part holds what."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from docbarge.extract.archive import Archive
from docbarge.extract.describe import Task
from docbarge.extract.settings import Limits
from docbarge.extract.walk import Found
from docbarge.parts.folder import Part
from docbarge.parts.rows import Row
from docbarge.parts.scratch import scratch_database
from docbarge.records import UNREAD, Status

_SCHEMA = f"""
CREATE TABLE files (source PRIMARY KEY, size, modified, stamp) WITHOUT ROWID;
CREATE TABLE held (part, staged, {", ".join(Row._fields)}, PRIMARY KEY (source)) WITHOUT ROWID;
"""
_SAME = "(held.size, held.modified, held.stamp) IS (files.size, files.modified, files.stamp)"
_SAME_LOOK = "(held.size, held.modified) IS (files.size, files.modified)"
# A stamp is the inode's change time, a slash, and the settings.
_SAME_BUT_INODE = f"({_SAME_LOOK} AND ltrim(held.stamp, '-0123456789') = ltrim(files.stamp, '-0123456789'))"


class Absence(NamedTuple):
    source: str
    moved: bool  # a file of the same size and date has arrived


class Plan:
    """`held` has the row of each outer file, from the newest part that holds the file."""

    def __init__(self, archive: Archive) -> None:
        self._archive = archive
        self._db = scratch_database(_SCHEMA)
        self._files_in: Counter[int] = Counter()

    def close(self) -> None:
        self._db.close()

    def add_files(self, files: Iterable[Found]) -> None:
        source, stamp = self._archive.source, self._archive.stamp
        rows = ((source(file.relative), file.size, file.modified, stamp(file.changed)) for file in files)
        self._db.executemany("INSERT OR REPLACE INTO files VALUES (?, ?, ?, ?)", rows)

    def load(self, parts: Iterable[tuple[Part, list[Row]]]) -> None:
        """Take in a folder's parts. Sorting first keeps this linear once the table outgrows the cache."""
        self._db.execute("CREATE TABLE loaded AS SELECT * FROM held")
        for part, rows in parts:
            self._insert("loaded", part.number, rows, staged=part.staged)
        self._db.executescript(
            "INSERT OR REPLACE INTO held SELECT * FROM loaded ORDER BY source, part; DROP TABLE loaded"
        )

    def hold(self, part: int, rows: list[Row]) -> None:
        """Note that the newest part holds these rows."""
        self._insert("held", part, rows, staged=True)

    def _insert(self, table: str, part: int, rows: list[Row], *, staged: bool) -> None:
        outer = {row.source: row for row in reversed(rows)}
        self._files_in[part] += len(outer)
        outer.pop("", None)  # damaged lines count as dead, so their part is rewritten
        marks = ", ".join("?" * len(Row._fields))
        self._db.executemany(
            f"INSERT OR REPLACE INTO {table} VALUES ({part:d}, {staged:d}, {marks})", outer.values()
        )

    def choose(self, limits: Limits) -> tuple[int, int]:
        """Decide what to read. Gives the number of files and their bytes."""
        self._db.execute(
            f"""CREATE TABLE todo AS
                SELECT source, files.size, files.modified, files.stamp,
                       CASE WHEN {_SAME} THEN attempts ELSE 0 END AS attempts, :limits AS limits,
                       {_SAME_LOOK} AS again
                FROM files LEFT JOIN held USING (source)
                WHERE NOT {_SAME} OR (:retry AND status = 'failed')
                   OR (attempts AND (attempts < :most OR held.limits != :limits))""",
            {"most": limits.max_attempts, "limits": limits.per_file, "retry": limits.retry_failed},
        )
        count, size = self._db.execute("SELECT count(*), total(size) FROM todo").fetchone()
        return count, int(size)

    def tasks(self, *, plain: bool = False) -> Iterator[Task]:
        """The largest come first, so that no long file is left for one core at the end.

        Files that were tried before come last, or one that always stalls could use up every time limit.
        """
        for *known, _ in self._db.execute("SELECT * FROM todo ORDER BY again, size DESC, source"):
            yield self._archive.task(*known, plain=plain)

    def chosen(self) -> Iterator[str]:
        return (row[0] for row in self._db.execute("SELECT source FROM todo"))

    def differing(self, *, by_inode: bool) -> Iterator[tuple[str, bool, bool]]:
        """New and changed files: whether each has a record, and if so of the same size and date."""
        return self._db.execute(
            f"""SELECT source, part IS NOT NULL, {_SAME_LOOK}
                FROM files LEFT JOIN held USING (source) WHERE NOT {_SAME if by_inode else _SAME_BUT_INODE}"""
        )

    def is_current(self, part: int, source: str) -> bool:
        """Whether this part holds the file, and the file has the recorded size and date."""
        query = "SELECT 1 FROM held JOIN files USING (source) WHERE source = ? AND part = ?"
        return self._db.execute(f"{query} AND {_SAME_BUT_INODE}", [source, part]).fetchone() is not None

    def has_files_under(self, folder: str) -> bool:
        query = "SELECT 1 FROM files WHERE source > :folder || '/' AND source < :folder || '0'"  # 0 follows /
        return self._db.execute(query, {"folder": folder}).fetchone() is not None

    def distrust(self, sources: list[str]) -> None:
        """Have these files read again, however they look."""
        self._db.executemany("UPDATE held SET stamp = '' WHERE source = ?", zip(sources))

    def recorded(self) -> int:
        return int(self._db.execute("SELECT count(*) FROM held").fetchone()[0])

    def row(self, source: str) -> Row | None:
        found = self._db.execute("SELECT * FROM held WHERE source = ?", [source]).fetchone()
        return Row._make(found[2:]) if found else None

    def find_absent(self) -> None:
        """Note the recorded files that the walk did not find. Each arrival explains one of them as a move."""
        self._db.execute(
            """CREATE TABLE absent AS
               SELECT source, size, modified FROM held WHERE source NOT IN (SELECT source FROM files)"""
        )
        self._db.execute("CREATE TABLE arrivals (size, modified, number, PRIMARY KEY (size, modified))")
        if self._db.execute("SELECT 1 FROM absent").fetchone():
            # What an unfinished run has staged is an arrival still.
            self._db.execute(
                f"""INSERT INTO arrivals SELECT files.size, files.modified, count(*)
                    FROM files LEFT JOIN held USING (source) WHERE NOT {_SAME} OR staged GROUP BY 1, 2"""
            )

    def absent(self) -> Iterator[Absence]:
        found = self._db.execute(
            """SELECT source, row_number() OVER (PARTITION BY size, modified) <= coalesce(number, 0)
               FROM absent LEFT JOIN arrivals USING (size, modified)"""
        )
        return map(Absence._make, found)

    def release(self, sources: Iterable[str]) -> int:
        """Let go of these files' records."""
        return max(0, self._db.executemany("DELETE FROM held WHERE source = ?", zip(sources)).rowcount)

    def outdated_parts(self) -> set[int]:
        """Parts that hold a file which is gone, or which a newer part holds too."""
        live = Counter(dict(self._db.execute("SELECT part, count(*) FROM held GROUP BY part")))
        return set(self._files_in - live)

    def held_in(self, part: int) -> set[str]:
        self._db.execute("CREATE INDEX IF NOT EXISTS by_part ON held (part)")
        return {row[0] for row in self._db.execute("SELECT source FROM held WHERE part = ?", [part])}

    def totals(self) -> tuple[int, int]:
        """The number of files that the walk found, and their bytes."""
        count, size = self._db.execute("SELECT count(*), total(size) FROM files").fetchone()
        return count, int(size)

    def statuses(self) -> dict[str, int]:
        counts = dict(self._db.execute("SELECT status, count(*) FROM held GROUP BY status"))
        return {status.value: counts[status] for status in Status if status in counts}

    def unsupported_types(self) -> dict[str, int]:
        query = "SELECT type, count(*) FROM held WHERE status = ? GROUP BY type ORDER BY 2 DESC, 1"
        return dict(self._db.execute(query, [Status.UNSUPPORTED.value]))

    def unread(self, limit: int) -> list[Row]:
        """Faults come before files that merely have no reader."""
        marks = ", ".join("?" * len(UNREAD))
        query = (
            f"SELECT * FROM held WHERE status IN ({marks}) ORDER BY error LIKE 'no reader%', source LIMIT ?"
        )
        return [Row._make(found[2:]) for found in self._db.execute(query, [*map(str, UNREAD), limit])]
