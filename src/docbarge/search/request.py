"""The orders in which hits can be listed."""

from enum import StrEnum
from typing import TYPE_CHECKING, Any

from docbarge.errors import UsageError

if TYPE_CHECKING:
    from docbarge.search.scope import Scope


class SortOrder(StrEnum):
    RELEVANCE = "relevance"
    NEWEST = "newest"
    OLDEST = "oldest"
    LARGEST = "largest"
    PATH = "path"


_KEYS: dict[str, dict[str, str]] = {
    SortOrder.NEWEST: {"date": "desc"},
    SortOrder.OLDEST: {"date": "asc"},
    SortOrder.LARGEST: {"size": "desc"},
    SortOrder.PATH: {"path": "asc"},
}


def sort_of(scope: "Scope", order: str) -> dict[str, Any]:
    """Returns the part of a search request that sorts it."""
    if order == SortOrder.RELEVANCE:
        return {}
    if order not in _KEYS:
        raise UsageError(f"sort must be one of {', '.join(SortOrder)}, not {order!r}.")
    if not scope.is_docbarges:
        raise UsageError("only an index that docbarge made can be sorted.")
    return {"sort": [_KEYS[order], "id"]}
