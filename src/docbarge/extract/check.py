"""Comparing an archive with its records, for `verify`, `--deep` and `--dry-run`."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from itertools import islice

from docbarge.extract.inventory import Inventory
from docbarge.extract.plan import Removals
from docbarge.extract.settings.archive import Archive
from docbarge.extract.settings.options import cores
from docbarge.extract.stats import RunStats
from docbarge.extract.upgrade import full_rows
from docbarge.folder.deletions import DeletionLimit
from docbarge.folder.layout import Part, RecordFolder
from docbarge.model.differences import Difference, DifferenceKind, Needs
from docbarge.model.records import BadRecord, decode, normalize_line
from docbarge.report import Reporter
from docbarge.sources.source import checksum

_AT_A_TIME = 256


@contextmanager
def read_inventory(
    archive: Archive, folder: RecordFolder, parts: list[Part], reporter: Reporter
) -> Iterator[Inventory]:
    """Builds an inventory without locking the folder, for a run that changes nothing."""
    with closing(Inventory(archive)) as inventory:
        inventory.load_parts((part, full_rows(folder, part)) for part in parts)
        inventory.walk_archive(reporter)
        RunStats(inventory, folder.store.place, reporter).report_unlisted()
        yield inventory


def file_differences(inventory: Inventory, *, deep: bool) -> Iterator[Difference]:
    """Yields the differences between the archive's files and their records.

    With `deep`, a file that differs only in its ctime, as a copy does, is not reported here.
    `content_differences` compares its checksum instead.
    """
    archive = inventory.archive
    for relative, reason in inventory.unlisted.items():
        yield Difference(DifferenceKind.UNREADABLE, archive.recorded_path(relative), reason)
    for source, recorded, same_size_and_date in inventory.differing(by_ctime=not deep):
        if reason := _why_unreadable(archive, source):
            kept = "; its record is from an earlier run" if recorded else ""
            yield Difference(DifferenceKind.UNREADABLE, source, f"{reason}{kept}")
        elif not recorded:
            yield Difference(DifferenceKind.NOT_EXTRACTED, source, "the file has no record")
        elif same_size_and_date:
            yield Difference(
                DifferenceKind.CHANGED,
                source,
                "its inode, permissions or side file, or a setting, has changed",
            )
        else:
            yield Difference(DifferenceKind.CHANGED, source, "its size or date differs from the record's")
    removals = Removals(inventory, DeletionLimit())
    for source, why in removals.missing():
        needs = Needs.FORCE if removals.holds_back(source, why) else None
        yield Difference(
            DifferenceKind.ORPHANED, source, "the record's file is gone, or is now left out", needs
        )
    for source in removals.narrowed:
        yield Difference(
            DifferenceKind.ORPHANED, source, "--include no longer takes some of its members", Needs.FORCE
        )


def content_differences(
    inventory: Inventory, folder: RecordFolder, parts: list[Part], reporter: Reporter
) -> Iterator[Difference]:
    """Yields the files that look unchanged, but whose checksums differ from those in their records."""
    archive = inventory.archive

    def recorded() -> Iterator[tuple[str, str]]:
        for part in parts:
            for line, row in zip(folder.lines(part), folder.rows(part), strict=False):
                progress.advance(len(line))
                if not row.member and inventory.is_current(part.number, row.source):
                    try:
                        if digest := decode(normalize_line(line)).meta.get("checksum"):
                            yield row.source, digest
                    except BadRecord:
                        continue  # the check of the part itself reports this line

    def compare(expected: tuple[str, str]) -> Difference | None:
        source, digest = expected
        try:
            with archive.config.source.open(archive.file(source)) as file:
                same = checksum(file) == digest
        except OSError as error:
            return Difference(DifferenceKind.UNREADABLE, source, str(error.strerror), Needs.DEEP)
        return (
            None
            if same
            else Difference(
                DifferenceKind.CHANGED, source, "its checksum differs from the record's", Needs.DEEP
            )
        )

    total = sum(part.size for part in parts)
    with reporter.step("Checking files", "bytes", total) as progress, ThreadPoolExecutor(cores() * 2) as pool:
        waiting = recorded()
        while batch := list(islice(waiting, _AT_A_TIME)):
            yield from filter(None, pool.map(compare, batch))


def mark_changed_content(
    inventory: Inventory, folder: RecordFolder, parts: list[Part], reporter: Reporter
) -> None:
    """Marks files to be read again if their content has changed although their size and date have not."""
    differences = content_differences(inventory, folder, parts, reporter)
    inventory.mark_stale([difference.path for difference in differences])


def _why_unreadable(archive: Archive, source: str) -> str:
    try:
        with archive.config.source.open(archive.file(source), is_wanted=lambda head: False) as file:
            file.read(1)
    except OSError as error:
        return str(error.strerror)
    return ""
