"""The driver: compares records with the index, has an engine send the difference, and compares again."""

import time
from collections.abc import Callable, Iterable
from contextlib import closing
from dataclasses import replace
from itertools import chain
from operator import add

from docbarge.documents import Totals
from docbarge.elastic import generations
from docbarge.elastic.archive_list import update_archives
from docbarge.elastic.bulk import Refusal
from docbarge.elastic.destination import Destination
from docbarge.elastic.indices import Index, Restricted, refresh, require_index
from docbarge.elastic.reader import IndexReader
from docbarge.elastic.server import Server
from docbarge.errors import DocbargeError, UsageError
from docbarge.index.archives import IncomingArchive
from docbarge.index.diff import IndexDiff
from docbarge.index.inputs import RecordInput
from docbarge.index.jobs.engine import Engine, LocalEngine, SendRequest
from docbarge.index.jobs.local import delete_documents, send_deletions, send_lines
from docbarge.index.lookup import Indexed, matching, under, with_ids
from docbarge.index.restricted import ensure_with_choice, restricted_documents
from docbarge.index.summary import MAX_NAMED, IndexSummary, Refused
from docbarge.index.totals import has_totals
from docbarge.parts.deletions import DeletionLimit
from docbarge.report import Reporter
from docbarge.text import escaped

# A job's task holds several copies of a line, and has little memory. So the driver sends longer ones itself.
_MAX_JOB_LINE = 40 << 20


def prepare_index(
    server: Server, destination: Destination, incoming: IncomingArchive | None, text_bytes: int
) -> Index:
    """Creates the index if needed, and adds the archive to its list before any documents are sent."""
    index = ensure_with_choice(server, destination, text_bytes)
    if incoming:
        incoming.check(index)
        update_archives(server, index.name, incoming.admitted)
    return index


def sync_index(
    server: Server,
    records: RecordInput,
    destination: Destination,
    deletions: DeletionLimit,
    reporter: Reporter,
    engine: Engine = LocalEngine(),
    *,
    may_create: bool = True,
) -> IndexSummary:
    """Brings the index up to date with the records, and returns a summary of what was done."""
    began = time.monotonic()
    if summary := _already_in_index(server, records, destination, reporter) if may_create else None:
        return replace(summary, seconds=round(time.monotonic() - began, 2))
    with closing(IndexDiff(records)) as diff:
        run = _Run(server, diff, destination, reporter)
        run.read_input()
        if not may_create:
            require_index(server, destination.index)
        diff.choice = prepare_index(server, destination, records.incoming, records.size).restricted
        run.send(engine)
        run.delete_stray_sections()
        if records.incoming:
            run.delete_orphans(records.incoming, deletions)
            run.clean_unfinished_rebuild()
    run.summary.seconds = round(time.monotonic() - began, 2)
    return run.summary


def _already_in_index(
    server: Server, records: RecordInput, destination: Destination, reporter: Reporter
) -> IndexSummary | None:
    """Returns the summary if totals show that there is nothing to send. Only what it deletes is listed."""
    name, incoming, contents = destination.index, records.incoming, records.contents
    if not (contents and incoming) or records.deep or records.damage():
        return None
    with reporter.step("Comparing the index with the records"):
        index = prepare_index(server, destination, incoming, records.size)
        refresh(server, name)
        expected, restricted, roots = contents.unrestricted, contents.restricted, incoming.roots(index)
        if takes_all := index.restricted is Restricted.INCLUDE:
            expected = Totals(*map(add, expected, restricted))
        # Documents from another record folder are subject to the deletion limit.
        lost = contents.lost if all(map(incoming.is_listed_as, incoming.covered(index))) else ()
        if index.is_outdated or not has_totals(server, name, roots, expected, besides=lost):
            return None
        if generations.unfinished(server, name) or (
            not takes_all and any(restricted_documents(server, name))
        ):
            return None
    count = contents.unrestricted.documents + restricted.documents
    summary = IndexSummary(
        server.target.address, name, escaped(records.place), count, unchanged=expected.documents
    )
    if lost:
        orphans = matching(server, name, {"bool": {"filter": [under(roots), with_ids(lost)]}})
        with reporter.step("Deleting", "documents") as progress:
            summary.deleted = delete_documents(
                server, name, set(chain.from_iterable(orphans)), destination.max_writers, progress
            )
    update_archives(server, index.name, incoming.taken_over)
    if index.restricted is Restricted.SKIP:
        summary.skipped = restricted.documents
    elif not takes_all:
        summary.waiting = restricted.documents
    return summary


