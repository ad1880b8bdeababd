"""Bringing a record folder in line with its archive."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from itertools import groupby
from pathlib import Path

from docbarge.errors import DocbargeError
from docbarge.extract.archive import Archive, locate_archive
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
    reporter: Reporter = SILENT,
) -> ExtractSummary:
    """Make the record folder at `place` mirror the archive. Only new and changed files are read."""
    folder = RecordFolder(open_store(place))
    source = open_archive(archive, folder, settings)
    reporter.note(f"Records: {folder.store.place}")
    with open_mirror(source, folder, reporter) as mirror:
        return mirror.update(limits, deletions)


def open_archive(archive: str | Path, folder: RecordFolder, settings: Settings) -> Archive:
    """The archive, under the settings that the folder remembers. Changes nothing."""
    path = locate_archive(archive)
    marker = check_output(folder, spell_exactly(path))
    found = Archive(path, settings, [folder.store.place], marker.settings if marker else None)
    found.require_files()
    return found


@contextmanager
def open_mirror(archive: Archive, folder: RecordFolder, reporter: Reporter) -> Iterator["Mirror"]:
    """Lock the folder and walk the archive."""
    with (
        open_writer(folder, Marker(spell_exactly(archive.root), archive.settings.chosen())) as writer,
        closing(Survey(archive, folder.store.place, reporter)) as survey,
    ):
        for part in writer.parts:
            survey.plan.hold(part.number, folder.rows(part))
        survey.walk()
        yield Mirror(archive, folder, writer, survey)


def _should_stand(old: Row, new: Row) -> bool:
    """Whether yesterday's text is a better record than today's failure."""
    untouched = (old.size, old.modified) == (new.size, new.modified)
    return new.error.startswith(Cause.UNREADABLE) or (new.attempts > 0 and untouched)


class Mirror:
    def __init__(self, archive: Archive, folder: RecordFolder, writer: FolderWriter, survey: Survey) -> None:
        self._archive, self._folder, self._writer, self._survey = archive, folder, writer, survey
        self._plan, self._summary = survey.plan, survey.summary

    @property
    def archive_bytes(self) -> int:
        return self._plan.totals()[1]

    def update(
        self, limits: Limits, deletions: DeletionLimit, on_line: Callable[[bytes], None] = lambda line: None
    ) -> ExtractSummary:
        """Read, delete and publish. `on_line` sees each record that is new or differs from the old one."""
        recorded = sum(self._plan.statuses().values())
        try:
            self._survey.read(limits, lambda outcome: self._take(outcome, on_line), self._writer.checkpoint)
        except (KeyboardInterrupt, DocbargeError):
            with suppress(DocbargeError, OSError):
                self._writer.close_part()  # so that the next run need not read these again
            raise
        self._writer.close_part()
        self._remove_absent(deletions, recorded)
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

    def _remove_absent(self, deletions: DeletionLimit, recorded: int) -> None:
        def on_purpose(source: str) -> bool:
            return self._archive.rules.leave_out_path(self._archive.relative(source))

        def gone() -> Iterator[tuple[str, bool]]:
            """Each file to remove, and whether a rule or a move explains it."""
            for source, moved in self._plan.absent():
                if on_purpose(source):
                    yield source, True
                elif not self._survey.out_of_sight(source):
                    yield source, moved

        unexplained = sum(not explained for _, explained in gone())
        hold_back = deletions.holds_back(unexplained, recorded)
        self._summary.held_back = unexplained if hold_back else 0
        self._summary.removed = self._plan.release(
            source for source, explained in gone() if explained or not hold_back
        )

    def _publish(self) -> None:
        outdated = self._plan.outdated_parts()
        dropped = [part for part in self._writer.parts if part.number in outdated]
        for part in dropped:
            self._carry_over(part)
        self._writer.publish(dropped, complete=not self._summary.unreachable)

    def _carry_over(self, part: Part) -> None:
        """Copy what is still true of a part into a new one."""
        records = zip(map(tidy, self._folder.lines(part)), self._folder.rows(part), strict=False)
        for source, group in groupby(records, lambda record: record[1].source):
            if self._plan.holds(part.number, source):
                self._writer.add(group)
