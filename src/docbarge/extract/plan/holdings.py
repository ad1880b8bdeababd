"""Which part holds which file, and whether the file is as it was then."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import islice

from docbarge.extract.archive import Archive
from docbarge.extract.context import Use
from docbarge.extract.items import INSIDE
from docbarge.extract.plan.absences import Absences
from docbarge.extract.plan.counts import Counts
from docbarge.extract.plan.tables import COMMON, SAME, SAME_BUT_INODE, SAME_LOOK, SCHEMA, marks
from docbarge.extract.plan.todo import Todo
from docbarge.extract.walk import Found
from docbarge.parts.folder import Part
from docbarge.parts.rows import DAMAGED, Row
from docbarge.parts.scratch import scratch_database
from docbarge.records import read_exactly


class Plan:
    def __init__(self, archive: Archive) -> None:
        self._archive = archive
        self._db = scratch_database(SCHEMA)
        self.has_outdated_ocr = False  # which stands, since OCR cannot run
        self._files_in: Counter[int] = Counter()
        self.todo, self.absences = Todo(self._db, archive), Absences(self._db, archive)
        self.counts = Counts(self._db)

    def close(self) -> None:
        self._db.close()

    def add_files(self, files: Iterable[Found]) -> None:
        source, stamp = self._archive.source, self._archive.stamp
        rows = ((source(file.relative), file.size, file.modified, stamp(file.changed)) for file in files)
        self._db.executemany("INSERT OR REPLACE INTO files VALUES (?, ?, ?, ?)", rows)

    def load(self, parts: Iterable[tuple[Part, Iterable[Row]]], can_ocr: Callable[[], bool]) -> None:
        """Take in a folder's parts. Sorting first keeps this linear once the table outgrows the cache."""
        self._db.execute("CREATE TABLE loaded AS SELECT * FROM held")
        for part, rows in parts:
            self._insert("loaded", part.number, rows, staged=part.staged)
        self._db.executescript(
            "INSERT OR REPLACE INTO held SELECT * FROM loaded ORDER BY source, part; DROP TABLE loaded"
        )
        self._distrust_outdated(can_ocr)

    def _distrust_outdated(self, can_ocr: Callable[[], bool]) -> None:
        """Only the files that a changed setting affects are read again."""
        archive, recipe = self._archive, self._archive.recipe
        of_ocr = {Use.OCR_ALWAYS, Use.OCR_LANGUAGE}

        @cache
        def changed(uses: str) -> set[Use]:
            found = recipe.changed(uses)
            # Text from OCR stands until OCR can run again.
            if found & of_ocr and f"{Use.OCR_LANGUAGE}=" in uses and not can_ocr():
                self.has_outdated_ocr = True
                return found - of_ocr
            return found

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
                f"INSERT OR REPLACE INTO {table} VALUES ({part:d}, {staged:d}, {marks(Row._fields)})",
                (row for row in outer if row.source),
            )
            if len(outer) < len(some):
                members = (row[: len(COMMON)] for row in some if row.member)
                self._db.executemany(f"INSERT INTO members VALUES ({part:d}, {marks(COMMON)})", members)
        self._files_in[part] += bool(last.member)

    def fingerprints(self, source: str) -> set[str]:
        """Of a file's records, with its members'."""
        return {
            row[0] for row in self._db.execute("SELECT fingerprint FROM documents WHERE source = ?", [source])
        }

    def differing(self, *, by_inode: bool) -> Iterator[tuple[str, bool, bool]]:
        """New and changed files: whether each has a record, and if so of the same size and date."""
        return self._db.execute(
            f"""SELECT source, part IS NOT NULL, {SAME_LOOK}
                FROM files LEFT JOIN held USING (source) WHERE NOT {SAME if by_inode else SAME_BUT_INODE}"""
        )

    def is_current(self, part: int, source: str) -> bool:
        """Whether this part holds the file, and the file has the recorded size and date."""
        query = "SELECT 1 FROM held JOIN files USING (source) WHERE source = ? AND part = ?"
        return self._db.execute(f"{query} AND {SAME_BUT_INODE}", [source, part]).fetchone() is not None

    def has_files_under(self, folder: str) -> bool:
        query = "SELECT 1 FROM files WHERE source > :folder || '/' AND source < :folder || '0'"  # 0 follows /
        return self._db.execute(query, {"folder": folder}).fetchone() is not None

    def distrust(self, sources: list[str]) -> None:
        """Have these files read again, however they look."""
        self._db.executemany("UPDATE held SET stamp = '' WHERE source = ?", zip(sources))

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
