"""Making the catalogue's tables match a record folder's parts."""

import json
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from docbarge.catalogue.schema import (
    ADD_RECORD,
    CURRENT,
    KIND_COLUMNS,
    RETIRED,
    SUPERSEDED,
    for_walk,
    kind_of,
    variant_of,
)
from docbarge.folder.layout import SIDE, Part, RecordFolder
from docbarge.folder.rows import Row, SideFile
from docbarge.folder.writer import Copy
from docbarge.migrate.side_files import current_side_file
from docbarge.model.documents import short_fingerprint
from docbarge.storage.store import Entry

SaveSideFile = Callable[[Part, SideFile], None]


# Of one connection. A file is doubtful if its records may have to change their state.
TEMPORARY_TABLES = """
CREATE TEMP TABLE IF NOT EXISTS dropped (id, source);
CREATE TEMP TABLE IF NOT EXISTS doubtful (source PRIMARY KEY) WITHOUT ROWID;
CREATE TEMP TABLE IF NOT EXISTS newest (source PRIMARY KEY, part, first_line, last_line) WITHOUT ROWID;
CREATE TEMP TABLE IF NOT EXISTS flipped (record INTEGER PRIMARY KEY);
"""


class Sync:
    """One update of the tables. The caller holds a transaction.

    Parts never change and their names are never reused, so it is enough to load the new ones and to drop
    those that are gone. A part whose side file has changed is loaded again.
    """

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self._kinds: dict[tuple[Any, ...], int] = {}
        self._has_dropped = False

    def match(
        self, folder: RecordFolder, parts: Sequence[Part], copies: Sequence[Copy], save: SaveSideFile | None
    ) -> None:
        """`copies` are the stretches of dropped parts that new ones have. Their rows need not be parsed."""
        db, side_files = self._db, folder.store.listing(SIDE) if parts else {}
        seals = {part.name: _seal(part, side_files.get(part.side_file.partition("/")[2])) for part in parts}
        loaded = {name: (key, seal) for key, name, seal in db.execute("SELECT part, name, seal FROM parts")}
        kept = {name for name, (_, seal) in loaded.items() if seal and seal == seals.get(name)}
        for name in loaded.keys() & seals.keys() - kept:
            self._drop(loaded.pop(name)[0])
        for part in parts:
            if part.name in kept:
                update = "UPDATE parts SET folder = :folder WHERE name = :name AND folder != :folder"
                db.execute(update, {"folder": part.folder, "name": part.name})
                continue
            side, is_stored = current_side_file(folder, part)
            seal = seals[part.name] if is_stored else ""
            if save and not is_stored:
                save(part, side)
                seal = _seal(part, folder.store.entry(part.side_file))
            into = [one for one in copies if one.new == part.number and one.old in loaded]
            moves = [(loaded[one.old][0], one) for one in into if is_stored and not part.is_retired]
            self._load(part, seal, side, moves)
        for name in loaded.keys() - kept:
            self._drop(loaded[name][0])
        self._settle()

    def add(self, rows: Iterable[Row]) -> None:
        """Adds the rows of records that go to a stream, and so are in no part."""
        self._insert(0, ((0, row) for row in rows), 0, 0, CURRENT)

    def _load(self, part: Part, seal: str, side: SideFile, moves: list[tuple[int, Copy]]) -> None:
        values = part.name, part.number, part.folder, part.size, seal
        key = self._db.execute("INSERT INTO parts VALUES (NULL, ?, ?, ?, ?, ?, NULL)", values).lastrowid
        assert key
        state, line_start, row_start = RETIRED if part.is_retired else CURRENT, 0, 0
        for old, copy in moves:
            self._insert(key, side.rows_between(row_start, copy.to.row_start), line_start, row_start, state)
            self._db.execute(
                """UPDATE records SET part = :new,
                       line_start = line_start + :lines, first_line = first_line + :lines,
                       row_start = row_start + :rows, row_end = row_end + :rows, first_row = first_row + :rows
                   WHERE part = :old AND line_start >= :start AND line_start < :end""",
                {
                    "new": key,
                    "old": old,
                    "start": copy.extent.line_start,
                    "end": copy.extent.line_end,
                    "lines": copy.to.line_start - copy.extent.line_start,
                    "rows": copy.to.row_start - copy.extent.row_start,
                },
            )
            line_start, row_start = copy.to.line_end, copy.to.row_end
        self._insert(key, side.rows_between(row_start, side.end_of_rows), line_start, row_start, state)

    def _insert(
        self, part: int, rows: Iterable[tuple[int, Row]], line_start: int, row_start: int, state: int
    ) -> None:
        db = self._db
        (last,) = db.execute("SELECT coalesce(max(rowid), 0) FROM records").fetchone()
        if not db.executemany(ADD_RECORD, self._values(part, rows, line_start, row_start, state)).rowcount:
            return
        self._count(1, "rowid > ?", [last])
        db.execute(
            """INSERT OR IGNORE INTO doubtful
               SELECT source FROM records AS new WHERE rowid > ? AND +folder NOTNULL AND EXISTS (
                   SELECT 1 FROM records WHERE (source, member) = (new.source, '') AND rowid != new.rowid)""",
            [last],
        )

    def _values(
        self, part: int, rows: Iterable[tuple[int, Row]], line_start: int, row_start: int, state: int
    ) -> Iterator[tuple[Any, ...]]:
        starts: list[tuple[int, int]] = []  # of the records of the file so far
        source = ""
        for row_length, row in rows:
            if row.source != source and starts:  # the line of these members' outer file is lost
                self._doubt(source)
            source, is_file = row.source, not row.member and row.source != "" and state == CURRENT
            starts.append((line_start, row_start))
            yield (
                *(part, state if source else SUPERSEDED, self._kind(row)),
                *(line_start, row_start, row_start + row_length),
                *starts[max(0, len(starts) - 1 - row.members)],
                *(for_walk(row) if is_file else (None, None, None)),
                variant_of(row),
                short_fingerprint(row.fingerprint or "0"),
                bool(row.extra) and row.has_costly_results,
                json.dumps(row.embedded) if row.extra and row.embedded else None,
                *row[:4],
                *(row.error, row.checksum, row.cause, row.integral, row.scans, row.attempts),
                *(row.largest, row.longest, row.skipped, row.excluded, row.size, row.modified, row.changed),
                *(row.own_fields, row.permissions, row.inode, row.mode_digest, row.limits, row.length),
            )
            line_start, row_start = line_start + row.length, row_start + row_length
            if not row.member:
                starts = []
        if starts:
            self._doubt(source)

    def _doubt(self, source: str) -> None:
        self._db.execute("INSERT OR IGNORE INTO doubtful VALUES (?)", [source])

    def _kind(self, row: Row) -> int:
        if not self._kinds:
            found = self._db.execute(f"SELECT kind, {KIND_COLUMNS} FROM kinds")
            self._kinds = {tuple(columns): kind for kind, *columns in found}
        if (kind := self._kinds.get(columns := kind_of(row))) is None:
            add = f"INSERT INTO kinds ({KIND_COLUMNS}) VALUES ({', '.join('?' * len(columns))})"
            kind = self._kinds[columns] = self._db.execute(add, columns).lastrowid or 0
        return kind

    def _drop(self, part: int) -> None:
        db = self._db
        self._count(-1, "part = ?", [part])
        db.execute("INSERT INTO dropped SELECT id, source FROM records WHERE part = ? AND id != ''", [part])
        db.execute("DELETE FROM records WHERE part = ?", [part])
        db.execute("DELETE FROM parts WHERE part = ?", [part])
        self._has_dropped = True

    def _settle(self) -> None:
        """Makes the last written records of each doubtful file current, and supersedes the others."""
        db = self._db
        if self._has_dropped:
            db.execute(
                f"INSERT OR IGNORE INTO doubtful SELECT source FROM records WHERE state = {SUPERSEDED}"
            )
        # A part of format version 1 can have a file twice.
        db.execute(
            f"""INSERT INTO newest
                SELECT source, part, CASE WHEN before = part THEN its_line + 1 ELSE 0 END, line_start
                FROM (SELECT source, part, line_start, row_number() OVER by_age AS age,
                             lead(part) OVER by_age AS before, lead(line_start) OVER by_age AS its_line
                      FROM doubtful CROSS JOIN records USING (source) CROSS JOIN parts USING (part)
                      WHERE member = '' AND source != '' AND state != {RETIRED}
                      WINDOW by_age AS (PARTITION BY source ORDER BY number DESC, line_start DESC))
                WHERE age = 1"""
        )
        db.execute(
            f"""INSERT INTO flipped SELECT records.rowid
                FROM doubtful CROSS JOIN records USING (source) LEFT JOIN newest USING (source)
                WHERE state != {RETIRED} AND (state = {CURRENT}) != coalesce(
                    records.part = newest.part AND line_start BETWEEN newest.first_line AND last_line, 0)"""
        )
        self._count(-1, "rowid IN flipped", [])
        db.execute(f"UPDATE records SET state = {CURRENT + SUPERSEDED} - state WHERE rowid IN flipped")
        self._count(1, "rowid IN flipped", [])
        for table in ("doubtful", "newest", "flipped"):
            db.execute(f"DELETE FROM {table}")

    def _count(self, sign: int, condition: str, values: Sequence[object]) -> None:
        """Adds these records to the totals of their kinds, or with a `sign` of -1 subtracts them."""
        totals = self._db.execute(
            f"""SELECT count(*), sum(size), sum(skipped), sum(excluded), sum(short_fingerprint), kind
                FROM records WHERE {condition} AND state = {CURRENT} GROUP BY +kind""",
            values,
        )
        self._db.executemany(
            f"""UPDATE kinds SET records = records + {sign} * ?, bytes = bytes + {sign} * ?,
                    skipped = skipped + {sign} * ?, excluded = excluded + {sign} * ?,
                    fingerprints = fingerprints + {sign} * ?
                WHERE kind = ?""",
            totals.fetchall(),
        )


def _seal(part: Part, side_file: Entry | None) -> str:
    return f"{part.size} {side_file.size} {side_file.modified} {side_file.version}" if side_file else ""
