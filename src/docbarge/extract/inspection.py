"""Reading one file, to show what would be indexed."""

import os
from pathlib import Path
from typing import Any

from docbarge.documents import to_fields
from docbarge.errors import UsageError
from docbarge.extract.archive import Archive
from docbarge.extract.jobs.local import read_files
from docbarge.extract.settings import Limits, Settings
from docbarge.extract.task import Task
from docbarge.sources.local import LocalSource
from docbarge.sources.locate import real_path

MEMBERS_SHOWN = 100


def inspect(
    file: str | Path, *, settings: Settings = Settings(), limits: Limits = Limits()
) -> dict[str, Any]:
    """Returns the document for one file, as if the file's folder were the archive.

    A worker reads the file, under the usual limits. For a container, the result also has the documents of the
    first members under `members`, and the number of all members as `member_count`.
    """
    path = real_path(file, f"{file} does not exist.")
    if os.path.isfile(path):
        folder, name = os.path.split(path)
        archive, info = Archive(LocalSource(folder), settings), os.stat(path)
        config = archive.one_pass_config()
        task = Task(
            config,
            file=path,
            path=os.path.join(archive.root, name),
            size=info.st_size,
            modified=info.st_mtime_ns // 1000,
        )
        (outcome,) = (outcome for batch in read_files([task], limits) for outcome in batch)
        members: list[dict[str, Any]] = []
        for count, (line, row) in enumerate(outcome):
            if not row.member:
                return to_fields(line) | ({"member_count": count, "members": members} if count else {})
            if count < MEMBERS_SHOWN:
                members.append(to_fields(line))
    raise UsageError(f"{file} is not a file.")
