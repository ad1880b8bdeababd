"""The filters of the search page, and the counts of their values."""

import posixpath
import re
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from docbarge.model.records import display_path
from docbarge.search.scope import Scope, day_field, own_fields
from docbarge.search.translate.word_clauses import NOTHING, Clause

CHOICES = 50
MAX_CHOICES = 10_000  # when the user asks for all
_OWN_FIELDS = 8  # counted unless one is chosen
_MAX_PATTERN = 990  # the server's limit for a regular expression


class Facet(StrEnum):
    """The built-in facets. That of an own field is named `fields.NAME`."""

    TYPE = "type"
    YEAR = "year"
    FOLDER = "folder"
    SENDER = "sender"
    STATUS = "status"


@dataclass(frozen=True)
class FacetCounts:
    by_value: dict[str, int]
    others: int  # documents whose values did not fit in `by_value`


def facets_of(scope: Scope, *, every: bool = False) -> list[str]:
    """Returns the facets. Another program's index has none, since its fields may mean anything."""
    own = sorted(own_fields(scope.properties))[: None if every else _OWN_FIELDS]
    return [*Facet, *(f"fields.{name}" for name in own)] if scope.is_docbarges else []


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


def facet_filter(facet: str, value: str, scope: Scope) -> Clause:
    if facet != Facet.YEAR:
        return {"term": {_field(facet, scope): value}}
    if not re.fullmatch("[0-9]{4}", value):
        return NOTHING
    return {"range": {_field(facet, scope): {"gte": f"{value}||/y", "lte": f"{value}||/y", "format": "uuuu"}}}


def top_folder(scope: Scope) -> str:
    """Returns the deepest folder that contains every archive."""
    roots = [display_path(root).rstrip("/") + "/" for root in scope.roots]
    shared = posixpath.commonprefix(roots)
    return shared.rpartition("/")[0] if not shared.endswith("//") else ""


def _field(facet: str, scope: Scope) -> str:
    if facet == Facet.YEAR:
        return day_field(scope.shared_fields)
    return "folders" if facet == Facet.FOLDER else facet if facet in list(Facet) else f"{facet}.keyword"
