"""Manages the successive indices behind an alias (NAME-000001, NAME-000002, ...) that rebuilds create."""

import re
import time
from contextlib import suppress
from dataclasses import replace

from docbarge.elastic.by_hand import naming_changes_if_refused, with_changes_by_hand
from docbarge.elastic.faults import Denied
from docbarge.elastic.indices import (
    Index,
    Restricted,
    checked_name,
    create_index,
    index_body,
    read_indices,
    require_index,
)
from docbarge.elastic.schema import IndexLayout, shards_for
from docbarge.elastic.server import Server
from docbarge.errors import UsageError
from docbarge.model.vectors import VectorModel

# These aliases identify an index as a rebuild's temporary one, which docbarge may delete.
FILLING = "{}-filling"
_RETIRED = "{}-retired"
_DRAIN_SECONDS = 30


def next_layout(old: Index, given: IndexLayout, text_bytes: int) -> IndexLayout:
    """Returns the layout of the next index: the old layout, overridden by any values in `given`.

    Unless the number of shards is given, it is increased if the archive has outgrown it.
    """
    layout = old.layout
    replicas = None if old.settings.get("auto_expand_replicas", "false") != "false" else layout.replicas
    layout = IndexLayout(layout.language, max(layout.shards or 1, shards_for(text_bytes)), replicas)
    return replace(layout, **{name: value for name, value in vars(given).items() if value is not None})


def begin_next(
    server: Server,
    name: str,
    old: Index,
    layout: IndexLayout,
    restricted: Restricted,
    model: VectorModel | None,
    *,
    anew: bool = False,
) -> bool:
    """Creates the next index behind the alias FILLING.

    Returns True if it resumes an unfinished one instead.
    """
    body = with_changes_by_hand(index_body(server, layout, 0, restricted, model), old)
    if retired := _leftover(server, name, _RETIRED):
        _delete(server, retired)
    number = old.name.rpartition("-")[2]
    wanted = f"{name}-{int(number) + 1 if number.isdigit() else 1:06d}"
    if begun := _leftover(server, name, FILLING):
        fits = begun.name == wanted and next_layout(begun, IndexLayout(), 0) == layout
        if (
            fits
            and (begun.restricted, begun.model) == (restricted, model)
            and not (anew or begun.is_outdated)
        ):
            return True
        _delete(server, begun)
    with naming_changes_if_refused(old):
        create_index(server, wanted, FILLING.format(name), layout, body)
    return False


def swap(server: Server, name: str, old: Index) -> None:
    """Move every alias of the old index to the new one in one step, then delete the old."""
    new = require_index(server, FILLING.format(name))
    actions = [{"remove": {"index": new.name, "alias": FILLING.format(name)}}]
    for alias, definition in old.alias_definitions.items():
        actions.append({"remove": {"index": old.name, "alias": alias}})
        actions.append({"add": {"index": new.name, "alias": alias, **definition}})
    actions.append({"add": {"index": old.name, "alias": _RETIRED.format(name)}})
    server.call(lambda client: client.indices.update_aliases(body={"actions": actions}))
    _drain(server, old)
    _delete(server, old)


def delete_retired(server: Server, name: str) -> None:
    """Deletes the old index that a rebuild left if it was stopped just after its swap."""
    if retired := unfinished(server, name).get(_RETIRED.format(name)):
        with suppress(Denied):
            _delete(server, retired)


def unfinished(server: Server, name: str) -> dict[str, Index]:
    """Returns, by alias, the indices that a rebuild has left or is still filling.

    They contain documents too.
    """
    found = {}
    for alias in (FILLING.format(name), _RETIRED.format(name)):
        with suppress(Denied):  # a role that cannot see them cannot have made them
            for index in read_indices(server, alias):
                if _is_generation(index, name):
                    found[alias] = index
    return found


def _is_generation(index: Index, name: str) -> bool:
    return bool(index.meta and re.fullmatch(rf"{re.escape(name)}-\d{{6}}", index.name))


def _leftover(server: Server, name: str, role: str) -> Index | None:
    """Returns the index that an earlier rebuild left behind this alias, if any.

    Raises if the name is taken by an index that a rebuild did not create.
    """
    found = read_indices(server, checked_name(alias := role.format(name)))
    if not all(_is_generation(index, name) for index in found):
        raise UsageError(
            f"a rebuild of {name} needs the name {alias}, and another index has it. Rename that one."
        )
    return found[0] if found else None


def _drain(server: Server, old: Index) -> None:
    """Waits for searches on the old index to finish, because they would fail if it were deleted."""
    for _ in range(_DRAIN_SECONDS):
        time.sleep(1)
        with suppress(Denied):
            reply = server.call(lambda client: client.indices.stats(index=old.name, metric="search"))
            stats = reply["_all"]["total"].get("search", {})
            if any(stats.get(name) for name in ("query_current", "fetch_current", "open_contexts")):
                continue
        return


def _delete(server: Server, index: Index) -> None:
    server.call(lambda client: client.indices.delete(index=index.name, ignore_unavailable=True))