class _Run:
    def __init__(self, server: Server, diff: IndexDiff, destination: Destination, reporter: Reporter) -> None:
        self._server, self._diff, self._destination, self._reporter = server, diff, destination, reporter
        self._records = diff.input
        self.summary = IndexSummary(server.target.address, destination.index, escaped(self._records.place))

    def read_input(self) -> None:
        summary = self.summary
        summary.damage = self._records.damage()
        for damage in summary.damage:
            self._reporter.problem(f"the record folder is damaged: {damage}")
        with self._reporter.step("Reading records", "bytes", self._records.size) as progress:
            self._diff.load(lambda place, why: self._refuse(Refused(place, "", why)), progress.advance)
        summary.repeated = self._diff.drop_repeats(
            lambda path, loser, winner: self._reporter.problem(
                f"repeated {loser} ({path}): its id is also on {winner}, which wins"
            )
        )
        summary.records = self._diff.count() + summary.refused + summary.repeated
        if not summary.records and not self._records.incoming:
            raise UsageError(f"{self._records.place} holds no records. Whatever wrote it may have failed.")

    def send(self, engine: Engine) -> None:
        summary = self.summary
        needed = self._compare()
        if self._diff.choice is not Restricted.INCLUDE:
            self._withhold_restricted()
        summary.unchanged = self._diff.count() - needed - summary.waiting - summary.skipped
        if not needed:
            return
        with self._reporter.step("Indexing", "documents", needed) as progress:
            work = SendRequest(self._server, self._destination, self._diff, needed, progress, self._reporter)
            if not isinstance(engine, LocalEngine) and self._diff.needs_line_of(_MAX_JOB_LINE):
                LocalEngine().send(work, least_size=_MAX_JOB_LINE)
                work = replace(work, needed=self._compare_quietly())
            summary.job = engine.send(work) if work.needed else None
        left = 0 if self._has_totals() else self._compare()
        summary.sent = max(0, needed - left)
        summary.unchanged -= max(0, left - needed)
        if left:
            self._send_stragglers(left)

    def _has_totals(self) -> bool:
        with self._reporter.step("Comparing the index with the records"):
            refresh(self._server, self._destination.index)
            return self._diff.compare_totals(
                self._server, require_index(self._server, self._destination.index)
            )

    def _withhold_restricted(self) -> None:
        """Counts the restricted records, and deletes what is now restricted. No deletion limit applies."""
        diff, summary, index = self._diff, self.summary, self._destination.index
        count = sum(1 for _ in diff.withheld())
        if self._records.lacks_permissions:
            self._reporter.problem(
                f"the records in {self._records.place} are from before docbarge kept permissions, so all "
                "count as restricted. Run `docbarge extract` on their archive to add those."
            )
        summary.skipped, summary.waiting = (count, 0) if diff.choice is Restricted.SKIP else (0, count)
        if any(is_indexed for _, _, is_indexed in diff.withheld()):
            ids = (key for key, _, is_indexed in diff.withheld() if is_indexed)
            summary.withdrawn = self._delete_from(index, diff.with_sections(ids))
        others = restricted_documents(self._server, index)
        if first := next(others, None):
            summary.withdrawn += self._delete_from(index, chain([first], others))
        if summary.withdrawn:
            self._compare()

    def _send_stragglers(self, left: int) -> None:
        """Sends, from this process, the records that the index still lacks after the engine has run.

        For every engine, this is where each refused record is identified and the server's reason is
        collected.
        """
        refusals: list[Refusal] = []
        lines = self._diff.needed_lines()
        with self._reporter.step("Sending what is left"):
            send_lines(
                self._server, self._destination.index, lines, 1, lambda _, refused: refusals.extend(refused)
            )
        for refusal in refusals:
            self._refuse(Refused(*self._diff.describe(refusal.id), refusal.reason, refusal.id))
        if left > len(refusals):
            self._compare()
            refused = {refusal.id for refusal in refusals}
            for missing in (needed for needed in self._diff.needed() if needed not in refused):
                self.summary.missing += 1
                place, path = self._diff.describe(missing)
                self._reporter.problem(
                    f"missing {place} ({path}): it was sent, but the index has another version, or none"
                )
        self.summary.stragglers = max(0, left - len(refusals) - self.summary.missing)

    def delete_stray_sections(self) -> None:
        if strays := self._diff.stray_sections():
            self._delete_from(self._destination.index, strays)

    def delete_orphans(self, incoming: IncomingArchive, deletions: DeletionLimit) -> None:
        records, summary = self._records, self.summary
        index = require_index(self._server, self._destination.index)
        if "exclude" in incoming.patterns and self._diff.holds_back_orphans(index, deletions):
            self._delete_excluded(incoming.excludes)
        orphans = sum(1 for _ in self._diff.orphans())
        if self._diff.holds_back_orphans(index, deletions):
            summary.held_back = orphans
            return
        if orphans:
            if records.folder and records.folder.published() != records.published:
                raise DocbargeError(f"{records.place} changed while it was being indexed. Run again.")
            self._delete(orphans)
        update_archives(self._server, index.name, incoming.taken_over)

    def clean_unfinished_rebuild(self) -> None:
        """Deletes outdated documents from any index that an unfinished rebuild has left behind.

        Otherwise, content that was removed from the records would survive there.
        """
        generations.delete_retired(self._server, self._destination.index)
        for alias, index in generations.unfinished(self._server, self._destination.index).items():
            refresh(self._server, alias)
            self._diff.compare(self._server, index)
            outdated = self._diff.with_sections(self._diff.outdated())
            self._delete_from(alias, chain(self._diff.stray_sections(), outdated))

    def _delete_from(self, index: str, documents: Iterable[Indexed]) -> int:
        with self._reporter.step(f"Deleting from {index}", "documents") as progress:
            return delete_documents(self._server, index, documents, self._destination.max_writers, progress)

    def _delete_excluded(self, excludes: Callable[[str], bool]) -> None:
        """Deletes orphans that match an exclusion. They are deleted even if other deletions are held back."""
        sources = IndexReader(self._server, self._destination.index).fetch(
            self._diff.orphans(), ["path", "exact_path"]
        )
        ids = (key for key, one in sources if excludes(one.get("exact_path") or one.get("path", "")))
        self.summary.deleted += self._delete_from(self._destination.index, self._diff.with_sections(ids))
        self._compare()

    def _delete(self, orphans: int) -> None:
        with self._reporter.step("Deleting", "documents", orphans) as progress:

            def count(taken: int, refused: list[Refusal]) -> None:
                self.summary.deleted += taken
                self.summary.held_back += len(refused)
                progress.advance(taken + len(refused), failures=len(refused))
                for refusal in refused:
                    self._reporter.problem(f"cannot delete document {refusal.id}: {refusal.reason}")

            documents = self._diff.with_sections(self._diff.orphans())
            send_deletions(
                self._server, self._destination.index, documents, self._destination.max_writers, count
            )

    def _compare(self) -> int:
        with self._reporter.step("Comparing the index with the records"):
            return self._compare_quietly()

    def _compare_quietly(self) -> int:
        refresh(self._server, self._destination.index)
        return self._diff.compare(self._server, require_index(self._server, self._destination.index))

    def _refuse(self, refused: Refused) -> None:
        self.summary.refused += 1
        if len(self.summary.refusals) < MAX_NAMED:
            self.summary.refusals.append(refused)
        self._reporter.problem(f"refused {refused}")
