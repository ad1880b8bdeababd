"""What an index holds, and which of its files were not fully read."""

from dataclasses import dataclass

from docbarge.elastic.reader import IndexReader
from docbarge.records import UNREAD, UnreadFile, display_path
from docbarge.search.browse import Facet, FacetCounts, counts_of, facet_aggregation, facets_of
from docbarge.search.hits import searchable_index

UNREAD_PAGE = 100


@dataclass(frozen=True)
class Overview:
    documents: int
    archives: list[str]
    facets: dict[Facet, FacetCounts]  # none if docbarge did not make the index
    unread_count: int
    unread: dict[str, UnreadFile]  # by id: one page of them, in order of path
    has_more: bool


def overview(reader: IndexReader, after: str = "") -> Overview:
    """Summarizes the index. `after` is the id of the last unread file on the previous page."""
    index = searchable_index(reader)
    facets: list[Facet] = [facet for facet in facets_of(index) if facet is not Facet.FOLDER]
    body = {
        "size": 0,
        "track_total_hits": True,
        "aggs": {facet: facet_aggregation(facet, index) for facet in facets},
    }
    reply = reader.search(body)
    counts = {facet: counts_of(reply["aggregations"][facet]) for facet in facets}
    unread_count = sum(counts[Facet.STATUS].by_value.get(status, 0) for status in UNREAD) if counts else 0
    unread = _unread(reader, after) if unread_count else []
    return Overview(
        documents=reply["hits"]["total"]["value"],
        archives=[display_path(archive.root) for archive in index.archives],
        facets=counts,
        unread_count=unread_count,
        unread=dict(unread[:UNREAD_PAGE]),
        has_more=len(unread) > UNREAD_PAGE,
    )


def _unread(reader: IndexReader, after: str) -> list[tuple[str, UnreadFile]]:
    body = {"sort": ["path", "id"], "_source": ["path", "status", "error"], "size": UNREAD_PAGE + 1}
    for last in (
        reader.search(body | {"query": {"ids": {"values": [after]}}})["hits"]["hits"] if after else ()
    ):
        body["search_after"] = last["sort"]
    hits = reader.search(body | {"query": {"terms": {"status": UNREAD}}})["hits"]["hits"]
    found = ((hit["_id"], hit["_source"]) for hit in hits)
    return [(key, UnreadFile(one["path"], one["status"], one.get("error", ""))) for key, one in found]
