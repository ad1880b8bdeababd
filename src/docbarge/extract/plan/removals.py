"""The recorded files that the walk did not find: whose records are removed, and whose must stay."""

import posixpath
from collections import Counter
from collections.abc import Iterator
from enum import IntEnum
from functools import lru_cache, reduce

from docbarge.extract.plan.files import Plan
from docbarge.extract.plan.judge import FileChange, PlannedFile
from docbarge.model.permissions import intersection
from docbarge.model.records import decode_path
from docbarge.sources.patterns import LeftOut

_SCHEMA = """
CREATE TABLE missing (source PRIMARY KEY, absence, members) WITHOUT ROWID;
-- The files that are new or changed, or that an unfinished run has staged. A missing file may be among them.
CREATE TABLE arrivals (size, modified, permissions, source, PRIMARY KEY (size, modified, permissions, source))
    WITHOUT ROWID;
"""
_IS_MISSING = f"change = {FileChange.MISSING}"


class Absence(IntEnum):
    """Why the walk did not find a recorded file."""

    LEFT_OUT = 1  # it is excluded or hidden
    NOT_INCLUDED = 2
    MOVED = 3  # a new file has the same size and date
    UNKNOWN = 4


class Removals:
    """Create this before any file is read, while the catalogue still shows which files are new."""

    def __init__(self, plan: Plan) -> None:
        self._plan, self._db, catalogue, limit = plan, plan.db, plan.catalogue, plan.deletions
        self._db.executescript(_SCHEMA)
        if catalogue.count() and plan.has(_IS_MISSING):
            self._find_arrivals()
            self._db.executemany("INSERT INTO missing VALUES (?, ?, ?)", self._explain_missing())
        # A share that was mounted inside the archive, and now shows no file, has probably been unmounted.
        self._empty_mounts = () if limit.force else tuple(f"{mount}/" for mount in plan.empty_mounts)
        unknown = f"SELECT count(*), total(1 + members) FROM missing WHERE absence = {Absence.UNKNOWN}"
        files, records = self._db.execute(unknown).fetchone()
        # Both count: a few mailboxes can hold most records, and one that stays can outweigh many lost files.
        self._too_many = limit.holds_back(files, catalogue.count_files()) or limit.holds_back(
            records, catalogue.count()
        )
        held, self.held_back_members = Counter[int](), 0
        for source, why, members in self._db.execute("SELECT * FROM missing"):
            if self.holds_back(source, why):
                held[why] += 1
                self.held_back_members += members
        # The containers that would lose members to --include.
        narrowed = plan.files(f"is_narrowed AND change < {FileChange.MISSING}") if catalogue.count() else ()
        self.narrowed = [file.source for file in narrowed]
        self.held_back = held.total() + len(self.narrowed)
        self.not_included = held[Absence.NOT_INCLUDED] + len(self.narrowed)

    def missing(self) -> Iterator[tuple[str, Absence]]:
        """Returns each recorded file that is certainly gone or is now left out, with the reason."""
        return ((source, Absence(why)) for source, why, _ in self._db.execute("SELECT * FROM missing"))

    def sources(self, *, moves: bool = True) -> Iterator[str]:
        """Yields the files whose records are removed.

        A run that stops early passes `moves=False` to keep moved files, since it may not have read their new
        paths yet.
        """
        for source, why in self.missing():
            if not self.holds_back(source, why) and (moves or why is not Absence.MOVED):
                yield source

    def holds_back(self, source: str, why: Absence) -> bool:
        if why == Absence.NOT_INCLUDED:
            return self._plan.judge.keeps_not_included
        is_suspect = self._too_many or decode_path(source).startswith(self._empty_mounts)
        return why == Absence.UNKNOWN and is_suspect

    def tighten_permissions(self, condition: str) -> None:
        """Tightens the permissions on the records of the missing files that meet a condition in SQL.

        Such a file's folder may just have been closed, or the file may have moved to a closed one.
        """
        plan = self._plan
        towards = lru_cache(1024)(plan.archive.config.source.permissions_towards)

        @lru_cache(1024)
        def of_arrivals(size: int, modified: int) -> list[str]:
            query = "SELECT DISTINCT permissions FROM arrivals WHERE (size, modified) = (?, ?)"
            return [permissions for (permissions,) in self._db.execute(query, [size, modified])]

        for file in plan.files(f"{_IS_MISSING} AND {condition}"):
            folder = self._unlisted_above(file) or posixpath.dirname(plan.archive.relative(file.source))
            others = [towards(posixpath.join(folder, ".")).encode(), *of_arrivals(file.size, file.modified)]
            if (tighter := reduce(intersection, others, file.permissions)) != file.permissions:
                plan.put(file._replace(is_restamped=True, new_permissions=tighter))

    def _find_arrivals(self) -> None:
        plan, add = self._plan, "INSERT OR IGNORE INTO arrivals"
        has_changed = f"change BETWEEN {FileChange.NEW} AND {FileChange.INODE}"
        self._db.execute(f"{add} SELECT size, modified, permissions, source FROM files WHERE {has_changed}")
        for row in plan.catalogue.staged_files():
            file = plan.file(row.source) or PlannedFile.as_recorded(row, FileChange.NONE)
            if file.is_found:
                self._db.execute(
                    f"{add} VALUES (?, ?, ?, ?)", [file.size, file.modified, file.permissions, file.source]
                )

    def _explain_missing(self) -> Iterator[tuple[str, Absence, int]]:
        plan = self._plan
        # Each arrival accounts for one missing file of the same size and date, which counts as moved.
        query = f"""
            SELECT row_number() OVER (PARTITION BY size, modified ORDER BY source) <= coalesce(number, 0),
                   files.*
            FROM files
            LEFT JOIN (SELECT size, modified, count(*) AS number FROM arrivals GROUP BY 1, 2)
                USING (size, modified)
            WHERE {_IS_MISSING}"""
        for has_moved, *values in self._db.execute(query):
            file = PlannedFile._make(values)
            if reason := plan.archive.config.rules.leave_out_path(plan.archive.relative(file.source)):
                why = Absence.NOT_INCLUDED if reason is LeftOut.NOT_INCLUDED else Absence.LEFT_OUT
            elif self._unlisted_above(file) in plan.unlisted:
                continue  # it may still be there
            elif file.is_narrowed:  # if it has moved, its new path is read without those members
                why = Absence.NOT_INCLUDED
            else:
                why = Absence.MOVED if has_moved else Absence.UNKNOWN
            yield file.source, why, plan.catalogue.count_members(file.source)

    def _unlisted_above(self, file: PlannedFile) -> str:
        """Returns the nearest path on the way to a file that could not be listed, or else the empty path."""
        relative = self._plan.archive.relative(file.source)
        while relative and relative not in self._plan.unlisted:
            relative = relative.rpartition("/")[0]
        return relative
