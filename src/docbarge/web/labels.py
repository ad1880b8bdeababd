"""Stored values as the page shows them."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from docbarge.amounts import size
from docbarge.formats.registry import EMPTY, UNKNOWN, suffix_for
from docbarge.records import Status
from docbarge.search.hits import Hit

_TYPES = {EMPTY: "Empty file", UNKNOWN: "Unknown"}
_STATUSES: dict[str, str] = {
    Status.OK: "Read",
    Status.EMPTY: "No text",
    Status.UNSUPPORTED: "Not a document",
    Status.PARTIAL: "Partly read",
    Status.NEEDS_OCR: "Needs OCR",
    Status.ENCRYPTED: "Encrypted",
    Status.FAILED: "Failed",
}
_FACTS = ("author", "description", "keywords", "created", "modified", "type", "size", "pages", "container")


def type_label(mime: str) -> str:
    return _TYPES.get(mime) or suffix_for(mime).upper() or mime


def status_label(status: str) -> str:
    return _STATUSES.get(status, status)


def snippet_pieces(hit: Hit) -> Iterator[tuple[str, bool]]:
    """Each with whether it is a match."""
    shown = 0
    for start, end in hit.highlights:
        yield from ((hit.snippet[shown:start], False), (hit.snippet[start:end], True))
        shown = end
    yield hit.snippet[shown:], False


def facts(fields: Mapping[str, Any]) -> dict[str, str]:
    found = {name.title(): spelled(fields[name]) for name in _FACTS if fields.get(name)}
    for name in {"Created", "Modified"} & found.keys():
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
