"""Opening the original file of an indexed document.

Anyone who can write to the index can set a document's path, so no path is trusted.
"""

import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any, BinaryIO

from docbarge.arguments import as_list
from docbarge.errors import DocbargeError, UsageError
from docbarge.extract.known_archives import KnownArchive, known_archives
from docbarge.extract.one_member import WantedMember, unpack_member
from docbarge.extract.passwords import read_passwords
from docbarge.records import decode_path
from docbarge.sources.local import open_regular
from docbarge.sources.locate import as_root, locate_archive
from docbarge.sources.remote import RemoteSource
from docbarge.storage.places import is_remote, open_store


class NoOriginal(DocbargeError):
    """The original file cannot be opened. The message says why."""


class Originals:
    """Opens original files, but only under the given roots and the archives read on this machine."""

    def __init__(self, roots: Iterable[str] = ()) -> None:
        """Each root is a folder, or `RECORDED=FOLDER` if the files have moved to another folder."""
        self._named = [_named_root(typed) for typed in as_list("roots", roots)]

    def may_open(self, fields: Mapping[str, Any]) -> bool:
        return bool(self._archives_of(_file_of(fields)))

    def open(self, document_id: str, fields: Mapping[str, Any]) -> BinaryIO:
        path = _file_of(fields)
        archive, file = self._open_file(path)
        if "outer" not in fields:
            return file
        wanted = WantedMember(
            path, document_id, str(fields["path"]), _passwords(archive, str(fields["path"]))
        )
        with file:
            if copy := unpack_member(file, wanted):
                return copy
        raise NoOriginal("Its container no longer holds it, or is locked or damaged.")

    def _archives_of(self, path: str) -> list[KnownArchive]:
        if "\0" in path or not {".", ".."}.isdisjoint(path.split("/")):
            return []
        return [one for one in self._archives() if path.startswith(os.path.join(one.root, ""))]

    def _archives(self) -> list[KnownArchive]:
        # Read on every call, since an archive may be ingested while the page is being served.
        return [*self._named, *known_archives()]

    def _open_file(self, path: str) -> tuple[KnownArchive, BinaryIO]:
        why = "It lies under no folder that was ingested on this machine, or named with --root."
        for archive in self._archives_of(path):
            file = os.path.join(archive.folder, path.removeprefix(archive.root).lstrip("/"))
            try:
                if is_remote(archive.folder):
                    return archive, RemoteSource(archive.folder, open_store(archive.folder)).open(file)
                real = os.path.realpath(file)
                if any(real.startswith(os.path.join(one.folder, "")) for one in (archive, *self._named)):
                    return archive, _open_without_links(real)
                why = "A link leads out of its archive. To allow that, name the link's target with --root."
            except OSError as error:
                why = f"It cannot be opened: {error.strerror}. It may have moved since it was indexed."
        raise NoOriginal(why)


def _named_root(typed: str) -> KnownArchive:
    recorded, equals, folder = typed.partition("=")
    if not equals or is_remote(typed) or os.path.isdir(os.path.expanduser(typed)):
        recorded, folder = "", typed
    folder = locate_archive(folder).place
    return KnownArchive(as_root(recorded) if recorded else folder, folder)


def _file_of(fields: Mapping[str, Any]) -> str:
    path = str(fields.get("outer") or fields.get("exact_path") or fields.get("path", ""))
    # A three-column record: `path` is the folder, and `title` the file name.
    if "root" not in fields and "type" not in fields:
        title = str(fields.get("title", ""))
        # Other programs that write such documents store the full path.
        is_whole = path.endswith(f"/{title}") and "folders" not in fields
        return path if is_whole else os.path.join(path, title.lstrip("/"))
    return decode_path(path)


def _open_without_links(real: str) -> BinaryIO:
    """Opens a resolved path one component at a time, without following links.

    A folder in the path may have been replaced by a link since the path was resolved.
    """
    *folders, name = real.split("/")[1:]
    flags = getattr(os, "O_PATH", os.O_RDONLY) | os.O_DIRECTORY | os.O_NOFOLLOW
    parent = os.open("/", flags)
    try:
        for folder in folders:
            parent, above = os.open(folder, flags, dir_fd=parent), parent
            os.close(above)
        return open_regular(name, follow_links=False, folder=parent)
    finally:
        os.close(parent)


def _passwords(archive: KnownArchive, path: str) -> list[str]:
    with suppress(UsageError):
        known = read_passwords(archive.passwords, archive.folder) if archive.passwords else None
        return known.to_try(path.removeprefix(archive.root).lstrip("/")) if known else []
    return []
