"""Every hit of any number of queries. The hits are kept in a scratch database, so memory does not grow."""

import json
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import Any, TypeVar

from docbarge.elastic.reader import RawHit, StoredDocument
from docbarge.folder.scratch import scratch_database
from docbarge.model.vectors import EITHER_FORM, PACKED, without_vectors
from docbarge.query.tree import Every
from docbarge.search.highlight.fetch import Marked, batches, highlighted
from docbarge.search.highlight.hits import PAGE_FIELDS, page_at, passage
from docbarge.search.scope import Scope
from docbarge.search.translate.long_texts import hit_options, matching_sections, value_of
from docbarge.search.translate.prepared import Marking, Search

_SCHEMA = """
CREATE TABLE hits (query, path, concrete, id, hit, PRIMARY KEY (query, path, concrete, id)) WITHOUT ROWID
"""
_LARGE = ["text", "meta", "headings", "page_*", "section_*", EITHER_FORM]
_FEW = 2000  # this many hits take one request, where a scan takes three
_AT_ONCE = 3  # requests, so that the server and this process work at the same time

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


@dataclass(frozen=True)
class Found:
    index: str
    id: str
    fields: StoredDocument
    concrete: str  # the index behind the name


@dataclass(frozen=True)
class Matches:
    """Where a query matches in one document's text."""

    count: int
    is_cut: bool  # there may be more
    pages: list[str]  # numbers, or the names of sheets
    snippet: str


class AllHits:
    """Each query has the number that it was added under. Hits are listed in order of path."""

    def __init__(self, scope: Scope) -> None:
        self._scope, self._database = scope, scratch_database(_SCHEMA)
        self.queries: dict[int, Every] = {}

    def close(self) -> None:
        self._database.close()

    def find(self, search: Search) -> Iterable[RawHit]:
        """Runs a search, or starts one that has many hits. Any thread may call this."""
        body = hit_options(self._scope) | {"query": search.clause}
        body["docvalue_fields"] = [*body["docvalue_fields"], "path"] if self._scope.is_docbarges else []
        return self.every(body)

    def every(self, body: dict[str, Any]) -> Iterable[RawHit]:
        index_reader = self._scope.index_reader
        few = index_reader.search(body | {"size": _FEW, "sort": ["_doc"], "track_total_hits": False})["hits"][
            "hits"
        ]
        return few if len(few) < _FEW else chain.from_iterable(index_reader.scan(body))

    def add(self, number: int, search: Search, hits: Iterable[RawHit]) -> int:
        """Stores the hits that `find` returned, and returns their number."""
        self.queries[number] = search.query
        rows = (
            (number, value_of(hit, "path") or "", hit["_index"], hit["_id"], json.dumps(hit)) for hit in hits
        )
        return max(
            0, self._database.executemany("INSERT OR IGNORE INTO hits VALUES (?, ?, ?, ?, ?)", rows).rowcount
        )

    def index_by_id(self) -> None:
        """Makes `has` quick. Call it before hits are listed."""
        self._database.execute("CREATE INDEX by_id ON hits (id)")

    def has(self, concrete: str, document_id: str) -> bool:
        query = "SELECT 1 FROM hits WHERE id = ? AND concrete = ?"
        return bool(self._database.execute(query, [document_id, concrete]).fetchone())

    def count_documents(self) -> int:
        return int(
            self._database.execute(
                "SELECT count(*) FROM (SELECT DISTINCT concrete, id FROM hits)"
            ).fetchone()[0]
        )

    def with_matches(
        self, markings: Iterable[tuple[int, Marking]], fields: list[str]
    ) -> Iterator[tuple[int, Found, Matches]]:
        """Yields the hits of each of these queries in turn, with the query's number and these fields."""

        def batches_of(number: int) -> Iterator[list[RawHit]]:
            rows = self._database.execute("SELECT hit FROM hits WHERE query = ? ORDER BY path", [number])
            return batches(json.loads(hit) for (hit,) in rows)

        def marked(work: tuple[int, Marking, list[RawHit]]) -> list[tuple[int, Found, Matches]]:
            number, marking, batch = work
            marks = zip(batch, highlighted(self._scope, marking, batch, [*fields, *PAGE_FIELDS]), strict=True)
            return [
                (number, self._found(hit, one.source), self._matches(hit, one, marking))
                for hit, one in marks
                if one
            ]

        work = ((number, marking, batch) for number, marking in markings for batch in batches_of(number))
        return chain.from_iterable(map_ahead(marked, work))

    def documents(self, *, with_text: bool) -> Iterator[tuple[Found, list[int]]]:
        """Yields each document once, with the numbers of the queries that found it."""
        rows = self._database.execute(
            "SELECT hit, json_group_array(query) FROM hits GROUP BY path, concrete, id ORDER BY path"
        )
        index_reader = self._scope.index_reader
        hits = (json.loads(hit) | {"queries": sorted(json.loads(queries))} for hit, queries in rows)
        for batch in batches(hits):
            body = {
                "query": {"ids": {"values": [hit["_id"] for hit in batch]}},
                "size": min(10_000, len(batch) * len(self._scope.indices)),
                "_source": with_text or {"excludes": _LARGE},
            }
            fetched = {(one["_index"], one["_id"]): one for one in index_reader.search(body)["hits"]["hits"]}
            for hit in batch:
                if one := fetched.get((hit["_index"], hit["_id"])):
                    # Leaving them out on the server would slow the export of every index.
                    fields = index_reader.whole(one)
                    yield (
                        self._found(hit, without_vectors(fields) if PACKED in fields else fields),
                        hit["queries"],
                    )

    def _found(self, hit: RawHit, fields: StoredDocument) -> Found:
        return Found(self._scope.name_of(hit["_index"]), hit["_id"], fields, hit["_index"])

    def _matches(self, hit: RawHit, first: Marked, marking: Marking) -> Matches:
        count, is_cut, snippet = 0, False, ""
        pages: dict[str, None] = {}
        for (start, end), marked in self._sections(hit, first, marking):
            # A section ends with a copy of the next one's start.
            starts = [start + at for at, _ in marked.matches if start + at < end]
            count, is_cut = count + len(starts), is_cut or marked.is_cut
            snippet = snippet or (passage(marked.text, marked.matches)[0].text if starts else "")
            on_pages = (page_at(first.source, position) for position in starts)
            pages |= dict.fromkeys(name or str(number) for number, name in on_pages if number)
        return Matches(count, is_cut, list(pages), snippet or passage(first.text, [])[0].text)

    def _sections(
        self, hit: RawHit, first: Marked, marking: Marking
    ) -> Iterable[tuple[Sequence[Any], Marked]]:
        spans = list(pairwise([*first.source.get("section_starts", [0]), float("inf")]))
        yield spans[0], first
        if len(spans) > 1 and marking.sections:
            matching = matching_sections(
                self._scope.index_reader, value_of(hit, "fingerprint"), marking.sections
            )
            for number in sorted(matching.keys() - {1}):
                for marked in highlighted(self._scope, marking, [matching[number]], ["path"]):
                    if marked:
                        yield spans[number - 1], marked


def map_ahead(function: Callable[[_Item], _Result], items: Iterable[_Item]) -> Iterator[_Result]:
    """Like `map`, but a few calls run ahead in threads. `Executor.map` would submit them all at once."""
    running = deque[Future[_Result]]()
    with ThreadPoolExecutor(_AT_ONCE) as threads:
        for item in items:
            running.append(threads.submit(function, item))
            if len(running) > _AT_ONCE:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
