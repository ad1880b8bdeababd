"""Finding and making docbarge's indices, and the list of archives that each one keeps."""

import re
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field
from enum import StrEnum
from typing import Any

from docbarge.elastic.creation import advice_on_refusal, settings_to_retry
from docbarge.elastic.definitions import comparable, definitions_of
from docbarge.elastic.faults import Denied, ServerError
from docbarge.elastic.schema import (
    SCHEMA_VERSION,
    IndexLayout,
    index_settings,
    mapping,
    section_properties,
    with_vectors,
)
from docbarge.elastic.server import Server
from docbarge.errors import UsageError
from docbarge.model.records import FORMAT_VERSION
from docbarge.model.vectors import MEANING, VectorModel

_NAME = re.compile(r"""(?![-_+.])[^\\/*?"<>|,#:\s\x00-\x1f\ud800-\udfff]+""")
_NAMES_AT_ONCE = 5  # a request's line is limited to 4 kB
LOCK = "-docbarge-lock-"  # in the name of an alias that serves as a lock


class Restricted(StrEnum):
    """What an index does with restricted files."""

    INCLUDE = "include"
    SKIP = "skip"
    UNDECIDED = "undecided"  # they wait for the user's choice


@dataclass(frozen=True)
class IndexedArchive:
    """An archive that an index holds."""

    root: str
    records: str
    # The include and exclude patterns of its last load, so that a load from another record folder cannot drop
    # them unnoticed.
    patterns: dict[str, list[str]] = field(default_factory=dict)
    # All the options that its record folder remembered; None in format version 1.
    options: dict[str, Any] | None = None
    changes: list[str] = field(default_factory=list)  # the most recent changes to those options
    last_run: dict[str, Any] | None = field(default=None, compare=False)  # the fields of a `Run`
    format: int = 2  # of the records that its documents were made from; 2 also stands for 1
    is_forgotten: bool = False  # its documents are being deleted

    @property
    def has_vectors(self) -> bool:
        return MEANING in (self.options or {}).get("enrich", ())


@dataclass(frozen=True)
class Index:
    """A snapshot of an index's aliases, mapping and settings."""

    name: str  # the concrete index
    alias_definitions: dict[str, Any]
    mappings: dict[str, Any]
    settings: dict[str, Any]
    locks: list[str] = field(default_factory=list)  # lock aliases of runs that are updating the archive list

    @property
    def aliases(self) -> list[str]:
        """The alias names, starting with the one that the index is named after."""
        return sorted(
            self.alias_definitions, key=lambda alias: (alias != self.name.rpartition("-")[0], alias)
        )

    @property
    def meta(self) -> dict[str, Any]:
        """docbarge's entry in the mapping's `_meta`. It is empty unless docbarge created the index."""
        meta: dict[str, Any] = self.mappings.get("_meta", {}).get("docbarge", {})
        return meta

    @property
    def archives(self) -> list[IndexedArchive]:
        return [IndexedArchive(**entry) for entry in self.meta.get("archives", [])]

    @property
    def restricted(self) -> Restricted:
        """An index of format version 1 took every file."""
        return Restricted(self.meta.get("restricted", Restricted.INCLUDE))

    @property
    def is_outdated(self) -> bool:
        """Whether docbarge made the index with an earlier mapping or analysis."""
        return bool(self.meta) and self.meta.get("schema", 1) < SCHEMA_VERSION

    @property
    def model(self) -> VectorModel | None:
        """The model whose vectors it can search."""
        return VectorModel.of(self.meta.get("model"))

    def lacks_vectors_of(self, model: VectorModel | None) -> bool:
        return bool(model and model.field not in self.properties)

    @property
    def is_closed(self) -> bool:
        return "verified_before_close" in self.settings

    @property
    def properties(self) -> dict[str, Any]:
        properties: dict[str, Any] = self.mappings.get("properties", {})
        return properties

    @property
    def layout(self) -> IndexLayout:
        stemmer = self.settings.get("analysis", {}).get("filter", {}).get("stem", {})
        numbers = (self.settings.get(f"number_of_{what}") for what in ("shards", "replicas"))
        shards, replicas = (None if one is None else int(one) for one in numbers)  # Serverless has neither
        return IndexLayout(stemmer.get("language", "none").lower(), shards, replicas)


def checked_name(name: str) -> str:
    """Returns the name if it is valid. Wildcards and commas are rejected: they would match other indices."""
    if not _NAME.fullmatch(name) or name != name.lower() or len(name.encode()) > 240:
        raise UsageError(
            f"{name!r} cannot name an index. Start with a letter, and use lower case, digits, - and _."
        )
    return name


def read_indices(server: Server, expression: str) -> list[Index]:
    """The indices behind a name or pattern."""
    try:
        found = server.call(
            lambda client: client.indices.get(index=expression, ignore_unavailable="," in expression or None)
        )
    except ServerError as error:
        if error.fault.kind != "index_not_found_exception":
            raise
        return []
    return [
        Index(
            name,
            {alias: definition for alias, definition in index["aliases"].items() if LOCK not in alias},
            index["mappings"],
            index["settings"]["index"],
            [alias for alias in index["aliases"] if LOCK in alias],
        )
        for name, index in sorted(found.items())
    ]


def indices_with_text(server: Server) -> list[Index]:
    """Returns all indices that have the field `text`. A cluster's other mappings may take many megabytes."""
    only = "*.mappings.properties.text.type"
    names = sorted(server.call(lambda client: client.indices.get_mapping(index="*", filter_path=only)))
    return [
        index
        for start in range(0, len(names), _NAMES_AT_ONCE)
        for index in read_indices(server, ",".join(names[start : start + _NAMES_AT_ONCE]))
    ]


