"""--dry-run: what a run would read, remove, send and delete. Nothing is changed, and no lock is taken."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field, replace
from enum import StrEnum
from itertools import chain
from typing import IO

from docbarge.elastic.destination import Destination
from docbarge.elastic.indices import Index, Restricted, own_index
from docbarge.elastic.reader import IndexReader
from docbarge.elastic.server import Server
from docbarge.extract.check import plan_changed_content, read_only_plan
from docbarge.extract.plan.files import Plan
from docbarge.extract.plan.judge import FileChange
from docbarge.extract.plan.passes import due_files
from docbarge.extract.plan.removals import Removals
from docbarge.extract.run import open_archive
from docbarge.extract.settings.archive import Archive
from docbarge.extract.settings.options import Limits, Settings
from docbarge.extract.worker.members import Item
from docbarge.folder.deletions import DeletionLimit
from docbarge.folder.layout import RecordFolder
from docbarge.folder.options import format_options
from docbarge.folder.scratch import scratch_database
from docbarge.index.archives import IncomingArchive, gate_for
from docbarge.index.check import compared
from docbarge.index.diff import IndexDiff
from docbarge.index.gate import JUDGED_BY, Verdict, exact_path_of
from docbarge.index.inputs import RecordInput, folder_input, open_input
from docbarge.index.rebuild import needs_upgrade
from docbarge.index.restricted import choice_for
from docbarge.index.withdraw import to_withdraw
from docbarge.model.permissions import is_restricted
from docbarge.model.records import decode_path, display_path
from docbarge.pipeline.ingest import set_up_ingest
from docbarge.pipeline.load import connect_and_check
from docbarge.report import SILENT, Reporter
from docbarge.storage.places import Place, open_store

_WAITING = (Verdict.RESTRICTED, Verdict.UNKNOWN)
_SCHEMA = """
CREATE TABLE steps (step, id, path, PRIMARY KEY (step, id, path)) WITHOUT ROWID; -- a file's step has no id
CREATE TABLE remade (id PRIMARY KEY, path) WITHOUT ROWID; -- the records that extraction would write
CREATE TABLE restricted (id PRIMARY KEY, path) WITHOUT ROWID; -- those of the files that are restricted now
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
        server = connect_and_check(url, destination, published, deletions, reporter)
        steps.indexing(server, destination, published, published.incoming)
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
    The members that it has gained or lost are not known without reading it.
    """
    destination = Destination.of(destination)
    opened, folder, incoming, server, _ = set_up_ingest(
        archive, destination, records, url, settings, deletions, reporter
    )
    with closing(_Steps(deletions, reporter)) as steps:
        steps.extraction(opened, folder, limits, deep)
        published = (
            folder_input(folder, finished=False, deep=deep)
            if folder.marker()
            else RecordInput(incoming.place, [], None, incoming)
        )
        steps.indexing(server, destination, published, incoming)
        return replace(steps.report(each, *Step), options=opened.options, changes=opened.changes)


class _Steps:
    """Collects the steps of a dry run in a scratch database."""

    def __init__(self, deletions: DeletionLimit, reporter: Reporter) -> None:
        self._deletions, self._reporter = deletions, reporter
        self._db = scratch_database(_SCHEMA)
        self._held_back = 0

    def close(self) -> None:
        self._db.close()

    def extraction(self, archive: Archive, folder: RecordFolder, limits: Limits, deep: bool) -> None:
        parts = folder.all_parts()
        with read_only_plan(
            archive, folder, parts, self._reporter, limits, self._deletions, deep=deep
        ) as plan:
            if deep:
                altered = [
                    row.source for part in filter(folder.is_altered, parts) for row in folder.rows(part)
                ]
                plan.read_again(altered, is_stale=True)
                plan_changed_content(plan, folder, parts, self._reporter)
            self._note_plan(plan, Removals(plan))

    def _note_plan(self, plan: Plan, removals: Removals) -> None:
        def records_of(source: str) -> list[tuple[str, str]]:
            return [(row.id, row.path) for row in plan.catalogue.records_of(source)] or [_new_record(source)]

        self._held_back += removals.held_back + removals.held_back_members
        self._add(Step.REMOVE, chain.from_iterable(map(records_of, removals.sources())))
        for enricher in plan.archive.config.costly_enrichers:
            if plan.catalogue.count_files(enricher.is_due) and plan.judge.can_run(enricher):
                plan.read_again(row.source for row in due_files(plan, enricher))
        is_removed = "SELECT 1 FROM steps WHERE step = 'remove' AND (id, path) = (?, ?)"
        for file in plan.files():
            itself = _new_record(file.source)
            if file.change == FileChange.MISSING and self._db.execute(is_removed, itself).fetchone():
                continue
            if file.is_read or file.is_restamped:
                self._add(Step.READ if file.is_read else Step.UPDATE, [("", file.source)])
                self._add(Step.REMOVE, ((row.id, row.path) for row in plan.judge.leaving_members(file)))
                are_all_remade = file.is_restamped or file.permissions != file.old_permissions
                remade = records_of(file.source) if are_all_remade else [itself]
                self._db.executemany("INSERT OR IGNORE INTO remade VALUES (?, ?)", remade)
            if file.is_found and is_restricted(file.permissions):
                self._db.executemany("INSERT INTO restricted VALUES (?, ?)", records_of(file.source))

    def indexing(
        self,
        server: Server,
        destination: Destination,
        published: RecordInput,
        incoming: IncomingArchive | None,
    ) -> None:
        """`incoming` is the archive with the options that the run would have."""
        index = own_index(server, destination.index)
        gate = gate_for(index, choice_for(server, destination, index), incoming)
        with compared(server, index, published, gate, self._reporter) as diff:
            is_rebuilt = destination.rebuild or needs_upgrade(
                index, incoming, incoming.model if incoming else published.model
            )
            self._add(Step.SEND, diff.passing() if is_rebuilt else (one[:2] for one in diff.differing()))
            self._add(Step.WITHHOLD, (one[:2] for one in diff.withheld() if one.verdict in _WAITING))
            self._add(Step.DELETE, (one[:2] for one in diff.to_withdraw()))
            if index:
                self._note_deletions(server, index, diff)
            self._follow_extraction(diff)

    def _note_deletions(self, server: Server, index: Index, diff: IndexDiff) -> None:
        def fetched(ids: Iterable[str]) -> Iterator[tuple[str, str, Verdict]]:
            for key, fields in IndexReader(server, index.name).fetch(iter(ids), JUDGED_BY):
                yield key, exact_path_of(fields), diff.gate.on_document(fields)

        if diff.input.incoming:
            are_kept = diff.holds_back_orphans(index, self._deletions)
            for key, path, verdict in fetched(diff.orphans()):
                if are_kept and verdict is Verdict.PASSES:
                    self._held_back += 1
                else:
                    self._add(Step.DELETE, [(key, path)])
        others = (one.id for one in to_withdraw(server, index.name, diff.gate))
        self._add(Step.DELETE, (one[:2] for one in fetched(others)))

    def _follow_extraction(self, diff: IndexDiff) -> None:
        """Corrects the steps of indexing for the records that extraction would first change."""
        self._db.create_function("is_indexed", 1, diff.is_indexed)
        if diff.gate.choice is Restricted.INCLUDE:
            self._db.execute("DELETE FROM restricted")
        removed = "(SELECT id, path FROM steps WHERE step = 'remove')"
        for records, step in (("remade", Step.SEND), ("restricted", Step.WITHHOLD), (removed, None)):
            self._db.execute(
                f"""DELETE FROM steps
                    WHERE step IN ('send', 'delete', 'withhold') AND id IN (SELECT id FROM {records})"""
            )
            if step:
                self._db.execute(f"INSERT INTO steps SELECT '{step}', id, path FROM {records}")
            if step is not Step.SEND:
                self._db.execute(
                    f"INSERT INTO steps SELECT 'delete', id, path FROM {records} WHERE is_indexed(id)"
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

    def _add(self, step: Step, records: Iterable[tuple[str, str]]) -> None:
        self._db.executemany(f"INSERT OR IGNORE INTO steps VALUES ('{step}', ?, ?)", records)


def _new_record(source: str) -> tuple[str, str]:
    return Item.of_file(decode_path(source)).id, source
