"""`ingest`: extraction and indexing at once."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

from docbarge.elastic.bulk import BulkWriter, Refusal, bulk_writer
from docbarge.elastic.destination import Destination
from docbarge.elastic.indices import Index, IndexedArchive, checked_name, own_index, refresh, require_index
from docbarge.elastic.server import Server
from docbarge.enrich.registry import merged_choice
from docbarge.errors import DocbargeError, UsageError
from docbarge.extract.run import open_archive, open_run
from docbarge.extract.runners.local import LocalRunner
from docbarge.extract.runners.runner import Runner
from docbarge.extract.settings.archive import Archive, as_recorded
from docbarge.extract.settings.options import Limits, Settings
from docbarge.extract.summary import MAX_UNREAD, ExtractSummary
from docbarge.extract.worker.task import RecordEntry, RecordListener
from docbarge.folder.deletions import DeletionLimit
from docbarge.folder.layout import RecordFolder
from docbarge.index.archives import WIDENING, IncomingArchive, LiftedRestrictions, gate_for
from docbarge.index.driver import prepare_index, sync_index
from docbarge.index.engines.engine import Engine, LocalEngine
from docbarge.index.gate import Gate, Verdict
from docbarge.index.inputs import open_input
from docbarge.index.rebuild import needs_upgrade
from docbarge.index.restricted import check_choice
from docbarge.index.summary import IndexSummary
from docbarge.index.vectors import clash_of_models
from docbarge.model.records import decode_path, encode_path
from docbarge.model.vectors import MEANING
from docbarge.pipeline.connect import cluster_address, connect
from docbarge.pipeline.last_run import keep_run, keep_start, keeping_failure, meanwhile
from docbarge.pipeline.load import announce, check_archive, load_records, register
from docbarge.pipeline.moved import check_not_moved, former_place
from docbarge.pipeline.record_places import DefaultFolders
from docbarge.pipeline.run_summary import finished_run
from docbarge.report import SILENT, Reporter
from docbarge.sources.locate import locate_archive
from docbarge.sources.patterns import as_patterns
from docbarge.storage.places import Place, is_remote, open_store

# The number of shards is chosen before any text is read. Text is seldom more than this share of a PDF's size.
_TEXT_SHARE = 0.2


@dataclass(frozen=True)
class IngestSummary:
    """The results of the extraction and the indexing in one `ingest`."""

    extract: ExtractSummary
    index: IndexSummary
    after_ocr: IndexSummary | None  # if OCR or another costly enricher has run
    seconds: float


def ingest(
    archive: Place,
    destination: Destination | str = Destination(),
    *,
    records: Place | None = None,
    url: str | None = None,
    settings: Settings = Settings(),
    limits: Limits = Limits(),
    deletions: DeletionLimit = DeletionLimit(),
    deep: bool = False,
    runner: Runner | None = None,
    engine: Engine = LocalEngine(),
    max_unread: float = MAX_UNREAD,
    reporter: Reporter = SILENT,
) -> IngestSummary:
    """Makes a record folder mirror the archive, and the index match the folder. Scans are read last.

    `max_unread` decides only whether `status` calls the run clean.
    """
    began, destination = time.time(), Destination.of(destination)
    with keeping_failure(began, "ingest", url, destination.index, partial(_is_read_from, archive, records)):
        setup = set_up_ingest(archive, destination, records, url, settings, deletions, reporter)
        runner = runner or LocalRunner()
        done = _ingest(began, setup, destination, limits, deletions, deep, runner, engine, reporter)
    run = finished_run(began, *done, max_unread)
    keep_run(setup.server, destination.index, setup.incoming.root, run)
    return IngestSummary(*done, run.seconds)


def _is_read_from(archive: Place, records: Place | None, listed: IndexedArchive) -> bool:
    """Whether an index's archive is this one, which need not exist now."""
    place = open_store(archive).place
    folders = [RecordFolder(open_store(records))] if records else DefaultFolders(place).folders
    markers = filter(None, map(RecordFolder.marker, folders))
    return listed.root in (encode_path(place), *(one.root for one in markers if as_recorded(place, one)))


