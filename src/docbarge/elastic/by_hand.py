"""Carrying what a user changed in an index over to the index that replaces it.

Fields and analysis are merged from three versions: the `original` that docbarge gave the old index, that
index's `present` state, and the `new` one that docbarge defines now. A template's part counts as a change.
"""

import os
import shlex
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from copy import deepcopy
from typing import Any

from docbarge.elastic.definitions import Tree, comparable, definitions_of
from docbarge.elastic.faults import ServerError
from docbarge.elastic.indices import Index
from docbarge.elastic.schema import flat_settings
from docbarge.errors import UsageError
from docbarge.migrate.analyzers import add_search_analyzers, without_search_analyzers
from docbarge.migrate.definitions import earlier_definitions
from docbarge.migrate.versions import keeps_shapes, release_of
from docbarge.model.vectors import is_unpacked

_DROP = "DOCBARGE_DROP_CHANGES"
# These describe one concrete index, come from its layout, or are merged.
_NOT_COPIED = [
    *("uuid", "version", "creation_date", "provided_name", "history", "resize", "verified_before_close"),
    *("blocks", "routing.allocation.initial_recovery", "lifecycle.indexing_complete", "analysis"),
    *("number_of_shards", "number_of_routing_shards", "number_of_replicas", "auto_expand_replicas"),
]
_FOR_ANY_TYPE = {"fields", "copy_to", "meta"}


def with_changes_by_hand(body: Tree, old: Index) -> Tree:
    """Applies the changes that were made to the old index to `body`, which defines a new one.

    Raises if the old index has a block, or a change to something that docbarge now defines otherwise.
    """
    _check_blocks(old)
    merge = _Merge(dropped={name.strip() for name in os.environ.get(_DROP, "").split(",")} - {""})
    new, has_one_analyzer = definitions_of(body["settings"], body["mappings"]), not keeps_shapes(old.meta)
    mappings = merge.definitions(old, without_search_analyzers(new) if has_one_analyzer else new)
    if merge.clashes:
        every = shlex.quote(",".join(sorted({*merge.clashes, *merge.dropped})))
        raise UsageError(
            f"the index {old.name} cannot be rebuilt with these changes, made by hand or by a template, "
            f"because docbarge now defines the same things otherwise: {', '.join(sorted(merge.clashes))}. "
            f"Save them from `GET /{old.name}`. Then, to go on without them, run the same command with "
            f"{_DROP}={every}"
        )
    if has_one_analyzer:
        add_search_analyzers(mappings, new, _extended_alike)
    analysis = mappings.pop("analysis")
    mappings["dynamic_templates"] = [{name: one} for name, one in mappings["dynamic_templates"].items()]
    mappings["_meta"] = old.mappings["_meta"] | body["mappings"]["_meta"]
    return {"settings": _settings(body["settings"], old) | {"analysis": analysis}, "mappings": mappings}


def changes_by_hand(index: Index) -> list[str]:
    """Returns the names of the parts of the mapping and analysis that are not as docbarge defined them."""
    merge = _Merge()
    merge.definitions(index, _original(index))
    return sorted(merge.carried)


@contextmanager
def naming_changes_if_refused(old: Index) -> Iterator[None]:
    """Only the server knows whether a change still works: an analyzer may use a filter that is gone."""
    try:
        yield
    except ServerError as error:
        if error.fault.status != 400 or not (changes := changes_by_hand(old)):
            raise
        raise UsageError(
            f"{str(error).rstrip('.;')}. The new index was to keep these changes to {old.name}: "
            f"{', '.join(changes)}. To go on without some, name them in {_DROP}, with commas."
        ) from None


def _check_blocks(old: Index) -> None:
    """A new index cannot be filled under a block, and without the block it would get round it."""
    blocks = [
        f"index.blocks.{name}" for name, value in old.settings.get("blocks", {}).items() if value == "true"
    ]
    if blocks:
        raise UsageError(
            f"the index {old.name} cannot be rebuilt while it has {' and '.join(blocks)}. "
            "Lift the block, and run the same command again."
        )


def _settings(new: Tree, old: Index) -> Tree:
    prefixes = tuple(f"{name}." for name in _NOT_COPIED)
    present = flat_settings(old.settings)
    copied = {name: value for name, value in present.items() if not f"{name}.".startswith(prefixes)}
    if "false" not in (one.get("auto_expand_replicas", "false") for one in (new, present)):
        copied["auto_expand_replicas"] = present["auto_expand_replicas"]
    return flat_settings({name: value for name, value in new.items() if name != "analysis"}) | copied


