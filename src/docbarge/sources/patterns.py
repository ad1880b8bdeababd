"""The rules that decide which files and members are left out: patterns, hidden files and system files."""

import os
import re
import unicodedata
from collections.abc import Sequence
from enum import StrEnum
from functools import cache
from itertools import accumulate
from typing import TYPE_CHECKING

from docbarge.errors import UsageError
from docbarge.formats.registry import names_container
from docbarge.model.records import INSIDE
from docbarge.storage.paths import is_same_folder

if TYPE_CHECKING:
    import pathspec

_SUFFIX = re.compile(r"\.[^/]*$")
_SYSTEM_NAMES = {
    "thumbs.db",
    "ehthumbs.db",
    "desktop.ini",
    "$recycle.bin",
    "system volume information",
    "__macosx",
    "lost+found",
    # The recycle bins, snapshots and thumbnails of Synology, QNAP and NetApp, and DFS Replication's staging.
    "#recycle",
    "#snapshot",
    "@eadir",
    "@recycle",
    "@recently-snapshot",
    "~snapshot",
    "dfsrprivate",
}


class LeftOut(StrEnum):
    """The reason why a file, folder or member is left out."""

    HIDDEN = "hidden"
    HIDDEN_FOLDER = "hidden folder"
    EXCLUDED = "excluded"
    EXCLUDED_FOLDER = "excluded folder"
    NOT_INCLUDED = "not included"
    LINK = "symbolic link"
    SPECIAL = "pipe, socket or device"
    OWN = "docbarge's own"
    VANISHED = "vanished"
    MEMBER = "hidden or not included, in containers"
    EXCLUDED_MEMBER = "excluded, in containers"


class Patterns:
    """A list of patterns in .gitignore syntax. They are relative to the archive, and case-insensitive."""

    def __init__(self, patterns: Sequence[str]) -> None:
        self._patterns = tuple(patterns)
        if self._patterns:
            _compile(self._patterns)

    def __bool__(self) -> bool:
        return bool(self._patterns)

    def match(self, relative: str) -> bool:
        return bool(self._patterns) and _compile(self._patterns).match_file(_folded(relative))

    def covers(self, relative: str) -> bool:
        """Like `match`, but also treats a container as a folder."""
        return self.match(relative) or self.match(relative.replace(INSIDE, "/"))


class Rules:
    """Decides which files and members of an archive are read.

    `watched` are the exclusions given in this run, as opposed to remembered ones. They are tracked so that
    the run can warn if none of them matches.
    """

    def __init__(
        self,
        include: Sequence[str] = (),
        exclude: Sequence[str] = (),
        *,
        hidden: bool = False,
        watched: Sequence[str] = (),
    ) -> None:
        self.settings = list(include), list(exclude), hidden
        self._watched = Patterns(watched)
        self._hidden = hidden
        self._include = Patterns(include)
        self._exclude = Patterns(exclude)
        # If every --include pattern names a container, such as `*.zip`, the user wants all of its members.
        self._chooses_members = not all(map(names_container, include))
        # A mailbox often has no suffix, so a pattern without one includes a container's members as it would
        # include a folder's files.
        self._whole = Patterns([text for text in include if not _SUFFIX.search(text)])
        self.may_exclude_folders = any(not text.startswith(("*.", "!")) for text in exclude)
        self.has_include, self._has_exclude = bool(self._include), bool(self._exclude)
        self.watched_matched = False  # whether a `watched` exclusion has matched a file or folder

    def leave_out(self, relative: str, *, is_folder: bool) -> LeftOut | None:
        if self._has_exclude and self._exclude.match(path := relative + "/" if is_folder else relative):
            self.watched_matched = self.watched_matched or self._watched.match(path)
            return LeftOut.EXCLUDED_FOLDER if is_folder else LeftOut.EXCLUDED
        if self._hides(relative.rpartition("/")[2]):
            return LeftOut.HIDDEN_FOLDER if is_folder else LeftOut.HIDDEN
        if self.has_include and not is_folder and not self._include.match(relative):
            return LeftOut.NOT_INCLUDED
        return None

    def takes_all(self, names: Sequence[str]) -> bool:
        """Whether `leave_out` certainly takes files with these names. This is faster than asking it."""
        joined = "/".join(["", *names]).lower()
        may_hide = "/." in joined or "/~$" in joined or not _SYSTEM_NAMES.isdisjoint(joined.split("/"))
        return not (self._has_exclude or self.has_include or (may_hide and not self._hidden))

    def leave_out_member(
        self, container: str, name: str, *, integral: bool, is_lost: bool = False
    ) -> LeftOut | None:
        relative = f"{container}{INSIDE}{name}"
        if self.excludes(relative, is_lost=is_lost):
            return LeftOut.EXCLUDED
        if integral:
            return None
        if any(self._hides(part) for part in name.split("/") if part not in (".", "..")):
            return LeftOut.HIDDEN
        return None if self._includes_member(relative) else LeftOut.NOT_INCLUDED

    def leave_out_member_path(self, relative: str, *, integral: bool) -> LeftOut | None:
        container, _, name = relative.rpartition(INSIDE)
        return self.leave_out_member(container, name, integral=integral)

    def excludes(self, relative: str, *, is_lost: bool = False) -> bool:
        """Whether a file or member is excluded, or any container that holds it.

        A member whose folder's name is lost may be from any excluded folder.
        """
        if not self._exclude or (is_lost and self.may_exclude_folders):
            return bool(self._exclude)
        paths = accumulate(relative.split(INSIDE), lambda container, name: container + INSIDE + name)
        return any(map(self._exclude.covers, paths))

    def keeps_out(self, relative: str) -> bool:
        """Whether the path is excluded, or its outer file or a folder above that is left out."""
        return self.excludes(relative) or bool(self.leave_out_path(relative.partition(INSIDE)[0]))

    def _includes_member(self, relative: str) -> bool:
        if not self._chooses_members or self._include.match(relative):
            return True
        return self._whole.covers(relative) and self._include.covers(relative)

    def _hides(self, name: str) -> bool:
        return not self._hidden and (name.startswith((".", "~$")) or name.lower() in _SYSTEM_NAMES)

    def leave_out_path(self, relative: str) -> LeftOut | None:
        """Returns the reason why a file or any folder above it is left out, or None."""
        names = relative.split("/")
        depths = range(1, len(names) + 1)
        reasons = (self.leave_out("/".join(names[:depth]), is_folder=depth < len(names)) for depth in depths)
        return next(filter(None, reasons), None)


