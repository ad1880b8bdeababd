"""A document's container and its members, such as a mail and its attachments."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from docbarge.model.records import INSIDE, display_path
from docbarge.model.vectors import EITHER_FORM
from docbarge.search.scope import Scope

MEMBERS_SHOWN = 50


@dataclass(frozen=True)
class Relative:
    id: str
    fields: dict[str, Any]  # without the text, raw metadata, headings, pages and sections


@dataclass(frozen=True)
class Family:
    container: Relative | None = None
    outer: Relative | None = None  # the file on disk that holds the document
    members: tuple[Relative, ...] = ()  # at most MEMBERS_SHOWN
    member_count: int = 0


def family_of(scope: Scope, fields: Mapping[str, Any]) -> Family:
    if not scope.is_docbarges:
        return Family()

    def find(field: str, value: str, size: int) -> tuple[list[Relative], int]:
        body = {
            "query": {"term": {field: value}},
            "size": size,
            "sort": ["path", "id"],
            "track_total_hits": True,
            "_source": {"excludes": ["text", "meta", "headings", "page_*", "section_*", EITHER_FORM]},
        }
        found = scope.index_reader.search(body)["hits"]
        return [Relative(hit["_id"], hit["_source"]) for hit in found["hits"]], found["total"]["value"]

    def at(path: str) -> Relative | None:
        return next(iter(find("path", path, 1)[0]), None) if path else None

    members, count = find("container", fields["path"], MEMBERS_SHOWN)
    container, outer = at(fields.get("container", "")), display_path(fields.get("outer", ""))
    is_direct = container and container.fields["path"] == outer
    return Family(container, container if is_direct else at(outer), tuple(members), count)


def name_in(container: Mapping[str, Any], member: Mapping[str, Any]) -> str:
    return str(member["path"]).removeprefix(container["path"] + INSIDE)
