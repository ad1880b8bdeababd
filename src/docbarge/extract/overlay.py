"""Rebuilding records from stored readings, for a new path, date, own fields or permissions."""

import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from docbarge.extract.settings.config import ExtractConfig
from docbarge.extract.settings.own_fields import OwnFields
from docbarge.extract.worker.members import Item, member_id
from docbarge.extract.worker.task import RecordEntry, Task
from docbarge.extract.worker.to_record import (
    embedded_names,
    location_fields,
    own_envelope,
    to_reading,
    to_record,
)
from docbarge.folder.rows import Row
from docbarge.formats.api import Envelope, Reading, SettingKey
from docbarge.formats.mail.envelope import ENVELOPE, inherited
from docbarge.formats.read import as_partial
from docbarge.model.documents import fingerprint
from docbarge.model.permissions import KEYS, Permissions, is_restricted, record_keys
from docbarge.model.records import INSIDE, Record, Status, decode, decode_path, encode_meta

_WITHHELD = "it holds a file that is now excluded, and waits to be read again"


class NewPermissions(NamedTuple):
    """The fields of an outer file's row that a chmod, chown or setfacl changes."""

    permissions: str
    changed: int | None
    inode: int
    mode_digest: int


def relocate(
    task: Task, item: Item, top: Row, entries: Callable[[], Iterable[RecordEntry]], failure: str = ""
) -> Iterator[RecordEntry]:
    """Yields the stored records of a document and its members, rewritten for the location of `item`.

    `top` is the document's stored row. The caller must have checked that the patterns include every member at
    the new location. With `failure`, the stored reading substitutes for a read that has failed: the record
    says so, and the row counts as a failed attempt.
    """
    old_path, containers = decode_path(top.path), {top.id: item}
    # A member's id and envelope depend on its container's, but the container's record comes later. So the
    # containers are relocated first.
    inner: list[Row] = []
    envelopes: dict[str, Envelope] = {}
    for line, row in entries() if top.members else ():
        if row.members:
            inner += [row] if row.id != top.id else []
            envelopes[row.id] = own_envelope(to_reading(decode(line), row))

    def moved(row: Row, size: int | None = None, modified: str = "") -> Item:
        container_id, _, name = row.place.partition("\0")
        container = containers[container_id]
        path, place = item.path + decode_path(row.member).removeprefix(old_path), f"{container.id}\0{name}"
        envelope = inherited(envelopes[container_id], container.envelope)
        return Item(path, member_id(place), size, modified, container, place, row.integral, envelope)

    for row in reversed(inner):
        containers[row.id] = moved(row)
    for line, row in entries():
        record = decode(line)
        reading, is_top = to_reading(record, row), row.id == top.id
        here = item if is_top else moved(row, record.meta.get("size"), record.meta.get("modified", ""))
        if is_top and failure:
            reading = reading if row.attempts else as_partial(reading, f"{failure}; its earlier text is kept")
            uses = task.config.with_current_versions(row.uses)
            row = row._replace(status=reading.status.value, error=reading.error, attempts=1, uses=uses)
        elif not row.skipped:
            row = row._replace(uses=task.config.with_current_versions(row.uses, only=SettingKey.PATTERNS))
        line = _line(task.config, task.fields, here, reading, record)
        yield (
            line,
            row._replace(
                fingerprint=fingerprint(line), **location_fields(task, here, is_transient=row.attempts > 0)
            ),
        )


def restamp(config: ExtractConfig, own: OwnFields, entries: Iterable[RecordEntry]) -> Iterator[RecordEntry]:
    """Yields one file's records with the current own fields, and without anything that is now excluded.

    No file is opened.
    """
    has_lost = False
    for line, row in entries:
        path = decode_path(row.path)
        if row.member and config.rules.excludes(config.relative(path)):
            has_lost = True
            continue
        record = decode(line)
        reading = to_reading(record, row)
        if is_withheld := holds_excluded(config, path, row):
            has_lost, reading = True, Reading(Status.PARTIAL, _WITHHELD, type=reading.type)
            row = row._replace(status=reading.status.value, error=_WITHHELD, extra=None)
        if has_lost and (row.members or not row.member or is_withheld):
            row = row._replace(read_as="", members=0, changed=None)
        line = _line(config, own, _item_as_recorded(record, row), reading, record)
        own_fields = "" if row.member else own.version
        yield line, row._replace(fingerprint=fingerprint(line), own_fields=own_fields)


def with_permissions(new: NewPermissions, entries: Iterable[RecordEntry]) -> Iterator[RecordEntry]:
    """Yields one file's records with other permissions. No file is opened, and no text is decoded."""
    keys, restricted = record_keys(new.permissions), is_restricted(new.permissions)
    for line, row in entries:
        columns, _, meta = line.rpartition(b"\t")
        kept = {key: value for key, value in json.loads(meta).items() if key not in KEYS}
        line = b"%b\t%b" % (columns, encode_meta(kept | keys))
        row = row._replace(fingerprint=fingerprint(line), restricted=restricted)
        yield line, row if row.member else row._replace(**new._asdict())


def holds_excluded(config: ExtractConfig, path: str, row: Row) -> bool:
    """Whether the document's own record contains the name or text of a file that is excluded at this path."""
    return any(config.rules.excludes(config.relative(path) + INSIDE + name) for name in embedded_names(row))


def _item_as_recorded(record: Record, row: Row) -> Item:
    item = Item(decode_path(row.path), row.id, record.meta.get("size"), record.meta.get("modified", ""))
    permissions = Permissions.in_record(dict(record.meta)).encode()
    if not row.member:
        return replace(item, permissions=permissions)
    outer = Item.of_file(decode_path(row.source), permissions=permissions)
    envelope = {name: record.meta[name] for name in ENVELOPE if name in record.meta}
    return replace(item, container=Item(record.meta["container"], "", container=outer), envelope=envelope)


def _line(config: ExtractConfig, own: OwnFields, item: Item, reading: Reading, old: Record) -> bytes:
    return to_record(config, own, item, reading, old.meta.get("checksum", "")).encode()
