"""Reading one file, to show what would be indexed."""

import os
import re
from pathlib import Path
from typing import Any

from docbarge.errors import DocbargeError, UsageError
from docbarge.extract.runners.local import read_files
from docbarge.extract.settings.archive import Archive
from docbarge.extract.settings.options import Limits, Settings
from docbarge.extract.worker.task import Task
from docbarge.model.documents import to_fields
from docbarge.model.records import INSIDE, display_path
from docbarge.sources.local import LocalSource
from docbarge.sources.local_permissions import PermissionReader
from docbarge.sources.locate import real_path
from docbarge.storage.places import is_remote
from docbarge.text import escaped

MEMBERS_SHOWN = 100


def inspect(
    file: str | Path, *, settings: Settings = Settings(), limits: Limits = Limits()
) -> dict[str, Any]:
    """Returns the document for one file or member, as if the file's folder were the archive.

    A worker reads the file, under the usual limits. For a container, the result also has the documents of the
    first members under `members`, and the number of all members as `member_count`.
    """
    typed = os.fspath(file)
    if is_remote(typed):
        raise UsageError(f"inspect reads only files on this machine. Download {typed} first.")
    outer = _outer_file(typed)
    path, inside = real_path(outer, f"{outer} does not exist."), typed.removeprefix(outer)
    if not os.path.isfile(path):
        raise UsageError(f"{file} is not a file.")
    folder, name = os.path.split(path)
    archive, info = Archive(LocalSource(folder), settings), os.stat(path)
    recorded = os.path.join(archive.root, name)
    permissions = PermissionReader(folder)
    wanted = escaped(recorded) + inside
    task = Task(
        archive.one_pass_config(),
        file=path,
        path=recorded,
        size=info.st_size,
        modified=info.st_mtime_ns // 1000,
        permissions=permissions.of_file(permissions.on_way_to(path), permissions.mode(path))[0],
        only_member=wanted if inside else "",
    )
    (outcome,) = (outcome for batch in read_files([task], limits) for outcome in batch)
    if outcome and outcome.row.failures:
        raise DocbargeError(f"{outcome.row.failures[0]}.")
    members: list[dict[str, Any]] = []
    for count, (line, row) in enumerate(outcome):
        if display_path(row.path) == wanted:
            return to_fields(line) | ({"member_count": count, "members": members} if count else {})
        if count < MEMBERS_SHOWN:
            members.append(to_fields(line))
    why = f" It is {outcome.row.status}: {outcome.row.error}." if outcome and outcome.row.error else ""
    raise UsageError(f"{outer} has no member {inside.removeprefix(INSIDE)}.{why}")


def _outer_file(typed: str) -> str:
    """Returns the start of a path that names a file on disk. A folder's name may end in `!` too."""
    starts = (typed[: found.start()] for found in re.finditer(INSIDE, typed))
    return next((start for start in starts if os.path.isfile(os.path.expanduser(start))), typed)
