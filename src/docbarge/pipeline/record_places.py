"""Where `ingest` keeps an archive's records when no place is named."""

import os
import re
from contextlib import suppress
from pathlib import Path

from docbarge.errors import UsageError
from docbarge.extract.archive import as_root
from docbarge.home import data_folder
from docbarge.parts.folder import RecordFolder
from docbarge.records import make_id, spell_exactly
from docbarge.storage.local import LocalStore


def default_records(archive: str, path_prefix: str | None = None) -> Path:
    """For an archive's real path. The folder goes by the recorded root, so any mount point finds it."""
    parent = data_folder() / "records"
    # An omitted prefix keeps its value, or the archive would be loaded a second time under another root.
    for folder in sorted(parent.glob("*")) if path_prefix is None else ():
        with suppress(UsageError):
            marker = RecordFolder(LocalStore(folder)).marker()
            if marker and spell_exactly(archive) in set(marker.archives) - {marker.root}:
                return folder
    root = as_root(path_prefix) if path_prefix else archive
    name = re.sub(r"[^A-Za-z0-9]+", "-", os.path.basename(root)).strip("-")[:40] or "archive"
    return parent / f"{name}-{make_id(os.fsencode(root))[:8]}"
