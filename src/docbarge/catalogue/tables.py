"""The questions that a run asks about a record folder's rows."""

import sqlite3
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from docbarge.catalogue.file import CatalogueFile, claim_file
from docbarge.catalogue.schema import (
    CURRENT,
    KIND_COLUMNS,
    ROW_COLUMNS,
    SCHEMA,
    SUPERSEDED,
    VERSION,
    as_row,
    example_of,
)
from docbarge.catalogue.sync import TEMPORARY_TABLES, SaveSideFile, Sync
from docbarge.errors import DocbargeError
from docbarge.folder.layout import STAGED, Part, RecordFolder
from docbarge.folder.rows import Extent, Row
from docbarge.folder.writer import Copy
from docbarge.model.documents import Totals

# It is asked of one row for each kind, so it may look only at the fields that `example_of` sets.
KindTest = Callable[[Row], object]


class RecordKind(NamedTuple):
    """The current records that have the same status, type, versions and so on."""

    key: int
    example: Row
    records: int
    bytes: int
    skipped: int
    excluded: int
    fingerprints: int


@contextmanager
def open_catalogue(folder: RecordFolder | None, *, anew: bool = False) -> Iterator["Catalogue"]:
    """Opens a record folder's catalogue, or without a folder an empty one. Call `sync` before you ask it."""
    with claim_file(folder.store.place if folder else None) as path:
        if anew:
            path.unlink(missing_ok=True)
        try:
            with closing(CatalogueFile(path, SCHEMA, VERSION)) as file:
                yield Catalogue(folder, file)
        except sqlite3.DatabaseError as error:
            path.unlink(missing_ok=True)
            raise DocbargeError(
                f"the catalogue {path} or a temporary file failed: {error}. Nothing is lost. Check that "
                "there is room on the disk, and run the same command again."
            ) from error


