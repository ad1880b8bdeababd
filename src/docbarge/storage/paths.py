"""Checks paths against folder listings. On a network share, opening a path may give a different answer."""

import os
import unicodedata


def is_listed(path: str) -> bool:
    """Whether a path that failed with "no such file" may still exist, according to its parent's listing.

    SMB gives that error for a DFS link whose target is down, and for a name that it lists but cannot open.
    """
    parent, name = os.path.split(path)
    try:
        return name in os.listdir(parent)
    except FileNotFoundError:
        return is_listed(parent)
    except NotADirectoryError:
        return False
    except OSError:
        return True


def as_listed(path: str) -> str:
    """Returns an absolute path with each name as its folder lists it, since SMB and macOS ignore case."""
    parent, name = os.path.split(path)
    if not name:
        return path
    parent = as_listed(parent)
    try:
        names = os.listdir(parent)
    except OSError:
        return os.path.join(parent, name)
    if name not in names and os.path.lexists(path):
        name = next((listed for listed in names if _folded(listed) == _folded(name)), name)
    return os.path.join(parent, name)


def is_same_folder(one: str, other: str) -> bool:
    """Whether two absolute paths are equal, or differ in a way that their file system ignores."""
    return one == other or (_folded(one) == _folded(other) and as_listed(one) == as_listed(other))


def lies_in(path: str, folder: str) -> bool:
    """Whether a path is this folder, or is below it."""
    return f"{path}/".startswith(f"{folder.rstrip('/')}/")


def _folded(path: str) -> str:
    return unicodedata.normalize("NFC", path).casefold()
