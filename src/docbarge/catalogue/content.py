"""Finding where a content's records are, by its checksum. Workers do that, here or on an executor."""

import sqlite3
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from docbarge.errors import DocbargeError
from docbarge.folder.layout import Part

_POSITION = "part, line_start, row_start, first_line, first_row"
_FOUND = """SELECT variant, number, parts.name, parts.size, parts.folder,
                   line_start, row_start, first_line, first_row
            FROM records CROSS JOIN parts USING (part) WHERE seal != ''"""

Offsets = tuple[int, int]  # in a part, and in its side file


class RecordPosition(NamedTuple):
    part: Part
    own: Offsets
    first: Offsets  # of the document's first member, or else its own


class ContentIndex:
    """Reads a catalogue, or the copy that `write_snapshot` made. Neither may change meanwhile."""

    def __init__(self, path: str) -> None:
        try:
            self._db = sqlite3.connect(f"{Path(path).as_uri()}?immutable=1&mode=ro", uri=True)
        except sqlite3.DatabaseError:
            raise DocbargeError(f"{path} was deleted while it was in use") from None

    def close(self) -> None:
        self._db.close()

    def find(self, checksum: str, document_id: str) -> list[RecordPosition]:
        """Returns one record for each way in which the content was read.

        If a reading may depend on the path, the document's own record comes first.
        """
        found, variant = [], -(1 << 40)
        following = f"{_FOUND} AND checksum = ? AND variant > ? ORDER BY variant LIMIT 1"
        while one := self._db.execute(following, [checksum, variant]).fetchone():
            found.append(one)
            variant = one[0]
        if found and found[0][0] < 0:
            own = f"{_FOUND} AND id = ? AND variant < 0 AND +checksum = ?"
            found = [*self._db.execute(own, [document_id, checksum]), *found]
        return [RecordPosition(Part(*one[1:5]), one[5:7], one[7:]) for one in found]


def write_snapshot(catalogue: str, snapshot: Path) -> None:
    """Copies what a `ContentIndex` needs, which is a small share of a catalogue. It has no paths."""
    with closing(sqlite3.connect(snapshot)) as db:
        db.execute("ATTACH ? AS whole", [catalogue])
        db.executescript(
            f"""PRAGMA journal_mode = OFF;
                CREATE TABLE parts (part INTEGER PRIMARY KEY, name, number, folder, size, seal);
                INSERT INTO parts SELECT part, name, number, folder, size, seal FROM whole.parts;
                CREATE TABLE records (checksum, variant, id, {_POSITION}, PRIMARY KEY (checksum, variant, id))
                    WITHOUT ROWID;
                INSERT OR IGNORE INTO records
                    SELECT checksum, variant, CASE WHEN variant < 0 THEN id ELSE '' END, {_POSITION}
                    FROM whole.records WHERE variant NOTNULL ORDER BY checksum, variant;
                CREATE INDEX by_id ON records (id) WHERE variant < 0"""
        )
