"""Formats stored values for display on the search page."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from docbarge.amounts import size
from docbarge.fields import FIELDS, FieldType
from docbarge.formats.registry import label_of
from docbarge.records import Status
from docbarge.search.hits import Hit

_STATUSES: dict[str, str] = {
    Status.OK: "Read",
    Status.EMPTY: "No text",
    Status.UNSUPPORTED: "Not a document",
    Status.PARTIAL: "Partly read",
    Status.NEEDS_OCR: "Needs OCR",
    Status.ENCRYPTED: "Encrypted",
    Status.FAILED: "Failed",
}
_FACTS = sorted((field for field in FIELDS if field.page_row), key=lambda field: field.page_row)


def type_label(mime: str) -> str:
    return label_of(mime)


def status_label(status: str) -> str:
    return _STATUSES.get(status, status)


def snippet_pieces(hit: Hit) -> Iterator[tuple[str, bool]]:
    """Yields a hit's snippet as (text, whether it is a match) pairs."""
    shown = 0
    for start, end in hit.highlights:
        yield from ((hit.snippet[shown:start], False), (hit.snippet[start:end], True))
        shown = end
    yield hit.snippet[shown:], False


def facts(fields: Mapping[str, Any]) -> dict[str, str]:
    found = {fact.label: spelled(fields[fact.name]) for fact in _FACTS if fields.get(fact.name)}
    for name in {fact.label for fact in _FACTS if fact.type is FieldType.DATE} & found.keys():
        found[name] = found[name].replace("T", " ").replace("Z", " UTC")
    if isinstance(fields.get("size"), int):
        found["Size"] = size(fields["size"])
    return found | group(fields, "fields")


def group(fields: Mapping[str, Any], name: str) -> dict[str, str]:
    values = fields.get(name)
    return {key: spelled(value) for key, value in values.items()} if isinstance(values, dict) else {}


def spelled(value: Any) -> str:
    if isinstance(value, list):
        return "; ".join(map(spelled, value))
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
