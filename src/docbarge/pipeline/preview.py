"""--dry-run: what a run would read, remove, send and delete. Nothing is changed, and no lock is taken."""

from collections.abc import Callable, Iterable
from contextlib import closing
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import IO

from docbarge.differences import DifferenceKind
from docbarge.elastic.destination import Destination
from docbarge.elastic.indices import Restricted, own_index
from docbarge.elastic.server import Server
from docbarge.extract.archive import Archive
from docbarge.extract.check import mark_changed_content, read_inventory
from docbarge.extract.mirror import open_archive
from docbarge.extract.plan import make_plan, plan_ocr, plan_ocr_copies
from docbarge.extract.settings import Limits, Settings
from docbarge.index.check import compared, index_differences
from docbarge.index.inputs import RecordInput, folder_input, open_input
from docbarge.index.rebuild import needs_upgrade
from docbarge.parts.deletions import DeletionLimit
from docbarge.parts.folder import RecordFolder
from docbarge.parts.options import format_options
from docbarge.parts.scratch import scratch_database
from docbarge.pipeline.ingest import set_up_ingest
from docbarge.pipeline.load import connect_and_check
from docbarge.records import display_path
from docbarge.report import SILENT, Reporter
from docbarge.storage.places import Place, open_store

_SCHEMA = """
CREATE TABLE steps (step, path, PRIMARY KEY (step, path)) WITHOUT ROWID;
CREATE TABLE restricted (path PRIMARY KEY, is_recorded) WITHOUT ROWID; -- the files, as they are now
"""


class Step(StrEnum):
    READ = "read"  # a file
    UPDATE = "update"  # a file's records, without opening the file
    REMOVE = "remove"  # a record
    SEND = "send"  # a record
    DELETE = "delete"  # a document
    WITHHOLD = "withhold"  # a restricted record


@dataclass(frozen=True)
class Preview:
    """The summary of a dry run."""

    counts: dict[str, int]  # by step
    held_back: int  # deletions that need force
    options: list[str] = field(default_factory=list)  # the options that would be in effect
    changes: list[str] = field(default_factory=list)  # the changes that the run would make to the options


# Called with each step and its path, in order.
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
        opened = open_archive(archive, folder, settings)
        opened.report_options(reporter)
        steps.extraction(opened, folder, limits, deep)
        return replace(
            steps.report(each, Step.READ, Step.UPDATE, Step.REMOVE),
            options=opened.options,
            changes=opened.changes,
        )


def preview_index(
    place: Place | IO[bytes],
    destination: Destination | str,
    each: StepListener,
    *,
    url: str | None = None,
    deletions: DeletionLimit = DeletionLimit(),
    deep: bool = False,
    reporter: Reporter = SILENT,
) -> Preview:
    destination = Destination.of(destination)
    with open_input(place, deep=deep) as published, closing(_Steps(deletions, reporter)) as steps:
        server = connect_and_check(url, destination, published, reporter)
        steps.indexing(server, destination, published)
        options = format_options(published.incoming.settings) if published.incoming else []
        return replace(steps.report(each, Step.SEND, Step.DELETE, Step.WITHHOLD), options=options)


