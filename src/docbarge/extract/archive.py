"""An archive, seen through a run's settings."""

import os
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import psutil

from docbarge.errors import UsageError
from docbarge.extract.config import ExtractConfig, make_config
from docbarge.extract.passwords import Passwords, read_passwords
from docbarge.extract.remembered import in_force
from docbarge.extract.settings import Ocr, Settings
from docbarge.extract.task import Task
from docbarge.home import cache_folder, data_folder
from docbarge.parts.folder import Marker
from docbarge.parts.options import changed_options, spell_options
from docbarge.records import decode_path, encode_path
from docbarge.report import Reporter
from docbarge.sources.local import Walk
from docbarge.sources.patterns import as_patterns, is_among
from docbarge.sources.remote import StoreWalk
from docbarge.storage.paths import as_listed, is_same_folder
from docbarge.storage.places import Place, is_in_hdfs, open_store
from docbarge.storage.store import Store


def real_path(typed: str | Path, if_missing: str) -> str:
    try:
        os.stat(path := os.path.expanduser(typed))
        return as_listed(os.path.realpath(path))
    except FileNotFoundError:
        raise UsageError(if_missing) from None
    except OSError as error:
        raise UsageError(f"cannot reach {typed}: {error.strerror}.") from None


def locate_archive(archive: Place) -> str | Store:
    """The archive's real path, so that every way of typing it gives the same ids; or its place in HDFS."""
    missing = "does not exist. Check the path, and that it is mounted."
    if is_in_hdfs(archive):
        found: str | Store = (store := open_store(archive))
        if (entry := store.entry()) is None:
            raise UsageError(f"the archive {store.place} {missing}")
        is_folder = entry.is_folder
    else:
        archive = archive.place if isinstance(archive, Store) else archive
        is_folder = os.path.isdir(found := real_path(archive, f"the archive {archive} {missing}"))
    if not is_folder:
        raise UsageError(
            f"the archive {name_of(found)} is not a folder. Name the archive's folder: a later run reads "
            "only its new and changed files. To see what one file gives, use `docbarge inspect`."
        )
    return found


def name_of(archive: str | Store) -> str:
    return archive.place if isinstance(archive, Store) else archive


def as_recorded(folder: str, marker: Marker) -> str | None:
    """The folder as the marker spells it, if it has it. Version 1 kept the letter case that was typed."""
    return next((one for one in map(decode_path, marker.archives) if is_same_folder(one, folder)), None)


def as_root(path_prefix: str) -> str:
    if is_in_hdfs(path_prefix):
        return path_prefix.rstrip("/")
    if not path_prefix.startswith("/"):
        raise UsageError(f"--path-prefix {path_prefix} is not an absolute path. Write it like /share/legal.")
    return os.path.normpath(path_prefix)


class Archive:
    def __init__(
        self,
        located: str | Store,
        given: Settings,
        output: Iterable[str] = (),
        earlier: Marker | None = None,
    ) -> None:
        folder, store = name_of(located), located if isinstance(located, Store) else None
        self._earlier = earlier or Marker("", [], {}, [])
        folder = as_recorded(folder, self._earlier) or folder
        remembered = dict(self._earlier.settings)
        if encode_path(folder) not in self._earlier.archives:
            remembered.pop("path_prefix", None)  # or any other archive could replace these records
        self.settings = in_force(given, remembered, folder)
        self.given, self.folder = given, folder
        self.options = spell_options(self.settings.chosen())
        self.changes = changed_options(remembered, self.settings.chosen()) if earlier else []
        self.root = as_root(self.settings.path_prefix) if self.settings.path_prefix else folder
        typed_exclusions = as_patterns(given.exclude, folder) or []
        self.config = replace(make_config(self.settings, self.root, typed_exclusions), store=store)
        self.follows_links, self.rules = self.config.follow_links, self.config.rules
        self.ocr_is_off = self.settings.ocr == Ocr.NEVER
        self._own = {*output, str(data_folder()), str(cache_folder().resolve())}
        self._prefix = os.path.join(self.root, "")
        if self.settings.passwords:  # or it would be read as a document
            self._own.add(os.path.realpath(self.settings.passwords))

    @cached_property
    def passwords(self) -> Passwords:
        """Only a run that reads files needs them."""
        return (
            read_passwords(self.settings.passwords, self.folder) if self.settings.passwords else Passwords()
        )

    def report_options(self, reporter: Reporter) -> None:
        if self.options:
            reporter.note(f"Options: {' '.join(self.options)}")
        if self.changes:
            reporter.note(f"Changed: {', '.join(self.changes)}")
        earlier = self._earlier.settings.get("exclude") or []
        for typed in self.given.drop_exclude or ():
            if not any(is_among(pattern, earlier) for pattern in as_patterns([typed], self.folder) or ()):
                reporter.problem(f"--drop-exclude {typed}: the record folder has no such exclusion.")

    def why_no_ocr(self) -> str:
        """What to install, if OCR is wanted and cannot run."""
        from docbarge.formats.ocr.tesseract import missing

        return "" if self.ocr_is_off else missing(self.config.options.ocr_language)

    def reading_config(
        self, *, may_ocr: bool = False, retry_failed: bool = False, plain: bool = False
    ) -> ExtractConfig:
        return replace(
            self.config, passwords=self.passwords, may_ocr=may_ocr, retry_failed=retry_failed, plain=plain
        )

    def one_pass_config(self, *, plain: bool = False) -> ExtractConfig:
        """For a run that keeps no records, and so can have no second pass."""
        return self.reading_config(may_ocr=not (self.ocr_is_off or self.why_no_ocr()), plain=plain)

    @cached_property
    def marker(self) -> Marker:
        """What the record folder should remember from now on."""
        here, inner = encode_path(self.folder), os.path.join(self.folder, "")
        mounted = (disk.mountpoint for disk in psutil.disk_partitions(all=True))
        mounts = {
            self.source(path.removeprefix(inner))
            for path in mounted
            if path.startswith(inner) and path != inner
        }
        archives = [*(archive for archive in self._earlier.archives if archive != here), here]
        return Marker(
            encode_path(self.root),
            archives,
            self.settings.chosen(),
            sorted({*mounts, *self._earlier.mounts}),
        )

    def walk(self) -> Walk:
        if self.config.store:
            return StoreWalk(self.config.store, self.rules, self._own)
        return Walk(self.folder, self.rules, self._own, self.follows_links)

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
        raise UsageError(f"the archive {self.folder} holds no files. {why}")

    def source(self, relative: str) -> str:
        return encode_path(self._prefix + relative)

    def relative(self, source: str) -> str:
        return decode_path(source).removeprefix(self._prefix)

    def file(self, source: str) -> str:
        return os.path.join(self.folder, self.relative(source))

    def task(self, config: ExtractConfig, source: str, size: int, modified: int, *more: Any) -> Task:
        """`more` are the task's further fields, in order."""
        return Task(config, self.file(source), decode_path(source), size, modified, *more)
