"""Compares records with the index and lists the differences, without changing either."""

from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

from docbarge.elastic.faults import Denied
from docbarge.elastic.indices import Index, Restricted, refresh
from docbarge.elastic.reader import IndexReader
from docbarge.elastic.server import Server
from docbarge.folder.deletions import DeletionLimit
from docbarge.index.diff import IndexDiff
from docbarge.index.gate import Gate, Verdict
from docbarge.index.inputs import RecordInput
from docbarge.index.vectors import takes_model
from docbarge.model.differences import Difference, DifferenceKind, Needs
from docbarge.report import Reporter


@contextmanager
def compared(
    server: Server, index: Index | None, records: RecordInput, gate: Gate, reporter: Reporter
) -> Iterator[IndexDiff]:
    """Yields the completed diff of the records and the index. With no index, every record needs sending."""
    with closing(IndexDiff(records)) as diff:
        with reporter.step("Reading records", "bytes", records.size) as progress:
            diff.load(lambda place, why: reporter.problem(f"refused {place}: {why}"), progress.advance)
        diff.drop_repeats(lambda *_: None)
        diff.pass_through(gate)
        with reporter.step("Comparing the index with the records"):
            if index:
                with suppress(Denied):  # a read-only user cannot refresh, and compares what a search sees
                    refresh(server, index.name)
            diff.compare(server, index)
        yield diff


def index_differences(server: Server, index: Index | None, diff: IndexDiff) -> Iterator[Difference]:
    for _, path, indexed, same_fingerprint in diff.differing():
        if not indexed:
            yield Difference(
                DifferenceKind.NOT_INDEXED, path, "the index lacks the record, or a section of it"
            )
        elif same_fingerprint:
            yield Difference(
                DifferenceKind.STALE, path, "the document's content is not the record's", Needs.DEEP
            )
        else:
            yield Difference(DifferenceKind.STALE, path, "the document was made from another record")
    for _, path, verdict, is_indexed in diff.withheld():
        if verdict is Verdict.UNKNOWN:
            if not is_indexed:
                yield Difference(DifferenceKind.RESTRICTED, path, "its permissions are not yet recorded")
        elif verdict is not Verdict.RESTRICTED:
            if is_indexed:
                yield Difference(DifferenceKind.ORPHANED, path, f"it is {verdict}, and still in the index")
        elif is_indexed:
            yield Difference(
                DifferenceKind.RESTRICTED, path, "it is in an index that takes no restricted files"
            )
        elif diff.gate.choice is Restricted.UNDECIDED:
            yield Difference(DifferenceKind.RESTRICTED, path, "it waits for --restricted include or skip")
    if index and takes_model(index, diff.input.incoming, diff.input.model):
        yield Difference(DifferenceKind.STALE, diff.input.place, "the index has no field for its vectors")
    if index:
        reader = IndexReader(server, index.name, with_sections=True)
        strays = {stray.section_of: stray.id for stray in diff.stray_sections()}
        for _, source in reader.fetch(iter(strays.values()), ["path", "exact_path"]):
            path = source.get("exact_path") or source["path"]
            yield Difference(DifferenceKind.STALE, path, "a section of an earlier text remains")
    if index and diff.input.incoming:
        held = not diff.input.damage() and diff.holds_back_orphans(index, DeletionLimit())
        needs = Needs.FORCE if held else None
        for document_id, source in IndexReader(server, index.name).fetch(
            diff.orphans(), ["path", "exact_path"]
        ):
            path = source.get("exact_path") or source.get("path") or f"document {document_id}"
            yield Difference(DifferenceKind.ORPHANED, str(path), "the document has no record", needs)
