"""The indices that one search covers, and their fields."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from docbarge.arguments import as_list
from docbarge.elastic.dialect import Dialect
from docbarge.elastic.indices import Index, checked_name, require_indices
from docbarge.elastic.reader import IS_FURTHER_SECTION, IndexReader
from docbarge.elastic.schema import mapping as docbarge_mapping
from docbarge.elastic.server import Server
from docbarge.errors import UsageError
from docbarge.migrate.versions import keeps_shapes
from docbarge.model.vectors import PACKED, VectorModel
from docbarge.query.syntax import LANGUAGE_TYPE, Parsed, parse
from docbarge.search.visibility import filter_for
from docbarge.users import User, find_user

# A fixed search `preference`, so that every page is read from the same shard copies. Replicas may order equal
# scores differently.
PREFERENCE = "docbarge"
CONTENT_ID = "content_id"  # the field that identical files share
_DEFAULT_WINDOW = 10_000
_LANGUAGE_MAPPING: object = docbarge_mapping(Dialect.key_value_type)["properties"]["language"]
# The field that holds the day of a date in its own time zone.
_LOCAL_DAYS = {"date": "local_date", "sent": "local_date", "created": "local_created"}

IndexNames = str | Sequence[str]  # a name may also be several, with commas


@dataclass(frozen=True)
class Scope:
    index_reader: IndexReader
    indices: Sequence[Index]
    may_have_sections: bool = True
    user: User | None = None  # if it is set, a search sees only what this user could open

    @cached_property
    def properties(self) -> dict[str, Any]:
        """The fields that any of the indices has."""
        merged = {name: mapping for index in self.indices for name, mapping in index.properties.items()}
        own = [index.properties.get("fields", {}).get("properties", {}) for index in self.indices]
        return (
            merged | {"fields": {"properties": dict(item for some in own for item in some.items())}}
            if any(own)
            else merged
        )

    @cached_property
    def shared_fields(self) -> dict[str, Any]:
        """The fields that all of the indices have."""
        return {
            name: one
            for name, one in self.properties.items()
            if all(name in i.properties for i in self.indices)
        }

    @cached_property
    def roots(self) -> list[str]:
        """The archives' folders. A user is not told of one in which they can open nothing."""
        roots = sorted({archive.root for index in self.indices for archive in index.archives})
        if self.user and len(roots) > 1:
            body = {"size": 0, "aggs": {"roots": {"terms": {"field": "root", "size": len(roots) + 1000}}}}
            seen = {
                bucket["key"] for bucket in self.index_reader.search(body)["aggregations"]["roots"]["buckets"]
            }
            return [root for root in roots if root in seen]
        return roots

    @cached_property
    def models(self) -> dict[str, VectorModel]:
        """The model of each concrete index, unless all of its archives have turned `meaning` off."""
        return {
            index.name: index.model
            for index in self.indices
            if index.model and (not index.archives or any(one.has_vectors for one in index.archives))
        }

    @property
    def dialect(self) -> Dialect:
        return self.index_reader.server.dialect

    @property
    def is_docbarges(self) -> bool:
        return all(index.meta for index in self.indices)

    @property
    def can_fold_copies(self) -> bool:
        return self.is_docbarges and CONTENT_ID in self.shared_fields

    @property
    def max_hits(self) -> int:
        """How far the server can page."""
        return min(int(index.settings.get("max_result_window", _DEFAULT_WINDOW)) for index in self.indices)

    @property
    def is_german(self) -> bool:
        return any(index.layout.language == "german" for index in self.indices)

    def parse(self, text: str) -> Parsed:
        has_compounds = all(keeps_shapes(index.meta) for index in self.indices)
        return parse(text, self._query_fields, is_german=self.is_german, has_compounds=has_compounds)

    @cached_property
    def _query_fields(self) -> dict[str, str]:
        """The type of each field that a query may name, with both names of the detected language."""
        types, language = field_types(self.properties), dict.fromkeys(("language", "lang"), LANGUAGE_TYPE)
        if any(map(has_languages, self.indices)):
            # An own field is still there as `fields.lang`, but one that was mapped by hand has no other name.
            return (
                types
                | language
                | ({"lang": types["lang"]} if "lang" in types and "lang" in self.properties else {})
            )
        # An older index keeps its fields of these names. Otherwise the names parse, and get a notice.
        return language | types if self.is_docbarges else types

    def name_of(self, concrete: str) -> str:
        """Returns the name under which a concrete index was asked for."""
        names = self.index_reader.name.split(",")
        aliases = next((index.aliases for index in self.indices if index.name == concrete), [])
        return next((name for name in names if name == concrete or name in aliases), names[0])

    def index_of(self, concrete: str) -> Index:
        """A rebuild may have swapped in another concrete index since the scope was opened."""
        opened = (index for index in self.indices if index.name == concrete)
        return next(opened, None) or require_indices(self.index_reader.server, concrete)[0]

    def with_sections_counted(self) -> "Scope":
        """Spends one request now, to save one for each query if no text is long."""
        return replace(self, may_have_sections=self.index_reader.all_sections().count(IS_FURTHER_SECTION) > 0)


def index_names(index: IndexNames) -> list[str]:
    names = [name.strip() for typed in as_list("index", index) for name in typed.split(",")]
    return list(dict.fromkeys(map(checked_name, names or [""])))


def open_scope(server: Server, index: IndexNames, as_user: str | None = None) -> Scope:
    """Opens any indices that have `path`, `title` and `text`."""
    user = None if as_user is None else find_user(as_user)
    found: dict[str, Index] = {}
    for name in (names := index_names(index)):
        for one in require_indices(server, name):
            if lacking := [field for field in ("path", "title", "text") if field not in one.properties]:
                raise UsageError(
                    f"the index {name} has no field {' or '.join(lacking)}, so docbarge cannot read it."
                )
            found[one.name] = one
    index_reader = IndexReader(
        server, ",".join(names), visible=filter_for(user) if user else None, may_lag=True
    )
    return Scope(index_reader, list(found.values()), user=user)


def has_languages(index: Index) -> bool:
    """Whether the index has docbarge's field `language`, and not another program's or one mapped by hand."""
    return index.properties.get("language") == _LANGUAGE_MAPPING


def field_types(properties: dict[str, Any]) -> dict[str, str]:
    """Returns the type of each field that a query may name.

    An own field can be named without `fields.`, unless a built-in field has the same name.
    """
    types = dict(mapped_types(properties))
    return {name: types.get(f"fields.{name}", "") for name in own_fields(properties)} | types


def own_fields(properties: dict[str, Any]) -> list[str]:
    return list(properties.get("fields", {}).get("properties", {}))


def day_field(fields: Mapping[str, Any], name: str = "date") -> str:
    """Returns the field that says on which day a document is found. Format version 1 knows only UTC."""
    return _LOCAL_DAYS[name] if {_LOCAL_DAYS.get(name), "fingerprint"} <= fields.keys() else name


def mapped_types(properties: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for name, mapping in properties.items():
        if name.startswith(PACKED):
            continue
        if mapping.get("type", "object") != "object" and mapping.get("index", True):
            yield prefix + name, mapping["type"]
        yield from mapped_types(mapping.get("properties", {}) | mapping.get("fields", {}), f"{prefix}{name}.")
