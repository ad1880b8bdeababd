"""Which names are left out on purpose."""

import os
import re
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

    def __init__(self, settings: Settings) -> None:
        self._hidden = bool(settings.hidden)
        self._include = _compile(settings.include or ())
        self._exclude = _compile(settings.exclude or ())
        self.excluded_any = False

    def leave_out(self, relative: str, *, is_folder: bool) -> LeftOut | None:
        if self._exclude and self._exclude.match_file(_folded(relative) + ("/" if is_folder else "")):
            self.excluded_any = True
            return LeftOut.EXCLUDED_FOLDER if is_folder else LeftOut.EXCLUDED
        name = relative.rpartition("/")[2]
        if not self._hidden and (name.startswith((".", "~$")) or name.lower() in _SYSTEM_NAMES):
            return LeftOut.HIDDEN_FOLDER if is_folder else LeftOut.HIDDEN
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


def as_patterns(typed: Sequence[str] | None, archive: str) -> list[str] | None:
    """People also type a path, as the shell completes it. Taken only as a pattern, it would match nothing."""
    if typed is None:
        return None
    patterns = []
    for text in filter(None, typed):
        pattern = "\\" + text if text.startswith("#") else re.sub(r"^\./", "/", text)
        patterns.append(pattern)
        for path in (os.path.expanduser(text), os.path.join(archive, text)):
            if not (relative := _within(archive, path)):
                continue
            if not os.path.lexists(path):
                patterns += [f"/{relative}"] if text.startswith(("/", "~/")) else []
            elif not _compile(patterns).match_file(_folded(relative) + "/" * os.path.isdir(path)):
                patterns.append("/" + re.sub(r"[\\*?\[\] ]", r"\\\g<0>", relative))
    return list(dict.fromkeys(patterns))


def _within(archive: str, path: str) -> str:
    """The path from the archive, or nothing. Links are resolved only on the way to the archive."""
    names = os.path.abspath(path).split("/")
    for depth in range(1, len(names)):
        if os.path.realpath("/".join(names[:depth]) or "/") == archive:
            return "/".join(names[depth:])
    return ""


def _compile(patterns: Sequence[str]) -> pathspec.GitIgnoreSpec:
    try:
        return pathspec.GitIgnoreSpec.from_lines(map(_folded, patterns))
    except ValueError as error:
        raise UsageError(f"cannot use the pattern: {error}. Write it as in .gitignore.") from None


def _folded(path: str) -> str:
    # The patterns become regular expressions, whose dot stops at a newline.
    return unicodedata.normalize("NFC", path).lower().replace("\n", "\0")
