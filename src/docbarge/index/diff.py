"""Compares records with the index to work out which records to send and which documents to delete."""

import hashlib
import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import islice, starmap
from typing import NamedTuple

from docbarge.elastic.indices import Index
from docbarge.elastic.reader import PAGE, IndexReader, StoredDocument
from docbarge.elastic.server import Server
from docbarge.errors import UsageError
from docbarge.folder.deletions import DeletionLimit
from docbarge.folder.scratch import scratch_database
from docbarge.index import lookup
from docbarge.index.gate import Gate, Verdict, facts_of
from docbarge.index.inputs import RecordFile, RecordInput
from docbarge.index.lookup import Indexed
from docbarge.index.totals import has_totals
from docbarge.model import sections
from docbarge.model.dates import with_dates
from docbarge.model.documents import (
    Totals,
    file_path,
    fingerprint,
    short_fingerprint,
    to_documents,
    with_derived,
)
from docbarge.model.records import BadRecord, decode, display_path, normalize_line, record_id
from docbarge.model.vectors import is_unpacked

_SCHEMA = """
CREATE TABLE lines (
    file, line, id, fingerprint, content, size, path, root, restricted, PRIMARY KEY (file, line)
) WITHOUT ROWID;
CREATE TABLE withheld (id PRIMARY KEY, path, verdict) WITHOUT ROWID; -- the lines that the gate has taken out
CREATE TABLE indexed (id PRIMARY KEY, fingerprint, content, lacks_sections) WITHOUT ROWID;
CREATE TABLE sections (section_of, id, fingerprint, PRIMARY KEY (section_of, id)) WITHOUT ROWID;
CREATE TABLE seen (id, fingerprint, section_of, section_count);
CREATE TABLE needed (file, line, PRIMARY KEY (file, line)) WITHOUT ROWID;
"""

# Line number, id, fingerprint, a hash of the content (in a deep check only), roughly its size, and what the
# gate judges it by. The root is None for that of the record folder, which saves space.
Line = tuple[int, str, str, str | None, int, str, str | None, bool | None]


class Withheld(NamedTuple):
    id: str
    path: str
    verdict: Verdict
    is_indexed: bool


