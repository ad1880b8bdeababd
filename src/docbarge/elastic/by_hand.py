"""Carrying the settings and mappings that a user added to an index over to the index that replaces it."""

from typing import Any

from docbarge.elastic.analysis import analysis
from docbarge.elastic.indices import Index

# These describe one concrete index, or come from its layout.
_NOT_CARRIED = [
    *("uuid", "version", "creation_date", "provided_name", "history", "resize", "verified_before_close"),
    *("blocks", "routing.allocation.initial_recovery", "lifecycle.indexing_complete"),
    *("number_of_shards", "number_of_routing_shards", "number_of_replicas", "auto_expand_replicas"),
]
_ADDED_TO_A_FIELD = ("copy_to", "meta", "fielddata", "eager_global_ordinals")

Tree = dict[str, Any]


def with_changes_by_hand(body: Tree, old: Index) -> Tree:
    """Adds the old index's other settings and mappings to `body`, which defines a new index.

    docbarge's own analyzers and fields are defined anew.
    """
    own_analysis = [
        f"analysis.{kind}.{name}" for kind, named in analysis("english").items() for name in named
    ]
    carried = old.settings
    for path in _NOT_CARRIED + own_analysis:
        carried = _without(carried, path)
    ours, theirs = body["mappings"], old.mappings
    mappings = ours | theirs
    mappings["_meta"] = theirs["_meta"] | ours["_meta"]
    mappings["properties"] = old.properties | {
        name: _with_subfields(mapped, old.properties.get(name, {}))
        for name, mapped in ours["properties"].items()
    }
    return {"settings": _merged(body["settings"], carried), "mappings": mappings}


def _with_subfields(ours: Tree, theirs: Tree) -> Tree:
    added = {key: theirs[key] | ours.get(key, {}) for key in ("fields", "properties") if key in theirs}
    is_alike = ours.get("type") == theirs.get("type")
    return {key: theirs[key] for key in _ADDED_TO_A_FIELD if is_alike and key in theirs} | ours | added


def _without(tree: Tree, path: str) -> Tree:
    name, _, rest = path.partition(".")
    if rest and name in tree:
        return tree | {name: _without(tree[name], rest)}
    return {key: value for key, value in tree.items() if key != path}


def _merged(under: Tree, over: Tree) -> Tree:
    both = [key for key in under.keys() & over.keys() if isinstance(under[key], dict)]
    return under | over | {key: _merged(under[key], over[key]) for key in both}
