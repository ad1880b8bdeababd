"""How one document differs from its counterpart."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from docbarge.elastic.sources import Source
from docbarge.search.compare.files import is_full
from docbarge.search.compare.result import FieldDifference, Key, WordDifference
from docbarge.search.compare.words import compare_words, excerpt

_SHORT = 90
_BLOCK = 4096
_ABSENT: Any = object()
# A fingerprint and a length are claims about the content, and the content itself is at hand.
_NOT_CONTENT = {Key.ID: {"fingerprint", "characters"}, Key.FILE: {"fingerprint", "characters", "id"}}
# These follow from the file's path, or say how it was read, and each make of document has its own way.
_BY_MAKE = {"path", "title", "name", "folders", "status"}


@dataclass(frozen=True)
class Change:
    fields: tuple[FieldDifference, ...] = ()
    words: WordDifference | None = None
    reflowed: bool = False


def compare_content(a: Source, b: Source, key: Key) -> Change:
    if key is Key.ID or (is_full(a) and is_full(b)):
        return Change(tuple(_differences(a, b, (a.keys() | b.keys()) - _NOT_CONTENT[key])))
    shared = (a.keys() & b.keys()) - _NOT_CONTENT[key] - _BY_MAKE - {"text"}
    fields = tuple(_differences(a, b, shared))
    text_a, text_b = (_as_text(source.get("text") or "") for source in (a, b))
    if text_a == text_b:
        return Change(fields)
    if found := compare_words(text_a, text_b):
        return Change((*fields, found[0]), found[1])
    return Change(fields, reflowed=True)


def _differences(a: Source, b: Source, names: set[str], prefix: str = "") -> Iterator[FieldDifference]:
    for name in sorted(names):
        one, other = a.get(name, _ABSENT), b.get(name, _ABSENT)
        if isinstance(one, str) and one == other:  # most fields of most documents
            continue
        if isinstance(one, dict) and isinstance(other, dict):
            yield from _differences(one, other, one.keys() | other.keys(), f"{prefix}{name}.")
        elif not _equal(one, other):
            yield _difference(prefix + name, one, other)


def _equal(a: Any, b: Any) -> bool:
    """As ==, but true is not 1."""
    if a != b:
        return False
    if isinstance(a, list):
        return all(map(_equal, a, b))
    if isinstance(a, dict):
        return all(_equal(value, b[name]) for name, value in a.items())
    return isinstance(a, bool) == isinstance(b, bool)


def _difference(field: str, a: Any, b: Any) -> FieldDifference:
    if a is _ABSENT:
        return FieldDifference(field, None, excerpt(_as_text(b), 0))
    if b is _ABSENT:
        return FieldDifference(field, excerpt(_as_text(a), 0), None)
    # Quotes tell 1 from "1".
    one, other = (a, b) if isinstance(a, str) and isinstance(b, str) else (_as_json(a), _as_json(b))
    if max(len(one), len(other)) <= _SHORT:
        return FieldDifference(field, one, other)
    at = _first_difference(one, other)
    return FieldDifference(field, excerpt(one, at), excerpt(other, at), at)


def _first_difference(a: str, b: str) -> int:
    at, end = 0, min(len(a), len(b))
    for step in (_BLOCK, 1):
        while at < end and a[at : at + step] == b[at : at + step]:
            at += step
    return at


def _as_text(value: Any) -> str:
    return value if isinstance(value, str) else _as_json(value)


def _as_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, sort_keys=True)
