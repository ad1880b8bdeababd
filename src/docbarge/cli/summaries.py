"""The summaries that end a run or a dry run."""

from collections import defaultdict
from collections.abc import Iterator
from typing import TYPE_CHECKING

from docbarge.amounts import counted, duration, format_counts
from docbarge.cli.output import command_line, show, show_json
from docbarge.errors import DocbargeError
from docbarge.extract.summary import ExtractSummary, too_many_unread
from docbarge.index.summary import IndexSummary
from docbarge.model.records import UnreadFile

if TYPE_CHECKING:
    from docbarge.pipeline.ingest import IngestSummary

_TYPES_SHOWN = 6

if TYPE_CHECKING:
    from docbarge.pipeline.dry_run import Preview

_NOUNS = {
    "read": "file",
    "update": "file",
    "remove": "record",
    "send": "record",
    "delete": "document",
    "withhold": "restricted record",
}


def extract_lines(summary: ExtractSummary, max_unread: float, *, listed: bool = True) -> Iterator[str]:
    """Yields the summary of an extraction.

    `listed` is true if there is a record folder that can list the unread files. Otherwise they were already
    printed during the run.
    """
    counts = {"read": summary.read, "moved or copied": summary.moved, "unchanged": summary.unchanged}
    work = format_counts(counts | {"kept as they were": summary.kept})
    yield f"{counted(summary.files, 'file')} in {duration(summary.seconds)}: {work or 'none read'}"
    if summary.members:
        yield f"  in containers: {counted(summary.members, 'more file')}"
    if summary.restamped:
        yield f"  updated without reading: {counted(summary.restamped, 'file')}"
    if summary.ocr_read:
        yield f"  by OCR: {counted(summary.ocr_read, 'file')}"
    yield from (f"  given to {name}: {counted(files, 'file')}" for name, files in summary.enriched.items())
    yield f"  by status: {format_counts(summary.statuses) or 'none'}"
    if summary.unsupported:
        types = list(summary.unsupported.items())
        rest = {"of other types": sum(count for _, count in types[_TYPES_SHOWN:])}
        yield f"  not documents: {format_counts(dict(types[:_TYPES_SHOWN]) | rest)}"
    if summary.left_out:
        yield "  left out: " + ", ".join(f"{why} ({count:,})" for why, count in summary.left_out.items())
    if summary.removed:
        yield f"  removed: the records of {counted(summary.removed, 'file')}"
    if summary.unreachable:
        yield f"  could not be reached: {counted(summary.unreachable, 'path')}, named above"
    if summary.not_included:
        yield (
            f"--include no longer takes {counted(summary.not_included, 'file')}, or members of them. Their "
            "records were kept. To remove them, add --force; to take them in again, give --include ''."
        )
    if gone := summary.held_back - summary.not_included:
        yield (
            f"{counted(gone, 'file')} seem to be gone: more than --max-delete, or a whole "
            "mount. Their records were kept. Check the disk; if they are meant to be gone, add --force."
        )
    if summary.held_back_members:
        yield f"Those files hold {counted(summary.held_back_members, 'more record')}, of their members."
    if summary.pending:
        yield f"The time limit left {counted(summary.pending, 'file')} to read. Run it again to continue."
    if summary.ocr_lacks:
        yield f"Scans wait for OCR. {summary.ocr_lacks} The next run then reads them."
    for name, advice in summary.enrichers_lack.items():
        yield f"The enricher {name} cannot run. {advice} Or turn it off with --enrich no-{name}."
    for name, files in summary.enrichers_failed.items():
        yield f"The enricher {name} has failed on {counted(files, 'file')}. --retry-failed tries it again."
    if summary.unread_containers:
        yield (
            f"{counted(summary.unread_containers, 'container')} not fully read. The messages or files that "
            "were not reached are in none of these counts:"
        )
        yield from (f"  {unread_line(file)}" for file in summary.first_unread_containers)
    others = [file for file in summary.first_unread if file not in summary.first_unread_containers]
    if summary.unread:
        yield not_fully_read(summary.unread, summary.statuses, max_unread) + (
            "; named above." if not listed else ":" if others else "."
        )
    if summary.unread and listed:
        yield from (f"  {unread_line(file)}" for file in others)
        yield f"List them all: {command_line('status', '--unread', '--records', summary.records)}"


