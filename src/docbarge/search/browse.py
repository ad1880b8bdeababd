"""Returns one page of search hits, with facet counts for filtering them."""

import posixpath
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from docbarge.elastic.indices import Index
from docbarge.elastic.reader import IndexReader
from docbarge.records import display_path
from docbarge.search.hits import PREFERENCE, Hit, request_for, searchable_index, to_hits
from docbarge.search.query import day_field

PAGE_SIZE = 10
MAX_PAGES = 1000  # the server gives no hit past the 10,000th
_CHOICES = 50
_MAX_PATTERN = 990  # the server's limit for a regular expression


class Facet(StrEnum):
    TYPE = "type"
    YEAR = "year"
    FOLDER = "folder"
    STATUS = "status"


class SortOrder(StrEnum):
    RELEVANCE = "relevance"
    NEWEST = "newest"
    OLDEST = "oldest"


_FIELDS = {Facet.TYPE: "type", Facet.FOLDER: "folders", Facet.STATUS: "status"}


@dataclass(frozen=True)
class SearchRequest:
    query: str = ""  # an empty query matches every document
    filters: Mapping[Facet, str] = field(default_factory=dict)
    order: SortOrder = SortOrder.RELEVANCE
    page: int = 1


@dataclass(frozen=True)
class FacetCounts:
    by_value: dict[str, int]
    others: int  # documents whose values did not fit in `by_value`


@dataclass(frozen=True)
class ResultPage:
    total: int
    hits: list[Hit]
    facets: dict[Facet, FacetCounts]  # each facet counts the hits that match the other facets' filters
    top_folder: str  # the deepest folder that contains every archive
    has_dates: bool


def browse(reader: IndexReader, wanted: SearchRequest) -> ResultPage:
    index = searchable_index(reader)
    facets, top = facets_of(index), _top_folder(index)
    filters = {
        facet: _filter(facet, value, index) for facet, value in wanted.filters.items() if facet in facets
    }
    body = request_for(reader, wanted.query, index)
    if not wanted.query.strip():
        body["query"] = {"match_all": {}}
    if Facet.YEAR in facets and (wanted.order != SortOrder.RELEVANCE or not wanted.query.strip()):
        body["sort"] = [{"date": "asc" if wanted.order == SortOrder.OLDEST else "desc"}, "id"]
    body |= {
        "from": (wanted.page - 1) * PAGE_SIZE,
        "size": PAGE_SIZE,
        "post_filter": {"bool": {"filter": list(filters.values())}},
        "aggs": {
            facet: {
                # A facet ignores its own filter, except the folder facet, which lists the subfolders of the
                # selected folder.
                "filter": {
                    "bool": {"filter": [c for f, c in filters.items() if f != facet or f == Facet.FOLDER]}
                },
                "aggs": {"values": facet_aggregation(facet, index, wanted.filters.get(Facet.FOLDER, top))},
            }
            for facet in facets
        },
    }
    reply = reader.search(body, preference=PREFERENCE)
    counts = {facet: counts_of(reply["aggregations"][facet]["values"]) for facet in facets}
    hits = to_hits(reader, index, wanted.query, reply["hits"]["hits"])
    return ResultPage(reply["hits"]["total"]["value"], hits, counts, top, Facet.YEAR in facets)


def facets_of(index: Index) -> list[Facet]:
    """Returns the index's facets. Another program's index has none, since its fields may mean anything."""
    return list(Facet) if index.mark else []


def facet_aggregation(facet: Facet, index: Index, folder: str = "") -> dict[str, Any]:
    if facet is Facet.YEAR:
        years = {"calendar_interval": "year", "format": "yyyy", "min_doc_count": 1, "order": {"_key": "desc"}}
        return {"date_histogram": {"field": day_field(index.properties), **years}}
    terms: dict[str, Any] = {"field": _FIELDS[facet], "size": _CHOICES}
    if facet is Facet.FOLDER:
        inside = (
            re.sub(r"[^\w/ ]", r"\\\g<0>", folder.rstrip("/")) + "/[^/]+" if folder else "(/|[a-z]+://)[^/]+"
        )
        terms["include"] = inside if len(inside.encode("utf-16-le")) <= 2 * _MAX_PATTERN else []
    return {"terms": terms}


def counts_of(tally: dict[str, Any]) -> FacetCounts:
    counts = {bucket.get("key_as_string", bucket["key"]): bucket["doc_count"] for bucket in tally["buckets"]}
    return FacetCounts(counts, tally.get("sum_other_doc_count", 0))


def _filter(facet: Facet, value: str, index: Index) -> dict[str, Any]:
    if facet is not Facet.YEAR:
        return {"term": {_FIELDS[facet]: value}}
    if not re.fullmatch("[0-9]{4}", value):
        return {"match_none": {}}
    return {
        "range": {
            day_field(index.properties): {"gte": f"{value}||/y", "lte": f"{value}||/y", "format": "uuuu"}
        }
    }


def _top_folder(index: Index) -> str:
    shared = posixpath.commonprefix(
        [display_path(archive.root).rstrip("/") + "/" for archive in index.archives]
    )
    return shared.rpartition("/")[0] if not shared.endswith("//") else ""
