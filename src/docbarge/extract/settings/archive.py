"""An archive together with the settings that a run applies to it."""

import os
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property

import psutil

from docbarge.enrich.api import Enricher
from docbarge.errors import UsageError
from docbarge.extract.settings.config import ExtractConfig, make_config
from docbarge.extract.settings.manifest import manifest_content, read_manifest
from docbarge.extract.settings.model import chosen_model
from docbarge.extract.settings.options import Settings
from docbarge.extract.settings.passwords import Passwords, read_passwords
from docbarge.extract.settings.remembered import effective_settings
from docbarge.folder.layout import Marker
from docbarge.folder.options import changed_options, format_options
from docbarge.home import cache_folder, data_folder
from docbarge.model.records import decode_path, encode_path
from docbarge.model.vectors import VectorModel
from docbarge.report import Reporter
from docbarge.sources.locate import as_root
from docbarge.sources.patterns import LeftOut, as_patterns, is_among
from docbarge.sources.source import Source, Walk
from docbarge.storage.paths import is_same_folder, lies_in


def as_recorded(folder: str, marker: Marker) -> str | None:
    """Returns the marker's form of this folder's path, or None if the marker does not list the folder.

    The two can differ, since a marker of format version 1 has the letter case that the user typed.
    """
    return next((one for one in map(decode_path, marker.archives) if is_same_folder(one, folder)), None)


class Archive:
    """An archive with its effective settings, and the conversions between its real and recorded paths.

    `given` are the settings given for this run. `earlier` is the marker of the record folder, if it has one.
    `output` are the paths that the run writes to, which the walk leaves out.
    """

    def __init__(
        self,
        source: Source,
        given: Settings,
        output: Iterable[str] = (),
        earlier: Marker | None = None,
    ) -> None:
        self._earlier = earlier or Marker("", [], {}, [])
        folder = as_recorded(source.place, self._earlier) or source.place
        remembered = dict(self._earlier.settings)
        if encode_path(folder) not in self._earlier.archives:
            # The prefix is not inherited by an unknown folder, or any other archive could replace these
            # records.
            remembered.pop("path_prefix", None)
        self.settings = effective_settings(given, remembered, folder)
        if given.share_root and not (
            source.is_local and lies_in(source.place, str(self.settings.share_root))
        ):
            raise UsageError(
                f"--share-root {given.share_root} is neither the archive's folder nor one above it on this "
                "machine. Name the folder at which the share is mounted."
            )
        self.given, self.folder = given, folder
        self.options = format_options(self.settings.chosen())
        self.changes = changed_options(remembered, self.settings.chosen()) if earlier else []
        self.root = as_root(self.settings.path_prefix) if self.settings.path_prefix else folder
        typed_exclusions = as_patterns(given.exclude, folder) or []
        model = chosen_model(given, self.settings, earlier_model := VectorModel.of(self._earlier.model))
        self.has_new_model = bool(given.model) and model != earlier_model
        self.config = make_config(
            self.settings, replace(source, place=folder), self.root, typed_exclusions, model
        )
        self._own = {*output, str(data_folder()), str(cache_folder().resolve())}
        self._prefix, self._inside = os.path.join(self.root, ""), os.path.join(folder, "")
        if self.settings.passwords:  # leave the password file out, or it would be read as a document
            self._own.add(os.path.realpath(self.settings.passwords))

    @cached_property
    def passwords(self) -> Passwords:
        """The passwords. They are loaded on first use, since only a run that reads files needs them."""
        return (
            read_passwords(self.settings.passwords, self.folder) if self.settings.passwords else Passwords()
        )

    def check_named_files(self) -> None:
        """Raises for a bad password file or manifest, before the marker remembers its path."""
        _ = self.passwords
        if (manifest := self.settings.manifest) and manifest != self._earlier.settings.get("manifest"):
            read_manifest(manifest, [self.folder, self.root])
        elif manifest:
            manifest_content(manifest)

    def report_options(self, reporter: Reporter) -> None:
        if self.options:
            reporter.note(f"Options: {' '.join(self.options)}")
        if self.changes:
            reporter.note(f"Changed: {', '.join(self.changes)}")
        for mount in self.config.source.mounts_with_hidden_rules():
            reporter.note(f"The SMB mount {mount} hides the share's rules, so --as shows no one its files.")
        earlier = self._earlier.settings.get("exclude") or []
        for typed in self.given.drop_exclude or ():
            if not any(is_among(pattern, earlier) for pattern in as_patterns([typed], self.folder) or ()):
                reporter.problem(f"--drop-exclude {typed}: the record folder has no such exclusion.")
        for typed in self.given.exclude or ():
            path = typed.removeprefix("!").strip("/")
            if typed.startswith("!") and self.config.rules.leave_out_path(path) is LeftOut.EXCLUDED_FOLDER:
                reporter.problem(
                    f"--exclude {typed} has no effect, since its folder is excluded. "
                    "Exclude FOLDER/* in place of FOLDER/."
                )

    def reading_config(
        self, running: Iterable[Enricher] = (), *, retry_failed: bool = False, plain: bool = False
    ) -> ExtractConfig:
        names = frozenset(one.name for one in running)
        return replace(
            self.config, passwords=self.passwords, running=names, retry_failed=retry_failed, plain=plain
        )

    def one_pass_config(self, *, plain: bool = False) -> ExtractConfig:
        """Returns a config that runs all enrichers at once, for a run that has no record folder."""
        config = self.config
        return self.reading_config(
            [one for one in config.costly_enrichers if not config.lacks(one)], plain=plain
        )

    @cached_property
    def marker(self) -> Marker:
        """The marker that this run writes to the record folder."""
        here, inner = encode_path(self.folder), os.path.join(self.folder, "")
        mounted = (disk.mountpoint for disk in psutil.disk_partitions(all=True))
        mounts = {
            self.recorded_path(path.removeprefix(inner))
            for path in mounted
            if path.startswith(inner) and path != inner
        }
        archives = [*(archive for archive in self._earlier.archives if archive != here), here]
        return Marker(
            encode_path(self.root),
            archives,
            self.settings.chosen(),
            sorted({*mounts, *self._earlier.mounts}),
            self._earlier.format,  # until the run has published its records
            vars(self.config.model) if self.config.model else None,
        )

    def walk(self) -> Walk:
        return self.config.source.walk(self.config.rules, self._own)

    def require_files(self) -> None:
        """Raises if the archive has no files.

        An empty mount point would otherwise look like an archive whose files were all deleted.
        """
        walk = self.walk()
        if any(True for _ in walk):
            return
        if "" in walk.unreadable:
            raise UsageError(f"cannot list the archive {self.folder}: {walk.unreadable['']}.")
        passed = [f"{count} {reason}" for reason, count in walk.left_out.items()]
        passed += [f"{len(walk.unreadable)} unreadable"] if walk.unreadable else []
        why = f"Left out: {', '.join(passed)}." if passed else "Check the path, and that it is mounted."
        raise UsageError(f"the archive {self.folder} holds no files. {why}")

    def recorded_path(self, relative: str) -> str:
        return encode_path(self._prefix + relative)

    def relative(self, source: str) -> str:
        return decode_path(source).removeprefix(self._prefix)

    def file(self, source: str) -> str:
        return self._inside + self.relative(source)  # a key in S3 may start with a slash
