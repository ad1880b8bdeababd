"""Bringing a record folder up to date with its archive: plan, read the files, and publish the records."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from functools import partial
from itertools import groupby
from operator import itemgetter

from docbarge.errors import DocbargeError
from docbarge.extract.check import mark_changed_content
from docbarge.extract.inventory import Inventory
from docbarge.extract.part_summaries import PartSummaries
from docbarge.extract.plan import ReadList, make_plan, plan_ocr, plan_ocr_copies
from docbarge.extract.publish import publish
from docbarge.extract.runners.local import LocalRunner
from docbarge.extract.runners.runner import BatchResult, ReadRequest, Runner
from docbarge.extract.settings.archive import Archive
from docbarge.extract.settings.options import Limits, Settings
from docbarge.extract.settled import SettledFiles
from docbarge.extract.stats import RunStats
from docbarge.extract.summary import ExtractSummary
from docbarge.extract.upgrade import full_rows, upgrade_unless_busy
from docbarge.extract.visited import KnownArchive, remember_archive
from docbarge.extract.worker.known import KnownTable, write_table
from docbarge.extract.worker.task import Outcome, RecordListener
from docbarge.folder.deletions import DeletionLimit
from docbarge.folder.layout import Marker, RecordFolder
from docbarge.folder.writer import FolderWriter, check_output, open_writer
from docbarge.model.documents import Contents
from docbarge.model.records import FORMAT_VERSION, encode_path
from docbarge.report import SILENT, Progress, Reporter
from docbarge.sources.locate import locate_archive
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
    opened = open_archive(archive, folder, settings)
    reporter.note(f"Records: {folder.store.place}")
    opened.report_options(reporter)
    with open_mirror(opened, folder, runner or LocalRunner(), limits, reporter, deep=deep) as mirror:
        mirror.first_pass(deletions)
        mirror.ocr_pass()
        return mirror.stats.finish()


def open_archive(
    archive: Place, folder: RecordFolder, settings: Settings, like: Marker | None = None
) -> Archive:
    """Returns the archive with its effective settings, after checking it and the folder. Changes nothing.

    The remembered settings come from the folder's marker, or from `like` if it has none.
    """
    found = Archive(locate_archive(archive), settings, [folder.store.place], folder.marker() or like)
    check_output(folder, encode_path(found.root))
    found.require_files()
    # A bad password file or manifest must fail before its path is stored in the marker.
    _ = found.passwords, found.manifest
    return found


@contextmanager
def open_mirror(
    archive: Archive,
    folder: RecordFolder,
    runner: Runner,
    limits: Limits,
    reporter: Reporter,
    *,
    deep: bool = False,
    others: Sequence[RecordFolder] = (),
) -> Iterator["Mirror"]:
    """Lock the folder and walk the archive. With `deep`, contents are checked, not only dates.

    Readings are also copied from `others`, which are record folders on this machine.
    """
    runner.check(folder.store)
    if (earlier := folder.marker()) and earlier.format < FORMAT_VERSION:
        reporter.note(
            f"Upgrading {folder.store.place} to format version {FORMAT_VERSION}. No OCR is repeated."
        )
    for other in others:
        upgrade_unless_busy(other)
    summaries = PartSummaries(folder)
    settled = SettledFiles(folder, summaries, archive.config)
    with (
        open_writer(folder, archive.marker, reporter) as writer,
        closing(Inventory(archive, settled)) as inventory,
    ):
        passwords, share_root = archive.settings.passwords or "", archive.config.source.share_root
        remember_archive(KnownArchive(archive.root, archive.folder, passwords, share_root))
        if deep:
            for part in filter(folder.is_altered, writer.parts):
                writer.invalidate(part)
        stats = RunStats(inventory, folder.store.place, reporter, is_job=runner.is_job)
        # With a manifest, any file's own fields may have changed.
        may_close = not (deep or archive.settings.manifest) and writer.is_as_published()
        inventory.load_parts(
            (part, (may_close and settled.close(part)) or full_rows(folder, part, writer.write_side_file))
            for part in writer.parts
        )
        inventory.walk_archive(reporter)
        stats.report_unlisted()
        if deep:
            mark_changed_content(inventory, folder, writer.parts, reporter)
        yield Mirror(inventory, writer, summaries, runner, limits, stats, reporter, others)


class Mirror:
    """One run on a locked record folder."""

    def __init__(
        self,
        inventory: Inventory,
        writer: FolderWriter,
        summaries: PartSummaries,
        runner: Runner,
        limits: Limits,
        stats: RunStats,
        reporter: Reporter,
        others: Sequence[RecordFolder],
    ) -> None:
        self.inventory, self.stats, self.summary = inventory, stats, stats.summary
        self._writer, self._runner, self._limits = writer, runner, limits
        self._reporter, self._others, self._summaries = reporter, others, summaries
        self._has_begun = False
        self._has_seen_all = False  # if true, content that is in no record is certainly not in the archive

    def first_pass(self, deletions: DeletionLimit, listener: RecordListener | None = None) -> None:
        """Read new and changed files without OCR, remove the records of those that are gone, and publish."""
        inventory, summary = self.inventory, self.summary
        plan = make_plan(inventory, self._limits, deletions, can_ocr=self.stats.ocr_can_follow())
        self._read("Reading", plan.read, listener, may_ocr=False)
        self.stats.end_first_pass(plan.read.files)
        summary.held_back, summary.not_included = plan.remove.held_back, plan.remove.not_included
        summary.held_back_members = plan.remove.held_back_members
        summary.removed = inventory.remove(plan.remove.sources(moves=not summary.pending))
        inventory.narrow_missing()
        self._has_seen_all = not (
            summary.pending or summary.unreachable or inventory.has_unopened(self._limits.max_attempts)
        )
        self._publish(listener)

    def ocr_pass(self, listener: RecordListener | None = None) -> None:
        """Read the files that wait for OCR, if there are any and OCR can run, and publish again."""
        if self.summary.pending or not self.stats.ocr_can_follow():
            return
        scans, first_part = plan_ocr(self.inventory, self._limits), self._writer.number
        if not scans.files:
            return
        self._read("OCR", scans, listener, may_ocr=True)
        if not (self.summary.pending or self.summary.ocr_lacks):
            copies = plan_ocr_copies(self.inventory, self._limits, scans)
            self._read("Copying text from OCR", copies, listener, may_ocr=True)
        self.summary.ocr_read = self.inventory.count_recorded(since_part=first_part)
        self._publish(listener)

    def contents(self) -> Contents | None:
        """Returns what is known of the published records without reading them, if anything."""
        totals = self._summaries.totals(self._writer.parts)
        return totals and Contents(*totals, self.inventory.lost_ids(Contents.MAX_LOST))

    def _read(self, step: str, todo: ReadList, listener: RecordListener | None, *, may_ocr: bool) -> None:
        limits, store = self._limits, self._writer.folder.store
        self.summary.pending, seconds_left = todo.files, self.stats.seconds_left(limits)
        # Every run starts at least one file, so that repeated runs with a short time limit still finish.
        if not todo.files or (self._has_begun and seconds_left <= 0):
            return
        self._has_begun = True
        config = self.inventory.archive.reading_config(may_ocr=may_ocr, retry_failed=limits.retry_failed)
        with (
            self._known_readings() as known,
            self._reporter.step(step, "files", todo.files, todo.work) as progress,
        ):
            request = ReadRequest(
                todo.tasks(config), todo.work, config, limits, seconds_left, self._reporter, store, known
            )
            try:
                self._runner.read(request, partial(self._commit, listener, progress))
            except (KeyboardInterrupt, DocbargeError):
                with suppress(DocbargeError, OSError):
                    self._writer.close_part()  # so that the next run need not read these again
                raise
        self._writer.close_part()
        if self._runner.is_job:
            self._writer.remove_leftovers()

    def _commit(self, listener: RecordListener | None, progress: Progress, batch: BatchResult) -> None:
        for file, side_file, size in batch.parts:
            part = self._writer.adopt(file, side_file, size)
            self.inventory.add_recorded(part.number, self._writer.folder.rows(part))
        written = [(self._write(outcome, listener), outcome) for outcome in batch.outcomes]
        for number, same in groupby(written, itemgetter(0)):
            self.inventory.add_recorded(number, (row for _, outcome in same for _, row in outcome))
        self.stats.add(batch, progress)
        self._writer.checkpoint()
        if listener:
            listener(())

    def _write(self, outcome: Outcome, listener: RecordListener | None) -> int:
        """Returns the number of the part that the file's records go into."""
        old = self.inventory.fingerprints(outcome.row.source) if listener and outcome.task.previous else set()
        number = self._writer.number
        self._writer.add(outcome)
        if listener:
            listener((line, row) for line, row in outcome if row.fingerprint not in old)
        return number

    @contextmanager
    def _known_readings(self) -> Iterator[KnownTable | None]:
        parts = [*self._writer.parts, *self._writer.retired]
        if not (parts or self._others):
            yield None
            return
        with tempfile.TemporaryFile() as file:
            write_table(file, self._writer.folder, parts, self._others, self._summaries.readings)
            yield KnownTable(file, self._writer.folder.store)

    def _publish(self, listener: RecordListener | None) -> None:
        self.summary.restamped += publish(
            self.inventory,
            self._writer,
            self._reporter,
            listener,
            may_merge=not self._runner.is_job,  # merging would pass a job's text through this process
            has_seen_all=self._has_seen_all,
            is_complete=not (self.summary.unreachable or self.summary.pending),
        )
        self._summaries.complete(self._writer.parts)
