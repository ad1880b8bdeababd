"""Laying a path, a date, permissions and own fields over a document's content, to make its record.

Every record is made here, whether its file has just been read, has moved, or has only new fields or readers.
"""

import os
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from docbarge.extract.settings.config import ExtractConfig
from docbarge.extract.settings.own_fields import OwnFields
from docbarge.extract.worker.content import Content, with_vectors
from docbarge.extract.worker.members import Item, member_id
from docbarge.extract.worker.task import RecordEntry, Task
from docbarge.folder.rows import Row
from docbarge.formats.api import Envelope, Reading, SettingKey
from docbarge.formats.mail.envelope import ENVELOPE, for_members, inherited
from docbarge.formats.read import as_partial
from docbarge.model.documents import fingerprint
from docbarge.model.fields import FIELDS
from docbarge.model.permissions import Permissions, is_restricted, record_keys
from docbarge.model.records import INSIDE, LINE_VERSION, Record, Status, decode_path, encode_path
from docbarge.model.vectors import PACKED
from docbarge.text import escaped

_WITHHELD = "it holds a file that is now excluded, and waits to be read again"
_STANDARD_FIELDS = {PACKED, *(field.name for field in FIELDS if field.is_enriched)}


class Located(NamedTuple):
    """A document's content at one path. Its row still lacks the fingerprint and `extra`."""

    item: Item
    content: Content
    row: Row
    own: OwnFields


def to_entry(config: ExtractConfig, document: Located, **more_of_row: Any) -> RecordEntry:
    item, content, row, own = document
    folder, name = os.path.split(item.path)
    if config.plain:
        return Record(folder, name, "", more_text=content.text).encode(), row
    shown_name, exact = escaped(unicodedata.normalize("NFC", name)), encode_path(item.path)
    standard, own_found = {}, [content.extra["captured"] or {}]
    for _, found, *_ in (content.extra.get("results") or {}).values():
        for key, value in found.items():
            if key in _STANDARD_FIELDS:
                standard[key] = value
            else:
                own_found.append({key: [value] if isinstance(value, str) else value})
    meta: dict[str, Any] = {
        "v": LINE_VERSION,
        "id": item.id,
        "status": None,  # these two come with the content, and stand here for those who read the line
        "error": None,
        "name": shown_name,
        "root": encode_path(config.root),
        "exact_path": exact if exact != item.path else "",
        "container": item.container and escaped(item.container.path),
        "outer": item.container and encode_path(item.outer.path),
        "size": item.size,
        "modified": item.modified,
        **inherited(content.envelope, item.envelope),
        **content.about,
        **standard,
        "fields": own.of(content.raw_meta, *own_found),
        **record_keys(item.outer.permissions),
    }
    meta = {key: value for key, value in meta.items() if value or value == 0}
    line = Record(item.path, content.title or shown_name, "", meta, content.text).encode()
    extra = {key: value for key, value in content.extra.items() if value}
    if PACKED in standard:
        extra["results"] = with_vectors(extra["results"], None)
    if content.title == shown_name:
        extra["title"] = True
    return line, row._replace(fingerprint=fingerprint(line), extra=extra or None, **more_of_row)


def location_fields(task: Task, item: Item, *, is_transient: bool) -> dict[str, Any]:
    """Returns the fields of a row that depend on the document's location."""
    is_outer = item.container is None
    return {
        "id": item.id,
        "source": encode_path(task.path),
        "member": "" if is_outer else encode_path(item.path),
        "id_seed": item.id_seed,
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
        "enriched": task.enriched if is_outer else "",
    }


