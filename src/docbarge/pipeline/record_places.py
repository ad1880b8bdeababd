"""Where `ingest` keeps records when no place is named: in a folder for each archive and index.

The options in a record folder decide what its index gets, so two indices must not share one.
"""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from docbarge.elastic.indices import Listed, indices_holding, own_index
from docbarge.elastic.server import Server
from docbarge.errors import UsageError
from docbarge.extract.archive import as_recorded, as_root
from docbarge.home import data_folder
from docbarge.index.archives import Claim
from docbarge.parts.folder import Marker, RecordFolder
from docbarge.records import make_id, read_exactly, spell_exactly
from docbarge.storage.local import LocalStore


class DefaultFolders:
    """Those of one archive. They go by the recorded root, so any mount point finds them."""

    def __init__(self, archive: str, path_prefix: str | None = None) -> None:
        root = (
            as_root(path_prefix) if path_prefix else _recorded_root(archive, keep_prefix=path_prefix is None)
        )
        name = re.sub(r"[^A-Za-z0-9]+", "-", os.path.basename(root)).strip("-")[:40] or "archive"
        self._root, self._path = spell_exactly(root), data_folder() / "records" / f"{name}-{_hash(root)}"
        self.first = RecordFolder(LocalStore(self._path))
        further = sorted(self._path.parent.glob(f"{self._path.name}-for-*"))
        self.existing = [one for one in (self.first, *map(_folder, further)) if one.marker()]

    def serving(self, index: str) -> RecordFolder | None:
        return next((one for one in self.existing if index in {name for _, name in one.destinations()}), None)

    def choose(self, server: Server, index: str) -> RecordFolder:
        """For an index that none of them serves yet."""
        if self._is_first_free(server, index):
            return self.first
        return _folder(Path(f"{self._path}-for-{re.sub(r'[^a-z0-9]+', '-', index)[:40]}-{_hash(index)}"))

    def settings_for_new(self, server: Server, index: str) -> Marker | None:
        """What a further folder starts from: the index's own options, or else those of the other folders."""
        markers = list(filter(None, (one.marker() for one in self.existing)))
        if not markers:
            return None
        settings = dict(markers[0].settings)
        if listed := self._listed(server, index):
            unrestricted = {
                name: value for name, value in settings.items() if name not in ("include", "exclude")
            }
            settings = unrestricted | listed.patterns if listed.options is None else listed.options
        elif excluded := [pattern for one in markers for pattern in one.settings.get("exclude", ())]:
            settings["exclude"] = list(dict.fromkeys(excluded))
        return replace(markers[0], settings=settings)

    def _is_first_free(self, server: Server, index: str) -> bool:
        """A folder of version 1 does not say which indices it serves, so the server is asked."""
        if (marker := self.first.marker()) is None:
            return True
        if self.first.destinations():
            return False
        claim = Claim.of(marker, self.first.store.place)
        if not self._listed(server, index):
            return not indices_holding(server, claim.is_listed_as)
        try:
            claim.check(own_index(server, index))
        except UsageError:
            return False
        return True

    def _listed(self, server: Server, index: str) -> Listed | None:
        found = own_index(server, index)
        return next((one for one in (found.archives if found else ()) if one.root == self._root), None)


def _recorded_root(archive: str, *, keep_prefix: bool) -> str:
    """An omitted prefix keeps its value, or the archive would be loaded a second time under another root."""
    roots = [(read_exactly(marker.root), as_recorded(archive, marker)) for marker in _markers()]
    prefixed = [root for root, folder in roots if folder and folder != root and keep_prefix]
    plain = sorted((root for root, folder in roots if folder == root), key=lambda root: root != archive)
    return next(iter([*prefixed, *plain]), archive)


def _markers() -> Iterator[Marker]:
    for path in sorted((data_folder() / "records").glob("*")):
        with suppress(UsageError):
            yield from filter(None, [_folder(path).marker()])


def _folder(path: Path) -> RecordFolder:
    return RecordFolder(LocalStore(path))


def _hash(text: str) -> str:
    return make_id(os.fsencode(text))[:8]
