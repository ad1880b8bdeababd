"""The catalogue's file: where it lies, who may use it, and whether it can be trusted."""

import os
import shutil
import sqlite3
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from docbarge.home import data_folder, make_private
from docbarge.model.records import make_id
from docbarge.scratch import locked_folder, scratch_folder

_NAME = "catalogue.sqlite"
_UNUSED_SECONDS = 30 * 24 * 3600
# Deleted rows are overwritten, since they may name a file that the user has erased.
_SETTINGS = """
PRAGMA page_size = 8192; PRAGMA cache_size = -32768; PRAGMA secure_delete = ON; PRAGMA synchronous = NORMAL;
"""


@contextmanager
def claim_file(records: str | None) -> Iterator[Path]:
    """Yields the path of a record folder's catalogue, which only this process uses until the block ends.

    The path is a temporary one if another process has the catalogue, if the data folder cannot be written, or
    if there is no record folder.
    """
    with ExitStack() as held:
        folder = None
        if records:
            with suppress(OSError):
                held.enter_context(locked_folder(own := make_private(_folder_of(records))))
                os.utime(own)  # this also fails on a disk that is read-only
                folder = own
        if folder:
            _delete_unused(folder.parent)
        yield (folder or held.enter_context(scratch_folder())) / _NAME


def delete_catalogue(records: str) -> None:
    shutil.rmtree(_folder_of(records), ignore_errors=True)


def _folder_of(records: str) -> Path:
    return data_folder() / "catalogues" / make_id(os.fsencode(records))


def _delete_unused(catalogues: Path) -> None:
    """Deletes the catalogues that have not been used for a month. Their record folders may be gone."""
    for folder in catalogues.iterdir():
        with suppress(OSError):
            if time.time() - folder.stat().st_mtime > _UNUSED_SECONDS:
                with locked_folder(folder):
                    shutil.rmtree(folder)


class CatalogueFile:
    """An SQLite file that is made anew whenever anything else has changed it.

    SQLite does not notice most damage. So the file's date is set to zero after each transaction, and any
    other write shows by moving it.
    """

    def __init__(self, path: Path, schema: str, version: int) -> None:
        self.path, self._schema, self._version = path, schema, version
        self.db = self._open() or self._create()

    def close(self) -> None:
        self.db.close()

    def is_intact(self) -> bool:
        try:
            return self.path.stat().st_mtime_ns == 0
        except FileNotFoundError:
            return False

    def start_again(self) -> None:
        self.db.close()
        self.db = self._create()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        try:
            with self.db:
                yield
        finally:
            with suppress(FileNotFoundError):
                os.utime(self.path, (0, 0))

    def _open(self) -> sqlite3.Connection | None:
        # A journal means that a run was killed in a transaction. SQLite undoes that when it reads the file.
        if not (self.is_intact() or self._journal.exists()):
            return None
        try:
            db = self._connect()
            if db.execute("PRAGMA user_version").fetchone() == (self._version,):
                os.utime(self.path, (0, 0))
                return db
            db.close()
        except sqlite3.DatabaseError:
            pass
        return None

    def _create(self) -> sqlite3.Connection:
        make_private(self.path.parent)
        self._journal.unlink(missing_ok=True)
        self.path.unlink(missing_ok=True)
        self.path.touch(0o600)
        db = self._connect()
        db.executescript(f"BEGIN; {self._schema}; PRAGMA user_version = {self._version}; COMMIT")
        os.utime(self.path, (0, 0))
        return db

    def _connect(self) -> sqlite3.Connection:
        db = sqlite3.connect(self.path, check_same_thread=False)
        db.executescript(_SETTINGS)
        return db

    @property
    def _journal(self) -> Path:
        return self.path.with_name(f"{self.path.name}-journal")
