"""The driver: compares records with the index, has an engine send the difference, and compares again."""

import time
from collections.abc import Iterable
from contextlib import closing
from dataclasses import replace
from itertools import chain
from operator import add

from docbarge.elastic import generations
from docbarge.elastic.archive_list import update_archives, update_meta
from docbarge.elastic.bulk import Refusal
from docbarge.elastic.destination import Destination
from docbarge.elastic.indices import Index, Restricted, refresh, require_index
from docbarge.elastic.reader import IndexReader
from docbarge.elastic.server import Server
from docbarge.errors import DocbargeError, UsageError
from docbarge.folder.deletions import DeletionLimit
from docbarge.index.archives import IncomingArchive, gate_for
from docbarge.index.diff import IndexDiff
from docbarge.index.engines.engine import Engine, LocalEngine, SendRequest
from docbarge.index.engines.local import delete_documents, send_deletions, send_lines
from docbarge.index.gate import JUDGED_BY, Gate, Verdict
from docbarge.index.inputs import RecordInput
from docbarge.index.lookup import Indexed, matching, under, with_ids
from docbarge.index.restricted import ensure_with_choice
from docbarge.index.summary import MAX_NAMED, IndexSummary, Refused
from docbarge.index.totals import has_totals
from docbarge.index.vectors import follow_model
from docbarge.index.withdraw import explain_unjudged, to_withdraw, unjudged_archives
from docbarge.model.documents import Totals
from docbarge.model.vectors import VectorModel
from docbarge.report import Reporter
from docbarge.text import escaped

# A job's task holds several copies of a line, and has little memory. So the driver sends longer ones itself.
_MAX_JOB_LINE = 40 << 20


def prepare_index(
    server: Server,
    destination: Destination,
    incoming: IncomingArchive | None,
    text_bytes: int,
    model: VectorModel | None,
) -> Index:
    """Creates the index if needed, and adds the archive to its list before any documents are sent.

    Returns the index as it was before that addition. `gate_for` allows for it.
    """
    index = ensure_with_choice(server, destination, text_bytes, model)
    if incoming:
        incoming.check(index)
        update_archives(server, index.name, incoming.admitted)
        follow_model(server, index, model)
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
        index = prepare_index(server, destination, records.incoming, records.size, records.model)
        run.send(gate_for(index, index.restricted, records.incoming), engine)
        run.delete_stray_sections()
        if records.incoming:
            run.delete_orphans(records.incoming, deletions)
        if may_create:
            run.clean_unfinished_rebuild()
            run.report_unjudged()
    run.summary.seconds = round(time.monotonic() - began, 2)
    return run.summary


def _already_in_index(
    server: Server, records: RecordInput, destination: Destination, reporter: Reporter
) -> IndexSummary | None:
    """Returns the summary if totals show that there is nothing to send. Only what it deletes is listed."""
    name, incoming, totals = destination.index, records.incoming, records.totals
    if not (totals and incoming) or records.deep or records.damage():
        return None
    with reporter.step("Comparing the index with the records"):
        index = prepare_index(server, destination, incoming, records.size, records.model)
        refresh(server, name)
        expected, restricted, roots = totals.unrestricted, totals.restricted, incoming.roots(index)
        if takes_all := index.restricted is Restricted.INCLUDE:
            expected = Totals(*map(add, expected, restricted))
        # Documents from another record folder are subject to the deletion limit.
        lost = totals.lost if all(map(incoming.is_listed_as, incoming.covered(index))) else ()
        if index.is_outdated or not has_totals(server, name, roots, expected, besides=lost):
            return None
        gate = gate_for(index, index.restricted, incoming)
        if (
            generations.unfinished(server, name)
            or any(to_withdraw(server, name, gate))
            or unjudged_archives(server, name, gate, but=roots)
        ):
            return None
    count = totals.unrestricted.documents + restricted.documents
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

    def send(self, gate: Gate, engine: Engine) -> None:
        summary = self.summary
        self._withhold(gate)
        needed = self._compare()
        summary.withdrawn = self._withdraw()
        needed = self._compare() if summary.withdrawn else needed
        summary.unchanged = self._diff.count() - needed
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

    def _withhold(self, gate: Gate) -> None:
        summary, counts = self.summary, self._diff.pass_through(gate)
        summary.excluded = counts[Verdict.EXCLUDED] + counts[Verdict.FORGOTTEN]
        summary.skipped = counts[Verdict.RESTRICTED] if gate.choice is Restricted.SKIP else 0
        summary.waiting = counts.total() - summary.excluded - summary.skipped
        if counts[Verdict.UNKNOWN]:
            summary.unjudged.append(summary.place)
            self._reporter.problem(
                f"the records in {self._records.place} are from before docbarge kept permissions, so they "
                "wait. Run `docbarge extract` on their archive to add those."
            )

    def _withdraw(self) -> int:
        """Deletes the documents that would not pass the gate now. No deletion limit applies."""
        diff, index = self._diff, self._destination.index
        own = self._delete_from(index, diff.with_sections(one.id for one in diff.to_withdraw()))
        return own + self._delete_from(index, to_withdraw(self._server, index, diff.gate))

    def report_unjudged(self) -> None:
        if roots := unjudged_archives(self._server, self._destination.index, self._diff.gate):
            self.summary.unjudged += roots
            self._reporter.problem(f"{explain_unjudged(roots)}.")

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
        self._delete_from(self._destination.index, self._diff.stray_sections())

    def delete_orphans(self, incoming: IncomingArchive, deletions: DeletionLimit) -> None:
        records, summary = self._records, self.summary
        index = require_index(self._server, self._destination.index)
        if self._diff.gate.goes_by_path and self._diff.holds_back_orphans(index, deletions):
            self._delete_excluded()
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
        server, diff = self._server, self._diff
        generations.delete_retired(server, self._destination.index)
        for alias, index in generations.unfinished(server, self._destination.index).items():
            refresh(server, alias)
            diff.compare(server, index)
            ids = diff.outdated() if self._records.incoming else (one.id for one in diff.to_withdraw())
            outdated = chain(
                to_withdraw(server, alias, diff.gate), diff.stray_sections(), diff.with_sections(ids)
            )
            if first := next(outdated, None):
                update_meta(server, alias, begun_from="")  # its files keep the text, so it is not resumed
                self._delete_from(alias, chain([first], outdated))

    def _delete_from(self, index: str, documents: Iterable[Indexed]) -> int:
        if (first := next(documents := iter(documents), None)) is None:
            return 0
        with self._reporter.step(f"Deleting from {index}", "documents") as progress:
            documents = chain([first], documents)
            return delete_documents(self._server, index, documents, self._destination.max_writers, progress)

    def _delete_excluded(self) -> None:
        """Deletes orphans that match an exclusion. They are deleted even if other deletions are held back."""
        sources = IndexReader(self._server, self._destination.index).fetch(self._diff.orphans(), JUDGED_BY)
        ids = (key for key, one in sources if self._diff.gate.on_document(one) is Verdict.EXCLUDED)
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