def _original(index: Index) -> Tree:
    if "defined" in index.meta:
        return deepcopy(dict(index.meta["defined"]))
    key_value_type = _at(index.properties, "meta").get("type", "")
    return earlier_definitions(release_of(index.meta), index.layout.language or "none", key_value_type)


class _Merge:
    def __init__(self, dropped: Collection[str] = ()) -> None:
        self.dropped = dropped
        self.carried: list[str] = []
        self.clashes: list[str] = []

    def definitions(self, old: Index, new: Tree) -> Tree:
        versions = _original(old), definitions_of(old.settings, old.mappings), deepcopy(new)
        _allow_for_own_fields(*versions)
        _allow_for_language(*versions)
        _allow_for_vectors(*versions[:2])
        return self._each_key("", *versions)

    def _each_key(self, prefix: str, original: Tree, present: Tree, new: Tree) -> Tree:
        merged = {
            key: self._value(prefix + key, original.get(key), present.get(key), new.get(key))
            for key in present | new | original
        }
        return {key: value for key, value in merged.items() if value is not None}

    def _value(self, name: str, original: Any, present: Any, new: Any) -> Any:
        """None stands for a value that is absent. `original` is already comparable."""
        # A user can reset an option, but cannot remove a field.
        was_never_there = present is None and isinstance(original, dict)
        if comparable(present) in (original, comparable(new)) or was_never_there or name in self.dropped:
            return new
        if isinstance(present, dict) and (original or new) and _is_alike(original, present, new or {}):
            return self._each_key(f"{name}.", original or {}, present, new or {})
        if comparable(new) == original:
            self.carried.append(name)
            return present
        if extended := _extended_alike(original, present, new):
            self.carried.append(name)
            return extended
        self.clashes.append(name)
        return new


def _is_alike(original: Tree | None, present: Tree, new: Tree) -> bool:
    """Whether the options that the user gave to a field or a filter mean the same in the new one."""
    if _type_of(present) == _type_of(new) and (original or not _type_of(new)):
        return True
    # Either the type changes, or docbarge now uses a name that the user had taken.
    expected = original or comparable(new)
    keys = present.keys() | (original or {}).keys()
    return (
        bool(new)
        and {key for key in keys if comparable(present.get(key)) != expected.get(key)} <= _FOR_ANY_TYPE
    )


def _type_of(definition: Tree) -> str | None:
    kind = definition.get("type")  # among properties, this is a field
    return kind if isinstance(kind, str) and kind != "object" else None


def _extended_alike(original: Any, present: Any, new: Any) -> list[Any] | None:
    """Repeats additions at the ends of a list. Among docbarge's filters, the right position is unknown."""
    if all(isinstance(one, list) for one in (original, present, new)):
        for start in range(len(present)):
            if present[start : start + len(original)] == original:
                return [*present[:start], *new, *present[start + len(original) :]]
    return None


def _allow_for_own_fields(original: Tree, present: Tree, new: Tree) -> None:
    """Counts the fields that the server made from docbarge's dynamic template as docbarge's."""
    made_as, to_make_as = (_at(one, "dynamic_templates", "own", "mapping") for one in (original, new))
    own_fields = _at(present, "properties", "fields", "properties")
    if names := [name for name, mapped in own_fields.items() if comparable(mapped) == made_as]:
        for tree, mapped in ((original, made_as), (new, to_make_as)):
            tree["properties"]["fields"].setdefault("properties", {}).update(dict.fromkeys(names, mapped))


def _allow_for_language(original: Tree, present: Tree, new: Tree) -> None:
    """The layout takes its language from the stemmer, so another language there is no change to merge."""
    first, now, next_one = (_at(one, "analysis", "filter", "stem") for one in (original, present, new))
    if first and (language := now.get("language")):
        first["language"] = language
        if next_one.get("language", "").lower() == language.lower():
            next_one["language"] = language


def _allow_for_vectors(original: Tree, present: Tree) -> None:
    """A server adds its own defaults to the mapping of a vector."""
    for name in filter(is_unpacked, _at(original, "properties").keys() & _at(present, "properties").keys()):
        original["properties"][name] = comparable(present["properties"][name])


def _at(tree: Tree, *keys: str) -> Tree:
    for key in keys:
        tree = tree.get(key, {})
    return tree
