"""Bringing a record folder in line with its archive."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import groupby, zip_longest
from pathlib import Path

from docbarge.documents import fingerprint
from docbarge.errors import DocbargeError
from docbarge.extract.archive import Archive, locate_archive
from docbarge.extract.check import content_differences, look_over
from docbarge.extract.describe import Outcome
from docbarge.extract.reading import Cause
from docbarge.extract.settings import Limits, Settings
from docbarge.extract.summary import ExtractSummary
from docbarge.extract.survey import Survey
from docbarge.parts.deletions import DeletionLimit
from docbarge.parts.folder import Marker, Part, RecordFolder
from docbarge.parts.rows import Row
from docbarge.parts.writer import FolderWriter, check_output, open_writer
from docbarge.records import Status, spell_exactly, tidy
from docbarge.report import SILENT, Reporter
from docbarge.storage.places import Place, open_store


def extract(
    archive: str | Path,
    place: Place,
    *,
    settings: Settings = Settings(),
    limits: Limits = Limits(),
    deletions: DeletionLimit = DeletionLimit(),
    deep: bool = False,
    reporter: Reporter = SILENT,
) -> ExtractSummary:
    """Make the record folder at `place` mirror the archive. Only new and changed files are read."""
    folder = RecordFolder(open_store(place))
    source = open_archive(archive, folder, settings)
    reporter.note(f"Records: {folder.store.place}")
    with open_mirror(source, folder, reporter, deep=deep) as mirror:
        return mirror.update(limits, deletions)


def open_archive(
    archive: str | Path, folder: RecordFolder, settings: Settings, like: Marker | None = None
) -> Archive:
    """The archive, under the settings that the folder remembers, or else those of `like`. Changes nothing."""
    found = Archive(locate_archive(archive), settings, [folder.store.place], folder.marker() or like)
    check_output(folder, spell_exactly(found.root))
    found.require_files()
    return found


@contextmanager
def open_mirror(
    archive: Archive, folder: RecordFolder, reporter: Reporter, *, deep: bool = False
) -> Iterator["Mirror"]:
    """Lock the folder and walk the archive. With `deep`, contents are checked, not only dates."""
    with open_writer(folder, archive.marker) as writer:
        for part in filter(folder.is_altered, writer.parts) if deep else ():
            writer.distrust(part)
        with look_over(archive, folder, writer.parts, reporter) as survey:
            if deep:
                differences = content_differences(archive, folder, writer.parts, survey, reporter)
                survey.plan.distrust([difference.path for difference in differences])
            yield Mirror(folder, writer, survey)


def _should_stand(old: Row, new: Row) -> bool:
    """Whether yesterday's text is a better record than today's failure."""
    untouched = (old.size, old.modified) == (new.size, new.modified)
    return new.error.startswith(Cause.UNREADABLE) or (new.attempts > 0 and untouched)


class Mirror:
    def __init__(self, folder: RecordFolder, writer: FolderWriter, survey: Survey) -> None:
        self._folder, self._writer, self._survey = folder, writer, survey
        self._plan, self._summary = survey.plan, survey.summary

    @property
    def archive_bytes(self) -> int:
        return self._plan.totals()[1]

    def update(
        self, limits: Limits, deletions: DeletionLimit, on_line: Callable[[bytes], None] = lambda line: None
    ) -> ExtractSummary:
        """Read, delete and publish. `on_line` sees each record that is new or differs from the old one."""
        removals = self._survey.removals(deletions)
        try:
            self._survey.read(limits, lambda outcome: self._take(outcome, on_line), self._writer.checkpoint)
        except (KeyboardInterrupt, DocbargeError):
            with suppress(DocbargeError, OSError):
                self._writer.close_part()  # so that the next run need not read these again
            raise
        self._writer.close_part()
        self._summary.held_back = removals.held_back
        self._summary.removed = self._plan.release(removals.sources(moves=not self._summary.pending))
        self._publish()
        return self._survey.sum_up()

    def _take(self, outcome: Outcome, on_line: Callable[[bytes], None]) -> None:
        new, old = outcome.row, self._plan.row(outcome.row.source)
        if old and old.status != Status.FAILED and _should_stand(old, new):
            self._survey.unreachable(outcome.task.file, new.error)
            return
        self._plan.hold(self._writer.number, [row for _, row in outcome.records])
        self._writer.add(outcome.records)
        self._summary.read += 1
        if old is None or old.fingerprint != new.fingerprint:
            for line, _ in outcome.records:
                on_line(line)

    def _publish(self) -> None:
        outdated = self._plan.outdated_parts()
        dropped = [part for part in self._writer.parts if part.number in outdated]
        dropped += self._writer.crumbs(but=dropped)
        for part in dropped:
            self._carry_over(part)
        self._writer.publish(dropped, complete=not (self._summary.unreachable or self._summary.pending))

    def _carry_over(self, part: Part) -> None:
        """Copy what is still true of a part into a new one."""
        if live := self._plan.held_in(part.number):
            for source, group in groupby(self._checked_records(part), lambda record: record[1].source):
                if source in live:
                    self._writer.add(group)

    def _checked_records(self, part: Part) -> Iterator[tuple[bytes, Row]]:
        for line, row in zip_longest(map(tidy, self._folder.lines(part)), self._folder.rows(part)):
            if line is None or row is None or (row.source and fingerprint(line) != row.fingerprint):
                self._writer.distrust(part)
                raise DocbargeError(
                    f"{self._folder.store.locate(part.file)} was altered. Run again to mend it."
                )
            yield line, row
