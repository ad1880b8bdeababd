"""The clauses that filter hits by a facet, and the aggregations that count a facet's values."""

import posixpath
import re
from collections.abc import Iterable, Mapping
from typing import Any

from docbarge.errors import UsageError
from docbarge.model.records import display_path
from docbarge.query.languages import language_code
from docbarge.search.request import Facet, SearchRequest
from docbarge.search.results import FacetCounts, FolderCounts
from docbarge.search.scope import PREFERENCE, Scope, day_field, has_languages, own_fields
from docbarge.search.translate.word_clauses import NOTHING, Clause

CHOICES = 50
MAX_CHOICES = 10_000  # when the user asks for all
_OWN_FIELDS = 8  # the usual facets include this many own fields
_MAX_PATTERN = 990  # the server's limit for a regular expression


def facets_of(scope: Scope, *, every: bool = False) -> list[str]:
    """Returns the facets. Another program's index has none, since its fields may mean anything."""
    own = sorted(own_fields(scope.properties))[: None if every else _OWN_FIELDS]
    # A field `language` that was mapped by hand may be one that the server cannot count.
    is_taken = any("language" in index.properties and not has_languages(index) for index in scope.indices)
    built_in = [facet for facet in Facet if not (facet == Facet.LANGUAGE and is_taken)]
    return [*built_in, *(f"fields.{name}" for name in own)] if scope.is_docbarges else []


def check_facets(scope: Scope, names: Iterable[str]) -> None:
    offered = facets_of(scope, every=True)
    for name in names:
        if name not in offered:
            advice = f"It has {', '.join(offered)}." if offered else "docbarge did not make it."
            raise UsageError(f"this index has no filter {name}. {advice}")


def filter_clauses(scope: Scope, request: SearchRequest) -> dict[str, Clause]:
    """Returns the clause of each of the request's filters, by facet."""
    check_facets(scope, request.filters)
    filters = {facet: _filter(facet, value, scope) for facet, value in request.filters.items()}
    if request.is_shallow and Facet.FOLDER in filters:
        deeper = {"prefix": {"folders": request.filters[Facet.FOLDER].rstrip("/") + "/"}}
        filters[Facet.FOLDER] = {"bool": {"filter": filters[Facet.FOLDER], "must_not": deeper}}
    return filters


def count_facets(
    scope: Scope, request: SearchRequest, matching: Clause, filters: Mapping[str, Clause]
) -> dict[str, FacetCounts]:
    """Counts the documents that match a clause, by each facet that the request wants."""
    wanted = [*facets_of(scope), *filters] if request.facets is True else request.named_facets
    if not (names := list(dict.fromkeys(map(str, wanted)))):
        return {}
    folder = (request.filters.get(Facet.FOLDER) or top_folder(scope)) if Facet.FOLDER in names else ""

    def aggregation(facet: str) -> dict[str, Any]:
        others = [clause for name, clause in filters.items() if name != facet]
        if facet == Facet.FOLDER and folder:
            others.append(_filter(facet, folder, scope))
        values = facet_aggregation(
            facet, scope, folder, MAX_CHOICES if facet == request.expanded else CHOICES
        )
        return {"filter": {"bool": {"filter": others}}, "aggs": {"values": values}} if others else values

    body = {
        "query": {"bool": {"filter": matching}},
        "size": 0,
        "aggs": {name: aggregation(name) for name in names},
    }
    tallies = scope.index_reader.search(body, preference=PREFERENCE)["aggregations"]
    counts = {facet: counts_of(tallies[facet].get("values", tallies[facet])) for facet in names}
    if below := counts.get(Facet.FOLDER):
        in_parent = (
            tallies[Facet.FOLDER]["doc_count"] - sum(below.by_value.values()) - below.others if folder else 0
        )
        counts[Facet.FOLDER] = FolderCounts(below.by_value, below.others, folder, in_parent)
    return counts


def facet_aggregation(facet: str, scope: Scope, folder: str = "", size: int = CHOICES) -> dict[str, Any]:
    """The values of the folder facet are the folders directly in `folder`."""
    if facet == Facet.YEAR:
        years = {"calendar_interval": "year", "format": "yyyy", "min_doc_count": 1, "order": {"_key": "desc"}}
        return {"date_histogram": {"field": _field(facet, scope), **years}}
    terms: dict[str, Any] = {"field": _field(facet, scope), "size": size}
    if facet == Facet.FOLDER:
        inside = (
            re.sub(r"[^\w/ ]", r"\\\g<0>", folder.rstrip("/")) + "/[^/]+" if folder else "(/|[a-z]+://)[^/]+"
        )
        terms["include"] = inside if len(inside.encode("utf-16-le")) <= 2 * _MAX_PATTERN else []
    return {"terms": terms}


def counts_of(tally: dict[str, Any]) -> FacetCounts:
    counts = {bucket.get("key_as_string", bucket["key"]): bucket["doc_count"] for bucket in tally["buckets"]}
    return FacetCounts(counts, tally.get("sum_other_doc_count", 0))


def _filter(facet: str, value: str, scope: Scope) -> Clause:
    if facet != Facet.YEAR:
        return {"term": {_field(facet, scope): language_code(value) if facet == Facet.LANGUAGE else value}}
    if not is_year(value):
        return NOTHING
    return {"range": {_field(facet, scope): {"gte": f"{value}||/y", "lte": f"{value}||/y", "format": "uuuu"}}}


def is_year(text: str) -> bool:
    return bool(re.fullmatch("[0-9]{4}", text))


def top_folder(scope: Scope) -> str:
    """Returns the deepest folder that contains every archive."""
    roots = [display_path(root).rstrip("/") + "/" for root in scope.roots]
    shared = posixpath.commonprefix(roots)
    return shared.rpartition("/")[0] if not shared.endswith("//") else ""


def _field(facet: str, scope: Scope) -> str:
    if facet == Facet.YEAR:
        return day_field(scope.shared_fields)
    return "folders" if facet == Facet.FOLDER else facet if facet in list(Facet) else f"{facet}.keyword"