def relocated(
    task: Task, item: Item, top: Row, entries: Callable[[], Iterable[RecordEntry]], failure: str = ""
) -> Iterator[Located]:
    """Yields a stored document and its members at the location of `item`.

    `top` is the document's stored row. The caller must have checked that the patterns include every member at
    the new location. With `failure`, the stored reading substitutes for a read that has failed: the record
    says so, and the row counts as a failed attempt.
    """
    old_path, containers, own = decode_path(top.path), {top.id: item}, task.fields
    # A member's id and envelope depend on its container's, but the container's record comes later. So the
    # containers are relocated first.
    inner: list[Row] = []
    envelopes: dict[str, Envelope] = {}
    for line, row in entries() if top.members else ():
        if row.members:
            inner += [row] if row.id != top.id else []
            envelopes[row.id] = for_members(Content.of_record(line, row)[0].envelope)

    def moved(row: Row, size: int | None = None, modified: str = "") -> Item:
        container_id, _, name = row.id_seed.partition("\0")
        container = containers[container_id]
        path, id_seed = item.path + decode_path(row.member).removeprefix(old_path), f"{container.id}\0{name}"
        envelope = inherited(envelopes[container_id], container.envelope)
        return Item(path, member_id(id_seed), size, modified, container, id_seed, row.integral, envelope)

    for row in reversed(inner):
        containers[row.id] = moved(row)
    for line, row in entries():
        (content, meta), is_top = Content.of_record(line, row), row.id == top.id
        here = item if is_top else moved(row, meta.get("size"), meta.get("modified", ""))
        if is_top and failure:
            kept = Reading(Status(row.status), row.error)
            kept = kept if row.attempts else as_partial(kept, f"{failure}; its earlier text is kept")
            content.about |= {"status": kept.status.value, "error": kept.error}
            uses = task.config.with_current_versions(row.uses)
            row = row._replace(status=kept.status.value, error=kept.error, attempts=1, uses=uses)
        elif not row.skipped:
            row = row._replace(uses=task.config.with_current_versions(row.uses, only=SettingKey.PATTERNS))
        yield Located(
            here, content, row._replace(**location_fields(task, here, is_transient=row.attempts > 0)), own
        )


def restamped(
    config: ExtractConfig, file: Row, own: OwnFields, entries: Iterable[RecordEntry]
) -> Iterator[Located]:
    """Yields one file's stored documents where they are, without anything that is now excluded.

    `file` is the outer file's row, with the permissions that the documents get. No file is opened, and no
    enricher runs. The results of those that are turned off are dropped.
    """
    has_lost, restricted = False, is_restricted(file.permissions)
    turned_on = {one.name for one in config.text_enrichers}
    for line, row in entries:
        path = decode_path(row.path)
        if row.member and config.rules.excludes(config.relative(path)):
            has_lost = True
            continue
        content, meta = Content.of_record(line, row)
        results = content.extra["results"] or {}
        content.extra["results"] = {name: one for name, one in results.items() if name in turned_on}
        if is_withheld := holds_excluded(config, path, row):
            reading = Reading(Status.PARTIAL, _WITHHELD, type=row.type)
            has_lost, content = True, Content.of_reading(reading, meta.get("checksum", ""))
            row = row._replace(status=reading.status.value, error=_WITHHELD)
        elif not file.own_fields:  # a row that was rebuilt from its line does not say where they came from
            values = meta.get("fields", {}).items()
            own = OwnFields({name: [value] if isinstance(value, str) else value for name, value in values})
        if not row.member:
            access = {
                name: getattr(file, name) for name in ("permissions", "changed", "inode", "mode_digest")
            }
            enriched = config.without_turned_off(row.enriched)
            row = row._replace(own_fields=file.own_fields and own.version, enriched=enriched, **access)
        if has_lost and (row.members or not row.member or is_withheld):
            row = row._replace(read_as="", members=0, changed=None)
        item = _item_as_recorded(meta, row, file.permissions or Permissions.in_record(meta).encode())
        yield Located(
            item, content, row._replace(restricted=restricted if file.permissions else row.restricted), own
        )


def holds_excluded(config: ExtractConfig, path: str, row: Row) -> bool:
    """Whether the document's own record contains the name or text of a file that is excluded at this path."""
    return any(config.rules.excludes(config.relative(path) + INSIDE + name) for name in row.embedded)


def _item_as_recorded(meta: dict[str, Any], row: Row, permissions: str) -> Item:
    item = Item(decode_path(row.path), row.id, meta.get("size"), meta.get("modified", ""))
    if not row.member:
        return replace(item, permissions=permissions)
    outer = Item.of_file(decode_path(row.source), permissions=permissions)
    envelope = {name: meta[name] for name in ENVELOPE if name in meta}
    return replace(item, container=Item(meta["container"], "", container=outer), envelope=envelope)
