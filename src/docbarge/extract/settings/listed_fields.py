"""The own fields of each file: those of the options, and those that the manifest lists for it."""

import hashlib
import json
import os
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path

from docbarge.catalogue.file import CatalogueFile
from docbarge.extract.settings.archive import Archive
from docbarge.extract.settings.manifest import manifest_content, normalized, read_manifest
from docbarge.extract.settings.own_fields import OwnFields, Values

_NAME = "manifest.sqlite"
_VERSION = 2  # raise it when a manifest would be parsed differently
_SCHEMA = """
CREATE TABLE listed (path PRIMARY KEY, position, row, fields) WITHOUT ROWID;
CREATE TABLE file (version, paths, without_path)
"""


class ListedFields:
    """Keeps the parsed manifest beside the catalogue, since it may have a row for each of a million files."""

    def __init__(self, archive: Archive, catalogue: Path) -> None:
        self._archive, self._file = archive, None
        self.version = archive.config.fields.version  # of all files' fields together
        self._unmatched: set[str] = set()
        self._without_path: list[str] = []
        self._of_folder = lru_cache(4096)(self._of_path)
        if archive.settings.manifest:
            self._file = CatalogueFile(catalogue.with_name(_NAME), _SCHEMA, _VERSION)
            self._load(self._file, archive.settings.manifest)
        else:
            catalogue.with_name(_NAME).unlink(missing_ok=True)

    def close(self) -> None:
        if self._file:
            self._file.close()

    def of(self, source: str) -> OwnFields:
        return self._archive.config.fields.with_listed(self.listed(source))

    def listed(self, source: str) -> Values:
        """Returns a file's values in the manifest. For each field, the nearest path that has one wins."""
        return self._of_path(normalized(self._archive.relative(source))) if self._file else {}

    def see(self, folder: str, names: Iterable[str]) -> None:
        """Notes that the walk has found files with these names in a folder."""
        if self._unmatched and (joined := f"\0{folder}/".join(names) if folder else "\0".join(names)):
            joined = f"{folder}/{joined}" if folder else joined
            paths = normalized(joined).split("\0")
            self._unmatched.difference_update(paths)
            for path in paths if "\\" in joined else paths[:1]:  # a backslash in a name counts as a slash
                self._unmatched.difference_update(_folders_above(path))

    def unmatched(self) -> list[str]:
        """Describes the manifest's rows that apply to no file that the walk has found."""
        query = "SELECT position, row FROM listed WHERE path = ?"
        rows = [
            self._file.db.execute(query, [_key(path)]).fetchone() for path in self._unmatched if self._file
        ]
        return [*(row for _, row in sorted(rows)), *self._without_path]

    def _of_path(self, path: str) -> Values:
        assert self._file
        found = self._file.db.execute("SELECT fields FROM listed WHERE path = ?", [_key(path)]).fetchone()
        above = self._of_folder(path.rpartition("/")[0]) if path else {}
        return {**above, **json.loads(found[0])} if found else above

    def _load(self, file: CatalogueFile, path: str) -> None:
        content, roots = manifest_content(path), [self._archive.folder, self._archive.root]
        version = hashlib.sha256(os.fsencode("\0".join(roots)) + content).hexdigest()
        query = "SELECT paths, without_path FROM file WHERE version = ?"
        if not (stored := file.db.execute(query, [version]).fetchone()):
            manifest = read_manifest(path, roots, content)
            stored = json.dumps(list(manifest.rows)), json.dumps(manifest.without_path)
            rows = (
                (_key(one), position, row, json.dumps(manifest.fields[one]))
                for position, (one, row) in enumerate(manifest.rows.items())
            )
            file.start_again()
            with file.transaction():
                file.db.executemany("INSERT INTO listed VALUES (?, ?, ?, ?)", rows)
                file.db.execute("INSERT INTO file VALUES (?, ?, ?)", [version, *stored])
        self.version += f" {version}"
        self._unmatched, self._without_path = set(json.loads(stored[0])), json.loads(stored[1])


def _key(path: str) -> bytes:
    return path.encode(errors="surrogatepass")  # a file's name need not be UTF-8


def _folders_above(path: str) -> Iterator[str]:
    while path:
        yield (path := path.rpartition("/")[0])