class IndexDiff:
    """The difference between the input's records and the index, kept in a temporary SQLite database."""

    def __init__(self, records: RecordInput) -> None:
        self.input = records
        self.gate = Gate()
        self._db = scratch_database(_SCHEMA)
        self._lengths: dict[int, int] = {}  # the number of non-blank lines in each file that is not gzipped

    def close(self) -> None:
        self._db.close()

    def load(self, refuse: Callable[[str, str], None], advance: Callable[[int], None]) -> None:
        """Reads the input. Calls `refuse` with the location and the reason for each invalid line."""
        for number, file in enumerate(self.input.files):
            if from_rows := self._from_rows(file):
                self._lengths[number] = len(from_rows)
                advance(file.size)
            lines = from_rows or self._scan(number, file, refuse, advance)
            self._db.executemany(f"INSERT INTO lines VALUES ({number:d}, ?, ?, ?, ?, ?, ?, ?, ?)", lines)
        self._db.execute("CREATE INDEX by_id ON lines (id, file, line, fingerprint, content)")

    def drop_repeats(self, report: Callable[[str, str, str], None]) -> int:
        """Keeps only the last line for each id, and returns the number of duplicates dropped.

        `report` is called with each dropped line's path and location, and the location of the line that is
        kept.
        """
        self._db.execute(
            """CREATE TABLE losers AS
               SELECT path, file, line,
                      first_value(file) OVER same AS file2, first_value(line) OVER same AS line2
               FROM lines WHERE id IN (SELECT id FROM lines GROUP BY id HAVING count(*) > 1)
               WINDOW same AS (PARTITION BY id ORDER BY file DESC, line DESC)"""
        )
        losers = "FROM losers WHERE (file, line) != (file2, line2)"
        for path, file, line, file2, line2 in self._db.execute(f"SELECT * {losers} ORDER BY file, line"):
            report(display_path(path), self._place(file, line), self._place(file2, line2))
        return self._db.execute(
            f"DELETE FROM lines WHERE (file, line) IN (SELECT file, line {losers})"
        ).rowcount

    def pass_through(self, gate: Gate) -> Counter[Verdict]:
        """Takes out the records that may not enter the index, and counts them. Call it before comparing."""
        self.gate, own_root = gate, self.input.incoming.root if self.input.incoming else ""
        query = "SELECT id, path, coalesce(root, ?), restricted FROM lines WHERE ? OR restricted IS NOT 0"
        judged = (
            (key, path, gate.verdict(path, root, None if restricted is None else bool(restricted)))
            for key, path, root, restricted in (
                () if gate.is_open else self._db.execute(query, [own_root, gate.goes_by_path])
            )
        )
        self._db.executemany(
            "INSERT INTO withheld VALUES (?, ?, ?)",
            ((key, path, verdict.value) for key, path, verdict in judged if verdict is not Verdict.PASSES),
        )
        self._db.execute("DELETE FROM lines WHERE id IN (SELECT id FROM withheld)")
        counts = self._db.execute("SELECT verdict, count(*) FROM withheld GROUP BY verdict")
        return Counter({Verdict(verdict): count for verdict, count in counts})

    def count(self) -> int:
        return self._count("lines")

    def compare(self, server: Server, index: Index | None) -> int:
        """Compares with the index as of its last refresh. Returns the number of records to send."""
        if index is None:
            return self.compare_with([])
        reader = IndexReader(server, index.name)
        documents = reader.fetch(self._ids()) if self.input.deep else ()
        return self.compare_with(self._fingerprints(reader, index), documents)

    def compare_totals(self, server: Server, index: Index) -> bool:
        """Returns whether totals show that the index holds these records and no others. Nothing is listed.

        If so, there is nothing left to send or to delete.
        """
        if self.input.deep or self.input.damage() or index.is_outdated:
            return False
        self._db.create_function("short", 1, short_fingerprint)
        query = "SELECT count(*), coalesce(sum(short(fingerprint)), 0) FROM lines"
        roots = self.input.incoming.roots(index) if self.input.incoming else None
        if not has_totals(server, index.name, roots, Totals(*self._db.execute(query).fetchone())):
            return False
        self._db.executescript("DELETE FROM indexed; DELETE FROM sections; DELETE FROM needed")
        return True

    def compare_with(
        self, pages: Iterable[Iterable[Indexed]], documents: Iterable[tuple[str, StoredDocument]] = ()
    ) -> int:
        """Like `compare`, but takes the index's contents as arguments.

        `documents` is needed only for a deep check.
        """
        for page in pages:
            self._db.executemany("INSERT INTO seen VALUES (?, ?, ?, ?)", page)
        # Insert in key order, because random inserts are slow once the table outgrows the cache.
        self._db.executescript(
            """DELETE FROM indexed;
               DELETE FROM sections;
               INSERT OR REPLACE INTO sections
                 SELECT section_of, id, fingerprint FROM seen WHERE section_of NOTNULL ORDER BY rowid;
               INSERT OR REPLACE INTO indexed
                 SELECT id, fingerprint, NULL, section_count > 1 AND section_count > 1 + (
                   SELECT count(*) FROM sections WHERE (section_of, fingerprint) = (seen.id, seen.fingerprint)
                 ) FROM seen WHERE section_of ISNULL ORDER BY id, rowid;
               DELETE FROM seen"""
        )
        digests = ((_digest(document), document_id) for document_id, document in documents)
        self._db.executemany("UPDATE indexed SET content = ? WHERE id = ?", digests)
        self._db.executescript(
            """DELETE FROM needed;
               INSERT INTO needed SELECT file, line FROM lines INDEXED BY by_id LEFT JOIN indexed USING (id)
               WHERE (lines.fingerprint, lines.content) IS NOT (indexed.fingerprint, indexed.content)
                  OR lacks_sections"""
        )
        return self._count("needed")

    def _fingerprints(self, reader: IndexReader, index: Index) -> Iterator[list[Indexed]]:
        incoming = self.input.incoming
        # Per document, a scan is several times faster than a lookup by id.
        is_scan = incoming is not None or reader.count() <= 3 * self.count()
        if is_scan:
            yield from lookup.under_roots(
                reader.server, reader.name, incoming.roots(index) if incoming else None
            )
        if not is_scan or self.input.damage():  # lines in a damaged folder may have any root, or none
            ids = self._ids()
            while page := list(islice(ids, PAGE)):
                yield lookup.of_ids(reader.server, reader.name, page)
                yield from lookup.sections_of(reader.server, reader.name, page)

    def differing(self) -> Iterator[tuple[str, str, bool, bool]]:
        """Yields (id, path, whether it has its documents, whether the fingerprints match) of each to send."""
        return self._db.execute(
            """SELECT id, path, lacks_sections IS 0, lines.fingerprint IS indexed.fingerprint
               FROM needed JOIN lines USING (file, line) LEFT JOIN indexed USING (id)"""
        )

    def is_indexed(self, document_id: str) -> bool:
        return bool(self._db.execute("SELECT 1 FROM indexed WHERE id = ?", [document_id]).fetchone())

    def passing(self) -> Iterator[tuple[str, str]]:
        """Yields the id and path of each record that belongs in the index."""
        return self._db.execute("SELECT id, path FROM lines")

    def withheld(self) -> Iterator[Withheld]:
        rows = self._db.execute("SELECT id, path, verdict, id IN (SELECT id FROM indexed) FROM withheld")
        return (Withheld(key, path, Verdict(verdict), is_indexed) for key, path, verdict, is_indexed in rows)

    def to_withdraw(self) -> Iterator[Withheld]:
        """Yields the withheld records that the index has. Unknown permissions are no reason to delete."""
        return (one for one in self.withheld() if one.is_indexed and one.verdict is not Verdict.UNKNOWN)

    def needed_lines(
        self, skip: Iterable[RecordFile] = (), least_size: int = 0
    ) -> Iterator[tuple[str, bytes]]:
        """Yields the id and line of each record to send, skipping the files in `skip`."""
        query = """SELECT line, id, fingerprint FROM needed JOIN lines USING (file, line)
                   WHERE file = ? AND size >= ? ORDER BY line"""
        skipped = {file.name for file in skip}
        for number, file in enumerate(self.input.files):
            if file.name not in skipped:
                yield from file.pick(self._db.execute(query, [number, least_size]))

    def needed_ranges(self) -> Iterator[tuple[RecordFile, list[tuple[int, int]]]]:
        """Yields each file that has records to send, with the first and last number of each run of them."""
        query = """SELECT min(line), max(line) FROM (
                       SELECT line, line - row_number() OVER (ORDER BY line) AS run
                       FROM needed WHERE file = ?)
                   GROUP BY run ORDER BY run"""
        for number, file in enumerate(self.input.files):
            if ranges := self._db.execute(query, [number]).fetchall():
                yield file, ranges

    def needs_line_of(self, least_size: int) -> bool:
        query = "SELECT 1 FROM needed JOIN lines USING (file, line) WHERE size >= ?"
        return bool(self._db.execute(query, [least_size]).fetchone())

    def wholly_needed(self) -> list[RecordFile]:
        """Returns the uncompressed files in which every line is a record to send."""
        counts = self._db.execute("SELECT file, count(*) FROM needed GROUP BY file")
        return [self.input.files[number] for number, count in counts if self._lengths.get(number) == count]

    def needed(self) -> Iterator[str]:
        """The ids of the records to send."""
        return (row[0] for row in self._db.execute("SELECT id FROM needed JOIN lines USING (file, line)"))

    def orphans(self) -> Iterator[str]:
        """Yields the ids of the archive's documents that have no record.

        The result is meaningful only if the input is a record folder, that is, if `input.incoming` is set.
        """
        query = "SELECT id FROM indexed EXCEPT SELECT id FROM lines EXCEPT SELECT id FROM withheld"
        return (row[0] for row in self._db.execute(query))

    def outdated(self) -> Iterator[str]:
        """Like `orphans`, but also yields documents whose fingerprint differs from their record's."""
        query = "SELECT id, fingerprint FROM indexed EXCEPT SELECT id, fingerprint FROM lines"
        return (row[0] for row in self._db.execute(query))

    def with_sections(self, ids: Iterable[str]) -> Iterator[Indexed]:
        """Yields these documents for deleting, each after its further sections."""
        for document_id in ids:
            query = "SELECT id, fingerprint, section_of FROM sections WHERE section_of = ?"
            yield from starmap(Indexed, self._db.execute(query, [document_id]))
            yield Indexed(document_id, "")

    def stray_sections(self) -> list[Indexed]:
        """Returns the further sections that are left from a text that has since changed or gone."""
        query = """SELECT sections.id, sections.fingerprint, section_of
                   FROM sections LEFT JOIN indexed ON indexed.id = section_of
                   WHERE sections.fingerprint IS NOT indexed.fingerprint
                     AND (? OR section_of IN (SELECT id FROM lines UNION ALL SELECT id FROM withheld))"""
        return list(starmap(Indexed, self._db.execute(query, [self.input.incoming is not None])))

    def holds_back_orphans(self, index: Index, limit: DeletionLimit) -> bool:
        """Whether the orphans must be kept, because deleting them may be a mistake."""
        records = self.input
        if records.incoming is None or records.damage():
            return True
        # Extraction has already applied the deletion limit to this record folder. The limit is needed here
        # only for documents from another record folder, which extraction does not know about.
        if all(map(records.incoming.is_listed_as, records.incoming.covered(index))):
            return False
        orphans = sum(1 for _ in self.orphans())
        unseen = bool(orphans and records.published and not records.published.complete and not limit.force)
        return unseen or limit.holds_back(orphans, self._count("indexed"))

    def describe(self, document_id: str) -> tuple[str, str]:
        """Returns a record's location (file and line) and its path."""
        query = "SELECT file, line, path FROM lines WHERE id = ?"
        found = self._db.execute(query, [document_id]).fetchone()
        return (self._place(*found[:2]), display_path(found[2])) if found else (f"document {document_id}", "")

    def _from_rows(self, file: RecordFile) -> list[Line]:
        """Returns a part's lines as its side file describes them, or none if the part itself must be read."""
        folder, lines = self.input.folder, list[Line]()
        rows = folder.side_rows(file.part) if folder and file.part and not self.input.deep else None
        for number, row in enumerate(rows or (), 1):
            if not (row.member or row.permissions):  # only its line tells whether they are known
                return []
            lines.append((number, row.id, row.fingerprint, None, row.longest, row.path, None, row.restricted))
        return lines

    def _scan(
        self, index: int, file: RecordFile, refuse: Callable[[str, str], None], advance: Callable[[int], None]
    ) -> Iterator[Line]:
        root, length, size = "", 0, 0
        for number, raw in enumerate(file.raw_lines(), 1):
            line = normalize_line(raw)
            advance(max(0, min(len(raw), file.size - size)))  # a gzipped file expands past `file.size`
            size += len(raw)
            if not line.strip():
                continue
            length += 1
            try:
                record = decode(line)
                content = _digest(_as_stored(line)) if self.input.deep else None
                # A full record that is truncated within its text looks like a valid three-column record.
                if not record.meta and not raw.endswith(b"\n") and root and record.path.startswith(root):
                    raise BadRecord("the file ends in the middle of this record")
            except BadRecord as error:
                if number == 1 and line.startswith(b"%PDF-"):
                    raise UsageError(
                        f"{file.label} is a PDF. Load its folder with `docbarge ingest`."
                    ) from None
                old_mac = "; it holds CR, and only LF ends a line" if b"\r" in raw.rstrip(b"\r\n") else ""
                refuse(self._place(index, number), f"{error}{old_mac}")
                continue
            root = str(record.meta.get("root", ""))
            facts = facts_of(record.meta, file_path(record))
            yield number, record_id(record), fingerprint(line), content, len(line), *facts
        if size == file.size:
            self._lengths[index] = length

    def _ids(self) -> Iterator[str]:
        query = "SELECT id FROM lines UNION SELECT id FROM withheld ORDER BY id"
        return (row[0] for row in self._db.execute(query))

    def _place(self, file: int, line: int) -> str:
        return f"{self.input.files[file].label}, line {line}"

    def _count(self, table: str) -> int:
        return int(self._db.execute(f"SELECT count(*) FROM {table}").fetchone()[0])


def _as_stored(line: bytes) -> StoredDocument:
    """Returns a record's document as `IndexReader.fetch` would."""
    first, *further = (json.loads(document.source) for document in to_documents(line))
    return sections.joined(first, (section["text"] for section in further)) if further else first


def _digest(source: StoredDocument) -> str:
    # A document of format version 1 lacks the derived fields. Those that a document has are taken as stored.
    completed = with_derived(source) | with_dates(source)
    completed = {name: value for name, value in completed.items() if not is_unpacked(name)}
    return hashlib.sha256(json.dumps(completed, sort_keys=True).encode()).hexdigest()[:32]
