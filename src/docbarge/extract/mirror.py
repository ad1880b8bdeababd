"""Bringing a record folder in line with its archive."""

import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from typing import Protocol

from docbarge.errors import DocbargeError
from docbarge.extract.archive import Archive, locate_archive
from docbarge.extract.check import distrust_changed, look_over
from docbarge.extract.jobs.runner import Runner
from docbarge.extract.known import KnownTable, write_table
from docbarge.extract.known_archives import KnownArchive, remember_archive
from docbarge.extract.publish import publish
from docbarge.extract.settings import Limits, Settings
from docbarge.extract.summary import ExtractSummary
from docbarge.extract.survey import Round, Survey
from docbarge.extract.task import Outcome, RecordOrigin
from docbarge.extract.upgrade import full_rows, upgrade_unless_busy
from docbarge.parts.deletions import DeletionLimit
from docbarge.parts.folder import KNOWN, Marker, RecordFolder
from docbarge.parts.writer import FolderWriter, check_output, open_writer
from docbarge.records import FORMAT_VERSION, encode_path
from docbarge.report import SILENT, Reporter
from docbarge.storage.places import Place, open_store


def extract(
    archive: Place,
    place: Place,
    *,
    settings: Settings = Settings(),
    limits: Limits = Limits(),
    deletions: DeletionLimit = DeletionLimit(),
    deep: bool = False,
    runner: Runner | None = None,
    reporter: Reporter = SILENT,
) -> ExtractSummary:
    """Make the record folder at `place` mirror the archive. Only new content is read."""
    folder = RecordFolder(open_store(place))
    source = open_archive(archive, folder, settings)
    reporter.note(f"Records: {folder.store.place}")
    source.report_options(reporter)
    with open_mirror(source, folder, reporter, deep=deep, runner=runner) as mirror:
        mirror.update(limits, deletions)
        mirror.read_scans(limits)
        return mirror.sum_up()


def open_archive(
    archive: Place, folder: RecordFolder, settings: Settings, like: Marker | None = None
) -> Archive:
    """The archive, under the settings that the folder remembers, or else those of `like`. Changes nothing."""
    found = Archive(locate_archive(archive), settings, [folder.store.place], folder.marker() or like)
    check_output(folder, encode_path(found.root))
    found.require_files()
    found.reading_config()  # a bad file of passwords stops the run before it is remembered
    return found


@contextmanager
def open_mirror(
    archive: Archive,
    folder: RecordFolder,
    reporter: Reporter,
    *,
    deep: bool = False,
    runner: Runner | None = None,
    others: Sequence[RecordFolder] = (),
) -> Iterator["Mirror"]:
    """Lock the folder and walk the archive. With `deep`, contents are checked, not only dates.

    Readings are also copied from `others`, which are record folders on this machine.
    """
    if runner:
        runner.check(folder.store)
    if (earlier := folder.marker()) and earlier.format < FORMAT_VERSION:
        reporter.note(
            f"Upgrading {folder.store.place} to format version {FORMAT_VERSION}. No OCR is repeated."
        )
    for other in others:
        upgrade_unless_busy(other)
    with open_writer(folder, archive.marker) as writer:
        remember_archive(KnownArchive(archive.root, archive.folder, archive.settings.passwords or ""))
        for part in filter(folder.is_altered, writer.parts) if deep else ():
            writer.distrust(part)
        rows = partial(full_rows, save=writer.write_side_file)
        with look_over(archive, folder, writer.parts, reporter, is_remote=bool(runner), rows=rows) as survey:
            if deep:
                distrust_changed(archive, folder, writer.parts, survey, reporter)
            yield Mirror(archive, folder, writer, survey, runner, others, reporter)


class Follower(Protocol):
    """Is told of records as they are made."""

    def changed(self, line: bytes) -> None:
        """A record that is new, or differs from the old one."""

    def tick(self) -> None:
        """Called several times a second."""


