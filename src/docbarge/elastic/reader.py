"""Reading documents from an index. Every query that docbarge sends goes through `IndexReader`."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import count, islice
from typing import Any

from docbarge.elastic.faults import ServerError
from docbarge.elastic.filterable import check_filterable
from docbarge.elastic.indices import checked_name
from docbarge.elastic.server import Backoff, Busy, Server
from docbarge.errors import DocbargeError
from docbarge.model import sections
from docbarge.model.vectors import MODEL_KEY, VectorModel

PAGE = 10_000
PAGE_CHARACTERS = 4_000_000
PAGE_DOCUMENTS = 2000
_KEEP_ALIVE = "5m"
_RESTARTS = 5
_SCAN_PARTS = ["pit_id", *(f"hits.hits.{part}" for part in ("_index", "_id", "_source", "fields", "sort"))]

IS_FURTHER_SECTION = {"exists": {"field": "section_of"}}

RawHit = dict[str, Any]
StoredDocument = dict[str, Any]  # a hit's `_source`


@dataclass(frozen=True)
class IndexReader:
    """Reads from one index, or several with commas. A shard that does not answer is an error."""

    server: Server
    name: str
    # Unless this is set, the further sections of long texts are left out, so that each file is one hit.
    with_sections: bool = False
    # If this is set, queries see only the documents that match it. A request that could bypass it is refused.
    visible: dict[str, Any] | None = field(default=None, hash=False)
    # If this is set, replicas may answer even where they can be behind. That spreads the load of users'
    # searches, but nothing may be sent, deleted or checked by such an answer.
    may_lag: bool = False

    def __post_init__(self) -> None:
        for name in self.name.split(","):
            checked_name(name)

    def search(self, body: dict[str, Any], **options: Any) -> dict[str, Any]:
        """`options` are parameters of the search API. A `preference` gives way to the need for primaries."""
        return self._search(body, index=self.name, **options | self._choice_of_copies())

    def all_sections(self) -> "IndexReader":
        return replace(self, with_sections=True)

    def count(self, query: dict[str, Any] | None = None) -> int:
        body = {"query": query or {"match_all": {}}, "size": 0, "track_total_hits": True}
        return int(self.search(body)["hits"]["total"]["value"])

    def nearest_clause(
        self, model: VectorModel, vector: list[int], count: int, among: dict[str, Any]
    ) -> dict[str, Any]:
        """Returns the query for the documents that have the passages nearest to a vector.

        The user's filter goes inside it too, or hidden documents would take the places of visible ones.
        """
        # Without a term on the document itself, OpenSearch 2 may test the filter on each nested vector.
        of_model = {"term": {MODEL_KEY: model.key}}
        among = {"bool": {"filter": [of_model, among, *filter(None, [self.visible])]}}
        nearest = self.server.dialect.nearest_query(f"{model.field}.vector", vector, count, among)
        return {
            "nested": {"path": model.field, "query": nearest, "score_mode": "max", "ignore_unmapped": True}
        }

    def roots_without_permissions(self, roots: list[str]) -> list[str]:
        """Returns the roots, among `roots`, that have documents from records of format version 1."""
        query = {
            "bool": {"filter": {"terms": {"root": roots}}, "must_not": {"exists": {"field": "restricted"}}}
        }
        body = {
            "query": query,
            "size": 0,
            "aggs": {"roots": {"terms": {"field": "root", "size": len(roots)}}},
        }
        return sorted(bucket["key"] for bucket in self.search(body)["aggregations"]["roots"]["buckets"])

    def write_count(self) -> tuple[int, float]:
        """Returns a value that changes with every write that a search can see.

        It is the number of documents and the sum of their sequence numbers, which every write increases.
        """
        body = {"size": 0, "track_total_hits": True, "aggs": {"writes": {"sum": {"field": "_seq_no"}}}}
        reply = self.all_sections().search(body)
        return reply["hits"]["total"]["value"], reply["aggregations"]["writes"]["value"]

    def scan(self, body: dict[str, Any]) -> Iterator[list[RawHit]]:
        """All hits, page by page. If a node is lost, the scan starts over, so hits may come twice."""
        backoff = Backoff(self.server)
        for restarts in count():
            try:
                yield from self._scan_once(body)
                return
            except Busy as busy:
                backoff.wait(busy)
            except ServerError as error:
                if restarts >= _RESTARTS or not error.fault.has_lost_its_scan:
                    raise

    def fetch(
        self, ids: Iterator[str], fields: list[str] | bool = True
    ) -> Iterator[tuple[str, StoredDocument]]:
        """Yields (id, source) for each of these documents that exists. A long text is yielded whole.

        The ids must be in random order (see `PageSize`). docbarge's ids are hashes, so sorted order is
        random.
        """
        size = PageSize()
        while page := list(islice(ids, size.next)):
            body = {
                "query": {"ids": {"values": page}},
                "size": len(page),
                "sort": ["_doc"],
                "_source": fields,
            }
            hits = self.search(body)["hits"]["hits"]
            size.learn(hit.get("_source", {}) for hit in hits)
            yield from ((hit["_id"], self.whole(hit)) for hit in hits)

    def whole(self, hit: RawHit) -> StoredDocument:
        """Returns a hit's source, with the text of all its sections if it has several."""
        source: StoredDocument = hit.get("_source", {})
        if not {"section_starts", "fingerprint"} <= source.keys():
            return source
        further = range(2, len(source["section_starts"]) + 1)
        return sections.joined(source, (self.section_text(source["fingerprint"], n) for n in further))

    def section_text(self, fingerprint: str, number: int) -> str:
        """Returns the text of a further section, or "" if the index lacks it."""
        wanted = [{"term": {"fingerprint": fingerprint}}, {"term": {"section_number": number}}]
        body = {"query": {"bool": {"filter": wanted}}, "size": 1, "_source": ["text"]}
        hits = self.all_sections().search(body)["hits"]["hits"]
        return str(hits[0]["_source"]["text"]) if hits else ""

    def _choice_of_copies(self) -> dict[str, str]:
        preference = None if self.may_lag else self.server.dialect.up_to_date_copies
        return {"preference": preference} if preference else {}

    def _scan_once(self, body: dict[str, Any]) -> Iterator[list[RawHit]]:
        server, dialect, copies = self.server, self.server.dialect, self._choice_of_copies()
        opened = server.call(lambda _: dialect.open_point_in_time(self.name, _KEEP_ALIVE, **copies))
        point, page = opened.get("id") or opened["pit_id"], body.get("size", PAGE)
        body = body | {"sort": [dialect.scan_order], "track_total_hits": False}
        repeated: set[tuple[str, str]] = set()
        while True:
            body |= {"size": min(PAGE, page + len(repeated)), "pit": {"id": point, "keep_alive": _KEEP_ALIVE}}
            reply = self._search(body, filter_path=_SCAN_PARTS)
            point, hits = reply["pit_id"], reply.get("hits", {}).get("hits", [])
            yield [hit for hit in hits if (hit["_index"], hit["_id"]) not in repeated] if repeated else hits
            if len(hits) < body["size"]:
                break
            (last,) = hits[-1]["sort"]
            if dialect.is_scan_order_unique:
                body["search_after"] = [last]
            else:  # other shards may have a document with the last number, so the next page starts at it
                repeated = {(hit["_index"], hit["_id"]) for hit in hits if hit["sort"] == [last]}
                body |= {"search_after": [last - 1]} if last else {}
        # If this fails, or the scan is abandoned, the point in time expires by itself.
        with suppress(Busy, DocbargeError):
            server.attempt(lambda _: dialect.close_point_in_time(point))

    def _search(self, body: dict[str, Any], **options: Any) -> dict[str, Any]:
        if self.visible:
            check_filterable(body, options)
        limits = {"filter": self.visible, "must_not": None if self.with_sections else IS_FURTHER_SECTION}
        if limits := {name: clause for name, clause in limits.items() if clause}:
            body = body | {"query": {"bool": {"must": body.get("query", {"match_all": {}}), **limits}}}
        reply: dict[str, Any] = self.server.call(
            lambda client: client.search(body=body, allow_partial_search_results=False, **options),
            is_hopeless=lambda busy: "pit" in body and _has_lost_a_shard(busy),
        )
        return reply


def _has_lost_a_shard(busy: Busy) -> bool:
    """A point in time is bound to its nodes, so only a new one can use a replica."""
    return bool(busy.fault and busy.fault.status == 503 and busy.fault.kind)


class PageSize:
    """Estimates how many whole documents to request next, so that replies stay within a bounded size.

    The server cannot limit the size of a reply. Large documents are often indexed together, so in index order
    a page may be a thousand times larger than the one before. In random order every page is a fair sample, so
    the pages so far predict how many documents fit in the next.
    """

    def __init__(self) -> None:
        self.next = 2
        self._documents, self._characters = 0, 1

    def learn(self, sources: Iterable[StoredDocument]) -> None:
        for source in sources:
            self._documents += 1
            self._characters += sum(len(v if isinstance(v, str) else repr(v)) for v in source.values())
        fitting = PAGE_CHARACTERS * self._documents // self._characters
        self.next = max(1, min(self.next * 2, PAGE_DOCUMENTS, fitting))
