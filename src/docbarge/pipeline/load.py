"""`index`: loading records into an index, and the checks that it shares with `ingest`."""

import time
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import IO

from docbarge.elastic.archive_list import update_archives
from docbarge.elastic.destination import Destination
from docbarge.elastic.indices import IndexedArchive, checked_name, indices_holding, own_index
from docbarge.elastic.schema import IndexLayout
from docbarge.elastic.server import Server
from docbarge.errors import DocbargeError, UsageError
from docbarge.folder.deletions import DeletionLimit
from docbarge.folder.layout import RecordFolder
from docbarge.folder.options import format_options
from docbarge.index.archives import IncomingArchive, LiftedRestrictions, inside
from docbarge.index.driver import sync_index
from docbarge.index.engines.engine import Engine, LocalEngine
from docbarge.index.inputs import RecordInput, open_input
from docbarge.index.rebuild import needs_upgrade, rebuild, upgrade
from docbarge.index.restricted import check_choice, with_choice
from docbarge.index.summary import IndexSummary
from docbarge.index.vectors import clash_of_models
from docbarge.migrate.versions import WITH_PERMISSIONS
from docbarge.model.records import encode_path
from docbarge.model.vectors import VectorModel
from docbarge.pipeline.connect import cluster_address, connect
from docbarge.pipeline.last_run import keep_run, keep_start, keeping_failure
from docbarge.pipeline.moved import check_not_moved, recorded_files
from docbarge.pipeline.run_summary import finished_run
from docbarge.report import SILENT, Reporter
from docbarge.storage.places import Place, open_store


def index_records(
    place: Place | IO[bytes],
    destination: Destination | str = Destination(),
    *,
    engine: Engine = LocalEngine(),
    url: str | None = None,
    deletions: DeletionLimit = DeletionLimit(),
    deep: bool = False,
    reporter: Reporter = SILENT,
) -> IndexSummary:
    """Make the index agree with the records in a folder, a file or a stream."""
    began, destination = time.time(), Destination.of(destination)

    def is_loaded_from_place(listed: IndexedArchive) -> bool:
        return isinstance(place, Place) and listed.records == encode_path(open_store(place).place)

    with (
        keeping_failure(began, "index", url, destination.index, is_loaded_from_place),
        open_input(place, deep=deep) as records,
    ):
        server = connect_and_check(url, destination, records, deletions, reporter)
        engine.check(server, destination.index)
        if records.folder and records.incoming:
            with suppress(DocbargeError):  # the right to read records is enough to index them
                records.folder.remember_destination(cluster_address(server), destination.index)
            keep_start(server, destination.index, records.incoming.root, began, "index")
        register(server, destination, records.incoming)
        summary = load_records(server, records, destination, deletions, reporter, engine)
    if records.incoming:
        keep_run(server, destination.index, records.incoming.root, finished_run(began, None, summary))
    return summary


def load_records(
    server: Server,
    records: RecordInput,
    destination: Destination,
    deletions: DeletionLimit,
    reporter: Reporter,
    engine: Engine = LocalEngine(),
) -> IndexSummary:
    old = own_index(server, destination.index)
    if old and (destination.rebuild or needs_upgrade(old, records.incoming, records.model)):
        replace_index = rebuild if destination.rebuild else upgrade
        return replace_index(server, old, records, destination, deletions, reporter, engine)
    return sync_index(server, records, destination, deletions, reporter, engine)


def connect_and_check(
    url: str | None,
    destination: Destination,
    records: RecordInput,
    deletions: DeletionLimit,
    reporter: Reporter,
) -> Server:
    """Connects, reports where the records go, and raises if they may not go there. Nothing is written."""
    checked_name(destination.index)
    server = connect(url, reporter, records=records.folder)
    announce(server, destination, records.place, records.incoming, records.model, reporter)
    if records.folder and records.incoming:
        if options := format_options(records.incoming.settings):
            reporter.note(f"Options: {' '.join(options)}")
        check_archive(server, destination, records.incoming, records.folder)
        files = partial(recorded_files, records.folder, records.incoming.root)
        check_not_moved(server, destination.index, records.incoming, files, force=deletions.force)
    has_permissions = records.incoming and records.incoming.format >= WITH_PERMISSIONS
    check_choice(server, destination, records.incoming if has_permissions else None)
    return server


def announce(
    server: Server,
    destination: Destination,
    place: str,
    incoming: IncomingArchive | None,
    model: VectorModel | None,
    reporter: Reporter,
) -> None:
    """Reports the server, the index and the records. Raises if the index cannot be used as requested."""
    reporter.note(f"Server:  {server.target.address}")
    reporter.note(f"Index:   {destination.index}")
    reporter.note(f"Records: {place}")
    layout = IndexLayout() if destination.rebuild else destination.layout
    index = own_index(server, destination.index, layout)
    if not destination.rebuild and (clash := clash_of_models(index, incoming, model)):
        reporter.problem(f"`ask` will find these records by their words alone, since {clash}")
    if index and needs_upgrade(index, incoming, model):
        why = "has an earlier format" if index.is_outdated else "has no field for this model's vectors"
        reporter.note(
            f"The index {why}, so loading upgrades it: a new index is filled, checked and "
            "swapped in. Searches go on meanwhile, and the server needs room for both."
        )


def check_archive(
    server: Server,
    destination: Destination,
    incoming: IncomingArchive,
    folder: RecordFolder,
    lifts: LiftedRestrictions = LiftedRestrictions(),
    others: Sequence[RecordFolder] = (),
) -> None:
    """Raise if the archive may not go to this index. `others` are further record folders of the archive."""
    index = own_index(server, destination.index)
    is_only_index = folder.destinations() == {(cluster_address(server), destination.index)}
    incoming.check(index, LiftedRestrictions(lifts.options, lifts.patterns, is_only_index))
    if destination.is_named or incoming.covered(index):
        return

    def overlaps(archive: IndexedArchive) -> bool:
        return any(
            inside(root, archive.root) or inside(archive.root, root)
            for root in (incoming.root, incoming.folder)
        )

    earlier = {name for one in (folder, *others) for _, name in one.destinations()}
    if destination.index not in earlier and (earlier := earlier or indices_holding(server, overlaps)):
        choices = " or ".join(f"--index {name}" for name in sorted(earlier))
        raise UsageError(
            f"no index is named, and files of {incoming.root} were loaded into {', '.join(sorted(earlier))}. "
            f"Which is meant? Give {choices}; or --index {destination.index} to load them there as well."
        )


def register(server: Server, destination: Destination, incoming: IncomingArchive | None) -> None:
    """Stores in the index the restrictions that this run has removed or added, before any work that may fail.

    Call this only after `check_archive` and `check_choice` have passed.
    """
    if index := own_index(server, destination.index):
        with_choice(server, destination, index)
        if incoming and incoming.covered(index):
            update_archives(server, index.name, incoming.admitted)
