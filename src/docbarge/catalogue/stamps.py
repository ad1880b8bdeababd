"""Comparing a walk with the catalogue, one folder at a time."""

import json
import threading
from collections.abc import Iterator

from docbarge.catalogue.schema import CURRENT, folder_key
from docbarge.catalogue.tables import Catalogue
from docbarge.model.records import encode_path

_IN_WALK = f"FROM records INDEXED BY by_folder WHERE state = {CURRENT} AND folder NOTNULL"
# Two strings are fetched faster than a row for each file.
_OF_FOLDER = (
    f"SELECT group_concat(name, char(10)), '[' || group_concat(stamp) || ']' {_IN_WALK} AND folder = ?"
)
_FOLDERS_BETWEEN_TIDYING = 1000


class RecordedStamps:
    """Gives a walk the stamps of each folder's recorded files, and learns which files it has not found.

    The walk takes each file that it finds unchanged out of the dictionary that it was given.
    """

    def __init__(self, catalogue: Catalogue, root: str) -> None:
        self._catalogue, self._prefix = catalogue, root.removesuffix("/") + "/"
        self._visited: set[int] = set()
        self._given = 0
        self._left: dict[int, dict[str, int]] = {}
        self._tidy_at = _FOLDERS_BETWEEN_TIDYING
        self._lock = threading.Lock()

    def of_folder(self, relative: str) -> dict[str, int]:
        """Returns the stamps by name. It may be called from any thread."""
        key = folder_key(f"{self._prefix}{relative}/" if relative else self._prefix)
        with self._lock:
            if key in self._visited:
                return self._left.get(key, {})
            if len(self._left) > self._tidy_at:
                self._left = {folder: stamps for folder, stamps in self._left.items() if stamps}
                self._tidy_at = len(self._left) * 2 + _FOLDERS_BETWEEN_TIDYING
            self._visited.add(key)
            names, numbers = self._catalogue.db.execute(_OF_FOLDER, [key]).fetchone()
            stamps = dict(zip(names.split("\n"), json.loads(numbers), strict=True)) if names else {}
            self._left[key], self._given = stamps, self._given + len(stamps)
            return stamps

    def not_matched(self, within: str = "") -> Iterator[str]:
        """Yields the source of each recorded file that the walk did not find with the same stamp.

        After a walk `within` one folder, it leaves out most files of the others.
        """
        db, subtree = self._catalogue.db, self._prefix + within
        for folder, stamps in self._left.items():
            for name in stamps:
                query = f"SELECT source {_IN_WALK} AND (folder, name) = (?, ?)"
                yield from (source for (source,) in db.execute(query, [folder, name]))
        if self._given < self._catalogue.count_files():
            # A path that is not plain text is recorded as a URI.
            below = """SELECT DISTINCT folder FROM records WHERE +folder NOTNULL AND (
                            source = ?1 OR source BETWEEN ?1 || '/' AND ?1 || '0'
                            OR source BETWEEN 'file:' AND 'file;')"""
            every = f"SELECT DISTINCT folder {_IN_WALK}"
            for (folder,) in db.execute(below, [encode_path(subtree)]) if within else db.execute(every):
                if folder not in self._visited:
                    yield from (
                        one for (one,) in db.execute(f"SELECT source {_IN_WALK} AND folder = ?", [folder])
                    )
