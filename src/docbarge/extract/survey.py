"""The steps that every extraction takes, wherever its records go."""

import math
import os
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from itertools import takewhile

from docbarge.extract.archive import Archive
from docbarge.extract.describe import Outcome
from docbarge.extract.plan import Plan
from docbarge.extract.pool import read_files
from docbarge.extract.removals import Removals
from docbarge.extract.rules import LeftOut
from docbarge.extract.settings import Limits
from docbarge.extract.summary import FIRST_UNREAD, ExtractSummary
from docbarge.extract.walk import Found
from docbarge.parts.deletions import DeletionLimit
from docbarge.records import UNREAD, UnreadFile, shown
from docbarge.report import Progress, Reporter
from docbarge.text import escaped

# For the time left: opening a file costs about as much as reading this many bytes.
_FILE_COST = 20_000


class Survey:
    """Walks the archive, reads what the plan asks for, and keeps the account."""

    def __init__(self, archive: Archive, place: str, reporter: Reporter) -> None:
        self.plan = Plan(archive)
        self.summary = ExtractSummary(escaped(archive.root), escaped(place))
        self._archive, self._reporter = archive, reporter
        self._walk = archive.walk()
        self._began = time.monotonic()

    def close(self) -> None:
        self.plan.close()

    def walk(self) -> None:
        with self._reporter.step("Finding files", "files") as progress:
            self.plan.add_files(self._counted(progress))
        if any(self._archive.given.exclude or ()) and not self._archive.rules.excluded_any:
            self._reporter.problem("--exclude matched nothing. Patterns start from the archive's own folder.")
        for relative, reason in sorted(self._walk.unreadable.items()):
            self.unreachable(os.path.join(self._archive.folder, relative), reason)

    def unreachable(self, path: str, reason: str) -> None:
        self.summary.unreachable += 1
        self._reporter.problem(f"cannot read {path}: {reason}. Any records of it stay as they are.")

    @property
    def unlisted(self) -> dict[str, str]:
        """The folders that could not be listed, each with the reason."""
        return self._walk.unreadable

    def removals(self, limit: DeletionLimit) -> Removals:
        return Removals(self._archive, self.plan, self._out_of_sight, limit)

    def _out_of_sight(self, source: str) -> bool:
        """Whether the file may still be there, in a folder that could not be listed."""
        relative = self._archive.relative(source)
        while relative and relative not in self._walk.unreadable:
            relative = relative.rpartition("/")[0]
        return relative in self._walk.unreadable

    def read(
        self,
        limits: Limits,
        take: Callable[[Outcome], None],
        tick: Callable[[], None] = lambda: None,
        *,
        plain: bool = False,
    ) -> None:
        count, size = self.plan.choose(limits)
        self.summary.unchanged = self.plan.totals()[0] - count
        if not count:
            return
        self.summary.pending = count
        deadline = math.inf if limits.time_limit is None else self._began + limits.time_limit
        # Every run begins at least one file, so that a short limit still ends the job one day.
        tasks = takewhile(
            lambda numbered: numbered[0] == 0 or time.monotonic() < deadline,
            enumerate(self.plan.tasks(plain=plain)),
        )
        with (
            self._reporter.step("Reading", "files", count, size + count * _FILE_COST) as progress,
            closing(read_files((task for _, task in tasks), limits)) as batches,
        ):
            for outcomes in batches:
                for outcome in outcomes:
                    self.summary.pending -= 1
                    if outcome.records:
                        take(outcome)
                    else:
                        self._walk.left_out[LeftOut.VANISHED] += 1
                    failed = bool(outcome.records) and outcome.row.status in UNREAD
                    progress.advance(failures=failed, work=outcome.task.size + _FILE_COST)
                tick()

    def sum_up(self) -> ExtractSummary:
        summary = self.summary
        summary.statuses = self.plan.statuses()
        summary.files = sum(summary.statuses.values())
        summary.kept = summary.files - summary.read - summary.unchanged
        summary.unsupported = self.plan.unsupported_types()
        summary.left_out = {reason.value: count for reason, count in sorted(self._walk.left_out.items())}
        summary.first_unread = [
            UnreadFile(shown(row.source), row.status, row.error) for row in self.plan.unread(FIRST_UNREAD)
        ]
        summary.seconds = round(time.monotonic() - self._began, 2)
        return summary

    def _counted(self, progress: Progress) -> Iterator[Found]:
        for found in self._walk:
            progress.advance()
            yield found
