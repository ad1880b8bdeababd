"""The folders that docbarge keeps for a user."""

import os
from pathlib import Path

import platformdirs


def data_folder() -> Path:
    """Holds the sandbox and the records of `ingest`."""
    named = os.environ.get("DOCBARGE_HOME")
    return (Path(named).expanduser() if named else platformdirs.user_data_path("docbarge")).resolve()


def cache_folder() -> Path:
    """Holds downloads. It is shared by all data folders, and safe to delete."""
    return platformdirs.user_cache_path("docbarge")


def make_private(folder: Path) -> Path:
    """Create a folder, and any missing parents, for their owner alone."""
    if not folder.is_dir():
        make_private(folder.parent)
        folder.mkdir(mode=0o700, exist_ok=True)
    return folder
