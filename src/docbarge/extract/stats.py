"""Counting what a run does, for its summary."""

import math
import os
import time
from collections import Counter

from docbarge.extract.inventory import Inventory
from docbarge.extract.runners.runner import BatchResult
from docbarge.extract.settings.options import Limits
from docbarge.extract.summary import FIRST_UNREAD, ExtractSummary, unread_statuses
from docbarge.extract.worker.task import RecordOrigin
from docbarge.model.records import UnreadFile, display_path
from docbarge.report import Progress, Reporter
from docbarge.sources.patterns import LeftOut
from docbarge.text import escaped


class RunStats:
    """Counts a run's results as they arrive, and completes the summary from the inventory."""

    def __init__(self, inventory: Inventory, place: str, reporter: Reporter, *, is_job: bool = False) -> None:
        self._inventory, self._archive, self._reporter = inventory, inventory.archive, reporter
        self._is_job, self._began = is_job, time.monotonic()
        self._origins, self._vanished = Counter[str](), 0
        archive = inventory.archive
        self.summary = ExtractSummary(escaped(archive.root), escaped(place), archive.options, archive.changes)

    def seconds_left(self, limits: Limits) -> float:
        return math.inf if limits.time_limit is None else self._began + limits.time_limit - time.monotonic()

    def report_unlisted(self) -> None:
        """Reports the paths that the walk could not read."""
        for relative, reason in sorted(self._inventory.unlisted.items()):
            self._report_unreachable(os.path.join(self._archive.folder, relative), reason)

    def add(self, batch: BatchResult, progress: Progress) -> None:
        for file, reason in batch.kept:
            self._report_unreachable(file, reason)
        self._origins.update(batch.origins)
        self._vanished += len(batch.vanished)
        self.summary.pending -= batch.files
        self.summary.ocr_lacks = self.summary.ocr_lacks or batch.ocr_lacks
        if batch.files:
            progress.advance(batch.files, failures=batch.failures, work=batch.work)

    def end_first_pass(self, planned: int) -> None:
        """Sets the read, moved and unchanged counts. They cover the first pass only, not the OCR pass."""
        summary, origins = self.summary, self._origins
        summary.read, summary.moved = origins[RecordOrigin.READ], origins[RecordOrigin.MOVED]
        summary.unchanged = self._inventory.count_found() - planned + origins[RecordOrigin.UNCHANGED]

    def ocr_can_follow(self) -> bool:
        """Whether some record waits for OCR, and OCR can run."""
        return self._inventory.wants_ocr() and not (self._archive.config.ocr_is_off or self._ocr_lacks())

    def finish(self) -> ExtractSummary:
        summary, inventory, config = self.summary, self._inventory, self._archive.config
        summary.statuses, summary.files = inventory.statuses(), inventory.count_recorded()
        summary.members = sum(summary.statuses.values()) - summary.files
        summary.kept = summary.files - summary.read - summary.moved - summary.unchanged
        summary.unsupported = inventory.unsupported_types()
        left_out = inventory.left_out + inventory.members_left_out()
        left_out += Counter({LeftOut.VANISHED: self._vanished})
        summary.left_out = {reason.value: count for reason, count in sorted(left_out.items())}
        has_matched = (
            config.rules.watched_matched or left_out[LeftOut.EXCLUDED_MEMBER] or inventory.had_excluded
        )
        if any(self._archive.given.exclude or ()) and not has_matched:
            self._reporter.problem("--exclude matched nothing. Patterns start from the archive's own folder.")
        summary.unmatched_rows = inventory.unmatched_rows()
        for row in summary.unmatched_rows:
            self._reporter.problem(f"the manifest's {row} matches no file.")
        summary.ocr_is_off = config.ocr_is_off
        summary.ocr_lacks = self._ocr_lacks() if inventory.wants_ocr() else ""
        unread = inventory.unread(unread_statuses(ocr_is_off=config.ocr_is_off), FIRST_UNREAD)
        summary.unread_containers, containers = inventory.unread_containers(FIRST_UNREAD)
        summary.first_unread, summary.first_unread_containers = (
            [UnreadFile(display_path(row.path), row.status, row.error) for row in rows]
            for rows in (unread, containers)
        )
        summary.seconds = round(time.monotonic() - self._began, 2)
        return summary

    def _ocr_lacks(self) -> str:
        """Says what is missing for OCR. In a job, only the tasks can detect that, on their own machines."""
        return self.summary.ocr_lacks if self._is_job else self._archive.why_no_ocr

    def _report_unreachable(self, path: str, reason: str) -> None:
        self.summary.unreachable += 1
        self._reporter.problem(f"cannot read {path}: {reason}. Any records of it stay as they are.")
