"""The export of original files into a folder. Paths come from the index, so none is trusted."""

import os
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from enum import StrEnum
from functools import cache
from itertools import count
from pathlib import Path
from typing import BinaryIO

from docbarge.extract.worker.isolated import Isolated
from docbarge.formats.registry import is_collection
from docbarge.model.records import display_path
from docbarge.originals.opening import Changed, NoOriginal, Originals, checked_copy
from docbarge.originals.release import HeldBack, Release
from docbarge.originals.survey import Survey
from docbarge.pipeline.export.members import Members, with_members
from docbarge.pipeline.export.table import BYTE_ORDER_MARK, csv_line
from docbarge.query.tree import negated_in
from docbarge.report import Reporter
from docbarge.search.scope import Scope
from docbarge.search.views.all_hits import AllHits, Found
from docbarge.sources.local import open_regular
from docbarge.sources.source import checksum

LIST = "files.csv"
_NOT_ALL_HITS = "It holds files that are not hits."
_MAX_NAME = 200  # bytes, which leaves room for a number
_FOLDER = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW
_NEW_FILE = os.O_WRONLY | os.O_CREAT | os.O_EXCL
_UNFIT = re.compile(r'[\x00-\x1f\x7f-\x9f\\:*?"<>|\u202a-\u202e\u2066-\u2069\ud800-\udfff]')


class FileResult(StrEnum):
    CHECKED = "checked"
    UNCHECKED = "copied with no checksum"  # the file was not read, so only its size is compared
    CHANGED = "changed"
    MISSING = "missing"
    UNPACKED = "unpacked"  # a collection of which only some members are hits; each hit has its own row
    HELD_BACK = "held back"


NOT_EXPORTED = (FileResult.CHANGED, FileResult.MISSING, FileResult.HELD_BACK)


def write_files(
    scope: Scope, hits: AllHits, originals: Originals, directory: Path, reporter: Reporter
) -> tuple[Path, dict[str, int]]:
    """Returns the list's path, and the count of each result. The list names no folder above an archive."""
    directory.mkdir(mode=0o700, parents=True, exist_ok=True)
    hits.index_by_id()
    negated = list(dict.fromkeys(part for query in hits.queries.values() for part in negated_in(query)))
    documents = with_members(scope, hits, negated, (one for one, _ in hits.documents(with_text=False)))
    results = Counter[str]()
    with (
        closing(_Folder(directory)) as folder,
        closing(Isolated()) as isolated,
        reporter.step("Copying", "files", hits.count_documents()) as progress,
    ):
        release_of = cache(lambda concrete: Release(scope.index_of(concrete), originals, isolated))
        name, listing = folder.new_file([LIST])
        with listing:
            listing.write(
                BYTE_ORDER_MARK + csv_line(["path", "file", "outcome", "reason", "checksum", "index", "id"])
            )
            wanted = (((one, members), one.id, one.fields) for one, members in documents)
            for (one, members), open_it in originals.each(wanted, isolated):
                file, reason, digest = "", "", one.fields.get("checksum")
                try:
                    _check_members(members)
                    with open_it() as original:
                        found = release_of(one.concrete).check(
                            one.id, one.fields, original, lists_members=True, lists_all=bool(negated)
                        )
                        if found:
                            _check_survey(found, hits, one, has_negation=bool(negated))
                        file = folder.copy(original, one)
                    result = FileResult.CHECKED if digest else FileResult.UNCHECKED
                except NoOriginal as error:
                    result, reason = _result_of(error, one, members)
                    if result in NOT_EXPORTED:
                        reporter.problem(f"{one.fields.get('path')} is not exported. {error}")
                listing.write(csv_line([_relative(one), file, result, reason, digest, one.index, one.id]))
                results[result.value] += 1
                progress.advance(failures=result in NOT_EXPORTED)
    return directory / name, dict(results)


def _check_members(members: Members) -> None:
    if members.has_negated:
        raise HeldBack("It holds a file that the query leaves out.")
    if members.has_other:
        raise HeldBack(_NOT_ALL_HITS)


def _check_survey(found: Survey, hits: AllHits, one: Found, *, has_negation: bool) -> None:
    """The index does not know the members that were hidden, not included or not reached."""
    others = [member for member in found.members if not hits.has(one.concrete, member)]
    if others and is_collection(str(one.fields.get("type"))):
        raise HeldBack(_NOT_ALL_HITS)
    if others and has_negation and not _are_indexed(hits, one.concrete, others):
        raise HeldBack("It holds a file that is not indexed, so the query cannot be tested on it.")
    if has_negation and not found.is_complete:
        raise HeldBack("Not all of it can be read, and the rest may hold a file that the query leaves out.")


