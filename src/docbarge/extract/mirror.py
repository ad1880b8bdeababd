"""Bringing a record folder in line with its archive."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import groupby, zip_longest
from typing import Protocol

from docbarge.documents import fingerprint
from docbarge.errors import DocbargeError
from docbarge.extract.archive import Archive, locate_archive
from docbarge.extract.check import distrust_changed, look_over
from docbarge.extract.moves import moved_entry
from docbarge.extract.runner import Runner
from docbarge.extract.settings import Limits, Settings
from docbarge.extract.summary import ExtractSummary
from docbarge.extract.survey import Round, Survey
from docbarge.extract.task import Outcome
from docbarge.extract.visited import Visited, note_visit
from docbarge.parts.deletions import DeletionLimit
from docbarge.parts.folder import Marker, Part, RecordFolder
from docbarge.parts.rows import Row
from docbarge.parts.writer import FolderWriter, check_output, open_writer
from docbarge.records import spell_exactly, tidy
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
    """Make the record folder at `place` mirror the archive. Only new and changed files are read."""
    folder = RecordFolder(open_store(place))
    source = open_archive(archive, folder, settings)
    reporter.note(f"Records: {folder.store.place}")
    with open_mirror(source, folder, reporter, deep=deep, runner=runner) as mirror:
        mirror.update(limits, deletions)
        mirror.read_scans(limits)
        return mirror.sum_up()


def open_archive(
    archive: Place, folder: RecordFolder, settings: Settings, like: Marker | None = None
) -> Archive:
    """The archive, under the settings that the folder remembers, or else those of `like`. Changes nothing."""
    found = Archive(locate_archive(archive), settings, [folder.store.place], folder.marker() or like)
    check_output(folder, spell_exactly(found.root))
    found.require_files()
    found.reading_recipe()  # a bad file of passwords stops the run before it is remembered
    return found


@contextmanager
def open_mirror(
    archive: Archive,
    folder: RecordFolder,
    reporter: Reporter,
    *,
    deep: bool = False,
    runner: Runner | None = None,
) -> Iterator["Mirror"]:
    """Lock the folder and walk the archive. With `deep`, contents are checked, not only dates."""
    if runner:
        runner.check(folder.store)
    with open_writer(folder, archive.marker) as writer:
        note_visit(Visited(archive.root, archive.folder, archive.settings.passwords or ""))
        for part in filter(folder.is_altered, writer.parts) if deep else ():
            writer.distrust(part)
        with look_over(archive, folder, writer.parts, reporter, is_remote=bool(runner)) as survey:
            if deep:
                distrust_changed(archive, folder, writer.parts, survey, reporter)
            yield Mirror(archive, folder, writer, survey, runner)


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
    ) -> None:
        self._runner = runner
        self._archive, self._folder, self._writer, self._survey = archive, folder, writer, survey
        self._plan, self.summary = survey.plan, survey.summary

    @property
    def archive_bytes(self) -> int:
        return self._plan.counts.totals()[1]

    def update(self, limits: Limits, deletions: DeletionLimit, follower: Follower | None = None) -> None:
        """The first pass: read all but the scanned pages, delete, and publish."""
        removals = self._survey.removals(deletions)
        self._follow_moves(limits, follower)
        self.summary.read = self._read(self._survey.choose(limits), False, limits, follower)
        self.summary.held_back = removals.held_back
        self.summary.removed = self._plan.release(removals.sources(moves=not self.summary.pending))
        self._publish()

    def read_scans(self, limits: Limits, follower: Follower | None = None) -> None:
        """The second pass: OCR, if any records wait for it, and publish again."""
        if (chosen := self._survey.choose_scans(limits)).files:
            self.summary.ocr_read = self._read(chosen, True, limits, follower)
            self._publish()

    def sum_up(self) -> ExtractSummary:
        return self._survey.sum_up()

    def _read(self, chosen: Round, may_ocr: bool, limits: Limits, follower: Follower | None) -> int:
        """Gives the number of files whose records were written."""
        recipe = self._archive.reading_recipe(may_ocr=may_ocr)
        if self._runner:
            written = self._survey.delegate(
                chosen, recipe, limits, self._runner, self._folder.store, self._adopt
            )
            self._writer.sweep()
            return written

        def tick() -> None:
            self._writer.checkpoint()
            if follower:
                follower.tick()

        try:
            written = self._survey.read(chosen, recipe, limits, lambda done: self._take(done, follower), tick)
        except (KeyboardInterrupt, DocbargeError):
            with suppress(DocbargeError, OSError):
                self._writer.close_part()  # so that the next run need not read these again
            raise
        self._writer.close_part()
        return written

    def _follow_moves(self, limits: Limits, follower: Follower | None) -> None:
        # Executors read a file sooner than this one process checks it, but they may lack OCR.
        parts = {part.number: part for part in self._writer.parts}
        for number, tasks in self._plan.absences.moves(self._archive.recipe, only_ocr=bool(self._runner)):
            for line, row in self._checked_records(parts[number]):
                if self._survey.seconds_left(limits) <= 0:
                    return
                if (task := tasks.get(row.source)) and (entry := moved_entry(line, row, task)):
                    self._take(Outcome(task, [entry]), follower)
                    self.summary.moved += 1
                    self._writer.checkpoint()

    def _take(self, outcome: Outcome, follower: Follower | None) -> None:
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
        outdated = self._plan.outdated_parts()
        dropped = [part for part in self._writer.parts if part.number in outdated]
        if not self._runner:  # merging would draw a job's text through this process
            dropped += self._writer.crumbs(but=dropped)
        may_publish_again = bool(dropped and self._plan.counts.waiting_scans())
        for part in dropped:
            self._carry_over(part, noting=may_publish_again)
        self._writer.publish(dropped, complete=not (self.summary.unreachable or self.summary.pending))

    def _carry_over(self, part: Part, *, noting: bool) -> None:
        """Copy what is still true of a part into a new one. Noting that in the plan is slow."""
        if live := self._plan.held_in(part.number):
            for source, group in groupby(self._checked_records(part), lambda record: record[1].source):
                if source in live:
                    if noting:
                        self._plan.move(source, part.number, self._writer.number)
                    self._writer.add(group)

    def _checked_records(self, part: Part) -> Iterator[tuple[bytes, Row]]:
        for line, row in zip_longest(map(tidy, self._folder.lines(part)), self._folder.rows(part)):
            if line is None or row is None or (row.source and fingerprint(line) != row.fingerprint):
                self._writer.distrust(part)
                raise DocbargeError(
                    f"{self._folder.store.locate(part.file)} was altered. Run again to mend it."
                )
            yield line, row
