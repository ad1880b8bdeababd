"""Formats stored values for display on the search page."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from docbarge.amounts import size
from docbarge.formats.registry import label_of
from docbarge.model.fields import FIELDS, FieldType
from docbarge.model.languages import LANGUAGES
from docbarge.model.records import Status

_STATUSES: dict[str, str] = {
    Status.OK: "Read",
    Status.EMPTY: "No text",
    Status.UNSUPPORTED: "Not a document",
    Status.PARTIAL: "Partly read",
    Status.NEEDS_OCR: "Needs OCR",
    Status.ENCRYPTED: "Encrypted",
    Status.FAILED: "Failed",
}
_HEADERS = {"from": "From", "to": "To", "cc": "Cc", "bcc": "Bcc", "sent": "Date", "subject": "Subject"}
_FACTS = sorted((field for field in FIELDS if field.page_row), key=lambda field: field.page_row)


def type_label(mime: str) -> str:
    return label_of(mime)


def status_label(status: str) -> str:
    return _STATUSES.get(status, status)


def language_label(code: str) -> str:
    return LANGUAGES.get(code, code)


def facet_label(name: str) -> str:
    return name.removeprefix("fields.").replace("_", " ").capitalize()


def pieces(text: str, highlights: Sequence[tuple[int, int]]) -> Iterator[tuple[str, bool]]:
    """Yields a text as (piece, whether it is a match) pairs."""
    shown = 0
    for start, end in highlights:
        yield from ((text[shown:start], False), (text[start:end], True))
        shown = end
    yield text[shown:], False


def mail_headers(fields: Mapping[str, Any]) -> dict[str, str]:
    found = {label: spelled(fields[name]) for name, label in _HEADERS.items() if fields.get(name)}
    return found | {"Date": _moment(found["Date"])} if "Date" in found else found


def facts(fields: Mapping[str, Any]) -> dict[str, str]:
    found = {fact.label: spelled(fields[fact.name]) for fact in _FACTS if fields.get(fact.name)}
    for name in {fact.label for fact in _FACTS if fact.type is FieldType.DATE} & found.keys():
        found[name] = _moment(found[name])
    if isinstance(fields.get("size"), int):
        found["Size"] = size(fields["size"])
    if "Type" in found:
        found["Type"] = type_label(found["Type"])
    if "Language" in found:
        found["Language"] = language_label(found["Language"])
    return found | group(fields, "fields")


def _moment(iso: str) -> str:
    return iso.replace("T", " ").replace("Z", " UTC")


def group(fields: Mapping[str, Any], name: str) -> dict[str, str]:
    values = fields.get(name)
    return {key: spelled(value) for key, value in values.items()} if isinstance(values, dict) else {}


def spelled(value: Any) -> str:
    if isinstance(value, list):
        return "; ".join(map(spelled, value))
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
