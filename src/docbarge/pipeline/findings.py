"""The results of `verify`, stored in a scratch database, and the CSV report that is made from them."""

import csv
import io
import tempfile
from collections.abc import Iterable, Iterator

from docbarge.errors import UsageError
from docbarge.folder.rows import Row
from docbarge.folder.scratch import scratch_database
from docbarge.model.differences import Difference, DifferenceKind, Needs
from docbarge.model.records import Status, display_path
from docbarge.spreadsheets import as_cell
from docbarge.storage.store import Store
from docbarge.text import escaped

_SCHEMA = """
CREATE TABLE files (path, id, status, error, PRIMARY KEY (path, id)) WITHOUT ROWID;
CREATE TABLE differences (path, kind, detail, needs, PRIMARY KEY (path, kind, detail)) WITHOUT ROWID;
"""
_COLUMNS = ("path", "status", "reason", "difference", "detail")


class Findings:
    """Collects the status of each recorded file and the differences that `verify` finds."""

    def __init__(self) -> None:
        self._db = scratch_database(_SCHEMA)

    def close(self) -> None:
        self._db.close()

    def add_records(self, rows: Iterable[Row]) -> None:
        known = ((row.path, row.id, row.status, row.error) for row in rows if row.source)
        self._db.executemany("INSERT OR REPLACE INTO files VALUES (?, ?, ?, ?)", known)

    def add(self, differences: Iterable[Difference]) -> set[Needs | None]:
        """Adds differences. Returns the set of their `needs`, which is empty if there were none."""
        seen = set()
        for found in differences:
            seen.add(found.needs)
            row = (found.path, found.kind.value, found.detail, found.needs and found.needs.value)
            self._db.execute("INSERT OR IGNORE INTO differences VALUES (?, ?, ?, ?)", row)
        return seen

    def statuses(self) -> dict[str, int]:
        counts = dict(self._db.execute("SELECT status, count(*) FROM files GROUP BY status"))
        return {status.value: counts[status] for status in Status if status in counts}

    def counts(self) -> dict[str, int]:
        counts = dict(self._db.execute("SELECT kind, count(*) FROM differences GROUP BY kind"))
        return {kind.value: counts[kind] for kind in DifferenceKind if kind in counts}

    def differences(self) -> Iterator[Difference]:
        """Yields the differences, ordered by kind and path, with the paths in display form."""
        for kind in DifferenceKind:
            query = "SELECT path, detail, needs FROM differences WHERE kind = ? ORDER BY path"
            for path, detail, needs in self._db.execute(query, [kind.value]):
                yield Difference(kind, display_path(path), detail, needs and Needs(needs))

    def write_report(self, store: Store) -> None:
        rows = self._db.execute(
            """SELECT path, status, error, group_concat(kind, ' + '), group_concat(detail, ' + ')
               FROM (SELECT path FROM files UNION SELECT path FROM differences)
               LEFT JOIN files USING (path) LEFT JOIN differences USING (path)
               GROUP BY path, id ORDER BY path"""
        )
        # The byte order mark makes Excel read UTF-8.
        with tempfile.TemporaryFile() as spool, io.TextIOWrapper(spool, "utf-8-sig", newline="") as text:
            report = csv.writer(text, quoting=csv.QUOTE_ALL)
            report.writerow(_COLUMNS)
            report.writerows([_cell(display_path(path)), *map(_cell, rest)] for path, *rest in rows)
            text.flush()
            store.write("", spool)


def check_report_place(store: Store) -> None:
    """Raises unless the report's file is new, empty or an earlier report."""
    if (entry := store.entry()) is None:
        return
    if not (entry.is_folder or entry.is_special):
        with store.open("") as file:
            if not entry.size or b'"path","status","reason"' in file.read(40):
                return
    raise UsageError(f"{store.place} exists, and is not a report of verify. Name a new file.")


def _cell(value: str | None) -> str:
    return as_cell(escaped(value or ""))
