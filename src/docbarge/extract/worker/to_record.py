"""Converting a document's reading to its record and its row, and back."""

import os
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import pairwise
from typing import Any

from docbarge.extract.settings.config import ExtractConfig, reader_use
from docbarge.extract.settings.own_fields import OwnFields
from docbarge.extract.worker.members import Item
from docbarge.extract.worker.task import Outcome, RecordEntry, Task
from docbarge.folder.rows import Dependency, Row, decode_uses, encode_uses
from docbarge.formats.api import Envelope, OcrPage, Reading, SettingKey
from docbarge.formats.mail.envelope import envelope_of, inherited
from docbarge.formats.registry import type_by_name
from docbarge.model.documents import bounded_meta, fingerprint
from docbarge.model.permissions import is_restricted, record_keys
from docbarge.model.records import LINE_VERSION, Cause, Record, Status, encode_path
from docbarge.text import LINE_BREAK, escaped, one_line

CHECKSUM_DIGITS = 32  # the number of hex digits of a checksum that a row stores
_TRANSIENT = (Cause.TIMEOUT, Cause.CRASHED, Cause.MEMORY, Cause.UNREADABLE)


@dataclass
class FileStats:
    """Collects the row fields that cover a document and all its members. `Row` explains them."""

    uses: set[Dependency] = field(default_factory=set)
    ocr: set[str] = field(default_factory=set)
    is_transient: bool = False  # something failed that a retry may fix
    scans: int = 0
    largest: int = 0
    longest: int = 0
    skipped: int = 0
    excluded: int = 0
    members: int = 0
    # These describe the document alone, without its members.
    read_as: str = ""
    embedded: dict[str, None] = field(default_factory=dict)

    def add_member(self, row: Row) -> None:
        self.uses |= decode_uses(row.uses)
        self.ocr.update(row.ocr.split())
        self.is_transient |= row.attempts > 0
        self.scans += row.scans
        self.largest, self.longest = max(self.largest, row.largest), max(self.longest, row.longest)
        self.skipped += row.skipped
        self.excluded += row.excluded
        self.members += row.members + 1


def item_of(task: Task) -> Item:
    return Item.of_file(task.path, task.size, _iso_date(task.modified), task.permissions)


def make_entry(task: Task, item: Item, reading: Reading, checksum: str, stats: FileStats) -> RecordEntry:
    """Returns a document's line and row. `stats` must already include the document's members."""
    record, error, uses = (
        to_record(task.config, task.fields, item, reading, checksum),
        one_line(reading.error),
        stats.uses or {reader_use(reading.type)},
    )
    is_transient = stats.is_transient or (reading.status == Status.FAILED and reading.cause in _TRANSIENT)
    if is_transient:  # a reader that crashed cannot report which settings it used
        uses = uses | task.config.uses_of([SettingKey.PDF_ENGINE, SettingKey.HTML, SettingKey.MAX_TEXT])
    line = record.encode()
    return line, Row(
        fingerprint=fingerprint(line),
        status=reading.status.value,
        type=reading.type,
        error=error,
        checksum=checksum[:CHECKSUM_DIGITS],
        cause=reading.cause.value if reading.cause else "",
        scans=stats.scans + reading.scans + reading.ocr_failures,
        ocr=" ".join(sorted(stats.ocr)),
        uses=encode_uses(uses),
        largest=stats.largest,
        longest=stats.longest,
        skipped=stats.skipped,
        excluded=stats.excluded,
        read_as=stats.read_as if checksum else "",
        members=stats.members,
        extra=_extra(reading, record, list(stats.embedded)),
        **location_fields(task, item, is_transient=is_transient),
    )


def location_fields(task: Task, item: Item, *, is_transient: bool) -> dict[str, Any]:
    """Returns the fields of a row that depend on the document's location."""
    is_outer = item.container is None
    return {
        "id": item.id,
        "source": encode_path(task.path),
        "member": "" if is_outer else encode_path(item.path),
        "place": item.place,
        "integral": item.is_integral,
        "attempts": (task.attempts + 1 if is_outer else 1) if is_transient else 0,
        "size": task.size if is_outer else 0,
        "modified": task.modified if is_outer else 0,
        "changed": task.changed if is_outer else None,
        "own_fields": task.fields.version if is_outer else "",
        "restricted": is_restricted(task.permissions),
        "permissions": task.permissions if is_outer else "",
        "inode": task.inode if is_outer else 0,
        "mode_digest": task.mode_digest if is_outer else 0,
        "limits": task.limits if is_outer and is_transient else "",
    }