class Mirror:
    def __init__(
        self,
        archive: Archive,
        folder: RecordFolder,
        writer: FolderWriter,
        survey: Survey,
        runner: Runner | None,
        others: Sequence[RecordFolder],
        reporter: Reporter,
    ) -> None:
        self._runner, self._others, self._reporter = runner, others, reporter
        self._archive, self._folder, self._writer, self._survey = archive, folder, writer, survey
        self._plan, self.summary = survey.plan, survey.summary
        self._has_seen_all = False  # so a content that no record has is certainly gone

    @property
    def archive_bytes(self) -> int:
        return self._plan.counts.totals()[1]

    def update(self, limits: Limits, deletions: DeletionLimit, follower: Follower | None = None) -> None:
        """The first pass: read all but the scanned pages, delete, and publish."""
        summary, removals = self.summary, self._survey.removals(deletions)
        results = self._read(self._survey.choose(limits), False, limits, follower)
        summary.read, summary.moved = results[RecordOrigin.READ], results[RecordOrigin.MOVED]
        summary.unchanged += results[RecordOrigin.UNCHANGED]
        summary.held_back, summary.not_included = removals.held_back, removals.not_included
        summary.removed = self._plan.release(removals.sources(moves=not summary.pending))
        self._has_seen_all = not (
            summary.pending or summary.unreachable or self._plan.counts.has_unopened(limits.max_attempts)
        )
        self._publish()

    def read_scans(self, limits: Limits, follower: Follower | None = None) -> None:
        """The second pass: OCR, if any records wait for it, and publish again."""
        if not (chosen := self._survey.choose_scans(limits)).files:
            return
        first_part = self._writer.number
        self._read(chosen, True, limits, follower)
        if not (self.summary.pending or self.summary.ocr_lacks):
            self._read(self._survey.choose_copies(limits), True, limits, follower)
        self.summary.ocr_read = self._plan.counts.recorded(since_part=first_part)
        self._publish()

    def sum_up(self) -> ExtractSummary:
        return self._survey.sum_up()

    def _read(self, chosen: Round, may_ocr: bool, limits: Limits, follower: Follower | None) -> Counter[str]:
        """Counts the files whose records were written, by result."""
        if not chosen.files:
            return Counter()
        config = self._archive.reading_config(may_ocr=may_ocr, retry_failed=limits.retry_failed)
        with self._known_readings() as known:
            if self._runner:
                if known:
                    self._folder.store.write(KNOWN, known.file)
                results = self._survey.delegate(
                    chosen, config, limits, self._runner, self._folder.store, self._adopt
                )
                self._writer.sweep()
                return results

            def tick() -> None:
                self._writer.checkpoint()
                if follower:
                    follower.tick()

            try:
                results = self._survey.read(
                    chosen, config, limits, partial(self._take, follower), tick, known
                )
            except (KeyboardInterrupt, DocbargeError):
                with suppress(DocbargeError, OSError):
                    self._writer.close_part()  # so that the next run need not read these again
                raise
        self._writer.close_part()
        return results

    @contextmanager
    def _known_readings(self) -> Iterator[KnownTable | None]:
        parts = [*self._writer.parts, *self._writer.retired]
        if not (parts or self._others):
            yield None
            return
        with tempfile.TemporaryFile() as file:
            write_table(file, self._folder, parts, self._others)
            yield KnownTable(file, self._folder.store)

    def _take(self, follower: Follower | None, outcome: Outcome) -> None:
        known = self._plan.fingerprints(outcome.row.source) if outcome.task.held and follower else set()
        self._plan.hold(self._writer.number, (row for _, row in outcome))
        self._writer.add(outcome)
        if follower:
            for line, row in outcome:
                if row.fingerprint not in known:
                    follower.changed(line)

    def _adopt(self, file: str, side_file: str, size: int) -> None:
        part = self._writer.adopt(file, side_file, size)
        self._plan.hold(part.number, self._folder.rows(part))

    def _publish(self) -> None:
        self.summary.restamped += publish(
            self._archive.config,
            self._plan,
            self._writer,
            self._reporter,
            may_merge=not self._runner,  # merging would draw a job's text through this process
            has_seen_all=self._has_seen_all,
            is_complete=not (self.summary.unreachable or self.summary.pending),
        )
