"""The differences between documents, kept in scratch space so that they can be listed in order."""

import pickle
from collections import Counter
from collections.abc import Iterator

from docbarge.parts.scratch import scratch_database
from docbarge.search.compare.result import DocumentDifference, MismatchKind

_SCHEMA = """
    CREATE TABLE findings (kind TEXT, loss REAL, file TEXT, key TEXT, difference BLOB);
    CREATE INDEX in_order ON findings (kind, loss DESC, file, key);
    PRAGMA cache_size = -8192;
"""


class Mismatches:
    def __init__(self) -> None:
        self.counts: Counter[MismatchKind] = Counter()
        self.fields: Counter[str] = Counter()
        self._database = scratch_database(_SCHEMA)

    def close(self) -> None:
        self._database.close()

    def add(self, difference: DocumentDifference) -> None:
        self.counts[difference.kind] += 1
        # By the outer name only: `meta` may have any number of keys.
        self.fields.update({one.field.partition(".")[0] for one in difference.fields})
        words = difference.words
        loss = words.lost / words.in_a if words and words.lost else 0
        row = (difference.kind.value, loss, difference.file, difference.key, pickle.dumps(difference))
        self._database.execute("INSERT INTO findings VALUES (?,?,?,?,?)", row)

    def listed(self, of_each_kind: int | None = None) -> Iterator[DocumentDifference]:
        """By kind. Texts that lost the largest share of their words come first, and the rest by file."""
        query = "SELECT difference FROM findings WHERE kind = ? ORDER BY loss DESC, file, key LIMIT ?"
        for kind in MismatchKind:
            rows = self._database.execute(query, (kind.value, -1 if of_each_kind is None else of_each_kind))
            yield from (pickle.loads(row[0]) for row in rows)
