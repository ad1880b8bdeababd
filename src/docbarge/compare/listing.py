"""Lists the documents of both sides in a temporary database, and fetches them in pages."""

import hashlib
import sqlite3
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from typing import NamedTuple

from docbarge.compare.result import Key
from docbarge.compare.side import NAMING_FIELDS, Side, file_of
from docbarge.elastic.reader import PageSize, StoredDocument
from docbarge.folder.scratch import scratch_database
from docbarge.report import Reporter

_PAGE = 5000
# `lot` is a hash of the key, so sorting by it gives a random order that depends only on the keys.
_SCHEMA = """
    CREATE TABLE entries (
        lot INTEGER, key TEXT, side INTEGER, part TEXT, id TEXT, file TEXT,
        PRIMARY KEY (lot, key, side, part, id)
    ) WITHOUT ROWID;
"""
_COLUMNS = "key, side, part, id, file"

_MOST_HITS = 10_000

_SourcesByKey = dict[tuple[str, str], StoredDocument]


class ListingEntry(NamedTuple):
    key: str
    side: int  # 0 for A, 1 for B
    part: str  # the concrete index
    id: str
    file: str


class Listing:
    """The key, id and file of every document on both sides.

    It is filled on first use, because a comparison of queries alone may never need it.
    """

    def __init__(self, sides: tuple[Side, Side], key: Key, reporter: Reporter) -> None:
        self.sides, self._key, self._reporter = sides, key, reporter
        self._database = scratch_database(_SCHEMA)
        self._filled = False

    def close(self) -> None:
        self._database.close()

    def shuffled(self) -> Iterator[ListingEntry]:
        """Yields all entries in random order, keeping those with the same key together."""
        return map(ListingEntry._make, self._ask(f"SELECT {_COLUMNS} FROM entries ORDER BY lot, key"))

    def sample(self, side: int, count: int) -> Iterator[ListingEntry]:
        query = f"SELECT {_COLUMNS} FROM entries WHERE side = ? ORDER BY lot, key LIMIT ?"
        return map(ListingEntry._make, self._ask(query, side, count))

    def ids_of(self, side: int, files: Iterable[str]) -> list[str]:
        self._ask("CREATE INDEX IF NOT EXISTS by_file ON entries (file)")
        query = "SELECT id FROM entries WHERE file = ? AND side = ?"
        return [row[0] for file in files for row in self._ask(query, file, side)]

    def _ask(self, query: str, *values: object) -> sqlite3.Cursor:
        if not self._filled:
            self._fill()
            self._filled = True
        return self._database.execute(query, values)

    def _fill(self) -> None:
        total = sum(side.summary.documents for side in self.sides)
        with self._reporter.step("Listing", "documents", total) as progress:
            for number, side in enumerate(self.sides):
                for hits in side.index_reader.scan({"_source": NAMING_FIELDS, "size": _PAGE}):
                    rows = []
                    for hit in hits:
                        file = file_of(hit)
                        key = file if self._key is Key.FILE else hit["_id"]
                        rows.append((shuffle_key(key), key, number, hit["_index"], hit["_id"], file))
                    # A scan that starts over gives hits twice.
                    self._database.executemany("INSERT OR IGNORE INTO entries VALUES (?,?,?,?,?,?)", rows)
                    progress.advance(len(hits))


def shuffle_key(text: str) -> int:
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=6).digest())


def fetch(
    sides: tuple[Side, Side], entries: Iterator[ListingEntry]
) -> Iterator[tuple[ListingEntry, StoredDocument]]:
    """Yields each entry with its document, in order. Documents deleted since the listing are skipped."""
    readers = ThreadPoolExecutor(len(sides))

    def order(size: int) -> tuple[list[ListingEntry], list[Future[_SourcesByKey]]]:
        page = list(islice(entries, size))
        ids = ([entry.id for entry in page if entry.side == number] for number in range(len(sides)))
        return page, [readers.submit(_read, *wanted) for wanted in zip(sides, ids, strict=True)]

    try:
        size = PageSize()
        page, replies = order(size.next)
        while page:
            found = [reply.result() for reply in replies]
            size.learn(source for sources in found for source in sources.values())
            # The servers read the next page while this one is compared.
            arrived, (page, replies) = page, order(size.next)
            for entry in arrived:
                if (source := found[entry.side].pop((entry.part, entry.id), None)) is not None:
                    yield entry, source
    finally:
        readers.shutdown(wait=False, cancel_futures=True)


def _read(side: Side, ids: list[str]) -> _SourcesByKey:
    if not ids:
        return {}
    # A search, not a multi-get, so that aliases, their filters and custom routing all work.
    size = min(len(ids) * len(side.indices), _MOST_HITS)
    body = {"query": {"ids": {"values": ids}}, "size": size, "sort": ["_doc"], "track_total_hits": False}
    # filter_path is not used: the server would parse every source to apply it, which costs 50% more.
    hits = side.search(body)["hits"]["hits"]
    return {(hit["_index"], hit["_id"]): side.index_reader.whole(hit) for hit in hits}
