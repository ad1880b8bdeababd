"""Turning the archive path or URI that a user gives into a `Source`."""

import os
from pathlib import Path

from docbarge.errors import UsageError
from docbarge.sources.local import LocalSource
from docbarge.sources.remote import RemoteSource
from docbarge.sources.source import Source
from docbarge.storage.paths import as_listed
from docbarge.storage.places import Place, is_remote, open_store
from docbarge.storage.store import Store


def locate_archive(archive: Place) -> Source:
    """Returns the archive's source.

    A local archive is identified by its real path, so that every way of typing it gives the same ids.
    """
    if is_remote(archive):
        store = open_store(archive)
        if (entry := store.entry()) is None:
            raise UsageError(f"the archive {store.place} does not exist. Check the path.")
        source: Source = RemoteSource(store.place, store)
        is_folder = entry.is_folder
    else:
        typed = archive.place if isinstance(archive, Store) else archive
        missing = f"the archive {typed} does not exist. Check the path, and that it is mounted."
        source = LocalSource(real_path(typed, missing))
        is_folder = os.path.isdir(source.place)
    if not is_folder:
        raise UsageError(
            f"the archive {source.place} is not a folder. Name the archive's folder: a later run reads "
            "only its new and changed files. To see what one file gives, use `docbarge inspect`."
        )
    return source


def real_path(typed: str | Path, if_missing: str) -> str:
    try:
        os.stat(path := os.path.expanduser(typed))
        return as_listed(os.path.realpath(path))
    except FileNotFoundError:
        raise UsageError(if_missing) from None
    except OSError as error:
        raise UsageError(f"cannot reach {typed}: {error.strerror}.") from None


def as_root(path_prefix: str) -> str:
    """Validates and normalises --path-prefix, which is recorded in place of the archive's own path."""
    if is_remote(path_prefix):
        return path_prefix.rstrip("/")
    if not path_prefix.startswith("/"):
        raise UsageError(f"--path-prefix {path_prefix} is not an absolute path. Write it like /share/legal.")
    return os.path.normpath(path_prefix)