def preview_ingest(
    archive: Place,
    destination: Destination | str,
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
    """Previews `ingest`.

    Every file that would be read also counts as sent, although a real run does not send an unchanged record.
    """
    destination = Destination.of(destination)
    opened, folder, incoming, server, _ = set_up_ingest(
        archive, destination, records, url, settings, reporter
    )
    with closing(_Steps(deletions, reporter)) as steps:
        steps.extraction(opened, folder, limits, deep)
        published = (
            folder_input(folder, finished=False, deep=deep)
            if folder.marker()
            else RecordInput(incoming.place, [], None, incoming)
        )
        steps.indexing(server, destination, published)
        steps.follow_extraction()
        return replace(steps.report(each, *Step), options=opened.options, changes=opened.changes)


class _Steps:
    """Collects the steps of a dry run in a scratch database."""

    def __init__(self, deletions: DeletionLimit, reporter: Reporter) -> None:
        self._deletions, self._reporter = deletions, reporter
        self._db = scratch_database(_SCHEMA)
        self._held_back, self._withholds = 0, False

    def close(self) -> None:
        self._db.close()

    def extraction(self, archive: Archive, folder: RecordFolder, limits: Limits, deep: bool) -> None:
        parts = folder.all_parts()
        with read_inventory(archive, folder, parts, self._reporter) as inventory:
            if deep:
                for part in filter(folder.is_altered, parts):
                    inventory.mark_stale([row.source for row in folder.rows(part)])
                mark_changed_content(inventory, folder, parts, self._reporter)
            can_ocr = inventory.wants_ocr() and archive.can_ocr
            plan = make_plan(inventory, limits, self._deletions, can_ocr=can_ocr)
            self._add(Step.READ, plan.read.sources())
            if can_ocr:
                scans = plan_ocr(inventory, limits)
                self._add(Step.READ, scans.sources())
                self._add(Step.READ, plan_ocr_copies(inventory, limits, scans).sources())
            self._add(Step.REMOVE, plan.remove.sources())
            self._add(Step.UPDATE, inventory.to_restamp())
            self._db.execute(
                """DELETE FROM steps
                   WHERE step = 'update' AND path IN (SELECT path FROM steps WHERE step != 'update')"""
            )
            self._held_back += plan.remove.held_back
            self._db.executemany("INSERT INTO restricted VALUES (?, ?)", inventory.restricted_files())

    def indexing(self, server: Server, destination: Destination, published: RecordInput) -> None:
        index = own_index(server, destination.index)
        with compared(server, index, published, self._reporter, destination.restricted) as diff:
            for difference in index_differences(server, index, diff):
                if difference.kind is not DifferenceKind.RESTRICTED:
                    is_orphan = difference.kind is DifferenceKind.ORPHANED
                    self._add(Step.DELETE if is_orphan else Step.SEND, [difference.path])
            if destination.rebuild or needs_upgrade(index):
                self._add(Step.SEND, diff.paths())
            if index and diff.holds_back_orphans(index, self._deletions):
                self._held_back += self._db.execute("DELETE FROM steps WHERE step = 'delete'").rowcount
            self._add(Step.DELETE, (path for _, path, is_indexed in diff.withheld() if is_indexed))
            if diff.choice is not Restricted.INCLUDE:
                self._withholds = True
                self._add(Step.WITHHOLD, (path for _, path, _ in diff.withheld()))

    def follow_extraction(self) -> None:
        for before, undone, following in (
            (Step.READ, Step.DELETE, Step.SEND),
            (Step.UPDATE, Step.DELETE, Step.SEND),
            (Step.REMOVE, Step.SEND, Step.DELETE),
        ):
            paths = f"FROM steps WHERE step = '{before}'"
            self._db.execute(f"DELETE FROM steps WHERE step = '{undone}' AND path IN (SELECT path {paths})")
            self._db.execute(f"INSERT OR IGNORE INTO steps SELECT '{following}', path {paths}")
        if self._withholds:
            self._db.executescript(
                """DELETE FROM steps WHERE step = 'send' AND path IN (SELECT path FROM restricted);
                   INSERT OR IGNORE INTO steps SELECT 'delete', path FROM restricted
                       WHERE is_recorded AND ('withhold', path) NOT IN steps;
                   DELETE FROM steps
                       WHERE step = 'withhold' AND path IN (SELECT path FROM steps WHERE step = 'send');
                   INSERT OR IGNORE INTO steps SELECT 'withhold', path FROM restricted"""
            )

    def report(self, each: StepListener, *steps: Step) -> Preview:
        counts = dict.fromkeys(map(str, steps), 0)
        for step in steps:
            for (path,) in self._db.execute(
                "SELECT path FROM steps WHERE step = ? ORDER BY path", [step.value]
            ):
                counts[step] += 1
                each(step, display_path(path))
        shown_counts = {
            step: count for step, count in counts.items() if count or step not in (Step.UPDATE, Step.WITHHOLD)
        }
        return Preview(shown_counts, self._held_back)

    def _add(self, step: Step, paths: Iterable[str]) -> None:
        self._db.executemany(f"INSERT OR IGNORE INTO steps VALUES ('{step}', ?)", zip(paths))