def as_patterns(typed: Sequence[str] | None, archive: str) -> list[str] | None:
    """Converts the values of --include or --exclude to patterns.

    Users also type paths, as the shell completes them. Such a path might match nothing as a pattern, so a
    pattern for the path is added.
    """
    if typed is None:
        return None
    patterns = []
    for text in filter(None, typed):
        text = text.removeprefix(archive) if "://" in archive and text.startswith(f"{archive}/") else text
        pattern = "\\" + text if text.startswith("#") else re.sub(r"^\./", "/", text)
        patterns.append(pattern)
        for path in (os.path.expanduser(text), os.path.join(archive, text)):
            if not (relative := _within(archive, path)):
                continue
            exists = os.path.lexists(path)
            in_container = not exists and os.path.isfile(path.partition(INSIDE)[0])
            if in_container or (not exists and text.startswith(("/", "~/"))):
                patterns += [] if relative == text else [f"/{relative}"]
            if (exists or in_container) and not Patterns(patterns).match(
                relative + "/" if os.path.isdir(path) else relative
            ):
                patterns.append("/" + re.sub(r"[\\*?\[\] ]", r"\\\g<0>", relative))
    return list(dict.fromkeys(patterns))


def is_among(pattern: str, patterns: Sequence[str]) -> bool:
    return _folded(pattern) in map(_folded, patterns)


def _within(archive: str, path: str) -> str:
    """Returns the path relative to the archive, or an empty string if it is outside the archive.

    Links are resolved only in the part of the path that leads to the archive.
    """
    names = os.path.abspath(path).split("/")
    for depth in range(1, len(names)):
        if is_same_folder(os.path.realpath("/".join(names[:depth]) or "/"), archive):
            return "/".join(names[depth:])
    return ""


@cache
def _compile(patterns: tuple[str, ...]) -> "pathspec.GitIgnoreSpec":
    import pathspec  # imported late, since most workers never need it

    try:
        return pathspec.GitIgnoreSpec.from_lines(map(_folded, patterns))
    except ValueError as error:
        raise UsageError(f"cannot use the pattern: {error}. Write it as in .gitignore.") from None


def _folded(path: str) -> str:
    # Newlines are replaced because patterns become regular expressions, in which a dot matches no newline.
    return unicodedata.normalize("NFC", path).lower().replace("\n", "\0")
