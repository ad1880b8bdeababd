"""Fetching the texts that the server has found, as many as can be ranked quickly."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from docbarge.elastic.reader import RawHit
from docbarge.model.passages import Passages
from docbarge.model.records import page_edges
from docbarge.model.sections import MAX_CHARACTERS
from docbarge.model.vectors import PACKED
from docbarge.query.folding import fold
from docbarge.search.ask.candidates import content_of
from docbarge.search.highlight.hits import PAGE_FIELDS
from docbarge.search.scope import Scope
from docbarge.search.translate.long_texts import section_number, value_of
from docbarge.search.translate.lookups import values_in
from docbarge.text import LINE_BREAK

_FIELDS = ["path", "title", "type", "date", "language", "fingerprint", *PAGE_FIELDS]
_UNKNOWN_LENGTH = 100_000  # of a text in another program's index


@dataclass(eq=False)
class Document:
    id: str
    index: str  # the concrete one
    fields: dict[str, Any]
    word_scores: dict[int, float] = field(default_factory=dict)  # the server's, by section
    sections: dict[int, "Section"] = field(default_factory=dict)  # those that have been fetched

    @property
    def section_starts(self) -> list[int]:
        return list(self.fields.get("section_starts", [0]))

    @cached_property
    def names(self) -> str:
        """Its title and its file's name, folded."""
        return fold(f"{self.fields.get('title', '')} {str(self.fields.get('path', '')).rpartition('/')[2]}")

    def section_at(self, position: int) -> int:
        return bisect_right(self.section_starts, position)


@dataclass(eq=False)
class Section:
    """A document's text, or one section of a long one. Positions count from the section's start."""

    document: Document
    number: int
    text: str

    @cached_property
    def start(self) -> int:
        return self.document.section_starts[self.number - 1]

    @cached_property
    def passages(self) -> Passages:
        fields, later = self.document.fields, self.document.section_starts[self.number :]
        # A section ends with a copy of the next one's start.
        text = self.text[: later[0] - self.start] if later else self.text
        pages = [start - self.start for start in page_edges(fields)]
        return Passages(text, pages, str(fields.get("type")))


def fitting(hits: Iterable[RawHit], characters: int) -> list[RawHit]:
    """Returns the first hits whose texts fit, and always the very first. Identical files are one."""
    taken: dict[tuple[str, int], RawHit] = {}
    for hit in hits:
        length = min(value_of(hit, "characters") or _UNKNOWN_LENGTH, MAX_CHARACTERS)
        if (key := (content_of(hit), section_number(hit))) not in taken and (
            length <= characters or not taken
        ):
            taken[key], characters = hit, characters - length
    return list(taken.values())


def fetch_documents(scope: Scope, hits: Sequence[RawHit], *, with_vectors: bool) -> dict[str, Document]:
    """Returns the hits' documents by their content, each with its first section."""
    one_each = {content_of(hit): hit for hit in reversed(hits)}
    further = [value_of(hit, "fingerprint") for hit in one_each.values() if section_number(hit) > 1]
    ids = [hit["_id"] for hit in one_each.values() if section_number(hit) == 1]
    wanted = [{"ids": {"values": ids}}, *[{"terms": {"fingerprint": further}}] * bool(further)]
    body = {
        "query": {"bool": {"should": wanted}},
        "size": min(len(one_each) * len(scope.indices), scope.max_hits),  # several indices may share an id
        "_source": [*_FIELDS, "text", *[PACKED] * with_vectors],
    }
    found: dict[tuple[str, str | None], Document] = {}
    for one in scope.index_reader.search(body)["hits"]["hits"] if hits else ():
        document = Document(one["_id"], one["_index"], fields := one["_source"])
        document.sections[1] = Section(document, 1, LINE_BREAK.join(values_in(fields, "text")))
        found[one["_index"], one["_id"]] = found[one["_index"], fields.get("fingerprint")] = document
    keys = {
        content: (hit["_index"], hit["_id"] if section_number(hit) == 1 else value_of(hit, "fingerprint"))
        for content, hit in reversed(one_each.items())
    }
    return {content: found[key] for content, key in keys.items() if key in found}


def fetch_sections(scope: Scope, wanted: Iterable[tuple[Document, int]]) -> None:
    """Adds these sections to their documents."""
    lacking = {
        (one.fields["fingerprint"], number): one for one, number in wanted if number not in one.sections
    }
    clauses = [
        {"bool": {"filter": [{"term": {"fingerprint": key}}, {"term": {"section_number": number}}]}}
        for key, number in lacking
    ]
    body = {
        "query": {"bool": {"should": clauses}},
        "size": len(clauses) * len(scope.indices),
        "_source": ["fingerprint", "section_number", "text"],
    }
    for hit in scope.index_reader.all_sections().search(body)["hits"]["hits"] if clauses else ():
        fields = hit["_source"]
        document = lacking[fields["fingerprint"], number := fields["section_number"]]
        document.sections[number] = Section(document, number, fields["text"])
