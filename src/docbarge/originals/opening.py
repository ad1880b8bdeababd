"""Opening the original file of an indexed document.

Anyone who can write to the index can set a document's path, so no path is trusted.
"""

import copy
import hashlib
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, closing, suppress
from datetime import datetime
from functools import partial
from itertools import groupby, islice
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

from docbarge.arguments import as_list
from docbarge.errors import DocbargeError, UsageError
from docbarge.extract.settings.passwords import read_passwords
from docbarge.extract.visited import VisitedArchive, visited_archives
from docbarge.extract.worker.isolated import Isolated
from docbarge.model.records import decode_path
from docbarge.originals.unpack import WantedMembers, unpacked
from docbarge.sources.local import open_regular
from docbarge.sources.local_permissions import PermissionReader
from docbarge.sources.locate import as_root, locate_archive
from docbarge.sources.remote import RemoteSource
from docbarge.sources.store_permissions import StorePermissions
from docbarge.storage.places import is_remote, open_store
from docbarge.text import escaped
from docbarge.users import User

Fields = Mapping[str, Any]
_Key = TypeVar("_Key")

_MEMBERS_AT_ONCE = 5000  # unpacked in one pass over their container
_QUICK_TO_READ = 16 << 20
_NOT_ALLOWED = "The file's permissions have changed, and this user can no longer open it."
_CHANGED = "The file has changed since it was indexed."


class NoOriginal(DocbargeError):
    """The original file cannot be opened. The message says why."""


class Changed(NoOriginal):
    """The file is no longer the one whose text the index has."""


class Originals:
    """Opens original files, but only under the given roots and the archives read on this machine."""

    def __init__(self, roots: Iterable[str] = ()) -> None:
        """Each root is a folder, or `RECORDED=FOLDER` if the files have moved to another folder."""
        self._named = [_named_root(typed) for typed in as_list("roots", roots)]
        self._user: User | None = None

    def for_user(self, user: User | None) -> "Originals":
        """Returns originals that open only what the user can open now, whatever the index says."""
        limited = copy.copy(self)
        limited._user = user
        return limited

    def open(self, document_id: str, fields: Fields, *, checked: bool = True) -> BinaryIO:
        """Opens a file, or unpacks a member. With `checked`, its content must be what was indexed."""
        with ExitStack() as undo, closing(Isolated()) as isolated:
            for _, open_it in self.each([(None, document_id, fields)], isolated):
                file = undo.enter_context(open_it())
            if checked:
                checked_copy(file, fields, len)
            undo.pop_all()
        return file

    def each(
        self, documents: Iterable[tuple[_Key, str, Fields]], isolated: Isolated
    ) -> Iterator[tuple[_Key, Callable[[], BinaryIO]]]:
        """Takes (key, id, fields), and yields each key with a function that opens the original, unchecked.

        Call that function before taking the next. Members that follow each other are unpacked together.
        """
        for (path, is_member), group in groupby(documents, lambda one: (_file_of(one[2]), "outer" in one[2])):
            while some := list(islice(group, _MEMBERS_AT_ONCE)):
                if is_member:
                    yield from self._members(path, some, isolated)
                else:
                    yield from ((key, partial(self._open_file, path)) for key, _, _ in some)

    def check_quickly(self, fields: Fields) -> None:
        """Raises if a file is gone or has changed. A large or remote one is judged by its size and date."""
        path = _file_of(fields)
        for archive in self._archives_of(path)[:1]:
            if is_remote(archive.folder):
                try:
                    entry = open_store(archive.folder).entry(_key(path, archive))
                except DocbargeError as error:
                    raise NoOriginal(f"{escaped(path)} cannot be opened: {error}") from None
                if entry:
                    return _check_stamp(fields, entry.size, entry.modified / 1e6)
        with self._open_file(path) as file:
            found = os.fstat(file.fileno())
            if found.st_size <= _QUICK_TO_READ and "checksum" in fields:
                return checked_copy(file, fields, len)
            return _check_stamp(fields, found.st_size, found.st_mtime)

    def passwords(self, *documents: Fields) -> list[str]:
        """Returns the passwords to try for these documents, which have the same outer file."""
        for archive in self._archives_of(_file_of(documents[0])):
            with suppress(UsageError):
                if archive.passwords:
                    listed = read_passwords(archive.passwords, archive.folder)
                    each = (listed.to_try(_relative(str(one["path"]), archive)) for one in documents)
                    return list(dict.fromkeys(password for some in each for password in some))
        return []

    def _members(
        self, path: str, members: list[tuple[_Key, str, Fields]], isolated: Isolated
    ) -> Iterator[tuple[_Key, Callable[[], BinaryIO]]]:
        paths = [(member_id, str(fields["path"])) for _, member_id, fields in members]
        wanted = WantedMembers(path, paths, self.passwords(*(fields for _, _, fields in members)))
        copies: dict[str, Path] = {}
        why = f"{escaped(path)} no longer holds it, or is locked or damaged."

        def open_copy(member_id: str) -> BinaryIO:
            if member_id not in copies:
                raise NoOriginal(why)
            return copies[member_id].open("rb")

        with ExitStack() as stack:
            try:
                container = stack.enter_context(self._open_file(path))
                copies = stack.enter_context(unpacked(isolated, container, wanted))
            except NoOriginal as error:
                why = str(error)
            yield from ((key, partial(open_copy, member_id)) for key, member_id, _ in members)

    def _archives_of(self, path: str) -> list[VisitedArchive]:
        if "\0" in path or not {".", ".."}.isdisjoint(path.split("/")):
            return []
        # Read on every call, since an archive may be ingested while the page is being served.
        return [
            one for one in (*self._named, *visited_archives()) if path.startswith(os.path.join(one.root, ""))
        ]

    def _open_file(self, path: str) -> BinaryIO:
        why = f"{escaped(path)} lies under no folder that was ingested on this machine, or named with --root."
        for archive in self._archives_of(path):
            file = os.path.join(archive.folder, _relative(path, archive))
            try:
                if is_remote(archive.folder):
                    store = open_store(archive.folder)
                    if self._user and not self._user.may_open(
                        StorePermissions(store).at(_relative(path, archive))
                    ):
                        raise NoOriginal(_NOT_ALLOWED)
                    return RemoteSource(archive.folder, store).open(store.locate(_key(path, archive)))
                real = os.path.realpath(file)
                if any(real.startswith(os.path.join(one.folder, "")) for one in (archive, *self._named)):
                    opened = _open_without_links(real)
                    return _if_allowed(self._user, opened, archive, [file, real]) if self._user else opened
                why = "A link leads out of its archive. To allow that, name the link's target with --root."
            except OSError as error:
                why = (
                    f"{escaped(file)} cannot be opened: {error.strerror or 'it is gone'}. "
                    "If the file has moved, ingest the archive again. "
                    f"If the archive has moved, give `--root {escaped(archive.root)}=NEW_FOLDER`."
                )
        raise NoOriginal(why)


