"""The end of a pass: rewriting the parts that contain anything outdated, and publishing the result."""

from collections.abc import Iterator, Sequence
from itertools import chain, groupby, zip_longest

from docbarge.errors import DocbargeError
from docbarge.extract.inventory import Inventory
from docbarge.extract.overlay import restamp, with_permissions
from docbarge.extract.worker.task import RecordEntry, RecordListener
from docbarge.extract.worker.to_record import has_own_ocr
from docbarge.folder.layout import Part
from docbarge.folder.rows import Row, SideFile, Span, fingerprints_in
from docbarge.folder.writer import FolderWriter
from docbarge.model.documents import fingerprint
from docbarge.model.records import decode_path, normalize_line
from docbarge.report import Reporter


def publish(
    inventory: Inventory,
    writer: FolderWriter,
    reporter: Reporter,
    listener: RecordListener | None,
    *,
    may_merge: bool,
    has_seen_all: bool,
    is_complete: bool,
) -> int:
    """Rewrites outdated parts and publishes. Returns the number of files whose records were restamped."""
    outdated = inventory.outdated_parts()
    dropped = [part for part in writer.parts if part.number in outdated]
    if may_merge:
        dropped += writer.small_parts(skip=dropped)
    may_publish_again = bool(dropped) and inventory.wants_ocr()
    if may_publish_again or not has_seen_all:  # both need to know every file of these parts
        inventory.open_parts(dropped)
    retired, restamped = list(writer.retired), 0
    if not has_seen_all:
        writer.retire(_text_from_ocr(inventory, writer, dropped))
    if dropped:
        with reporter.step("Rewriting records", "bytes", sum(part.size for part in dropped)) as progress:
            for part in dropped:
                restamped += _carry_over(inventory, writer, part, listener, noting=may_publish_again)
                progress.advance(part.size)
    writer.publish(dropped, complete=is_complete)
    writer.delete_retired(retired)
    return restamped


def _carry_over(
    inventory: Inventory, writer: FolderWriter, part: Part, listener: RecordListener | None, *, noting: bool
) -> int:
    """Copies a part's current records into a new part. Returns the number of files that were restamped.

    With `noting`, the inventory is updated with the new part of each copied file, which is slow.
    """
    live, archive = inventory.files_in(part.number), inventory.archive
    new_fields = inventory.with_new_fields(part.number)
    new_permissions = inventory.new_permissions(part.number)
    to_restamp = new_fields | new_permissions.keys()

    def is_live(row: Row) -> bool:
        """Whether the row is current. A part of format version 1 can contain a file's record twice."""
        if row.member or live.get(row.source) != row.fingerprint:
            return bool(row.member) and row.source in live
        del live[row.source]
        return True

    settled = inventory.settled
    if settled and part in settled.closed:
        stretches = _between_copies(writer, part, *settled.unchanged_spans(part))
    else:
        stretches = iter([_checked_entries(writer, part)] if live else [])
    current = (filter(lambda entry: is_live(entry[1]), entries) for entries in stretches)
    for source, group in chain.from_iterable(groupby(one, lambda entry: entry[1].source) for one in current):
        number = writer.number
        if source in to_restamp:
            rows: list[Row] = []
            changed: Iterator[RecordEntry] = group
            if source in new_permissions:
                changed = with_permissions(new_permissions[source], changed)
            if source in new_fields:
                changed = restamp(archive.config, archive.fields_of(source), changed)
            writer.add(_noting_rows(changed, rows, listener))
            inventory.add_recorded(number, rows)
        else:
            writer.add(group)
            if noting:
                inventory.move(source, part.number, number)
    return len(to_restamp)


def _noting_rows(
    entries: Iterator[RecordEntry], rows: list[Row], listener: RecordListener | None
) -> Iterator[RecordEntry]:
    for line, row in entries:
        rows.append(row)
        if listener:
            listener([(line, row)])
        yield line, row


def _text_from_ocr(
    inventory: Inventory, writer: FolderWriter, dropped: Sequence[Part]
) -> Iterator[RecordEntry]:
    """Yields the records with OCR text that are about to be dropped.

    They are worth keeping, since a file that this run has not seen may have the same content.
    """
    config = inventory.archive.config
    for part in [*dropped, *writer.retired]:
        live = inventory.files_in(part.number) if part in dropped else {}

        def is_wanted(row: Row, live: dict[str, str] = live) -> bool:
            is_leaving = row.source not in live and has_own_ocr(row)
            return is_leaving and not config.rules.keeps_out(config.relative(decode_path(row.path)))

        if any(map(is_wanted, writer.folder.rows(part))):
            for line, row in _checked_entries(writer, part):
                if is_wanted(row):
                    yield line, row._replace(read_as="", members=0)


def _between_copies(
    writer: FolderWriter, part: Part, side: SideFile, unchanged: list[Span]
) -> Iterator[Iterator[RecordEntry]]:
    """Copies a part's unchanged spans without parsing them. Yields the records before each, and after all."""
    with writer.folder.store.open(part.file) as file:

        def next_line(expected: str) -> bytes:
            if fingerprint(normalize_line(line := file.readline())) != expected:
                raise _altered(writer, part)
            return line

        def between(start: int, end: int) -> Iterator[RecordEntry]:
            return (
                (normalize_line(next_line(row.fingerprint)), row) for row in side.rows_between(start, end)
            )

        passed = 0
        for start, end, rows_start, rows_end in unchanged:
            yield between(passed, rows_start)
            rows, passed = side.content[rows_start:rows_end], rows_end
            writer.copy(map(next_line, fingerprints_in(rows)), end - start, rows)
        yield between(passed, side.end_of_rows)


def _checked_entries(writer: FolderWriter, part: Part) -> Iterator[RecordEntry]:
    folder = writer.folder
    for line, row in zip_longest(map(normalize_line, folder.lines(part)), folder.rows(part)):
        if line is None or row is None or (row.source and fingerprint(line) != row.fingerprint):
            raise _altered(writer, part)
        yield line, row


def _altered(writer: FolderWriter, part: Part) -> DocbargeError:
    """Has the next run read the part's files again, and returns the error that ends this one."""
    writer.invalidate(part)
    return DocbargeError(f"{writer.folder.store.locate(part.file)} was altered. Run again to repair it.")
