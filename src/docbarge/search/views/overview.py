"""What an index holds, and which of its files were not fully read."""

from dataclasses import dataclass

from docbarge.model.records import UNREAD, UnreadFile, display_path
from docbarge.search.request import Facet
from docbarge.search.results import FacetCounts
from docbarge.search.scope import Scope
from docbarge.search.translate.facets import counts_of, facet_aggregation, facets_of

UNREAD_PAGE = 100


@dataclass(frozen=True)
class Overview:
    documents: int
    archives: list[str]
    facets: dict[str, FacetCounts]  # none if docbarge did not make the index
    unread_count: int
    unread: list[tuple[str, str, UnreadFile]]  # one page in order of path, each with its index and id
    has_more: bool


def overview(scope: Scope, after: str = "") -> Overview:
    """Summarizes the index. `after` is the id of the last unread file on the previous page."""
    index_reader = scope.index_reader
    facets = [
        facet for facet in facets_of(scope) if facet in (Facet.TYPE, Facet.YEAR, Facet.LANGUAGE, Facet.STATUS)
    ]
    body = {
        "size": 0,
        "track_total_hits": True,
        "aggs": {facet: facet_aggregation(facet, scope) for facet in facets},
    }
    reply = index_reader.search(body)
    counts = {facet: counts_of(reply["aggregations"][facet]) for facet in facets}
    unread_count = sum(counts[Facet.STATUS].by_value.get(status, 0) for status in UNREAD) if counts else 0
    unread = _unread(scope, after) if unread_count else []
    return Overview(
        documents=reply["hits"]["total"]["value"],
        archives=list(map(display_path, scope.roots)),
        facets=counts,
        unread_count=unread_count,
        unread=unread[:UNREAD_PAGE],
        has_more=len(unread) > UNREAD_PAGE,
    )


def _unread(scope: Scope, after: str) -> list[tuple[str, str, UnreadFile]]:
    index_reader = scope.index_reader
    body = {"sort": ["path", "id"], "_source": ["path", "status", "error"], "size": UNREAD_PAGE + 1}
    for last in (
        index_reader.search(body | {"query": {"ids": {"values": [after]}}})["hits"]["hits"] if after else ()
    ):
        body["search_after"] = last["sort"]
    hits = index_reader.search(body | {"query": {"terms": {"status": UNREAD}}})["hits"]["hits"]
    found = ((scope.name_of(hit["_index"]), hit["_id"], hit["_source"]) for hit in hits)
    return [
        (index, key, UnreadFile(one["path"], one["status"], one.get("error", "")))
        for index, key, one in found
    ]
