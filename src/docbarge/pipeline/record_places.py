"""Where `ingest` keeps records when no place is given: in one folder for each archive and index.

The options in a record folder decide what its index gets, so two indices must not share one.
"""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from docbarge.elastic.indices import IndexedArchive, indices_holding, own_index
from docbarge.elastic.server import Server
from docbarge.errors import UsageError
from docbarge.extract.settings.archive import as_recorded
from docbarge.folder.layout import MARKER, Marker, RecordFolder
from docbarge.home import data_folder
from docbarge.index.archives import NARROWING, WIDENING, IncomingArchive
from docbarge.model.records import decode_path, encode_path, make_id
from docbarge.sources.locate import as_root
from docbarge.storage.local import LocalStore


class _Existing(NamedTuple):
    folder: RecordFolder
    marker: Marker
    written: float  # when its options last changed

    def serves(self, index: str) -> bool:
        return index in {name for _, name in self.folder.destinations()}


class DefaultFolders:
    """The default record folders of one archive, under any path prefix.

    If no prefix is given, each index keeps the one that it was loaded with.
    """

    def __init__(self, archive: str, path_prefix: str | None = None) -> None:
        self._root = encode_path(as_root(path_prefix) if path_prefix else archive)
        self._is_root_given = path_prefix is not None
        found = [
            one
            for one in _all_existing()
            if one.marker.root == self._root or as_recorded(archive, one.marker)
        ]
        # Folders with a path prefix come first: users add a prefix after loading without one, so it is the
        # more recent choice.
        found.sort(
            key=lambda one: (
                not one.marker.settings.get("path_prefix"),
                one.marker.root != self._root,
                -one.written,
            )
        )
        self._existing, self.folders = found, [one.folder for one in found]

    def for_index(self, index: str) -> RecordFolder | None:
        fitting = (one for one in self._existing if one.marker.root == self._root or not self._is_root_given)
        return next((one.folder for one in fitting if one.serves(index)), None)

    def root_before_move(self, index: str) -> str | None:
        """Returns the archive's path in this index, if only another index has followed its move."""
        if self._is_root_given or self.for_index(index):
            return None
        roots = {one.marker.root for one in self._existing}
        own = (one for one in _all_existing() if one.marker.root in roots and one.serves(index))
        return next((decode_path(one.marker.root) for one in own), None)

    def folders_before_move(self, index: str) -> list[RecordFolder]:
        """Returns the folders of other places whose options this index should take if the archive was there.

        The index's own come first, and the latest of those. Another index's count only for a new archive.
        """
        own = {one.folder.store.place for one in self._existing}
        found = [one for one in _all_existing() if one.folder.store.place not in own]
        found.sort(key=lambda one: (not one.serves(index), -one.written))
        return [one.folder for one in found if one.serves(index) or not own]

    def for_new_archive(self) -> RecordFolder:
        """Returns the folder to use for an archive that has no record folder yet."""
        return _folder(self._root)

    def for_new_index(self, server: Server, index: str) -> tuple[RecordFolder, Marker]:
        """Returns a folder for an index that has none yet, and the marker that a new folder starts from."""
        found = own_index(server, index)
        listed = {one.root: one for one in (found.archives if found else ())}
        earlier, settings = self._last_options(index, listed)
        root = self._root if self._is_root_given else earlier.root
        first = _folder(root)
        folder = first if _is_free(first, server, index, listed.get(root)) else _folder(root, index)
        mounts = earlier.mounts if root == earlier.root else []
        return folder, Marker(
            earlier.root, earlier.archives, settings, mounts, model=_model(earlier, settings)
        )

    def after_move(self, index: str) -> Marker:
        """Returns the marker that this index's folder starts from once the archive has another path."""
        earlier, settings = self._last_options(index, {})
        return Marker("", [], settings, [], model=_model(earlier, settings))

    def _last_options(self, index: str, listed: dict[str, IndexedArchive]) -> tuple[Marker, dict[str, Any]]:
        """Returns the marker and the settings that a folder for this index starts from.

        They are the index's own if it has loaded the archive before, under any prefix. A new index leaves out
        everything that any other index leaves out.
        """
        for one in self._existing:
            if one.serves(index):
                return one.marker, one.marker.settings
        for one in self._existing:
            if archive := listed.get(one.marker.root):
                others = {name: value for name, value in one.marker.settings.items() if name not in NARROWING}
                return one.marker, others | archive.patterns if archive.options is None else archive.options
        markers = [one.marker for one in self._existing]
        excluded = dict.fromkeys(pattern for one in markers for pattern in one.settings.get("exclude", ()))
        # An option that widens the load is inherited only if every existing folder has it.
        wide = {name: None for name in WIDENING if not all(one.settings.get(name) for one in markers)}
        include = next(filter(None, (one.settings.get("include") for one in markers)), None)
        return markers[0], markers[0].settings | wide | {"exclude": list(excluded), "include": include}


def _model(earlier: Marker, settings: dict[str, Any]) -> dict[str, Any] | None:
    return earlier.model if settings.get("model") == earlier.settings.get("model") else None


def _is_free(folder: RecordFolder, server: Server, index: str, listed: IndexedArchive | None) -> bool:
    """Whether this index may use the folder.

    A folder of format version 1 does not store which indices it serves, so the server is asked.
    """
    if (marker := folder.marker()) is None:
        return True
    if folder.destinations():
        return False
    incoming = IncomingArchive.of(marker, folder.store.place)
    return (
        incoming.patterns == listed.patterns if listed else not indices_holding(server, incoming.is_listed_as)
    )


def loaded_indices(address: str) -> set[str]:
    """Returns the indices of a cluster that the default record folders were sent to."""
    destinations = (one for existing in _all_existing() for one in existing.folder.destinations())
    return {index for cluster, index in destinations if cluster == address}


def _all_existing() -> Iterator[_Existing]:
    for path in sorted((data_folder() / "records").glob("*")):
        with suppress(UsageError):
            if marker := (folder := RecordFolder(LocalStore(path))).marker():
                yield _Existing(folder, marker, (path / MARKER).stat().st_mtime)


def _folder(root: str, index: str = "") -> RecordFolder:
    """Returns the default record folder for a root.

    Its name comes from the recorded root, so it is found from any mount point. Only the folders of additional
    indices have the index in their name.
    """
    root = decode_path(root)
    name = _name(os.path.basename(root), root) + (f"-for-{_name(index, index)}" if index else "")
    return RecordFolder(LocalStore(Path(data_folder(), "records", name)))


def _name(shown: str, exact: str) -> str:
    plain = re.sub(r"[^A-Za-z0-9]+", "-", shown).strip("-")[:40] or "archive"
    return f"{plain}-{make_id(os.fsencode(exact))[:8]}"
