"""The steps that every extraction takes, wherever its records go."""

import math
import os
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, suppress
from functools import cached_property
from itertools import takewhile
from typing import NamedTuple

from docbarge.errors import DocbargeError
from docbarge.extract.archive import Archive
from docbarge.extract.config import ExtractConfig
from docbarge.extract.jobs.local import read_files
from docbarge.extract.jobs.runner import BatchResult, ReadRequest, Runner
from docbarge.extract.known import KnownTable
from docbarge.extract.plan.holdings import Plan
from docbarge.extract.removals import Removals
from docbarge.extract.settings import Limits
from docbarge.extract.summary import FIRST_UNREAD, ExtractSummary, unread_statuses
from docbarge.extract.task import Outcome
from docbarge.parts.deletions import DeletionLimit
from docbarge.parts.folder import Part
from docbarge.parts.rows import Row
from docbarge.records import UnreadFile, display_path
from docbarge.report import Progress, Reporter
from docbarge.sources.local import FoundFile
from docbarge.sources.patterns import LeftOut
from docbarge.sources.source import open_file
from docbarge.storage.store import Store
from docbarge.text import escaped


class Round(NamedTuple):
    name: str
    files: int
    work: int


class Survey:
    """Walks the archive, reads what the plan asks for, and keeps the account."""

    def __init__(self, archive: Archive, place: str, reporter: Reporter, *, is_remote: bool = False) -> None:
        self.plan = Plan(archive)
        self.summary = ExtractSummary(escaped(archive.root), escaped(place), archive.options, archive.changes)
        self._archive, self._reporter = archive, reporter
        self._is_remote = is_remote  # other machines read the files
        self._walk = archive.walk()
        self._began, self._has_begun = time.monotonic(), False

    def close(self) -> None:
        self.plan.close()

    def load(self, parts: Iterable[tuple[Part, Iterable[Row]]]) -> None:
        self.plan.load(parts)

    def walk(self) -> None:
        with self._reporter.step("Finding files", "files") as progress:
            self.plan.add_files(self._counted(progress))
        for relative, reason in sorted(self._walk.unreadable.items()):
            self.unreachable(os.path.join(self._archive.folder, relative), reason)

    def unreachable(self, path: str, reason: str) -> None:
        self.summary.unreachable += 1
        self._reporter.problem(f"cannot read {path}: {reason}. Any records of it stay as they are.")

    @property
    def unlisted(self) -> dict[str, str]:
        """The folders and files that the walk could not look at, each with the reason."""
        return self._walk.unreadable

    def removals(self, limit: DeletionLimit) -> Removals:
        return Removals(self._archive, self.plan, self._out_of_sight, limit)

    def _out_of_sight(self, source: str) -> bool:
        """Whether the file may still be there, in a folder that could not be listed."""
        relative = self._archive.relative(source)
        while relative and relative not in self._walk.unreadable:
            relative = relative.rpartition("/")[0]
        return relative in self._walk.unreadable

    def choose(self, limits: Limits) -> Round:
        """The files that are new or changed."""
        ocr_follows = self.plan.counts.wants_ocr() and self._can_ocr
        count, work = self.plan.todo.choose(limits, ocr_follows=ocr_follows)
        self.summary.unchanged = self.plan.counts.totals()[0] - count
        return Round("Reading", count, work)

    def choose_scans(self, limits: Limits) -> Round:
        """The files that wait for OCR, if it can run."""
        if self.summary.pending or not (self.plan.counts.wants_ocr() and self._can_ocr):
            return Round("OCR", 0, 0)
        return Round("OCR", *self.plan.todo.choose_scans(limits))

    def choose_copies(self, limits: Limits) -> Round:
        """The files that hold a copy of a scan that another file has just had read."""
        return Round("Copying text from OCR", *self.plan.todo.choose_copies(limits))

    @cached_property
    def _can_ocr(self) -> bool:
        return not (self._archive.ocr_is_off or self._why_no_ocr())

    def _why_no_ocr(self) -> str:
        """Only executors can tell what they lack."""
        return self.summary.ocr_lacks if self._is_remote else self._archive.why_no_ocr()

    def read(
        self,
        chosen: Round,
        config: ExtractConfig,
        limits: Limits,
        take: Callable[[Outcome], None],
        tick: Callable[[], None] = lambda: None,
        known: KnownTable | None = None,
    ) -> Counter[str]:
        """Read the files that were chosen last. Counts the outcomes that were taken, by result."""
        self.summary.pending, results = chosen.files, Counter[str]()
        tasks = takewhile(lambda _: self._may_begin(limits), self.plan.todo.tasks(config))
        with (
            self._reporter.step(chosen.name, "files", chosen.files, chosen.work) as progress,
            closing(read_files(tasks, limits, known)) as batches,
        ):
            for outcomes in batches:
                for outcome in outcomes:
                    self.summary.pending -= 1
                    if not outcome:
                        self._walk.left_out[LeftOut.VANISHED] += 1
                    elif outcome.is_worse_than_held:
                        self.unreachable(outcome.task.file, outcome.row.error)
                    else:
                        take(outcome)
                        results[outcome.result] += 1
                    progress.advance(failures=outcome.has_failed, work=outcome.task.work)
                tick()
        return results

    def delegate(
        self,
        chosen: Round,
        config: ExtractConfig,
        limits: Limits,
        runner: Runner,
        records: Store,
        adopt: Callable[[str, str, int], None],
    ) -> Counter[str]:
        """As `read`, on other machines. They write the parts, and `adopt` is told of each."""
        self.summary.pending, results = chosen.files, Counter[str]()

        def deliver(delivery: BatchResult) -> None:
            for file in delivery.vanished:
                self._require_gone(file)
            for part in delivery.parts:
                adopt(*part)
            for file, error in delivery.kept:
                self.unreachable(file, error)
            self._walk.left_out[LeftOut.VANISHED] += len(delivery.vanished)
            self.summary.ocr_lacks = self.summary.ocr_lacks or delivery.ocr_lacks
            written = sum(delivery.results.values())
            files = written + len(delivery.kept) + len(delivery.vanished) + delivery.left
            self.summary.pending -= files
            results.update(delivery.results)
            progress.advance(files, failures=delivery.failures, work=delivery.work)

        if chosen.files and self._may_begin(limits):
            tasks, deadline = self.plan.todo.tasks(config), time.time() + self.seconds_left(limits)
            with self._reporter.step(chosen.name, "files", chosen.files, chosen.work) as progress:
                work = ReadRequest(tasks, chosen.work, config, limits, deadline, records, self._reporter)
                runner.read(work, deliver)
        return results

    def _require_gone(self, file: str) -> None:
        with suppress(OSError), open_file(self._archive.config, file, is_wanted=lambda head: False):
            raise DocbargeError(
                f"the executors do not see {file}. Mount the archive at the same path on every node."
            )

    def seconds_left(self, limits: Limits) -> float:
        return math.inf if limits.time_limit is None else self._began + limits.time_limit - time.monotonic()

    def _may_begin(self, limits: Limits) -> bool:
        """Every run begins at least one file, so that a short limit still ends the job one day."""
        is_first, self._has_begun = not self._has_begun, True
        return is_first or self.seconds_left(limits) > 0

    def sum_up(self) -> ExtractSummary:
        summary, archive = self.summary, self._archive
        summary.statuses = self.plan.counts.statuses()
        summary.files = self.plan.counts.recorded()
        summary.members = sum(summary.statuses.values()) - summary.files
        summary.kept = summary.files - summary.read - summary.moved - summary.unchanged
        summary.unsupported = self.plan.counts.unsupported_types()
        left_out = self._walk.left_out + self.plan.counts.members_left_out()
        summary.left_out = {reason.value: count for reason, count in sorted(left_out.items())}
        if any(archive.given.exclude or ()) and not (
            archive.rules.watched_matched or left_out[LeftOut.EXCLUDED_MEMBER]
        ):
            self._reporter.problem("--exclude matched nothing. Patterns start from the archive's own folder.")
        summary.ocr_is_off = archive.ocr_is_off
        summary.ocr_lacks = self._why_no_ocr() if self.plan.counts.wants_ocr() else ""
        unread = self.plan.counts.unread(unread_statuses(ocr_is_off=archive.ocr_is_off), FIRST_UNREAD)
        summary.first_unread = [UnreadFile(display_path(row.path), row.status, row.error) for row in unread]
        summary.seconds = round(time.monotonic() - self._began, 2)
        return summary

    def _counted(self, progress: Progress) -> Iterator[FoundFile]:
        for found in self._walk:
            progress.advance()
            yield found
