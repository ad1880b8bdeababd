"""From what a user types to a store."""

import re
from pathlib import Path

from docbarge.errors import UsageError
from docbarge.storage.local import LocalStore
from docbarge.storage.store import Store

STANDARD_STREAM = "-"

Place = str | Path | Store


def open_store(place: Place) -> Store:
    if isinstance(place, Store):
        return place
    if not str(place):
        raise UsageError("the place for the records is empty. Name a folder.")
    if scheme := re.match(r"(\w+)://", str(place)):
        raise UsageError(f"cannot use {place}: {scheme[1]}:// is not a kind of place. Name a folder.")
    return LocalStore(Path(place))
