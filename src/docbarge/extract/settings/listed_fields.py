"""The own fields of each file: those of the options, and those that the manifest lists for it."""

import hashlib
import json
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from pathlib import Path

from docbarge.catalogue.file import CatalogueFile
from docbarge.extract.settings.archive import Archive
from docbarge.extract.settings.manifest import manifest_content, normalized, read_manifest
from docbarge.extract.settings.own_fields import OwnFields, Values

_NAME = "manifest.sqlite"
_VERSION = 3  # raise it when a manifest would be parsed differently
_SCHEMA = """
CREATE TABLE listed (path PRIMARY KEY, position, row, fields) WITHOUT ROWID;
CREATE TABLE folders (path PRIMARY KEY, names); -- the last parts of the listed paths, with NUL between them
CREATE TABLE file (version, without_path)
"""


class ListedFields:
    """Keeps the parsed manifest beside the catalogue, since it may have a row for each of a million files."""

    def __init__(self, archive: Archive, catalogue: Path) -> None:
        self._archive, self._file = archive, None
        self.version = archive.config.fields.version  # of all files' fields together
        self._not_found: dict[str, list[str]] = {}  # the listed names, for each folder that the walk has seen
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

    def see(self, folder: str, names: Sequence[str]) -> None:
        """Notes that the walk has found files with these names in a folder."""
        joined = normalized("\0".join(names))
        found = {normalized(folder): joined.split("\0")}
        if "/" in joined:  # a backslash in a name counts as a slash
            found = _by_folder(normalized(f"{folder}/{name}" if folder else name) for name in names)
        for path, some in found.items():
            listed = self._not_found[path] if path in self._not_found else self._names_in(path)
            self._not_found[path] = list(set(listed).difference(some))

    def unmatched(self) -> list[str]:
        """Describes the manifest's rows that apply to no file that the walk has found."""
        if not self._file:
            return []
        db, seen = self._file.db, self._not_found
        folders = (key.decode(errors="surrogatepass") for (key,) in db.execute("SELECT path FROM folders"))
        paths = {
            f"{folder}/{name}" if folder else name
            for folder in folders
            for name in (seen[folder] if folder in seen else self._names_in(folder))
        }
        paths.difference_update(seen, (above for folder in seen for above in _folders_above(folder)))
        query = "SELECT position, row FROM listed WHERE path = ?"
        rows = sorted(db.execute(query, [_key(path)]).fetchone() for path in paths)
        return [*(row for _, row in rows), *self._without_path]

    def _names_in(self, folder: str) -> list[str]:
        assert self._file
        found = self._file.db.execute("SELECT names FROM folders WHERE path = ?", [_key(folder)]).fetchone()
        return found[0].decode(errors="surrogatepass").split("\0") if found else []

    def _of_path(self, path: str) -> Values:
        assert self._file
        found = self._file.db.execute("SELECT fields FROM listed WHERE path = ?", [_key(path)]).fetchone()
        above = self._of_folder(path.rpartition("/")[0]) if path else {}
        return {**above, **json.loads(found[0])} if found else above

    def _load(self, file: CatalogueFile, path: str) -> None:
        content, roots = manifest_content(path), [self._archive.folder, self._archive.root]
        version = hashlib.sha256(os.fsencode("\0".join(roots)) + content).hexdigest()
        query = "SELECT without_path FROM file WHERE version = ?"
        if not (stored := file.db.execute(query, [version]).fetchone()):
            manifest = read_manifest(path, roots, content)
            stored = [json.dumps(manifest.without_path)]
            rows = (
                (_key(one), position, row, json.dumps(manifest.fields[one]))
                for position, (one, row) in enumerate(manifest.rows.items())
            )
            file.start_again()
            with file.transaction():
                file.db.executemany("INSERT INTO listed VALUES (?, ?, ?, ?)", rows)
                folders = (
                    map(_key, (path, "\0".join(names))) for path, names in _by_folder(manifest.rows).items()
                )
                file.db.executemany("INSERT INTO folders VALUES (?, ?)", map(tuple, folders))
                file.db.execute("INSERT INTO file VALUES (?, ?)", [version, *stored])
        self.version += f" {version}"
        self._without_path = json.loads(stored[0])


def _key(path: str) -> bytes:
    return path.encode(errors="surrogatepass")  # a file's name need not be UTF-8


def _by_folder(paths: Iterable[str]) -> dict[str, list[str]]:
    names = defaultdict(list)
    for folder, _, name in (path.rpartition("/") for path in paths):
        names[folder].append(name)
    return names


def _folders_above(path: str) -> Iterator[str]:
    while path:
        yield (path := path.rpartition("/")[0])
