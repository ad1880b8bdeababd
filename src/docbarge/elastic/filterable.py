"""The parts of a search request that a filter around its query covers.

Many parts read other documents than the query's hits: a top-level `knn`, `suggest`, a `global` aggregation, a
terms lookup and more. Servers keep adding such parts, so these lists name what is known to be safe.
"""

from collections.abc import Collection, Iterable, Iterator
from typing import Any

from docbarge.errors import DocbargeError

_OPTIONS = {"index", "preference", "filter_path"}  # of the URL, where `q` would replace the whole query
_REQUEST = {
    *("query", "aggs", "collapse", "highlight", "sort", "search_after", "from", "size", "pit"),
    *("track_total_hits", "_source", "docvalue_fields", "seq_no_primary_term"),
}
_QUERIES = {
    *("bool", "dis_max", "constant_score", "match_all", "match_none", "ids", "exists", "range", "term"),
    *("terms", "prefix", "wildcard", "regexp", "match", "multi_match", "query_string", "intervals"),
    *("fuzzy", "nested", "knn"),
}
# Where the allowed queries hold further ones.
_SUBQUERIES = {
    "bool": ("must", "should", "filter", "must_not"),
    "dis_max": ("queries",),
    "constant_score": ("filter",),
    "nested": ("query",),
}
_AGGREGATIONS = {"aggs", "filter", "filters", "terms", "composite", "date_histogram", "sum", "stats"}


class Unfilterable(DocbargeError):
    def __init__(self, part: str) -> None:
        super().__init__(
            f"a search for one user cannot use `{part}`, which might show files that the user cannot open. "
            "Nothing was sent. Report this as a fault in docbarge."
        )


def check_filterable(body: dict[str, Any], options: Iterable[str]) -> None:
    _allow(options, _OPTIONS)
    _allow(body, _REQUEST)
    _allow(body.get("collapse", ()), {"field"})
    _check_aggregations(body.get("aggs", {}))
    _check_queries(body.get("query", []))
    _check_queries(list(_values_of("highlight_query", body.get("highlight"))))
    _check_queries(list(_values_of("filter", body.get("sort"))))


def _allow(parts: Iterable[str], allowed: Collection[str]) -> None:
    for part in parts:
        if part not in allowed:
            raise Unfilterable(part)


def _check_queries(queries: dict[str, Any] | Iterable[dict[str, Any]]) -> None:
    for query in [queries] if isinstance(queries, dict) else queries:
        _allow(query, _QUERIES)
        for kind, content in query.items():
            if kind == "terms" and any(isinstance(values, dict) for values in content.values()):
                raise Unfilterable("terms lookup")
            # By default it takes only the closest words, and those of hidden files would count among them.
            if kind == "fuzzy" and any(one.get("rewrite") != "constant_score" for one in content.values()):
                raise Unfilterable("fuzzy")
            if kind == "nested":
                _allow(content, {"path", "query", "score_mode", "ignore_unmapped"})
            if kind == "knn":
                _check_queries(list(_values_of("filter", content)))
            for key in _SUBQUERIES.get(kind, ()):
                _check_queries(content.get(key, []))


def _check_aggregations(by_name: dict[str, Any]) -> None:
    for aggregation in by_name.values():
        _allow(aggregation, _AGGREGATIONS)
        if float(aggregation.get("terms", {}).get("min_doc_count", 1)) < 1:  # it lists every value there is
            raise Unfilterable("min_doc_count: 0")
        filters = aggregation.get("filters", {}).get("filters", [])
        _check_queries(filters.values() if isinstance(filters, dict) else filters)
        _check_queries(aggregation.get("filter", []))
        _check_aggregations(aggregation.get("aggs", {}))


def _values_of(key: str, tree: Any) -> Iterator[Any]:
    if isinstance(tree, dict):
        for name, value in tree.items():
            yield from [value] if name == key else _values_of(key, value)
    elif isinstance(tree, list | tuple):
        for value in tree:
            yield from _values_of(key, value)