def indices_holding(server: Server, is_wanted: Callable[[IndexedArchive], bool]) -> set[str]:
    """Returns the names of the indices, visible to this user, that list an archive matching `is_wanted`."""
    try:
        found = indices_with_text(server)
    except Denied:
        return set()
    current = (index for index in found if index.name.rpartition("-")[0] in index.aliases)
    readable = (index for index in current if index.meta.get("format", 0) <= FORMAT_VERSION)
    return {index.aliases[0] for index in readable if any(map(is_wanted, index.archives))}


def require_index(server: Server, name: str) -> Index:
    """Returns an index for reading, whether or not docbarge created it. Raises if it does not exist."""
    return require_indices(server, name)[0]


def require_indices(server: Server, name: str) -> list[Index]:
    """Like `require_index`, but returns every index behind an alias."""
    found = read_indices(server, checked_name(name))
    if not found:
        raise UsageError(
            f"there is no index {name} on {server.target.address}. "
            "`docbarge status` lists the indices, and `docbarge ingest DIR` makes one."
        )
    return found


def own_index(server: Server, name: str, layout: IndexLayout = IndexLayout()) -> Index | None:
    """Returns the index behind the alias, for writing, or None if the name is unused.

    Raises if docbarge must not write to the index, or if its layout differs from `layout`.
    """
    found = read_indices(server, checked_name(name))
    if not found:
        return None
    index = found[0]
    if len(found) > 1 or not index.meta:
        raise UsageError(
            f"docbarge did not make the index {name}, and will not write to it. Use another --index."
        )
    if index.name == name:
        alias = index.aliases[0] if index.aliases else "NAME"
        raise UsageError(f"docbarge writes only through an alias, and {name} is none. Use --index {alias}.")
    if index.meta["format"] > FORMAT_VERSION:
        raise UsageError(f"the index {name} has format version {index.meta['format']}. Upgrade docbarge.")
    for option, wanted in asdict(layout).items():
        if wanted is not None and (actual := getattr(index.layout, option)) not in (wanted, None):
            raise UsageError(
                f"the index {name} has --{option} {actual}, not {wanted}. To change it, add --rebuild."
            )
    return index


def ensure_index(
    server: Server,
    name: str,
    layout: IndexLayout,
    text_bytes: int,
    restricted: Restricted = Restricted.UNDECIDED,
    model: VectorModel | None = None,
) -> Index:
    """Returns the index behind the alias, made if need be, and ready to take documents."""
    index = own_index(server, name, layout)
    if index is None:
        body = index_body(server, layout, text_bytes, restricted, model)
        return create_index(server, f"{name}-000001", name, layout, body)
    # Until it is upgraded, an outdated index takes documents too.
    if not (added := section_properties()).keys() <= index.properties.keys():
        server.call(lambda client: client.indices.put_mapping(index=index.name, body={"properties": added}))
    return index


def index_body(
    server: Server,
    layout: IndexLayout,
    text_bytes: int,
    restricted: Restricted,
    model: VectorModel | None = None,
) -> dict[str, Any]:
    """Returns the settings and mappings of a new index."""
    settings, mappings = index_settings(layout, text_bytes), mapping(server.dialect.key_value_type)
    meta: dict[str, Any] = {"schema": SCHEMA_VERSION, "restricted": restricted}
    if model:
        settings |= dict.fromkeys(server.dialect.vector_settings, True)
        mappings = with_vectors(mappings, model.field, server.dialect.vector_mapping(model.dimensions))
        meta["model"] = vars(model)
    meta["defined"] = comparable(definitions_of(settings, mappings))
    return {"settings": settings, "mappings": mappings | {"_meta": docbarge_meta(meta, [])}}


def create_index(server: Server, name: str, alias: str, layout: IndexLayout, body: dict[str, Any]) -> Index:
    body = body | {"aliases": {alias: {}}}
    try:
        server.call(lambda client: client.indices.create(index=checked_name(name), body=body))
    except ServerError as error:
        if settings := settings_to_retry(body["settings"], error.fault):
            return create_index(server, name, alias, layout, body | {"settings": settings})
        if advice := advice_on_refusal(name, error.fault, server.target.address):
            raise UsageError(advice) from None
        if error.fault.kind != "resource_already_exists_exception":  # another run may have been quicker
            raise
    if index := own_index(server, alias, layout):
        _put_templates_first(server, index, body["mappings"]["dynamic_templates"])
        return index
    raise UsageError(f"the index {name} exists without the alias {alias}. Delete it, or use another --index.")


def _put_templates_first(server: Server, index: Index, ours: list[dict[str, Any]]) -> None:
    """An index template's dynamic templates come first and would win, making own fields exact values."""
    present = index.mappings.get("dynamic_templates", [])
    wanted = [*ours, *(one for one in present if not any(one.keys() == own.keys() for own in ours))]
    if list(map(list, wanted)) != list(map(list, present)):
        body = {"dynamic_templates": wanted}
        server.call(lambda client: client.indices.put_mapping(index=index.name, body=body))


def refresh(server: Server, name: str) -> None:
    server.call(lambda client: client.indices.refresh(index=checked_name(name)))


def docbarge_meta(meta: dict[str, Any], archives: Sequence[IndexedArchive]) -> dict[str, Any]:
    """Returns docbarge's part of `_meta`: the given one, with this list of archives."""
    return {"docbarge": meta | {"format": FORMAT_VERSION, "archives": list(map(asdict, archives))}}
