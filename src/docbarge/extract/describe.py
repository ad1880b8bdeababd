"""From a document's reading to its record and its row."""

import os
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from docbarge.documents import bounded_meta, fingerprint
from docbarge.extract.context import Use
from docbarge.extract.items import Item
from docbarge.extract.kinds import type_by_name
from docbarge.extract.reading import Cause, Reading
from docbarge.extract.task import Entry, Outcome, Task
from docbarge.parts.rows import Row
from docbarge.records import FORMAT_VERSION, Record, Status, spell_exactly
from docbarge.text import LINE_BREAK, escaped, one_line

_MAY_PASS = (Cause.TIMEOUT, Cause.CRASHED, Cause.MEMORY, Cause.UNREADABLE)


@dataclass
class Account:
    """What an outer file's row says of the file and all its members."""

    uses: set[Use] = field(default_factory=set)
    may_pass: bool = False  # something failed that another try may mend
    scans: int = 0
    largest: int = 0
    longest: int = 0
    skipped: int = 0
    excluded: int = 0


def item_of(task: Task) -> Item:
    return Item.of_file(task.path, task.size, _iso_date(task.modified))


def describe(task: Task, item: Item, reading: Reading, checksum: str, account: Account) -> Entry:
    """Describe the members first: each adds to the account, which the outer file's row then holds."""
    line = _record(task, item, reading, checksum).encode()
    error = one_line(reading.error)
    account.may_pass |= reading.status == Status.FAILED and error.startswith(_MAY_PASS)
    if account.may_pass:  # a reader that dies cannot say what it asked for
        account.uses |= {Use.PDF_ENGINE, Use.HTML, Use.MAX_TEXT}
    account.scans += reading.scans
    member = spell_exactly(item.path) if item.container else ""
    own = (
        item.id,
        fingerprint(line),
        spell_exactly(task.path),
        member,
        reading.status.value,
        reading.type,
        error,
    )
    if item.container:
        return line, Row(*own)
    return line, Row(
        *own,
        size=task.size,
        modified=task.modified,
        stamp=task.stamp,
        uses=task.recipe.spell(account.uses),
        attempts=task.attempts + 1 if account.may_pass else 0,
        limits=task.limits if account.may_pass else "",
        scans=account.scans,
        largest=account.largest,
        longest=account.longest,
        skipped=account.skipped,
        excluded=account.excluded,
    )


def describe_failure(task: Task, cause: Cause, detail: str) -> Outcome:
    reading = Reading.failure(cause, detail, type_by_name(task.path))
    return Outcome(task, [describe(task, item_of(task), reading, "", Account())])


def _record(task: Task, item: Item, reading: Reading, checksum: str) -> Record:
    folder, name = os.path.split(item.path)
    text, page_starts = join_pages(reading.pages) if reading.pages else (reading.text, [])
    if task.recipe.plain:
        return Record(folder, name, text)
    shown_name = escaped(unicodedata.normalize("NFC", name))
    exact = spell_exactly(item.path)
    meta: dict[str, Any] = {
        "v": FORMAT_VERSION,
        "id": item.id,
        "status": reading.status,
        "error": one_line(reading.error),
        "name": shown_name,
        "root": spell_exactly(task.recipe.root),
        "exact_path": exact if exact != item.path else "",
        "container": item.container and escaped(item.container.path),
        "outer": item.container and spell_exactly(task.path),
        "type": reading.type,
        "size": item.size,
        "modified": item.modified,
        "created": reading.created,
        "checksum": checksum,
        "author": reading.author,
        "description": reading.description,
        "keywords": list(reading.keywords),
        "headings": list(reading.headings),
        "pages": len(reading.pages) or None,
        "page_starts": page_starts,
        "fields": task.recipe.fields.of(reading),
        "meta": bounded_meta(dict(reading.meta)),
    }
    meta = {key: value for key, value in meta.items() if value or value == 0}
    return Record(item.path, reading.title or shown_name, text, meta)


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
