"""The records against the index: what to send, and what to delete."""

import hashlib
import json
from collections.abc import Callable, Iterable, Iterator
from itertools import islice

from docbarge.documents import file_path, fingerprint, to_document
from docbarge.elastic.indices import Index
from docbarge.elastic.reader import PAGE, IndexReader, StoredDocument
from docbarge.elastic.server import Server
from docbarge.errors import UsageError
from docbarge.index import lookup
from docbarge.index.inputs import RecordFile, RecordInput
from docbarge.parts.deletions import DeletionLimit
from docbarge.parts.scratch import scratch_database
from docbarge.records import BadRecord, decode, display_path, record_id, tidy

_SCHEMA = """
CREATE TABLE lines (file, line, id, fingerprint, path, content, PRIMARY KEY (file, line)) WITHOUT ROWID;
CREATE TABLE indexed (id PRIMARY KEY, fingerprint, content) WITHOUT ROWID;
CREATE TABLE seen (id, fingerprint);
CREATE TABLE needed (file, line, PRIMARY KEY (file, line)) WITHOUT ROWID;
"""

Line = tuple[int, str, str, str, str | None]  # number, id, fingerprint, path, and the content's hash if deep


class IndexDiff:
    def __init__(self, records: RecordInput) -> None:
        self.input = records
        self._db = scratch_database(_SCHEMA)
        self._lengths: dict[int, int] = {}  # lines that are not blank, in each file that is not gzipped

    def close(self) -> None:
        self._db.close()

    def load(self, refuse: Callable[[str, str], None], advance: Callable[[int], None]) -> None:
        """Take in the input's lines. `refuse` gets the place of each one that is not a record, and why."""
        for number, file in enumerate(self.input.files):
            folder = self.input.folder
            rows = folder.side_rows(file.part) if folder and file.part and not self.input.deep else None
            lines: Iterable[Line]
            if rows is None:
                lines = self._scan(number, file, refuse, advance)
            else:
                lines = ((n, row.id, row.fingerprint, row.path, None) for n, row in enumerate(rows, 1))
                advance(file.size)
            taken = self._db.executemany(f"INSERT INTO lines VALUES ({number:d}, ?, ?, ?, ?, ?)", lines)
            if rows is not None:
                self._lengths[number] = taken.rowcount
        self._db.execute("CREATE INDEX by_id ON lines (id, file, line, fingerprint, content)")

    def drop_repeats(self, report: Callable[[str, str, str], None]) -> int:
        """The last line with an id wins it. `report` gets each loser's path and place, and the winner's."""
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

    def count(self) -> int:
        return self._count("lines")

    def compare(self, server: Server, index: Index | None) -> int:
        """Look at the index as of its last refresh. Gives the number of records to send."""
        if index is None:
            return self.compare_with([])
        reader = IndexReader(server, index.name)
        documents = reader.fetch(self._ids()) if self.input.deep else ()
        return self.compare_with(self._fingerprints(reader, index), documents)

    def compare_with(
        self, fingerprints: Iterable[dict[str, str]], documents: Iterable[tuple[str, StoredDocument]] = ()
    ) -> int:
        """As `compare`, given the index's fingerprints in pages by id, and for a deep check its documents."""
        for page in fingerprints:
            self._db.executemany("INSERT INTO seen VALUES (?, ?)", page.items())
        # In order, since a table that outgrows the cache is slow to fill at random.
        self._db.executescript(
            """DELETE FROM indexed;
               INSERT OR REPLACE INTO indexed SELECT id, fingerprint, NULL FROM seen ORDER BY id, rowid;
               DELETE FROM seen"""
        )
        digests = ((_digest(document), document_id) for document_id, document in documents)
        self._db.executemany("UPDATE indexed SET content = ? WHERE id = ?", digests)
        self._db.executescript(
            """DELETE FROM needed;
               INSERT INTO needed SELECT file, line FROM lines INDEXED BY by_id LEFT JOIN indexed USING (id)
               WHERE (lines.fingerprint, lines.content) IS NOT (indexed.fingerprint, indexed.content)"""
        )
        return self._count("needed")

    def _fingerprints(self, reader: IndexReader, index: Index) -> Iterator[dict[str, str]]:
        incoming = self.input.incoming
        # A scan is several times quicker for each document than asking by id.
        is_scan = incoming is not None or reader.count() <= 3 * self.count()
        if is_scan:
            yield from lookup.under_roots(
                reader.server, reader.name, incoming.roots(index) if incoming else None
            )
        if not is_scan or self.input.damage():  # lines from elsewhere may have any root, or none
            ids = self._ids()
            while page := list(islice(ids, PAGE)):
                yield lookup.of_ids(reader.server, reader.name, page)

    def differing(self) -> Iterator[tuple[str, bool, bool]]:
        """For each record to send: its path, whether it has a document, and if the fingerprints agree."""
        return self._db.execute(
            """SELECT path, indexed.id IS NOT NULL, lines.fingerprint IS indexed.fingerprint
               FROM needed JOIN lines USING (file, line) LEFT JOIN indexed USING (id)"""
        )

    def paths(self) -> Iterator[str]:
        return (row[0] for row in self._db.execute("SELECT path FROM lines"))

    def needed_lines(self, but: Iterable[RecordFile] = ()) -> Iterator[tuple[str, bytes]]:
        """The id and line of each record to send, except those of some files."""
        query = "SELECT line, id FROM needed JOIN lines USING (file, line) WHERE file = ? ORDER BY line"
        skipped = {file.name for file in but}
        for number, file in enumerate(self.input.files):
            if file.name not in skipped:
                yield from file.pick(self._db.execute(query, [number]))

    def wholly_needed(self) -> list[RecordFile]:
        """The plain files in which every line is a record to send."""
        counts = self._db.execute("SELECT file, count(*) FROM needed GROUP BY file")
        return [self.input.files[number] for number, count in counts if self._lengths.get(number) == count]

    def needed(self) -> Iterator[str]:
        """The ids of the records to send."""
        return (row[0] for row in self._db.execute("SELECT id FROM needed JOIN lines USING (file, line)"))

    def orphans(self) -> Iterator[str]:
        """The ids of the claimed documents that have no record. Ask only if the input has a claim."""
        return (row[0] for row in self._db.execute("SELECT id FROM indexed EXCEPT SELECT id FROM lines"))

    def outdated(self) -> Iterator[str]:
        """As `orphans`, with the documents that were made from another record."""
        query = "SELECT id, fingerprint FROM indexed EXCEPT SELECT id, fingerprint FROM lines"
        return (row[0] for row in self._db.execute(query))

    def holds_back_orphans(self, index: Index, limit: DeletionLimit) -> bool:
        records = self.input
        if records.incoming is None or records.damage():
            return True
        # Extraction guards its own deletions. It knows nothing of documents from another record folder.
        if all(map(records.incoming.is_listed_as, records.incoming.covered(index))):
            return False
        orphans = sum(1 for _ in self.orphans())
        unseen = bool(orphans and records.published and not records.published.complete and not limit.force)
        return unseen or limit.holds_back(orphans, self._count("indexed"))

    def describe(self, document_id: str) -> tuple[str, str]:
        """A record's place and path."""
        query = "SELECT file, line, path FROM lines WHERE id = ?"
        found = self._db.execute(query, [document_id]).fetchone()
        return (self._place(*found[:2]), display_path(found[2])) if found else (f"document {document_id}", "")

    def _scan(
        self, index: int, file: RecordFile, refuse: Callable[[str, str], None], advance: Callable[[int], None]
    ) -> Iterator[Line]:
        root, length, size = "", 0, 0
        for number, raw in enumerate(file.raw_lines(), 1):
            line = tidy(raw)
            advance(max(0, min(len(raw), file.size - size)))  # gzip gives more than the file's size
            size += len(raw)
            if not line.strip():
                continue
            length += 1
            try:
                record = decode(line)
                content = _digest(json.loads(to_document(line).source)) if self.input.deep else None
                # A full record that is cut in its text looks like one of three columns.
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
            path = str(record.meta.get("exact_path") or file_path(record))
            yield number, record_id(record), fingerprint(line), path, content
        if size == file.size:
            self._lengths[index] = length

    def _ids(self) -> Iterator[str]:
        return (row[0] for row in self._db.execute("SELECT id FROM lines ORDER BY id"))

    def _place(self, file: int, line: int) -> str:
        return f"{self.input.files[file].label}, line {line}"

    def _count(self, table: str) -> int:
        return int(self._db.execute(f"SELECT count(*) FROM {table}").fetchone()[0])


def _digest(source: StoredDocument) -> str:
    return hashlib.sha256(json.dumps(source, sort_keys=True).encode()).hexdigest()[:32]