def _ingest(
    began: float,
    setup: "IngestSetup",
    destination: Destination,
    limits: Limits,
    deletions: DeletionLimit,
    deep: bool,
    runner: Runner,
    engine: Engine,
    reporter: Reporter,
) -> tuple[ExtractSummary, IndexSummary, IndexSummary | None]:
    opened, folder, incoming, server, others = setup
    engine.check(server, destination.index)
    # Record the destination before the folder's options change, so that another index does not treat the
    # change as meant for it.
    folder.remember_destination(address := cluster_address(server), destination.index)

    # 1. Lock the record folder, find the files, and make the index.
    with ExitStack() as stack:
        with meanwhile(partial(keep_start, server, destination.index, incoming.root, began, "ingest")):
            extraction = stack.enter_context(
                open_run(opened, folder, runner, limits, deletions, reporter, deep=deep, others=others)
            )
        # Again, since a new folder did not exist above.
        folder.remember_destination(address, destination.index)
        register(server, destination, incoming)
        if not destination.rebuild:
            text_bytes = int(extraction.plan.bytes_found() * _TEXT_SHARE)
            prepare_index(server, destination, incoming, text_bytes, incoming.model)

        # 2. Read what is new or changed. Records are sent as they are made.
        upgrades = needs_upgrade(own_index(server, destination.index), incoming, incoming.model)
        with _early_sender(server, destination, incoming, engine, upgrades=upgrades) as sender:
            extraction.first_pass(sender.listener, sender.when_read)

        # 3. Compare the records with the index: send what it lacks, and delete what has no record.
        if (
            extraction.summary.pending
            and (destination.rebuild or upgrades)
            and own_index(server, destination.index)
        ):
            # A rebuild from half an archive would hide documents that the old index has.
            reporter.problem(
                "The rebuild waits until every file is read. What was read goes to the old index."
            )
            destination, upgrades = destination.without_rebuild(), False
        with open_input(folder.store, deep=deep) as published:
            load = load_records if destination.rebuild or upgrades else sync_index
            indexed = load(
                server,
                replace(published, totals=extraction.totals()),
                destination,
                deletions,
                reporter,
                engine,
            )
        indexed.count_as_sent(sender.sent)

        # 4. Run the costly enrichers, such as OCR, and compare again.
        destination, after_ocr = destination.without_rebuild(), None
        with _early_sender(server, destination, incoming, engine) as sender:
            has_enriched = extraction.enrich(sender.listener)
        if has_enriched:
            with open_input(folder.store, deep=deep) as published:
                published = replace(published, totals=extraction.totals())
                after_ocr = sync_index(server, published, destination, deletions, reporter, engine)
            after_ocr.count_as_sent(sender.sent)
        return extraction.stats.finish(), indexed, after_ocr


@dataclass
class _EarlySender:
    listener: RecordListener | None = None
    when_read: Callable[[], None] = lambda: None
    sent: int = 0

    def count(self, accepted: int, _refused: list[Refusal]) -> None:
        """Counts accepted records. The later comparison sends a rejected record again, and reports it."""
        self.sent += accepted


@contextmanager
def _early_sender(
    server: Server,
    destination: Destination,
    incoming: IncomingArchive,
    engine: Engine,
    *,
    upgrades: bool = False,
) -> Iterator[_EarlySender]:
    """Sends records to the index while extraction is still running.

    A rebuild and a job's engine need the finished records, so nothing is sent early for them.
    """
    sender = _EarlySender()
    if destination.rebuild or upgrades or not isinstance(engine, LocalEngine):
        yield sender
        return
    with (
        bulk_writer(server, destination.index, destination.max_writers, sender.count) as writer,
        ExitStack() as waiting,
    ):

        def settle() -> None:
            writer.wait()
            refresh(server, destination.index)

        def start_settling() -> None:
            """After a large load, the server makes the documents searchable while the run publishes."""
            if sender.sent:
                writer.flush()
                waiting.enter_context(meanwhile(settle))

        sender.when_read = start_settling
        index = require_index(server, destination.index)
        sender.listener = partial(_send, writer, gate_for(index, index.restricted, incoming), incoming.root)
        yield sender


def _send(writer: BulkWriter, gate: Gate, root: str, entries: Iterable[RecordEntry]) -> None:
    for line, row in entries:
        if gate.verdict(row.path, root, row.restricted) is Verdict.PASSES:
            writer.add_record(line)
    writer.flush_if_due()


