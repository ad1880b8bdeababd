"""From a file's reading to its record and its row."""

import os
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from docbarge.documents import bounded_meta, fingerprint
from docbarge.extract.kinds import type_by_name
from docbarge.extract.reading import Cause, PdfEngine, Reading
from docbarge.parts.rows import Row
from docbarge.records import FORMAT_VERSION, Record, Status, make_id, spell_exactly
from docbarge.text import LINE_BREAK, escaped, one_line

_MAY_PASS = (Cause.TIMEOUT, Cause.CRASHED, Cause.MEMORY, Cause.UNREADABLE)


@dataclass(frozen=True)
class Task:
    """One file to read, as the walk saw it."""

    file: str  # where to open it
    path: str  # what to record
    root: str
    size: int
    modified: int
    stamp: str
    attempts: int = 0
    limits: str = ""
    engine: PdfEngine = PdfEngine.PDFIUM
    follow_links: bool = False
    plain: bool = False


@dataclass(frozen=True)
class Outcome:
    """The records of one file, its own first; none if the file has vanished."""

    task: Task
    records: Sequence[tuple[bytes, Row]] = ()

    @property
    def row(self) -> Row:
        return self.records[0][1]


def describe(task: Task, reading: Reading, mime: str, checksum: str = "") -> Outcome:
    folder, name = os.path.split(task.path)
    shown_name = escaped(unicodedata.normalize("NFC", name))
    source = spell_exactly(task.path)
    record_id = make_id(os.fsencode(task.path))
    text, page_starts = join_pages(reading.pages)
    error = one_line(reading.error)
    meta: dict[str, Any] = {
        "v": FORMAT_VERSION,
        "id": record_id,
        "status": reading.status,
        "error": error,
        "name": shown_name,
        "root": spell_exactly(task.root),
        "exact_path": source if source != task.path else "",
        "type": mime,
        "size": task.size,
        "modified": _iso_date(task.modified),
        "created": reading.created,
        "checksum": checksum,
        "author": reading.author,
        "description": reading.description,
        "keywords": list(reading.keywords),
        "pages": len(reading.pages) or None,
        "page_starts": page_starts,
        "meta": bounded_meta(dict(reading.meta)),
    }
    meta = {key: value for key, value in meta.items() if value or value == 0}
    if task.plain:
        line = Record(folder, name, text).encode()
    else:
        line = Record(task.path, reading.title or shown_name, text, meta).encode()
    may_pass = reading.status == Status.FAILED and error.startswith(_MAY_PASS)
    row = Row(
        id=record_id,
        fingerprint=fingerprint(line),
        source=source,
        size=task.size,
        modified=task.modified,
        stamp=task.stamp,
        attempts=task.attempts + 1 if may_pass else 0,
        limits=task.limits if may_pass else "",
        status=reading.status.value,
        type=mime,
        error=error,
    )
    return Outcome(task, [(line, row)])


def describe_failure(task: Task, cause: Cause, detail: str) -> Outcome:
    return describe(task, Reading.failure(cause, detail), type_by_name(task.path))


def join_pages(pages: Sequence[str]) -> tuple[str, list[int]]:
    """The text, and where each page starts in it. An empty page starts where the next one does."""
    text = LINE_BREAK.join(filter(None, pages))
    starts, offset = [], 0
    for page in pages:
        starts.append(min(offset, len(text)))
        offset += len(page) + len(LINE_BREAK) if page else 0
    return text, starts


def _iso_date(microseconds: int) -> str:
    try:
        return datetime.fromtimestamp(microseconds // 10**6, UTC).isoformat().replace("+00:00", "Z")
    except (ValueError, OverflowError, OSError):
        return ""
