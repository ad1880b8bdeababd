"""`index`: records to documents."""

from contextlib import suppress
from typing import IO

from docbarge.elastic.destination import Destination
from docbarge.elastic.indices import in_url, own_index
from docbarge.elastic.schema import Layout
from docbarge.elastic.server import Server
from docbarge.errors import DocbargeError
from docbarge.index.archives import Claim
from docbarge.index.driver import drive
from docbarge.index.engine import Engine, LocalEngine
from docbarge.index.inputs import Input, open_input
from docbarge.index.rebuild import rebuild
from docbarge.index.summary import IndexSummary
from docbarge.parts.deletions import DeletionLimit
from docbarge.parts.folder import RecordFolder
from docbarge.pipeline.connect import connect, remember_server
from docbarge.report import SILENT, Reporter
from docbarge.storage.places import Place


def index_records(
    place: Place | IO[bytes],
    destination: Destination = Destination(),
    *,
    engine: Engine = LocalEngine(),
    url: str | None = None,
    deletions: DeletionLimit = DeletionLimit(),
    deep: bool = False,
    reporter: Reporter = SILENT,
) -> IndexSummary:
    """Make the index agree with the records in a folder, a file or a stream."""
    with open_input(place, deep=deep) as given:
        server = connect_for_writing(url, destination, given.place, given.claim, given.folder, reporter)
        engine.check(server, destination.index)
        if given.folder:
            with suppress(DocbargeError):  # the right to read records is enough to index them
                remember_server(given.folder, server)
        return load(server, given, destination, deletions, reporter, engine)


def load(
    server: Server,
    given: Input,
    destination: Destination,
    deletions: DeletionLimit,
    reporter: Reporter,
    engine: Engine = LocalEngine(),
) -> IndexSummary:
    def fill(records: Input, into: Destination) -> IndexSummary:
        return drive(server, records, into, deletions, reporter, engine)

    if destination.rebuild and (old := own_index(server, destination.index)):
        return rebuild(server, old, given, destination, fill, reporter, force=deletions.force)
    return fill(given, destination)


def connect_for_writing(
    url: str | None,
    destination: Destination,
    place: str,
    claim: Claim | None,
    folder: RecordFolder | None,
    reporter: Reporter,
) -> Server:
    """Connect, say where the run goes, and stop early if it may not go there."""
    in_url(destination.index)
    server = connect(url, reporter, records=folder)
    reporter.note(f"Server:  {server.target.address}")
    reporter.note(f"Index:   {destination.index}")
    reporter.note(f"Records: {place}")
    index = own_index(server, destination.index, Layout() if destination.rebuild else destination.layout)
    if claim:
        claim.covered(index)
    return server
