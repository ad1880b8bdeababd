"""The archive against its records. Nothing here changes anything."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from itertools import islice

from docbarge.differences import Difference, DifferenceKind, Needs
from docbarge.extract.archive import Archive
from docbarge.extract.settings import cores
from docbarge.extract.survey import Survey
from docbarge.extract.upgrade import full_rows
from docbarge.parts.deletions import DeletionLimit
from docbarge.parts.folder import Part, RecordFolder
from docbarge.parts.rows import Row
from docbarge.records import BadRecord, decode, tidy
from docbarge.report import Reporter
from docbarge.sources.source import checksum, open_file

_AT_A_TIME = 256


@contextmanager
def look_over(
    archive: Archive,
    folder: RecordFolder,
    parts: list[Part],
    reporter: Reporter,
    *,
    is_remote: bool = False,
    rows: Callable[[RecordFolder, Part], Iterable[Row]] = full_rows,
) -> Iterator[Survey]:
    """Take in the parts' rows, and walk the archive."""
    with closing(Survey(archive, folder.store.place, reporter, is_remote=is_remote)) as survey:
        survey.load((part, rows(folder, part)) for part in parts)
        survey.walk()
        yield survey


def file_differences(archive: Archive, survey: Survey, *, deep: bool) -> Iterator[Difference]:
    """With `deep`, a file that differs only in its inode, as a copy does, is left to its checksum."""
    for relative, reason in survey.unlisted.items():
        yield Difference(DifferenceKind.UNREADABLE, archive.source(relative), reason)
    for source, recorded, same_look in survey.plan.differing(by_inode=not deep):
        if reason := _why_unreadable(archive, source):
            kept = "; its record is from an earlier run" if recorded else ""
            yield Difference(DifferenceKind.UNREADABLE, source, f"{reason}{kept}")
        elif not recorded:
            yield Difference(DifferenceKind.NOT_EXTRACTED, source, "the file has no record")
        elif same_look:
            yield Difference(
                DifferenceKind.CHANGED, source, "its inode, its side file or a setting has changed"
            )
        else:
            yield Difference(DifferenceKind.CHANGED, source, "its size or date differs from the record's")
    removals = survey.removals(DeletionLimit())
    for source, why in removals.gone():
        needs = Needs.FORCE if removals.holds_back(source, why) else None
        yield Difference(
            DifferenceKind.ORPHANED, source, "the record's file is gone, or is now left out", needs
        )
    for source in removals.narrowed:
        yield Difference(
            DifferenceKind.ORPHANED, source, "--include no longer takes some of its members", Needs.FORCE
        )


def content_differences(
    archive: Archive, folder: RecordFolder, parts: list[Part], survey: Survey, reporter: Reporter
) -> Iterator[Difference]:
    """Files that look unchanged, and whose checksums are not those in their records."""

    def recorded() -> Iterator[tuple[str, str]]:
        for part in parts:
            for line, row in zip(folder.lines(part), folder.rows(part), strict=False):
                progress.advance(len(line))
                if not row.member and survey.plan.is_current(part.number, row.source):
                    try:
                        if digest := decode(tidy(line)).meta.get("checksum"):
                            yield row.source, digest
                    except BadRecord:
                        continue  # the part's own check names it

    def compare(expected: tuple[str, str]) -> Difference | None:
        source, digest = expected
        try:
            with open_file(archive.config, archive.file(source)) as file:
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


def distrust_changed(
    archive: Archive, folder: RecordFolder, parts: list[Part], survey: Survey, reporter: Reporter
) -> None:
    """Have the files read again whose content has changed unseen."""
    differences = content_differences(archive, folder, parts, survey, reporter)
    survey.plan.distrust([difference.path for difference in differences])


def _why_unreadable(archive: Archive, source: str) -> str:
    try:
        with open_file(archive.config, archive.file(source), is_wanted=lambda head: False) as file:
            file.read(1)
    except OSError as error:
        return str(error.strerror)
    return ""
