"""Which part holds which file, and whether the file is as it was then."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice

from docbarge.extract.archive import Archive
from docbarge.extract.members import INSIDE
from docbarge.extract.plan.absences import Absences
from docbarge.extract.plan.counts import Counts
from docbarge.extract.plan.tables import COMMON, OUTER, SAME, SAME_BUT_INODE, SAME_LOOK, SCHEMA, marks
from docbarge.extract.plan.todo import Todo
from docbarge.extract.to_record import embedded_names
from docbarge.formats.api import SettingKey
from docbarge.parts.folder import Part
from docbarge.parts.rows import DAMAGED, Row
from docbarge.parts.scratch import scratch_database
from docbarge.records import decode_path, encode_path
from docbarge.sources.local import FoundFile
from docbarge.sources.patterns import LeftOut

_COLUMNS = ", ".join(("part", "staged", *OUTER))
_AMONG = "uses IN (SELECT value FROM json_each(?))"
# A row that was rebuilt from its line has no own fields, and too little to make the line anew.
_TO_RESTAMP = "(leaking OR own_fields NOT IN ('', :fields))"


class Plan:
    def __init__(self, archive: Archive) -> None:
        self._archive = archive
        self._db = scratch_database(SCHEMA)
        self._files_in: Counter[int] = Counter()
        self._values = {"fields": archive.config.fields_version}
        self.todo, self.absences = Todo(self._db, archive), Absences(self._db)
        self.counts = Counts(self._db, archive.config.options.ocr_version)

    def close(self) -> None:
        self._db.close()

    def add_files(self, files: Iterable[FoundFile]) -> None:
        source = self._archive.source
        rows = ((source(file.relative), file.size, file.modified, file.changed) for file in files)
        self._db.executemany("INSERT OR REPLACE INTO files VALUES (?, ?, ?, ?)", rows)

    def load(self, parts: Iterable[tuple[Part, Iterable[Row]]]) -> None:
        """Take in a folder's parts. Sorting first keeps this linear once the table outgrows the cache."""
        self._db.execute(f"CREATE TABLE loaded ({_COLUMNS})")
        for part, rows in parts:
            self._insert("loaded", part.number, rows, staged=part.staged)
        self._db.executescript(
            f"""INSERT OR REPLACE INTO held ({_COLUMNS}) SELECT * FROM loaded ORDER BY source, part, rowid;
                DROP TABLE loaded"""
        )
        self._mark_outdated()

    def _mark_outdated(self) -> None:
        """Only the files that a changed setting or reader affects are read again."""
        config = self._archive.config
        outdated = {
            uses: config.outdated(uses) for (uses,) in self._db.execute("SELECT DISTINCT uses FROM held")
        }
        settings = set(SettingKey) - {SettingKey.PATTERNS}
        self._mark("stale", [uses for uses, changed in outdated.items() if changed & settings])
        self._mark("old_reader", [uses for uses, changed in outdated.items() if changed - set(SettingKey)])
        self._db.execute(
            "UPDATE held SET stale = 1 WHERE largest > ? OR longest > ?",
            [config.max_file_size, config.options.max_text],
        )
        if other_patterns := [uses for uses, changed in outdated.items() if SettingKey.PATTERNS in changed]:
            self._mark_left_out(other_patterns)

    def _mark_left_out(self, uses: list[str]) -> None:
        """Of containers that were read under other patterns."""
        config = self._archive.config

        def reason(member: str, integral: bool) -> LeftOut | None:
            return config.rules.leave_out_member_path(config.relative(decode_path(member)), integral=integral)

        self._db.create_function("reason", 2, reason)
        self._db.create_function("is_excluded", 1, lambda path: reason(path, True) is LeftOut.EXCLUDED)
        self._db.execute("CREATE INDEX embedded_by_source ON embedded (source)")
        its = "(source, part) = (held.source, held.part)"
        self._db.execute("CREATE TABLE reasons (source, reason, PRIMARY KEY (source, reason))")
        self._db.execute(
            f"""INSERT OR IGNORE INTO reasons
                SELECT source, reason(members.member, members.integral) AS found
                FROM held CROSS JOIN members USING (source, part) WHERE {_AMONG} AND found IS NOT NULL""",
            [json.dumps(uses)],
        )
        has = "(source, '{}') IN reasons".format
        holds_excluded = f"EXISTS (SELECT 1 FROM embedded WHERE {its} AND is_excluded(path))"
        self._mark("leaking", uses, f"{has(LeftOut.EXCLUDED)} OR {holds_excluded}")
        self._db.execute(
            "INSERT INTO narrowed SELECT source FROM reasons WHERE reason = ?", [LeftOut.NOT_INCLUDED.value]
        )
        may_gain = "skipped OR status = 'partial'"
        self._mark("stale", uses, f"{may_gain} OR leaking OR source IN (SELECT source FROM reasons)")

    def _mark(self, flag: str, uses: list[str], condition: str = "1") -> None:
        """Set a flag on the files that have one of these `uses`."""
        if uses:
            self._db.execute(
                f"UPDATE held SET {flag} = 1 WHERE {_AMONG} AND ({condition})", [json.dumps(uses)]
            )

    def narrowed(self, *, only_present: bool = False) -> list[str]:
        """The files that hold members which --include no longer takes."""
        query = "SELECT source FROM narrowed" + (" CROSS JOIN files USING (source)" if only_present else "")
        return [row[0] for row in self._db.execute(query)]

    def accept_narrowing(self) -> None:
        """Let those files be read, and so lose those members."""
        self._db.execute("DELETE FROM narrowed")

    def to_restamp(self, part: int | None = None) -> Iterator[str]:
        """The files whose records must change even if they are not read, in one part or in all."""
        query = f"SELECT source FROM held WHERE {_TO_RESTAMP}" + ("" if part is None else " AND part = :part")
        return (row[0] for row in self._db.execute(query, self._values | {"part": part}))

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
                f"INSERT OR REPLACE INTO {table} ({_COLUMNS}) VALUES ({part:d}, {staged:d}, {marks(OUTER)})",
                (row[: len(OUTER)] for row in outer if row.source),
            )
            embedded = (
                (row.source, encode_path(decode_path(row.path) + INSIDE + name))
                for row in some
                if row.extra
                for name in embedded_names(row)
            )
            self._db.executemany(f"INSERT INTO embedded VALUES ({part:d}, ?, ?)", embedded)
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
                FROM files LEFT JOIN held USING (source)
                WHERE NOT {SAME if by_inode else SAME_BUT_INODE} OR {_TO_RESTAMP}""",
            self._values,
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
        self._db.executemany("UPDATE held SET stale = 1 WHERE source = ?", zip(sources))

    def release(self, sources: Iterable[str]) -> int:
        """Let go of these files' records."""
        return max(0, self._db.executemany("DELETE FROM held WHERE source = ?", zip(sources)).rowcount)

    def outdated_parts(self) -> set[int]:
        """Parts that hold a file which is gone, which a newer part holds too, or which must be restamped."""
        live = Counter(dict(self._db.execute("SELECT part, count(*) FROM held GROUP BY part")))
        restamped = self._db.execute(f"SELECT DISTINCT part FROM held WHERE {_TO_RESTAMP}", self._values)
        return set(self._files_in - live) | {part for (part,) in restamped}

    def held_in(self, part: int) -> dict[str, str]:
        """The files that this part holds, each with its own record's fingerprint."""
        self._db.execute("CREATE INDEX IF NOT EXISTS by_part ON held (part)")
        return dict(self._db.execute("SELECT source, fingerprint FROM held WHERE part = ?", [part]))