def failed_outcome(task: Task, cause: Cause, detail: str) -> Outcome:
    reading = Reading.failure(cause, detail, type_by_name(task.path))
    return Outcome(task, [make_entry(task, item_of(task), reading, "", FileStats())])


def to_record(config: ExtractConfig, own: OwnFields, item: Item, reading: Reading, checksum: str) -> Record:
    folder, name = os.path.split(item.path)
    text, (*page_starts, pages_end) = join_pages([*reading.pages, reading.text])
    if config.plain:
        return Record(folder, name, text, more_text=reading.more_text)
    shown_name = escaped(unicodedata.normalize("NFC", name))
    exact = encode_path(item.path)
    meta: dict[str, Any] = {
        "v": LINE_VERSION,
        "id": item.id,
        "status": reading.status,
        "error": one_line(reading.error),
        "name": shown_name,
        "root": encode_path(config.root),
        "exact_path": exact if exact != item.path else "",
        "container": item.container and escaped(item.container.path),
        "outer": item.container and encode_path(item.outer.path),
        "type": reading.type,
        "size": item.size,
        "modified": item.modified,
        "created": reading.created,
        **inherited(own_envelope(reading), item.envelope),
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
        "fields": own.of(reading),
        "meta": bounded_meta(dict(reading.meta)),
        **record_keys(item.outer.permissions),
    }
    meta = {key: value for key, value in meta.items() if value or value == 0}
    return Record(item.path, reading.title or shown_name, text, meta, reading.more_text)


def own_envelope(reading: Reading) -> Envelope:
    return envelope_of(reading.type, dict(reading.meta), reading.created)


def to_reading(record: Record, row: Row) -> Reading:
    """The inverse of `to_record`."""
    meta, extra = record.meta, row.extra or {}
    starts = meta.get("page_starts", [])
    *pages, rest = split_pages(
        record.text, [*starts, meta.get("pages_end", len(record.text)) if starts else 0]
    )
    texts = pages or [record.text]
    return Reading(
        Status(meta["status"]),
        meta.get("error", ""),
        pages=pages,
        page_names=meta.get("page_names", ()),
        text=rest,
        title=record.title if record.title != meta.get("name") or "title" in extra else "",
        author=meta.get("author", ""),
        description=meta.get("description", ""),
        keywords=meta.get("keywords", ()),
        headings=meta.get("headings", ()),
        created=meta.get("created", ""),
        attachments=meta.get("attachments", 0),
        meta=extra.get("meta") or meta.get("meta", {}),
        captured=extra.get("captured", {}),
        type=meta.get("type", ""),
        cause=Cause(row.cause) if row.cause else None,
        ocr={
            index: OcrPage(texts[index] if text is None else text, *about)
            for index, text, *about in extra.get("ocr", ())
        },
    )


def embedded_names(row: Row) -> list[str]:
    """Returns the names of embedded files that have no record, but whose name or text is in this one."""
    names: list[str] = row.extra.get("embedded", []) if row.extra else []
    return names


def has_own_ocr(row: Row) -> bool:
    return bool(row.extra and "ocr" in row.extra)


def _extra(reading: Reading, record: Record, embedded: list[str]) -> dict[str, Any] | None:
    """Returns `Row.extra`: the data of the reading that the record lacks. Most documents have none.

    A page's OCR text is omitted if it equals the page's text in the record.
    """
    texts = reading.pages or [reading.text]
    extra = {
        "title": reading.title == record.meta.get("name"),
        "meta": reading.meta if reading.meta != record.meta.get("meta", {}) else None,
        "captured": reading.captured,
        "embedded": embedded,
        "ocr": [
            [index, None if [page.text] == texts[index : index + 1] else page.text, *page[1:]]
            for index, page in reading.ocr.items()
        ],
    }
    return {key: value for key, value in extra.items() if value} or None


def join_pages(pages: Sequence[str]) -> tuple[str, list[int]]:
    """Returns the joined text and each page's offset in it. An empty page starts where the next one does."""
    text = LINE_BREAK.join(filter(None, pages))
    starts, offset = [], 0
    for page in pages:
        starts.append(min(offset, len(text)))
        offset += len(page) + len(LINE_BREAK) if page else 0
    return text, starts


def split_pages(text: str, starts: Sequence[int]) -> list[str]:
    """The inverse of `join_pages`."""
    return [text[start:end].removesuffix(LINE_BREAK) for start, end in pairwise([*starts, len(text)])]


def _iso_date(microseconds: int) -> str:
    try:
        return datetime.fromtimestamp(microseconds // 10**6, UTC).isoformat().replace("+00:00", "Z")
    except (ValueError, OverflowError, OSError):
        return ""
