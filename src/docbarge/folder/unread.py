"""The files of a record folder that were not fully read."""

from collections.abc import Iterator

from docbarge.errors import UsageError
from docbarge.folder.layout import RecordFolder
from docbarge.model.records import UNREAD, UnreadFile, display_path
from docbarge.storage.places import Place, open_store


def unread_records(place: Place) -> Iterator[UnreadFile]:
    folder = RecordFolder(open_store(place))
    if folder.marker() is None:
        raise UsageError(f"{folder.store.place} is not a record folder.")
    for part in folder.finished_parts():
        for row in folder.rows(part):
            if row.status in UNREAD:
                yield UnreadFile(display_path(row.path), row.status, row.error)
