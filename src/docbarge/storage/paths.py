"""What a folder's listing says about a path. On a network share, opening the path may say otherwise."""

import os
import unicodedata


def is_listed(path: str) -> bool:
    """Whether a path that answers "no such file" may still be there.

    SMB gives that answer for a DFS link whose target is down, and for a name that it lists but cannot open.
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
    """An absolute path with each name as its folder lists it. SMB and macOS accept any letter case."""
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


def _folded(path: str) -> str:
    return unicodedata.normalize("NFC", path).casefold()
