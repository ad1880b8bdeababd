"""A reading in the form that a record stores. It comes from a reader, or from an earlier record."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from docbarge.folder.rows import Row
from docbarge.formats.api import Envelope, Reading
from docbarge.formats.mail.envelope import envelope_of
from docbarge.model.documents import bounded_meta
from docbarge.model.records import join_pages
from docbarge.model.vectors import PACKED
from docbarge.text import one_line

# The keys of a record's fourth column that come from its reading, in their order.
_KEYS = (
    "status error type created attachments checksum author description keywords headings pages page_starts "
    "pages_end page_names meta"
).split()
_EXTRAS = ("meta", "captured", "embedded", "ocr", "results")


@dataclass
class Content:
    """All that a document's record and row say which does not depend on where the document lies."""

    title: str  # empty if the document has none of its own
    text: Sequence[bytes]  # in pieces of UTF-8
    about: dict[str, Any]  # the `_KEYS`
    extra: dict[str, Any]  # the `_EXTRAS`, for which the record has no place

    @classmethod
    def of_reading(cls, reading: Reading, checksum: str = "", embedded: Sequence[str] = ()) -> "Content":
        text, (*page_starts, pages_end) = join_pages([*reading.pages, reading.text])
        about = {
            "status": reading.status.value,
            "error": one_line(reading.error),
            "type": reading.type,
            "created": reading.created,
            "attachments": reading.attachments or None,
            "checksum": checksum,
            "author": reading.author,
            "description": reading.description,
            "keywords": list(reading.keywords),
            "headings": list(reading.headings),
            "pages": len(reading.pages) or None,
            "page_starts": page_starts,
            "pages_end": pages_end if reading.pages and reading.text else None,
            "page_names": list(reading.page_names),
            "meta": bounded_meta(dict(reading.meta)),
        }
        texts = reading.pages or [reading.text]
        extra = {
            "meta": reading.meta if reading.meta != about["meta"] else None,
            "captured": reading.captured,
            "embedded": list(embedded),
            # A page's text from OCR is left out if it equals the page's text in the record.
            "ocr": [
                [index, None if [page.text] == texts[index : index + 1] else page.text, *page[1:]]
                for index, page in reading.ocr.items()
            ],
        }
        return cls(reading.title, [text.encode(), *reading.more_text], about, extra)

    @classmethod
    def of_record(cls, line: bytes, row: Row) -> tuple["Content", dict[str, Any]]:
        """Also returns the record's whole fourth column. The text is not decoded."""
        _, title, text, column = line.split(b"\t")
        meta, extra = json.loads(column), row.extra or {}
        has_title = title.decode() != meta.get("name") or "title" in extra
        about, extra = {key: meta.get(key) for key in _KEYS}, {key: extra.get(key) for key in _EXTRAS}
        if PACKED in meta:
            extra["results"] = with_vectors(row.results, meta[PACKED])
        return cls(title.decode() if has_title else "", [text], about, extra), meta

    @property
    def raw_meta(self) -> dict[str, str | list[str]]:
        return dict(self.extra["meta"] or self.about["meta"] or {})

    @property
    def envelope(self) -> Envelope:
        return envelope_of(self.about["type"] or "", self.raw_meta, self.about["created"] or "")


def with_vectors(results: dict[str, list[Any]], packed: object) -> dict[str, list[Any]]:
    """Replaces the vectors among enrichers' results. A row has None for them, since they are large."""
    return {
        name: [version, found | {PACKED: packed} if PACKED in found else found, *rest]
        for name, (version, found, *rest) in results.items()
    }
