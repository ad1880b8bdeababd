"""The archive's files against the records: what to read, what is gone, and which part holds what."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from functools import cache
from itertools import groupby, islice
from typing import NamedTuple

from docbarge.extract.archive import Archive
from docbarge.extract.context import Use
from docbarge.extract.items import INSIDE
from docbarge.extract.recipe import Recipe
from docbarge.extract.rules import LeftOut
from docbarge.extract.settings import Limits
from docbarge.extract.task import FILE_WORK, SCAN_WORK, Held, Task
from docbarge.extract.walk import Found
from docbarge.parts.folder import Part
from docbarge.parts.rows import DAMAGED, Row
from docbarge.parts.scratch import scratch_database
from docbarge.records import Status, read_exactly

_COMMON = Row._fields[: Row._fields.index("size")]  # what a member's row has too
_SCHEMA = f"""
CREATE TABLE files (source PRIMARY KEY, size, modified, stamp) WITHOUT ROWID;
CREATE TABLE held (part, staged, {", ".join(Row._fields)}, PRIMARY KEY (source)) WITHOUT ROWID;
CREATE TABLE members (part, {", ".join(_COMMON)});
CREATE INDEX by_source ON members (source);
CREATE VIEW live_members AS SELECT members.* FROM members CROSS JOIN held USING (source, part);
CREATE VIEW documents AS
    SELECT {", ".join(_COMMON)} FROM held UNION ALL SELECT {", ".join(_COMMON)} FROM live_members;