def _are_indexed(hits: AllHits, concrete: str, ids: list[str]) -> bool:
    found = hits.every({"query": {"ids": {"values": ids}}, "_source": False})
    return {hit["_id"] for hit in found if hit["_index"] == concrete} == set(ids)


def _result_of(error: NoOriginal, one: Found, members: Members) -> tuple[FileResult, str]:
    if isinstance(error, HeldBack):
        is_unpacked = members.has_hit and is_collection(str(one.fields.get("type")))
        return FileResult.UNPACKED if is_unpacked else FileResult.HELD_BACK, str(error)
    if isinstance(error, Changed):
        return FileResult.CHANGED, str(error)
    return FileResult.MISSING, "It cannot be opened."  # the error names this machine's folders


def _relative(found: Found) -> str:
    root = display_path(str(found.fields.get("root", "")))
    return str(found.fields.get("path", "")).removeprefix(root and f"{root.rstrip('/')}/")


class _Folder:
    """Creates files below a folder. It follows no link there, and replaces nothing."""

    def __init__(self, directory: Path) -> None:
        self._top = os.open(directory, os.O_RDONLY | os.O_DIRECTORY)

    def close(self) -> None:
        os.close(self._top)

    def new_file(self, parts: list[str]) -> tuple[str, BinaryIO]:
        with self._opened(parts[:-1]) as (names, parent):
            for name in _variants(parts[-1]):
                with suppress(FileExistsError):
                    return "/".join([*names, name]), open(
                        os.open(name, _NEW_FILE, 0o600, dir_fd=parent), "wb"
                    )
        raise AssertionError

    def copy(self, original: BinaryIO, found: Found) -> str:
        """Returns the copy's path in the folder. A file that is already there is used if it is equal."""
        *folders, wanted = _parts(found)
        with self._opened(folders) as (names, parent):
            for name in _variants(wanted):
                try:
                    descriptor = os.open(name, _NEW_FILE, 0o600, dir_fd=parent)
                except FileExistsError:
                    if not _is_equal(name, parent, found):
                        continue
                else:
                    with ExitStack() as undo:
                        undo.callback(os.unlink, name, dir_fd=parent)
                        with open(descriptor, "wb") as copy:
                            checked_copy(original, found.fields, copy.write)
                        undo.pop_all()
                break
        return "/".join([*names, name])

    @contextmanager
    def _opened(self, folders: list[str]) -> Iterator[tuple[list[str], int]]:
        parent, names = os.dup(self._top), []
        try:
            for wanted in folders:
                for name in _variants(wanted):
                    with suppress(FileExistsError):
                        os.mkdir(name, 0o700, dir_fd=parent)
                    with suppress(NotADirectoryError):  # a file or a link has this name
                        parent, above = os.open(name, _FOLDER, dir_fd=parent), parent
                        os.close(above)
                        break
                names.append(name)
            yield names, parent
        finally:
            os.close(parent)


def _is_equal(name: str, parent: int, found: Found) -> bool:
    with suppress(OSError), open_regular(name, follow_links=False, folder=parent) as file:
        return checksum(file) == found.fields.get("checksum")
    return False


def _parts(found: Found) -> list[str]:
    """Returns the names of the folders and the file, starting with that of the archive."""
    fields = found.fields
    path = str(fields.get("path", "")) + ("" if "type" in fields else f"/{fields.get('title', '')}")
    above = display_path(str(fields.get("root", ""))).rpartition("/")[0]
    names = (_UNFIT.sub("_", name) for name in path.removeprefix(above).split("/") if name)
    return [_shortened(name) if name.strip(". ") else "_" for name in names] or ["_"]


def _shortened(name: str) -> str:
    stem, suffix = os.path.splitext(name)
    if len(name.encode()) <= _MAX_NAME:
        return name
    return stem.encode()[: _MAX_NAME - 40].decode(errors="ignore") + suffix[:10]


def _variants(name: str) -> Iterator[str]:
    stem, suffix = os.path.splitext(name)
    yield name
    yield from (f"{stem} ({number}){suffix}" for number in count(2))
