"""The records against the index. Nothing here writes."""

from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

from docbarge.differences import Difference, Kind, Needs
from docbarge.elastic.faults import Denied
from docbarge.elastic.indices import Index, refresh
from docbarge.elastic.server import Server
from docbarge.elastic.sources import fetch_sources
from docbarge.index.inputs import Input
from docbarge.index.ledger import Ledger
from docbarge.parts.deletions import DeletionLimit
from docbarge.report import Reporter


@contextmanager
def compared(server: Server, index: Index | None, given: Input, reporter: Reporter) -> Iterator[Ledger]:
    """With no index, every record is needed."""
    with closing(Ledger(given)) as ledger:
        with reporter.step("Reading records", "bytes", given.size) as progress:
            ledger.load(lambda place, why: reporter.problem(f"refused {place}: {why}"), progress.advance)
        ledger.drop_repeats(lambda *_: None)
        with reporter.step("Comparing the index with the records"):
            if index:
                with suppress(Denied):  # someone who may only read sees what a search sees
                    refresh(server, index.name)
            ledger.compare(server, index)
        yield ledger


def index_differences(server: Server, index: Index | None, ledger: Ledger) -> Iterator[Difference]:
    for path, indexed, same_fingerprint in ledger.differing():
        if not indexed:
            yield Difference(Kind.NOT_INDEXED, path, "the record has no document")
        elif same_fingerprint:
            yield Difference(Kind.STALE, path, "the document's content is not the record's", Needs.DEEP)
        else:
            yield Difference(Kind.STALE, path, "the document was made from another record")
    if index and ledger.input.claim:
        held = not ledger.input.damage() and ledger.holds_back_orphans(index, DeletionLimit())
        needs = Needs.FORCE if held else None
        for document_id, source in fetch_sources(
            server, index.name, ledger.orphans(), ["path", "exact_path"]
        ):
            path = source.get("exact_path") or source.get("path") or f"document {document_id}"
            yield Difference(Kind.ORPHANED, str(path), "the document has no record", needs)