class Catalogue:
    """The rows of a record folder's parts. Only `sync` changes them.

    A `source` is an outer file's recorded path, encoded by `encode_path`.
    """

    def __init__(self, folder: RecordFolder | None, file: CatalogueFile) -> None:
        self.folder, self.file = folder, file
        self._kinds: list[RecordKind] | None = None
        self._parts: Sequence[Part] | None = None  # those of the last `sync`
        self._knows_dropped = False

    @property
    def db(self) -> sqlite3.Connection:
        return self.file.db

    @property
    def path(self) -> Path:
        return self.file.path

    def sync(
        self, parts: Sequence[Part], copies: Sequence[Copy] = (), save: SaveSideFile | None = None
    ) -> None:
        """Makes the catalogue hold just these parts. A rebuilt side file is passed to `save`."""
        if not self.file.is_intact():
            self.file.start_again()
            self._knows_dropped, self._parts = False, None
        if self.folder and parts != self._parts:
            with self._changing() as sync:
                sync.match(self.folder, parts, copies, save)
            self._parts = parts

    def add(self, rows: Iterable[Row]) -> None:
        """Counts records that go to a stream."""
        with self._changing() as sync:
            sync.add(rows)

    @contextmanager
    def _changing(self) -> Iterator[Sync]:
        self._kinds = None
        self.db.executescript(TEMPORARY_TABLES)
        with self.file.transaction():
            yield Sync(self.db)

    # Counts.

    def kinds(self, test: KindTest = bool) -> list[RecordKind]:
        if self._kinds is None:
            query = f"""SELECT kind, records, bytes, skipped, excluded, fingerprints, {KIND_COLUMNS}
                        FROM kinds WHERE records"""
            self._kinds = [
                RecordKind(one[0], example_of(one[6:]), *one[1:6]) for one in self.db.execute(query)
            ]
        return [kind for kind in self._kinds if test(kind.example)]

    def count(self, test: KindTest = bool) -> int:
        return sum(kind.records for kind in self.kinds(test))

    def count_files(self, test: KindTest = bool) -> int:
        return self.count(lambda row: not row.member and test(row))

    def count_files_since(self, number: int) -> int:
        """Counts the files in the part with this number, and in later ones."""
        query = f"""SELECT count(*) FROM parts CROSS JOIN records USING (part)
                    WHERE number >= ? AND state = {CURRENT} AND +member = ''"""
        return int(self.db.execute(query, [number]).fetchone()[0])

    def count_by(self, key: Callable[[Row], str], test: KindTest = bool) -> Counter[str]:
        counts = Counter[str]()
        for kind in self.kinds(test):
            counts[key(kind.example)] += kind.records
        return counts

    def totals(self, *, restricted: bool) -> Totals:
        kinds = self.kinds(lambda row: row.restricted == restricted)
        return Totals(sum(kind.records for kind in kinds), sum(kind.fingerprints for kind in kinds))

    # Current records.

    def file_row(self, source: str) -> Row | None:
        return next(self._rows("(source, member) = (?, '')", [source]), None)

    def members(self, source: str) -> Iterator[Row]:
        return self._rows("source = ? AND member > ''", [source])

    def records_of(self, source: str) -> Iterator[Row]:
        return self._rows("source = ?", [source])

    def fingerprints(self, source: str) -> set[str]:
        query = f"SELECT fingerprint FROM records WHERE source = ? AND state = {CURRENT}"
        return {fingerprint for (fingerprint,) in self.db.execute(query, [source])}

    def count_members(self, source: str) -> int:
        query = f"SELECT count(*) FROM records WHERE source = ? AND member > '' AND state = {CURRENT}"
        return int(self.db.execute(query, [source]).fetchone()[0])

    def records(self, test: KindTest, order: str = "NULL", limit: int = -1) -> Iterator[Row]:
        """Returns the records whose kind passes the test. `order` is in SQL."""
        return self._rows(f"{self._is_of_kind(test)} ORDER BY {order} LIMIT {limit:d}")

    def files(self, test: KindTest) -> Iterator[Row]:
        return self.records(lambda row: not row.member and test(row))

    def staged_files(self) -> Iterator[Row]:
        staged = self.db.execute("SELECT part FROM parts WHERE folder = ?", [STAGED]).fetchall()
        return (row for part in staged for row in self._rows("part = ? AND +member = ''", part))

    def with_copy(self, test: KindTest, copy: KindTest) -> Iterator[Row]:
        """Returns the records that pass `test`, and have the same content as one that passes `copy`."""
        if not self.kinds(test):
            return iter(())
        copies = f"SELECT checksum FROM records WHERE {self._is_of_kind(copy)} AND state = {CURRENT}"
        return self._rows(f"{self._is_of_kind(test)} AND checksum != '' AND +checksum IN ({copies})")

    def _is_of_kind(self, test: KindTest) -> str:
        return f"records.kind IN ({', '.join(str(kind.key) for kind in self.kinds(test))})"

    def _rows(self, condition: str, values: Sequence[object] = ()) -> Iterator[Row]:
        query = f"SELECT {ROW_COLUMNS} FROM records CROSS JOIN kinds USING (kind) WHERE +state = {CURRENT}"
        return map(as_row, self.db.execute(f"{query} AND {condition}", values))

    # Own fields. With a manifest, each file has a version of its own, so no kind can stand for them.

    def unchecked_fields(self, version: str) -> Iterator[tuple[str, str]]:
        """Returns the source and `own_fields` of each file whose part is not known to have this version."""
        query = f"""SELECT source, own_fields FROM parts CROSS JOIN records USING (part)
                    WHERE fields IS NOT ? AND state = {CURRENT} AND +member = ''"""
        return self.db.execute(query, [version])

    def note_fields(self, version: str) -> None:
        with self.file.transaction():
            self.db.execute("UPDATE parts SET fields = ?1 WHERE fields IS NOT ?1", [version])

    # Parts.

    def part_of(self, source: str) -> str:
        """Returns the name of the part that has a file's current records."""
        query = f"""SELECT parts.name FROM records JOIN parts USING (part)
                    WHERE (source, member) = (?, '') AND state = {CURRENT}"""
        return next((name for (name,) in self.db.execute(query, [source])), "")

    def parts_with_superseded(self) -> set[str]:
        query = f"SELECT name FROM parts WHERE part IN (SELECT part FROM records WHERE state = {SUPERSEDED})"
        return {name for (name,) in self.db.execute(query)}

    def extents(self, part: Part, sources: Collection[str]) -> list[tuple[Extent, str, bool]]:
        """Returns where a part has records that are not current, or that belong to these files.

        Each comes with its source, which is empty unless it is current, and with whether it holds results of
        a costly enricher.
        """
        query = f"""SELECT line_start, line_start + length, row_start, row_end,
                           CASE state WHEN {CURRENT} THEN source ELSE '' END, has_results
                    FROM records"""
        in_part = "part = (SELECT part FROM parts WHERE name = ?)"
        state = f"state != {CURRENT}" if part.is_retired else f"state = {SUPERSEDED}"
        found = self.db.execute(f"{query} WHERE {state} AND {in_part}", [part.name]).fetchall()
        for source in sources:
            of_file = f"{query} WHERE source = ? AND state = {CURRENT} AND +{in_part}"
            found += self.db.execute(of_file, [source, part.name])
        return [(Extent(*one[:4]), one[4], one[5]) for one in sorted(found)]

    def watch_dropped(self) -> None:
        """Starts to note the ids of the records that leave the catalogue."""
        with self._changing():
            self.db.execute("DELETE FROM dropped")
        self._knows_dropped = True

    def lost_ids(self, limit: int) -> list[str] | None:
        """Returns the ids that have lost their record since `watch_dropped`, or None if that is not known."""
        query = f"""SELECT id FROM dropped EXCEPT
                    SELECT id FROM records WHERE source IN (SELECT source FROM dropped) AND +state = {CURRENT}
                    LIMIT ?"""
        return [one for (one,) in self.db.execute(query, [limit])] if self._knows_dropped else None
