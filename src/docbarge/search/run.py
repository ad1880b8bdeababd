"""Returns one page of search hits, with facet counts for filtering them."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from typing import Any

from docbarge.errors import UsageError
from docbarge.search.highlight.hits import Hit, can_fold_copies, request_for, to_hits
from docbarge.search.request import SortOrder
from docbarge.search.scope import PREFERENCE, Scope
from docbarge.search.suggestions import suggest
from docbarge.search.translate import facets
from docbarge.search.translate.facets import Facet, FacetCounts
from docbarge.search.translate.prepared import Search, prepare
from docbarge.search.translate.word_clauses import Clause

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
    body |= {
        "from": (wanted.page - 1) * PAGE_SIZE,
        "size": PAGE_SIZE + 1,
        "query": {"bool": {"must": search.clause, "filter": list(filters.values())}},
    }
    # Counting needs no scores, so it is a request of its own, and runs while the hits are marked.
    with ThreadPoolExecutor(1) as thread:
        counting = thread.submit(_count, search, wanted, filters, folder)
        found = scope.index_reader.search(body, preference=PREFERENCE)["hits"]
        total, hits = found["total"]["value"], to_hits(search, found["hits"][:PAGE_SIZE])
        counts, in_folder = counting.result()
    return ResultPage(
        total=total,
        hits=hits,
        has_more=len(found["hits"]) > PAGE_SIZE,
        facets=counts,
        folder=folder,
        in_folder=in_folder,
        top_folder=top,
        can_sort=scope.is_docbarges,
        notices=search.notices_for(total),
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
    offered = facets.facets_of(scope, every=True)
    if unknown := next((facet for facet in wanted.filters if facet not in offered), None):
        raise UsageError(f"this index has no filter {unknown}.")
    filters = {facet: facets.facet_filter(facet, value, scope) for facet, value in wanted.filters.items()}
    if wanted.is_shallow and Facet.FOLDER in filters:
        deeper = {"prefix": {"folders": wanted.filters[Facet.FOLDER].rstrip("/") + "/"}}
        filters[Facet.FOLDER] = {"bool": {"filter": filters[Facet.FOLDER], "must_not": deeper}}
    return filters


def _count(
    search: Search, wanted: SearchRequest, filters: dict[str, Clause], folder: str
) -> tuple[dict[str, FacetCounts], int]:
    """Returns each facet's counts, and the number of hits that lie directly in `folder`."""
    scope = search.scope
    if not (names := list(dict.fromkeys([*facets.facets_of(scope), *filters]))):
        return {}, 0
    aggregations = {facet: _aggregation(facet, scope, wanted, filters, folder) for facet in names}
    body = {"query": {"bool": {"filter": search.clause}}, "size": 0, "aggs": aggregations}
    tallies = scope.index_reader.search(body, preference=PREFERENCE)["aggregations"]
    counts = {facet: facets.counts_of(tallies[facet].get("values", tallies[facet])) for facet in names}
    below = sum(counts[Facet.FOLDER].by_value.values()) + counts[Facet.FOLDER].others
    return counts, tallies[Facet.FOLDER]["doc_count"] - below if folder else 0


def _aggregation(
    facet: str, scope: Scope, wanted: SearchRequest, filters: dict[str, Clause], folder: str
) -> dict[str, Any]:
    others = [clause for name, clause in filters.items() if name != facet]
    if facet == Facet.FOLDER and folder:
        others.append(facets.facet_filter(facet, folder, scope))
    size = facets.MAX_CHOICES if facet == wanted.expanded else facets.CHOICES
    values = facets.facet_aggregation(facet, scope, folder, size)
    return {"filter": {"bool": {"filter": others}}, "aggs": {"values": values}} if others else values
