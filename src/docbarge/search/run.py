"""Answers a search request with one page of results."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from docbarge.elastic.destination import DEFAULT_INDEX
from docbarge.elastic.server import Server
from docbarge.errors import UsageError
from docbarge.search.highlight.hits import to_hits
from docbarge.search.request import DEFAULT_SIZE, SearchRequest, SortOrder
from docbarge.search.results import Results
from docbarge.search.scope import CONTENT_ID, PREFERENCE, IndexNames, Scope, open_scope
from docbarge.search.suggestions import suggest
from docbarge.search.translate.facets import check_facets, count_facets
from docbarge.search.translate.long_texts import hit_options
from docbarge.search.translate.prepared import Search, prepare

_SORT_KEYS: dict[str, dict[str, str]] = {
    SortOrder.NEWEST: {"date": "desc"},
    SortOrder.OLDEST: {"date": "asc"},
    SortOrder.LARGEST: {"size": "desc"},
    SortOrder.PATH: {"path": "asc"},
}


def search(
    server: Server,
    query: str,
    *,
    index: IndexNames = DEFAULT_INDEX,
    as_user: str | None = None,
    filters: Mapping[str, str] | None = None,
    unique: bool = False,
    sort: str = SortOrder.RELEVANCE,
    offset: int = 0,
    size: int = DEFAULT_SIZE,
    facets: Sequence[str] | bool = False,
    expanded: str = "",
) -> Results:
    """Searches any indices that have `path`, `title` and `text`.

    With `as_user`, only files that the user could open count. The later arguments are `SearchRequest`'s.
    """
    request = SearchRequest(
        query,
        filters=filters or {},
        unique=unique,
        sort=sort,
        offset=offset,
        size=size,
        facets=facets,
        expanded=expanded,
    )
    return run_search(open_scope(server, index, as_user), request)


def run_search(scope: Scope, request: SearchRequest) -> Results:
    _check(scope, request)
    prepared = prepare(scope, request)
    body = _body(prepared)
    # Counting needs no scores, so it is a request of its own, and runs while the hits are marked.
    with ThreadPoolExecutor(1) as thread:
        counting = thread.submit(count_facets, scope, request, prepared.matching, prepared.filters)
        reply = scope.index_reader.search(body, preference=PREFERENCE)["hits"]
        total, hits = reply["total"]["value"], to_hits(prepared, reply["hits"][: request.size])
    is_last = len(reply["hits"]) < body["size"] or request.offset + request.size >= total
    suggestions = [] if total else suggest(prepared)
    return Results(
        query=request.query,
        index=scope.index_reader.name,
        total=total,
        hits=hits,
        notices=prepared.notices_for(total),
        suggestion=next(iter(suggestions), None),
        suggestions=suggestions,
        offset=request.offset,
        has_more=not is_last,
        facets=counting.result(),
    )


def _check(scope: Scope, request: SearchRequest) -> None:
    if request.unique and not scope.can_fold_copies:
        raise UsageError("--unique needs an index that this version of docbarge has loaded.")
    if request.sort != SortOrder.RELEVANCE and not scope.is_docbarges:
        raise UsageError("only an index that docbarge made can be sorted.")
    if request.offset + request.size > scope.max_hits:
        raise UsageError(
            f"the server pages only to hit {scope.max_hits:,}, and offset {request.offset:,} with size "
            f"{request.size:,} goes past that. Narrow the search, or get every hit with `docbarge export`."
        )
    check_facets(scope, request.named_facets)


def _body(prepared: Search) -> dict[str, Any]:
    scope, request = prepared.scope, prepared.request
    body = {"query": prepared.clause, "from": request.offset, "size": request.size, "track_total_hits": True}
    if request.sort != SortOrder.RELEVANCE:
        body["sort"] = [_SORT_KEYS[request.sort], "id"]
    if request.unique:
        body["collapse"] = {"field": CONTENT_ID}
        # The total counts every copy, so only one more hit can show whether another page follows.
        body["size"] = min(request.size + 1, scope.max_hits - request.offset)
    return body | hit_options(scope)
