"""--dry-run: what a run would read, remove, send and delete. Nothing is changed, and no lock is taken."""

from collections.abc import Callable, Iterable
from contextlib import closing
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import IO

from docbarge.differences import DifferenceKind
from docbarge.elastic.destination import Destination
from docbarge.elastic.indices import own_index
from docbarge.elastic.server import Server
from docbarge.extract.archive import Archive
from docbarge.extract.check import distrust_changed, look_over
from docbarge.extract.mirror import open_archive
from docbarge.extract.settings import Limits, Settings
from docbarge.index.check import compared, index_differences
from docbarge.index.inputs import RecordInput, folder_input, open_input
from docbarge.parts.deletions import DeletionLimit
from docbarge.parts.folder import RecordFolder
from docbarge.parts.options import spell_options
from docbarge.parts.scratch import scratch_database
from docbarge.pipeline.ingest import open_ingest
from docbarge.pipeline.load import open_load
from docbarge.records import display_path
from docbarge.report import SILENT, Reporter
from docbarge.storage.places import Place, open_store


class Step(StrEnum):
    READ = "read"  # a file
    UPDATE = "update"  # a file's records, without opening the file
    REMOVE = "remove"  # a record
    SEND = "send"  # a record
    DELETE = "delete"  # a document


@dataclass(frozen=True)
class Preview:
    counts: dict[str, int]  # by step
    held_back: int  # deletions that need force
    options: list[str] = field(default_factory=list)  # that would be in force
    changes: list[str] = field(default_factory=list)  # that the run would make to them


# Told of each step and its path, in order.
StepListener = Callable[[Step, str], None]


def preview_extract(
    archive: Place,
    place: Place,
    each: StepListener,
    *,
    settings: Settings = Settings(),
    limits: Limits = Limits(),
    deletions: DeletionLimit = DeletionLimit(),
    deep: bool = False,
    reporter: Reporter = SILENT,
) -> Preview:
    folder = RecordFolder(open_store(place))
    with closing(_Steps(deletions, reporter)) as steps:
        source = open_archive(archive, folder, settings)
        source.report_options(reporter)
        steps.extraction(source, folder, limits, deep)
        return replace(
            steps.tell(each, Step.READ, Step.UPDATE, Step.REMOVE),
            options=source.options,
            changes=source.changes,
        )


def preview_index(
    place: Place | IO[bytes],
    destination: Destination,
    each: StepListener,
    *,
    url: str | None = None,
    deletions: DeletionLimit = DeletionLimit(),
    deep: bool = False,
    reporter: Reporter = SILENT,
) -> Preview:
    with open_input(place, deep=deep) as given, closing(_Steps(deletions, reporter)) as steps:
        server = open_load(url, destination, given, reporter)
        steps.indexing(server, destination, given)
        options = spell_options(given.incoming.settings) if given.incoming else []
        return replace(steps.tell(each, Step.SEND, Step.DELETE), options=options)


def preview_ingest(
    archive: Place,
    destination: Destination,
    each: StepListener,
    *,
    records: Place | None = None,
    url: str | None = None,
    settings: Settings = Settings(),
    limits: Limits = Limits(),
    deletions: DeletionLimit = DeletionLimit(),
    deep: bool = False,
    reporter: Reporter = SILENT,
) -> Preview:
    """A file that would be read counts as sent too, though it is not if its record comes out the same."""
    source, folder, incoming, server, _ = open_ingest(archive, destination, records, url, settings, reporter)
    with closing(_Steps(deletions, reporter)) as steps:
        steps.extraction(source, folder, limits, deep)
        given = (
            folder_input(folder, finished=False, deep=deep)
            if folder.marker()
            else RecordInput(incoming.place, [], None, incoming)
        )
        steps.indexing(server, destination, given)
        steps.follow_extraction()
        return replace(steps.tell(each, *Step), options=source.options, changes=source.changes)


class _Steps:
    def __init__(self, deletions: DeletionLimit, reporter: Reporter) -> None:
        self._deletions, self._reporter = deletions, reporter
        self._db = scratch_database("CREATE TABLE steps (step, path, PRIMARY KEY (step, path)) WITHOUT ROWID")
        self._held_back = 0

    def close(self) -> None:
        self._db.close()

    def extraction(self, archive: Archive, folder: RecordFolder, limits: Limits, deep: bool) -> None:
        parts = folder.all_parts()
        with look_over(archive, folder, parts, self._reporter) as survey:
            if deep:
                for part in filter(folder.is_altered, parts):
                    survey.plan.distrust([row.source for row in folder.rows(part)])
                distrust_changed(archive, folder, parts, survey, self._reporter)
            removals = survey.removals(self._deletions)
            if survey.choose(limits).files:
                self._add(Step.READ, survey.plan.todo.chosen())
            if survey.choose_scans(limits).files:
                self._add(Step.READ, survey.plan.todo.chosen())
                survey.choose_copies(limits)
                self._add(Step.READ, survey.plan.todo.chosen())
            self._add(Step.REMOVE, removals.sources())
            self._add(Step.UPDATE, survey.plan.to_restamp())
            self._db.execute(
                """DELETE FROM steps
                   WHERE step = 'update' AND path IN (SELECT path FROM steps WHERE step != 'update')"""
            )
            self._held_back += removals.held_back

    def indexing(self, server: Server, destination: Destination, given: RecordInput) -> None:
        index = own_index(server, destination.index)
        with compared(server, index, given, self._reporter) as diff:
            for difference in index_differences(server, index, diff):
                self._add(
                    Step.DELETE if difference.kind is DifferenceKind.ORPHANED else Step.SEND,
                    [difference.path],
                )
            if destination.rebuild:
                self._add(Step.SEND, diff.paths())
            if index and diff.holds_back_orphans(index, self._deletions):
                self._held_back += self._db.execute("DELETE FROM steps WHERE step = 'delete'").rowcount

    def follow_extraction(self) -> None:
        for before, undone, following in (
            (Step.READ, Step.DELETE, Step.SEND),
            (Step.UPDATE, Step.DELETE, Step.SEND),
            (Step.REMOVE, Step.SEND, Step.DELETE),
        ):
            paths = f"FROM steps WHERE step = '{before}'"
            self._db.execute(f"DELETE FROM steps WHERE step = '{undone}' AND path IN (SELECT path {paths})")
            self._db.execute(f"INSERT OR IGNORE INTO steps SELECT '{following}', path {paths}")

    def tell(self, each: StepListener, *steps: Step) -> Preview:
        counts = dict.fromkeys(map(str, steps), 0)
        for step in steps:
            for (path,) in self._db.execute(
                "SELECT path FROM steps WHERE step = ? ORDER BY path", [step.value]
            ):
                counts[step] += 1
                each(step, display_path(path))
        shown_counts = {step: count for step, count in counts.items() if count or step != Step.UPDATE}
        return Preview(shown_counts, self._held_back)

    def _add(self, step: Step, paths: Iterable[str]) -> None:
        self._db.executemany(f"INSERT OR IGNORE INTO steps VALUES ('{step}', ?)", zip(paths))
