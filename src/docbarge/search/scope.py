"""The indices that one search covers."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from docbarge.arguments import as_list
from docbarge.elastic.indices import Index, checked_name, require_indices
from docbarge.elastic.reader import IS_FURTHER_SECTION, IndexReader
from docbarge.elastic.server import Server
from docbarge.errors import UsageError
from docbarge.search.query import field_types
from docbarge.search.syntax import Parsed, parse

# A fixed search `preference`, so that every page is read from the same shard copies. Replicas may order equal
# scores differently.
PREFERENCE = "docbarge"

IndexNames = str | Sequence[str]  # a name may also be several, with commas


@dataclass(frozen=True)
class Scope:
    reader: IndexReader
    indices: Sequence[Index]
    may_have_sections: bool = True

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

    @property
    def is_docbarges(self) -> bool:
        return all(index.mark for index in self.indices)

    def parse(self, text: str) -> Parsed:
        is_german = any(index.layout.language == "german" for index in self.indices)
        return parse(text, field_types(self.properties), is_german=is_german)

    def name_of(self, concrete: str) -> str:
        """Returns the name under which a concrete index was asked for."""
        names = self.reader.name.split(",")
        aliases = next((index.aliases for index in self.indices if index.name == concrete), [])
        return next((name for name in names if name == concrete or name in aliases), names[0])

    def with_sections_counted(self) -> "Scope":
        """Spends one request now, to save one for each query if no text is long."""
        return replace(self, may_have_sections=self.reader.all_sections().count(IS_FURTHER_SECTION) > 0)


def index_names(index: IndexNames) -> list[str]:
    names = [name.strip() for typed in as_list("index", index) for name in typed.split(",")]
    return list(dict.fromkeys(map(checked_name, names or [""])))


def open_scope(server: Server, index: IndexNames) -> Scope:
    """Opens any indices that have `path`, `title` and `text`."""
    found: dict[str, Index] = {}
    for name in (names := index_names(index)):
        for one in require_indices(server, name):
            if lacking := [field for field in ("path", "title", "text") if field not in one.properties]:
                raise UsageError(
                    f"the index {name} has no field {' or '.join(lacking)}, so docbarge cannot read it."
                )
            found[one.name] = one
    return Scope(IndexReader(server, ",".join(names)), list(found.values()))