def ingest_lines(summary: "IngestSummary", max_unread: float) -> Iterator[str]:
    yield from extract_lines(summary.extract, max_unread)
    yield from index_lines(summary.index)
    steps = " and ".join([*["OCR"] * bool(summary.extract.ocr_read), *summary.extract.enriched])
    if (later := summary.after_ocr) and later.clean():
        what = "the text from OCR" if steps == "OCR" else f"the results of {steps}"
        yield f"  with {what}: {counted(later.sent + later.stragglers, 'record')} indexed again"
    elif later:
        yield from (f"After {steps}:", *index_lines(later))


def index_lines(summary: IndexSummary) -> Iterator[str]:
    counts = {
        "indexed": summary.sent,
        "indexed on a second try": summary.stragglers,
        "already there": summary.unchanged,
        "refused": summary.refused,
        "repeated": summary.repeated,
        "missing": summary.missing,
        "excluded": summary.excluded,
        "restricted and skipped": summary.skipped,
        "restricted and waiting": summary.waiting,
    }
    records = counted(summary.records, "record")
    yield f"{records} for the index {summary.index}: {format_counts(counts) or 'none'}"
    if summary.job and summary.job.counters:
        yield f"  the job's counters: {format_counts(summary.job.counters)}"
    if summary.deleted:
        yield f"  deleted: {counted(summary.deleted, 'document')} with no record"
    if summary.withdrawn:
        yield f"  deleted: {counted(summary.withdrawn, 'document')} that the index keeps out"
    if summary.refused or summary.missing:
        yield "Each refused or missing record is named above. The rest are in the index."
    elif not (summary.held_back or summary.damage):
        which = " that it does not keep out" if summary.skipped or summary.waiting or summary.excluded else ""
        yield f"Checked: the index holds every record{which}."
    if summary.unjudged:
        yield "Some files' permissions are not known, for the reason above."
    elif summary.waiting:
        yield (
            "Only some of the archive's users can read a restricted file, but whoever can search the index "
            "could read its text. Run again with --restricted include or --restricted skip."
        )
    if rebuilt := summary.rebuilt:
        more = format_counts(
            {"records of other archives": rebuilt.other_records, "copied documents": rebuilt.copied}
        )
        yield f"Rebuilt: {summary.index} is now {rebuilt.index}" + (
            f", which also holds {more}." if more else "."
        )
    if summary.not_upgraded:
        yield "The index was not upgraded, for the reason above. Searches miss some words until it is."
    if summary.damage:
        verify = command_line("verify", summary.place, "--index", summary.index)
        yield f"The record folder is damaged, so nothing was deleted. This says how to repair it: {verify}"
    elif summary.held_back:
        yield (
            f"{counted(summary.held_back, 'document')} of this archive came from another record folder, and "
            "have no record in this one. Check that all of it can be read; to delete them, add --force."
        )


def not_fully_read(unread: int, statuses: dict[str, int], max_unread: float) -> str:
    over = too_many_unread(unread, statuses, max_unread)
    return (
        f"{counted(unread, 'file')} not fully read"
        + f", which is more than --max-unread {max_unread:g}%" * over
    )


def extract_code(summary: ExtractSummary, max_unread: float) -> int:
    return DocbargeError.exit_code if summary.pending else 0 if summary.clean(max_unread) else 1


def unread_line(file: UnreadFile) -> str:
    return f"{file.path}: {file.status}: {file.error}"


class DryRun:
    """Prints each step that a run would take, and then the totals."""

    def __init__(self, as_json: bool) -> None:
        self._as_json = as_json
        self._paths: dict[str, list[str]] = defaultdict(list)

    def add(self, step: str, path: str) -> None:
        if self._as_json:
            self._paths[step].append(path)
        else:
            show([f"{step:6} {path}"])

    def finish(self, found: "Preview") -> int:
        """Prints the totals, or the whole result as JSON, and returns the exit code."""
        if self._as_json:
            result = {step: self._paths[step] for step in found.counts}
            has_options = found.options or found.changes
            options = {"options": found.options, "changes": found.changes} if has_options else {}
            show_json(result | {"held_back": found.held_back} | options)
        else:
            steps = ", ".join(
                f"{step} {counted(count, _NOUNS[step])}" for step, count in found.counts.items()
            )
            held = f" Without --force it would hold back {counted(found.held_back, 'deletion')}."
            show([f"A run would {steps}.{held if found.held_back else ''} Nothing was changed."])
        return 0
