"""Reading one file, to show what would be indexed."""

import os
from pathlib import Path
from typing import Any

from docbarge.documents import to_fields
from docbarge.errors import UsageError
from docbarge.extract.archive import Archive, real_path
from docbarge.extract.pool import read_files
from docbarge.extract.settings import Limits, Settings


def inspect(
    file: str | Path, *, settings: Settings = Settings(), limits: Limits = Limits()
) -> dict[str, Any]:
    """The file's document, as if its folder were the archive. A worker reads it, under the usual limits."""
    path = real_path(file, f"{file} does not exist.")
    if os.path.isfile(path):
        folder, name = os.path.split(path)
        archive, info = Archive(folder, settings), os.stat(path)
        task = archive.task(archive.source(name), info.st_size, info.st_mtime_ns // 1000)
        records = [
            record for batch in read_files([task], limits) for done in batch for record in done.records
        ]
        if records:
            return to_fields(records[0][0])
    raise UsageError(f"{file} is not a file.")