class IngestSetup(NamedTuple):
    archive: Archive
    folder: RecordFolder
    incoming: IncomingArchive
    server: Server
    others: list[RecordFolder]  # other record folders, whose readings may be copied


def set_up_ingest(
    archive: Place,
    destination: Destination,
    records: Place | None,
    url: str | None,
    settings: Settings,
    deletions: DeletionLimit,
    reporter: Reporter,
) -> IngestSetup:
    """Chooses the record folder, connects, and checks that the run can go ahead. Nothing is written."""
    checked_name(index := destination.index)
    defaults = DefaultFolders(place := locate_archive(archive).place, settings.path_prefix)
    if not records and (root := defaults.root_before_move(index)):
        settings = replace(settings, path_prefix=root)
        defaults = DefaultFolders(place, root)
    server, like = None, None
    folder = RecordFolder(open_store(records)) if records else defaults.for_index(index)
    earlier = [] if folder else defaults.folders_before_move(index)
    if not folder and defaults.folders:
        server = connect(url, reporter, records=defaults.folders[0])
        folder, like = defaults.for_new_index(server, index)
    folder = folder or defaults.for_new_archive()
    if settings.enrich and settings.model is None and MEANING in merged_choice(settings.enrich, ()):
        server = server or connect(url, reporter, records=folder)
        settings = _with_model_of(own_index(server, index), settings, folder)
    opened = open_archive(archive, folder, settings, like)
    related = defaults.folders
    if former := former_place(earlier, opened.folder, partial(_files_of, opened)):
        defaults = DefaultFolders(former)
        related = [*related, *defaults.folders]
        opened = open_archive(archive, folder, settings, defaults.after_move(index))
    incoming = IncomingArchive.of(opened.marker, folder.store.place)
    server = server or connect(url, reporter, records=folder)
    # A model that the folder already has must not stop a run, which may bring exclusions or new permissions.
    if (
        not destination.rebuild
        and opened.has_new_model
        and (clash := clash_of_models(own_index(server, index), incoming, incoming.model))
    ):
        raise UsageError(clash)
    announce(server, destination, incoming.place, incoming, incoming.model, reporter)
    opened.report_options(reporter)
    lifts = _lifts(settings, opened.folder)
    check_archive(server, destination, incoming, folder, lifts, related)
    check_not_moved(server, index, incoming, partial(_files_of, opened), lifts, force=deletions.force)
    check_choice(server, destination, incoming)
    if former:
        reporter.note(
            f"This archive has the files of {former}, and takes its options and readings. If it has moved, "
            "delete the old records once each of its indices has followed: "
            + ", ".join(one.store.place for one in defaults.folders)
        )
    others = [*([] if records else related), *_taken_over(server, index, incoming)]
    by_place = {one.store.place: one for one in others if one.store.place != incoming.place}
    return IngestSetup(opened, folder, incoming, server, list(by_place.values()))


def _with_model_of(index: Index | None, settings: Settings, folder: RecordFolder) -> Settings:
    """An archive that has no model yet takes the index's."""
    has_own = (marker := folder.marker()) and (marker.model or marker.settings.get("model"))
    return (
        replace(settings, model=index.model.exact_name) if index and index.model and not has_own else settings
    )


def _files_of(archive: Archive) -> Iterator[tuple[str, int]]:
    return ((file.relative, file.size) for file in archive.walk())


def _taken_over(server: Server, index: str, incoming: IncomingArchive) -> Iterator[RecordFolder]:
    """Yields the local record folders that this archive's documents in the index were loaded from."""
    for listed in incoming.covered(own_index(server, index)):
        with suppress(DocbargeError, OSError):
            if not is_remote(place := decode_path(listed.records)):
                yield from filter(RecordFolder.marker, [RecordFolder(open_store(place))])


def _lifts(given: Settings, archive: str) -> LiftedRestrictions:
    options = [name for name in ("include", *WIDENING) if getattr(given, name) is not None]
    exceptions = [pattern for pattern in as_patterns(given.exclude, archive) or () if pattern.startswith("!")]
    return LiftedRestrictions(
        [*options, "exclude"] if "" in (given.exclude or ()) else options,
        [*exceptions, *(as_patterns(given.drop_exclude, archive) or ())],
    )