"""
_WORTH_A_TRY = "(attempts < :most OR held.limits != :limits OR :retry)"
_SAME = "(held.size, held.modified, held.stamp) IS (files.size, files.modified, files.stamp)"
_SAME_LOOK = "(held.size, held.modified) IS (files.size, files.modified)"
_HELD = f"""CASE WHEN part IS NULL THEN {Held.NOTHING:d} WHEN status = 'failed' THEN {Held.FAILURE:d}
                 WHEN {_SAME_LOOK} THEN {Held.SAME:d} ELSE {Held.OLDER:d} END"""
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
        self._rounds = 0

    def close(self) -> None:
        self._db.close()

    def add_files(self, files: Iterable[Found]) -> None:
        source, stamp = self._archive.source, self._archive.stamp
        rows = ((source(file.relative), file.size, file.modified, stamp(file.changed)) for file in files)
        self._db.executemany("INSERT OR REPLACE INTO files VALUES (?, ?, ?, ?)", rows)

    def load(self, parts: Iterable[tuple[Part, Iterable[Row]]]) -> None:
        """Take in a folder's parts. Sorting first keeps this linear once the table outgrows the cache."""
        self._db.execute("CREATE TABLE loaded AS SELECT * FROM held")
        for part, rows in parts:
            self._insert("loaded", part.number, rows, staged=part.staged)
        self._db.executescript(
            "INSERT OR REPLACE INTO held SELECT * FROM loaded ORDER BY source, part; DROP TABLE loaded"
        )
        self._distrust_outdated()

    def _distrust_outdated(self) -> None:
        """Only the files that a changed setting affects are read again."""
        archive, recipe = self._archive, self._archive.recipe
        # Turning OCR off keeps the text that it has given.
        idle = {Use.OCR_ALWAYS, Use.OCR_LANGUAGE} if archive.ocr_is_off else set()
        changed = cache(lambda uses: recipe.changed(uses) - idle)

        def is_left_out(source: str, member: str) -> bool:
            name = read_exactly(member).removeprefix(read_exactly(source) + INSIDE)
            return bool(archive.rules.leave_out_member(archive.relative(source), name, integral=False))

        self._db.create_function("is_outdated", 1, lambda uses: bool(changed(uses) - {Use.PATTERNS}))
        self._db.create_function("had_other_patterns", 1, lambda uses: Use.PATTERNS in changed(uses))
        self._db.create_function("is_left_out", 2, is_left_out)
        lost = """SELECT 1 FROM members
                  WHERE (source, part) = (held.source, held.part) AND is_left_out(source, member)"""
        self._db.execute(
            f"""UPDATE held SET stamp = '' WHERE largest > ? OR longest > ? OR (uses != '' AND (
                   is_outdated(uses)
                   OR (had_other_patterns(uses) AND (skipped OR status = 'partial' OR EXISTS ({lost})))))""",
            [recipe.max_file_size, recipe.options.max_text],
        )

    def hold(self, part: int, rows: Iterable[Row]) -> None:
        """Note that the newest part holds these rows."""
        self._insert("held", part, rows, staged=True)

    def move(self, source: str, old: int, new: int) -> None:
        """Note that a file's records were copied from one part to another."""
        for table in ("held", "members"):
            self._db.execute(f"UPDATE {table} SET part = ? WHERE source = ? AND part = ?", [new, source, old])
        self._files_in[new] += 1

    def _insert(self, table: str, part: int, rows: Iterable[Row], *, staged: bool) -> None:
        waiting, last = iter(rows), DAMAGED
        while some := list(islice(waiting, 5000)):
            # Damaged lines count as dead, so their part is rewritten. So do members whose file's line is cut.
            outer, last = [row for row in some if not row.member], some[-1]
            self._files_in[part] += len(outer)
            self._db.executemany(
                f"INSERT OR REPLACE INTO {table} VALUES ({part:d}, {staged:d}, {_marks(Row._fields)})",
                (row for row in outer if row.source),
            )
            if len(outer) < len(some):
                members = (row[: len(_COMMON)] for row in some if row.member)
                self._db.executemany(f"INSERT INTO members VALUES ({part:d}, {_marks(_COMMON)})", members)
        self._files_in[part] += bool(last.member)

    def choose(self, limits: Limits, *, ocr_follows: bool = False) -> tuple[int, int]:
        """Decide what to read. Gives the number of files and their work."""
        return self._choose(
            f"""SELECT source, files.size, files.modified, files.stamp,
                       CASE WHEN {_SAME} THEN attempts ELSE 0 END AS attempts, :limits AS limits, 0 AS scans,
                       {_HELD} AS held, {_SAME_LOOK} AS again
                FROM files LEFT JOIN held USING (source)
                WHERE NOT {_SAME} OR (attempts AND {_WORTH_A_TRY} AND NOT (scans AND {ocr_follows:d}))
                   OR (:retry AND source IN (SELECT source FROM documents WHERE status = 'failed'))""",
            limits,
        )

    def choose_scans(self, limits: Limits) -> tuple[int, int]:
        """Decide what goes to OCR. Gives the number of files and their work."""
        return self._choose(
            f"""SELECT source, held.size, held.modified, held.stamp, attempts, :limits AS limits, scans,
                       {_HELD} AS held, attempts > 0 AS again
                FROM held CROSS JOIN files USING (source) WHERE scans AND {_SAME} AND {_WORTH_A_TRY}""",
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

    def waiting_scans(self) -> int:
        """The number of pages that wait for OCR."""
        return self._sum("scans")

    def members_left_out(self) -> Counter[LeftOut]:
        counts = {LeftOut.MEMBER: "skipped - excluded", LeftOut.EXCLUDED_MEMBER: "excluded"}
        return Counter({reason: self._sum(column) for reason, column in counts.items()})

    def _sum(self, column: str) -> int:
        return int(self._db.execute(f"SELECT total({column}) FROM held").fetchone()[0])

    def fingerprints(self, source: str) -> set[str]:
        """Of a file's records, with its members'."""
        return {
            row[0] for row in self._db.execute("SELECT fingerprint FROM documents WHERE source = ?", [source])
        }

    def chosen(self) -> Iterator[str]:
        return (row[0] for row in self._db.execute(f"SELECT source FROM todo{self._rounds}"))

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

    def moves(self, recipe: Recipe) -> Iterator[tuple[int, dict[str, Task]]]:
        """For each part: absent files that a new file resembles in name, size and date, with its task.

        Members and passwords go by the path, so files that have either are left to be read again.
        """
        if not self._db.execute("SELECT 1 FROM absent").fetchone():
            return
        self._db.create_function("name_of", 1, lambda source: source.rpartition("/")[2])
        look = "name_of(source) AS name, size, modified, ltrim(stamp, '-0123456789') AS version"
        turn = "row_number() OVER (PARTITION BY name_of(source), size, modified ORDER BY source) AS turn"
        self._db.executescript(
            f"""CREATE TABLE went AS SELECT part, source AS old, {look}, {turn} FROM held
                    WHERE source IN (SELECT source FROM absent) AND NOT attempts
                      AND uses NOT LIKE '%{Use.PATTERNS}=%' AND uses NOT LIKE '%{Use.PASSWORDS}=%';
                CREATE TABLE came AS SELECT source, stamp, {look}, {turn} FROM files
                    WHERE source NOT IN (SELECT source FROM held);
                CREATE TABLE moves AS SELECT part, old, source, size, modified, stamp
                    FROM went JOIN came USING (name, size, modified, version, turn) ORDER BY part"""
        )
        for part, found in groupby(self._db.execute("SELECT * FROM moves"), lambda move: move[0]):
            yield part, {old: self._archive.task(recipe, *new) for _, old, *new in found}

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
        counts = dict(self._db.execute("SELECT status, count(*) FROM documents GROUP BY status"))
        return {status.value: counts[status] for status in Status if status in counts}

    def unsupported_types(self) -> dict[str, int]:
        query = "SELECT type, count(*) FROM documents WHERE status = ? GROUP BY type ORDER BY 2 DESC, 1"
        return dict(self._db.execute(query, [Status.UNSUPPORTED.value]))

    def unread(self, statuses: Collection[Status], limit: int) -> list[Row]:
        """Faults come before files that merely have no reader."""
        query = f"""SELECT * FROM documents WHERE status IN ({_marks(statuses)})
                    ORDER BY error LIKE 'no reader%', source, member LIMIT ?"""
        return [Row(*found) for found in self._db.execute(query, [*map(str, statuses), limit])]


def _marks(values: Collection[str]) -> str:
    return ", ".join("?" * len(values))
