"""From what a user types to a store."""

import re
from pathlib import Path

from docbarge.errors import UsageError
from docbarge.storage.local import LocalStore
from docbarge.storage.store import Store

STANDARD_STREAM = "-"

Place = str | Path | Store

_HDFS = re.compile(r"(hdfs|s?webhdfs):/", re.IGNORECASE)


def is_in_hdfs(place: Place) -> bool:
    return bool(place.hadoop_uri() if isinstance(place, Store) else _HDFS.match(str(place)))


def open_store(place: Place, webhdfs: str | None = None) -> Store:
    """Connects to nothing. `webhdfs` has the web addresses for an hdfs:// place, as URLs with commas."""
    if isinstance(place, Store):
        return place
    if not str(place):
        raise UsageError("the place for the records is empty. Name a folder.")
    if is_in_hdfs(place):
        if isinstance(place, Path):  # which has made hdfs://host/x and hdfs:///host/x the same
            raise UsageError(f"cannot use {place}: give an HDFS place as a string, not as a Path.")
        from docbarge.storage.hdfs.store import open_hdfs  # slow to import, and most runs are local

        return open_hdfs(place, webhdfs)
    if scheme := re.match(r"(\w+)://", str(place)):
        raise UsageError(
            f"cannot use {place}: {scheme[1]}:// is not a kind of place. "
            "Name a folder, or use hdfs://, webhdfs:// or swebhdfs://."
        )
    return LocalStore(Path(place))


def hdfs_home(webhdfs: str | None = None) -> Store:
    """The user's home folder on the default file system. It need not exist."""
    from docbarge.storage.hdfs.store import open_hdfs

    return open_hdfs("hdfs:///", webhdfs).home()
