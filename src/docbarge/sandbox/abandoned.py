"""Finds root's sandboxes that no data folder uses. Their indices still hold documents' text.

Only the user may delete one, since its data folder may have been moved, or be on a disk that is not mounted.
"""

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from docbarge.jvm.account import CALLER, unprivileged
from docbarge.sandbox import paths
from docbarge.sandbox.paths import HOME_FILE, ID_FILE, SandboxPaths


@dataclass(frozen=True)
class AbandonedSandbox:
    name: str
    folder: Path
    home: Path | None
    """The data folder that it was made for, unless the file that names it is lost."""


def abandoned() -> list[AbandonedSandbox]:
    """Returns root's sandboxes whose data folder is gone or has been replaced. Other users have none."""
    found = []
    for folder in sorted(paths.SYSTEM_FOLDER.glob("*")) if CALLER.uid == 0 else ():
        with suppress(OSError):  # a data folder that cannot be read may still exist
            named = _content(folder / HOME_FILE).removesuffix(b"\n")
            home = Path(os.fsdecode(named)) if named else None
            # A sandbox that is being made has no daemon's folder yet.
            if any(path.is_dir() for path in folder.iterdir()) and not (home and _uses(home, folder)):
                found.append(AbandonedSandbox(folder.name, folder, home))
    return found


def _uses(home: Path, folder: Path) -> bool:
    sandbox = SandboxPaths(home, unprivileged())
    own = _content(sandbox.state / ID_FILE).strip()
    return sandbox.files == folder and bool(own) and own == _content(folder / ID_FILE)


def _content(file: Path) -> bytes:
    with suppress(FileNotFoundError, NotADirectoryError):
        return file.read_bytes()
    return b""