def _if_allowed(user: User, file: BinaryIO, archive: VisitedArchive, paths: list[str]) -> BinaryIO:
    """`paths` are the file's own path, and the path without links by which it was opened."""
    with ExitStack() as undo:
        undo.enter_context(file)
        reader = PermissionReader(archive.folder, archive.share_root)
        mode = reader.mode(paths[-1], descriptor=file.fileno())
        if not all(user.may_open(reader.narrowed(reader.on_way_to(path), mode)) for path in paths):
            raise NoOriginal(_NOT_ALLOWED)
        undo.pop_all()
    return file


def checked_copy(file: BinaryIO, fields: Fields, write: Callable[[bytes], object]) -> None:
    """Passes a file's content to `write`, and then raises Changed if it is not what was indexed."""
    digest = hashlib.sha256()
    file.seek(0)
    while block := file.read(1 << 20):
        digest.update(block)
        write(block)
    size, _ = file.tell(), file.seek(0)
    if "checksum" in fields and fields["checksum"] != digest.hexdigest():
        raise Changed(_CHANGED)
    if "root" in fields and fields.get("size", size) != size:
        raise Changed(_CHANGED)


def _check_stamp(fields: Fields, size: int, modified: float) -> None:
    with suppress(KeyError, TypeError, ValueError):  # not every document has both
        indexed = datetime.fromisoformat(fields["modified"]).timestamp()
        if "root" in fields and (fields["size"] != size or abs(indexed - modified) > 2):
            raise Changed(_CHANGED)


def _relative(path: str, archive: VisitedArchive) -> str:
    return path.removeprefix(archive.root).lstrip("/")


def _key(path: str, archive: VisitedArchive) -> str:
    """Like `_relative`, but keeps a further slash at the start, which is part of a key in S3."""
    return path.removeprefix(os.path.join(archive.root, ""))


def _named_root(typed: str) -> VisitedArchive:
    recorded, equals, folder = typed.partition("=")
    if not equals or is_remote(typed) or os.path.isdir(os.path.expanduser(typed)):
        recorded, folder = "", typed
    folder = locate_archive(folder).place
    return VisitedArchive(as_root(recorded) if recorded else folder, folder)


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
