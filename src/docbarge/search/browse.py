"""Returns one page of search hits, with facet counts for filtering them."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from docbarge.search import facets
from docbarge.search.facets import Facet, FacetCounts
from docbarge.search.hits import Hit, can_fold_copies, request_for, to_hits
from docbarge.search.order import SortOrder
from docbarge.search.prepared import Search, prepare
from docbarge.search.scope import PREFERENCE, Scope
from docbarge.search.suggestions import suggest
from docbarge.search.word_clauses import Clause

PAGE_SIZE = 10
MAX_PAGES = 999  # the server gives no hit past the 10,000th, and one more than a page is asked for


@dataclass(frozen=True)
class SearchRequest:
    query: str = ""  # an empty query matches every document
    filters: Mapping[str, str] = field(default_factory=dict)  # by facet
    order: SortOrder = SortOrder.RELEVANCE
    page: int = 1
    is_shallow: bool = False  # the folder filter leaves out the folder's subfolders
    with_copies: bool = False  # identical files are separate hits
    expanded: str = ""  # the facet that lists all its values


@dataclass(frozen=True)
class ResultPage:
    total: int
    hits: list[Hit]
    has_more: bool
    facets: dict[str, FacetCounts]  # each facet counts the hits that match the other facets' filters
    folder: str  # the one whose subfolders are counted
    in_folder: int  # the hits that lie directly in it
    top_folder: str
    can_sort: bool
    notices: list[str]
    suggestion: str | None


def browse(scope: Scope, wanted: SearchRequest) -> ResultPage:
    filters, top = _filters(scope, wanted), facets.top_folder(scope)
    search, folder = _prepare(scope, wanted, filters), wanted.filters.get(Facet.FOLDER, top)
    order = (
        SortOrder.NEWEST if wanted.order == SortOrder.RELEVANCE and not wanted.query.strip() else wanted.order
    )
    body = request_for(
        search,
        order if scope.is_docbarges else SortOrder.RELEVANCE,
        unique=can_fold_copies(scope) and not wanted.with_copies,
    )
    counted = list(dict.fromkeys([*facets.facets_of(scope), *filters]))
    body |= {
        "from": (wanted.page - 1) * PAGE_SIZE,
        "size": PAGE_SIZE + 1,
        "post_filter": {"bool": {"filter": list(filters.values())}},
        "aggs": {facet: _aggregation(facet, scope, wanted, filters, folder) for facet in counted},
    }
    reply = scope.reader.search(body, preference=PREFERENCE)
    counts = {facet: facets.counts_of(reply["aggregations"][facet]["values"]) for facet in counted}
    below = counts.get(Facet.FOLDER)
    total, hits = reply["hits"]["total"]["value"], reply["hits"]["hits"]
    return ResultPage(
        total=total,
        hits=to_hits(search, hits[:PAGE_SIZE]),
        has_more=len(hits) > PAGE_SIZE,
        facets=counts,
        folder=folder,
        in_folder=reply["aggregations"][Facet.FOLDER]["doc_count"]
        - sum(below.by_value.values())
        - below.others
        if below and folder
        else 0,
        top_folder=top,
        can_sort=scope.is_docbarges,
        notices=search.notices,
        suggestion=None if total else suggest(search),
    )


def filtered_search(scope: Scope, wanted: SearchRequest) -> Search:
    """Returns the search for all the hits of a request, on whatever page."""
    filters = _filters(scope, wanted)
    search = _prepare(scope, wanted, filters)
    return replace(search, clause={"bool": {"must": search.clause, "filter": list(filters.values())}})


def _prepare(scope: Scope, wanted: SearchRequest, filters: dict[str, Clause]) -> Search:
    # The filters limit the texts that a pattern is tried on, so a facet then counts only its chosen value.
    return prepare(scope, wanted.query, {"bool": {"filter": list(filters.values())}})


def _filters(scope: Scope, wanted: SearchRequest) -> dict[str, Clause]:
    known = facets.facets_of(scope, every=True)
    filters = {
        facet: facets.facet_filter(facet, value, scope)
        for facet, value in wanted.filters.items()
        if facet in known
    }
    if wanted.is_shallow and Facet.FOLDER in filters:
        deeper = {"prefix": {"folders": wanted.filters[Facet.FOLDER].rstrip("/") + "/"}}
        filters[Facet.FOLDER] = {"bool": {"filter": filters[Facet.FOLDER], "must_not": deeper}}
    return filters


def _aggregation(
    facet: str, scope: Scope, wanted: SearchRequest, filters: dict[str, Clause], folder: str
) -> dict[str, Any]:
    others = [clause for name, clause in filters.items() if name != facet]
    if facet == Facet.FOLDER and folder:
        others.append(facets.facet_filter(facet, folder, scope))
    size = facets.MAX_CHOICES if facet == wanted.expanded else facets.CHOICES
    return {
        "filter": {"bool": {"filter": others}},
        "aggs": {"values": facets.facet_aggregation(facet, scope, folder, size)},
    }
