"""Opens the right `Store` for a path or URI that the user gives."""

import re
from pathlib import Path
from pkgutil import resolve_name

from docbarge.errors import UsageError
from docbarge.storage.local import LocalStore
from docbarge.storage.store import Store

STANDARD_STREAM = "-"

Place = str | Path | Store

# Maps a URI scheme to the function that opens its store, which takes the place and the service's address.
# Functions are given by name, because they are slow to import and most runs are local.
_HDFS = "docbarge.storage.hdfs.store:open_hdfs"
_S3 = "docbarge.storage.s3.store:open_s3"
STORES = {"hdfs": _HDFS, "webhdfs": _HDFS, "swebhdfs": _HDFS, "s3": _S3, "s3a": _S3}


def is_remote(place: Place) -> bool:
    return not isinstance(place, LocalStore) if isinstance(place, Store) else _scheme(place) in STORES


def open_store(place: Place, endpoint: str | None = None) -> Store:
    """Returns the store for a path or URI, without connecting to anything.

    For an hdfs:// place, `endpoint` is a comma-separated list of the namenodes' URLs.
    """
    if isinstance(place, Store):
        return place
    if not str(place):
        raise UsageError("the place for the records is empty. Name a folder.")
    if opener := STORES.get(_scheme(place)):
        if isinstance(place, Path):  # Path has already made hdfs://host/x and hdfs:///host/x identical
            raise UsageError(f"cannot use {place}: give a URI as a string, not as a Path.")
        store: Store = resolve_name(opener)(place, endpoint)
        return store
    if scheme := re.match(r"(\w+)://", str(place)):
        *others, last = (f"{name}://" for name in STORES)
        raise UsageError(
            f"cannot use {place}: {scheme[1]}:// is not a kind of place. "
            f"Name a folder, or use {', '.join(others)} or {last}."
        )
    return LocalStore(Path(place))


def _scheme(place: str | Path) -> str:
    found = re.match(r"(\w+):/", str(place))
    return found[1].lower() if found else ""


def hdfs_home(webhdfs: str | None = None) -> Store:
    """The user's home folder on the default file system. It need not exist."""
    from docbarge.storage.hdfs.store import open_hdfs

    return open_hdfs("hdfs:///", webhdfs).home()
