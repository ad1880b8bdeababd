"""An archive on disk, seen through a run's settings."""

import os
from collections.abc import Iterable
from pathlib import Path

from docbarge.errors import UsageError
from docbarge.extract.describe import Task
from docbarge.extract.rules import Rules
from docbarge.extract.settings import READER_VERSION, Settings
from docbarge.extract.walk import Walk
from docbarge.home import cache_folder, data_folder
from docbarge.records import read_exactly, spell_exactly


def locate_archive(archive: str | Path) -> str:
    """The archive's real path, so that every way of typing it gives the same ids."""
    path = os.path.realpath(os.path.expanduser(archive))
    if not str(archive) or not os.path.exists(path):
        raise UsageError(f"the archive {archive} does not exist. Check the path, and that it is mounted.")
    if not os.path.isdir(path):
        raise UsageError(f"the archive {archive} is not a folder. Name its folder, and add --include NAME.")
    return path


class Archive:
    def __init__(self, folder: str, settings: Settings, output: Iterable[str] = ()) -> None:
        self.folder, self.settings = folder, settings
        self.root = folder
        self.rules = Rules(folder, settings)
        self._own = {*output, str(data_folder()), str(cache_folder().resolve())}
        self._prefix = os.path.join(self.root, "")
        self._engine = settings.engine

    def walk(self) -> Walk:
        return Walk(self.folder, self.rules, self._own, bool(self.settings.follow_links))

    def require_files(self) -> None:
        """An empty mount point looks like an archive whose files were all deleted."""
        walk = self.walk()
        if any(True for _ in walk):
            return
        if "" in walk.unreadable:
            raise UsageError(f"cannot list the archive {self.folder}: {walk.unreadable['']}.")
        passed = [f"{count} {reason}" for reason, count in walk.left_out.items()]
        passed += [f"{len(walk.unreadable)} unreadable"] if walk.unreadable else []
        why = f"Left out: {', '.join(passed)}." if passed else "Check the path, and that it is mounted."
        raise UsageError(f"the archive {self.folder} holds no files, so nothing was written. {why}")

    def source(self, relative: str) -> str:
        return spell_exactly(self._prefix + relative)

    def relative(self, source: str) -> str:
        return read_exactly(source).removeprefix(self._prefix)

    def file(self, source: str) -> str:
        return os.path.join(self.folder, self.relative(source))

    def stamp(self, changed: int) -> str:
        return f"{changed}/{READER_VERSION}/{self._engine}"

    def task(self, source: str, size: int, modified: int, stamp: str, attempts: int, plain: bool) -> Task:
        return Task(
            file=self.file(source),
            path=read_exactly(source),
            root=self.root,
            size=size,
            modified=modified,
            stamp=stamp,
            attempts=attempts,
            engine=self._engine,
            follow_links=bool(self.settings.follow_links),
            plain=plain,
        )
