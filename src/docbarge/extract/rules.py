"""Which names are left out on purpose."""

import os
import unicodedata
from collections.abc import Sequence
from enum import StrEnum

import pathspec

from docbarge.errors import UsageError
from docbarge.extract.settings import Settings

_SYSTEM_NAMES = {
    *("thumbs.db", "ehthumbs.db", "desktop.ini", "$recycle.bin", "system volume information"),
    *("__macosx", "lost+found"),
}


class LeftOut(StrEnum):
    HIDDEN = "hidden"
    HIDDEN_FOLDER = "hidden folder"
    EXCLUDED = "excluded"
    EXCLUDED_FOLDER = "excluded folder"
    NOT_INCLUDED = "not included"
    LINK = "symbolic link"
    SPECIAL = "pipe, socket or device"
    OWN = "docbarge's own"
    VANISHED = "vanished"


class Rules:
    """Patterns are those of .gitignore, relative to the archive, and blind to case."""

    def __init__(self, archive: str, settings: Settings) -> None:
        self._hidden = bool(settings.hidden)
        self._include = _compile(settings.include or (), archive)
        self._exclude = _compile(settings.exclude or (), archive)

    def leave_out(self, relative: str, *, is_folder: bool) -> LeftOut | None:
        name = relative.rpartition("/")[2]
        if not self._hidden and (name.startswith((".", "~$")) or name.lower() in _SYSTEM_NAMES):
            return LeftOut.HIDDEN_FOLDER if is_folder else LeftOut.HIDDEN
        if self._exclude and self._exclude.match_file(_folded(relative) + ("/" if is_folder else "")):
            return LeftOut.EXCLUDED_FOLDER if is_folder else LeftOut.EXCLUDED
        if self._include and not is_folder and not self._include.match_file(_folded(relative)):
            return LeftOut.NOT_INCLUDED
        return None

    def leave_out_path(self, relative: str) -> bool:
        """Whether a file, or any folder above it, is left out."""
        names = relative.split("/")
        return any(
            self.leave_out("/".join(names[:depth]), is_folder=depth < len(names))
            for depth in range(1, len(names) + 1)
        )


def _compile(patterns: Sequence[str], archive: str) -> pathspec.GitIgnoreSpec:
    try:
        return pathspec.GitIgnoreSpec.from_lines(_folded(_anchored(p, archive)) for p in patterns)
    except ValueError as error:
        raise UsageError(f"cannot use the pattern: {error}. Write it as in .gitignore.") from None


def _anchored(pattern: str, archive: str) -> str:
    """People also type a path, as the shell completes it. Taken as a pattern, it would match nothing."""
    if pattern.startswith(("/", "~/")):
        resolved = os.path.realpath(os.path.expanduser(pattern))
        if resolved.startswith(archive + "/"):
            return resolved.removeprefix(archive)
    if pattern.startswith("./"):
        return pattern[1:]
    return "\\" + pattern if pattern.startswith("#") else pattern


def _folded(path: str) -> str:
    # The patterns become regular expressions, whose dot stops at a newline.
    return unicodedata.normalize("NFC", path).lower().replace("\n", "\0")
