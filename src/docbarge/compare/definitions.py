"""Comparing mappings and analyzers."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any

from docbarge.compare.result import DefinitionDifference, Key
from docbarge.compare.side import Side
from docbarge.elastic.dialect import KEY_VALUE_TYPES
from docbarge.elastic.indices import Index

Definitions = Iterator[tuple[str, Any]]


def compare_mappings(a: Side, b: Side, key: Key) -> tuple[DefinitionDifference, ...]:
    differences = _differences(a, b, _mapping)
    if key is Key.FILE and a.is_docbarges != b.is_docbarges:
        # An index that another program created cannot be expected to have the rest of docbarge's fields.
        shared = a.properties.keys() & b.properties.keys()
        return tuple(one for one in differences if one.name.partition(".")[0] in shared)
    return differences


def compare_analyzers(a: Side, b: Side) -> tuple[DefinitionDifference, ...]:
    return _differences(a, b, _analysis)


def _differences(a: Side, b: Side, read: Callable[[Index], Definitions]) -> tuple[DefinitionDifference, ...]:
    in_a, in_b = _gather(a, read), _gather(b, read)
    return tuple(
        DefinitionDifference(name, in_a.get(name), in_b.get(name))
        for name in sorted(in_a | in_b)
        if in_a.get(name) != in_b.get(name)
    )


def _gather(side: Side, read: Callable[[Index], Definitions]) -> dict[str, Any]:
    """Returns a side's definitions by name. If the indices behind an alias disagree, the value is a list."""
    variants: dict[str, set[str]] = defaultdict(set)
    for index in side.indices:
        for name, definition in read(index):
            variants[name].add(json.dumps(definition, sort_keys=True))
    listed = {name: [*map(json.loads, sorted(found))] for name, found in variants.items()}
    return {name: found if len(found) > 1 else found[0] for name, found in listed.items()}


def _mapping(index: Index) -> Definitions:
    for option, value in index.mappings.items():
        if option not in ("_meta", "properties"):
            yield f"({option})", value
    yield from _fields(index.properties)


def _fields(properties: dict[str, Any], prefix: str = "") -> Definitions:
    for name, mapping in properties.items():
        own = {option: value for option, value in mapping.items() if option not in ("properties", "fields")}
        if own.get("type") in KEY_VALUE_TYPES:  # each product has its own name for it
            own["type"] = KEY_VALUE_TYPES[0]
        yield prefix + name, {"type": "object"} | own
        yield from _fields(mapping.get("properties", {}) | mapping.get("fields", {}), f"{prefix}{name}.")


def _analysis(index: Index) -> Definitions:
    sections = index.settings.get("analysis", {}) | {"similarity": index.settings.get("similarity", {})}
    for section, entries in sections.items():
        for name, definition in entries.items():
            yield f"{section}.{name}", definition
