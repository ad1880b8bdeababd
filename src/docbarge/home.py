"""The folders that docbarge keeps for a user."""

import os
from pathlib import Path

import platformdirs

# In the data folder: the password of the web ports of the sandbox's Hadoop.
SANDBOX_HDFS_PASSWORD = "sandbox/hadoop.password"


def data_folder() -> Path:
    """Returns the folder that holds the sandbox and the records of `ingest`."""
    named = os.environ.get("DOCBARGE_HOME")
    return (Path(named).expanduser() if named else platformdirs.user_data_path("docbarge")).resolve()


def cache_folder() -> Path:
    """Returns the folder for downloads. It is shared by all data folders, and is safe to delete."""
    return platformdirs.user_cache_path("docbarge")


def make_private(folder: Path) -> Path:
    """Creates a folder and any missing parents, accessible only to their owner."""
    if not folder.is_dir():
        make_private(folder.parent)
        folder.mkdir(mode=0o700, exist_ok=True)
    return folder
