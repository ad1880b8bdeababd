"""`ingest`: extraction and indexing at once."""

import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

from docbarge.documents import to_document
from docbarge.elastic.bulk import Action, BulkWriter, bulk_writer
from docbarge.elastic.destination import Destination
from docbarge.elastic.indices import in_url, own_index
from docbarge.elastic.schema import IndexLayout
from docbarge.elastic.server import Server
from docbarge.errors import DocbargeError
from docbarge.extract.archive import Archive, locate_archive, name_of
from docbarge.extract.jobs.runner import Runner
from docbarge.extract.mirror import Follower, open_archive, open_mirror
from docbarge.extract.settings import Limits, Settings
from docbarge.extract.summary import ExtractSummary
from docbarge.index.archives import WIDENING, IncomingArchive, LiftedRestrictions
from docbarge.index.driver import prepare_index
from docbarge.index.inputs import open_input
from docbarge.index.jobs.engine import Engine, LocalEngine
from docbarge.index.summary import IndexSummary
from docbarge.parts.deletions import DeletionLimit
from docbarge.parts.folder import RecordFolder
from docbarge.pipeline.connect import cluster_address, connect
from docbarge.pipeline.load import admit, announce, check_archive, load
from docbarge.pipeline.record_places import DefaultFolders
from docbarge.records import decode_path
from docbarge.report import SILENT, Reporter
from docbarge.sources.patterns import as_patterns
from docbarge.storage.places import Place, is_in_hdfs, open_store

# Shards are chosen before any text is known. Text is seldom more than this share of a PDF.
_TEXT_SHARE = 0.2


@dataclass(frozen=True)
class IngestSummary:
    extract: ExtractSummary
    index: IndexSummary
    after_ocr: IndexSummary | None  # if there was a second pass
    seconds: float


def ingest(
    archive: Place,
    destination: Destination = Destination(),
    *,
    records: Place | None = None,
    url: str | None = None,
    settings: Settings = Settings(),
    limits: Limits = Limits(),
    deletions: DeletionLimit = DeletionLimit(),
    deep: bool = False,
    runner: Runner | None = None,
    engine: Engine = LocalEngine(),
    reporter: Reporter = SILENT,
) -> IngestSummary:
    """Make a record folder mirror the archive, and the index agree with it. Scans are read last."""
    began = time.monotonic()
    source, folder, incoming, server, others = open_ingest(
        archive, destination, records, url, settings, reporter
    )
    engine.check(server, destination.index)
    # Before the folder's options change, so that no other index takes the change for its own.
    folder.remember_destination(address := cluster_address(server), destination.index)
    with open_mirror(source, folder, reporter, deep=deep, runner=runner, others=others) as mirror:
        folder.remember_destination(address, destination.index)  # a new folder has only now been made
        admit(server, destination, incoming)

        def drive(into: Destination, sent_early: int) -> IndexSummary:
            with open_input(folder.store, deep=deep) as given:
                indexed = load(server, given, into, deletions, reporter, engine)
            sent_early = min(sent_early, indexed.unchanged)
            indexed.sent += sent_early
            indexed.unchanged -= sent_early
            return indexed

        def sending(read: Callable[[Follower | None], None]) -> int:
            """Send records as they are made, and count them. The driver then finds what this missed."""
            if destination.rebuild or not isinstance(engine, LocalEngine):
                read(None)
                return 0
            taken: list[int] = []
            with bulk_writer(
                server, destination.index, destination.max_writers, lambda count, _: taken.append(count)
            ) as writer:
                read(_Sender(writer))
            return sum(taken)

        if not destination.rebuild:
            prepare_index(server, destination, incoming, int(mirror.archive_bytes * _TEXT_SHARE))
        sent = sending(lambda follower: mirror.update(limits, deletions, follower))
        # A rebuild from half an archive would hide documents that the old index has.
        if mirror.summary.pending and destination.rebuild and own_index(server, destination.index):
            reporter.problem(
                "The rebuild waits until every file is read. What was read goes to the old index."
            )
            destination = replace(destination, rebuild=False, layout=IndexLayout())
        indexed, destination = (
            drive(destination, sent),
            replace(destination, rebuild=False, layout=IndexLayout()),
        )
        sent = sending(lambda follower: mirror.read_scans(limits, follower))
        after_ocr = drive(destination, sent) if mirror.summary.ocr_read else None
        return IngestSummary(mirror.sum_up(), indexed, after_ocr, round(time.monotonic() - began, 2))


@dataclass(frozen=True)
class _Sender:
    writer: BulkWriter

    def changed(self, line: bytes) -> None:
        self.writer.add(Action.put(to_document(line)))

    def tick(self) -> None:
        self.writer.flush_if_due()


class Opened(NamedTuple):
    archive: Archive
    folder: RecordFolder
    incoming: IncomingArchive
    server: Server
    others: list[RecordFolder]  # whose readings may be copied


def open_ingest(
    archive: Place,
    destination: Destination,
    records: Place | None,
    url: str | None,
    settings: Settings,
    reporter: Reporter,
) -> Opened:
    """Check that the run can go ahead. Nothing is written."""
    in_url(index := destination.index)
    defaults = DefaultFolders(name_of(locate_archive(archive)), settings.path_prefix)
    server, like = None, None
    folder = RecordFolder(open_store(records)) if records else defaults.serving(index)
    if not folder and defaults.folders:
        server = connect(url, reporter, records=defaults.folders[0])
        folder, like = defaults.further(server, index)
    folder = folder or defaults.first()
    source = open_archive(archive, folder, settings, like)
    incoming = IncomingArchive.of(source.marker, folder.store.place)
    server = server or connect(url, reporter, records=folder)
    announce(server, destination, incoming.place, reporter)
    source.report_options(reporter)
    check_archive(server, destination, incoming, folder, _lifts(settings, source.folder), defaults.folders)
    others = [*([] if records else defaults.folders), *_taken_over(server, index, incoming)]
    by_place = {one.store.place: one for one in others if one.store.place != incoming.place}
    return Opened(source, folder, incoming, server, list(by_place.values()))


def _taken_over(server: Server, index: str, incoming: IncomingArchive) -> Iterator[RecordFolder]:
    """The record folders on this machine that the index has this archive's documents from."""
    for listed in incoming.covered(own_index(server, index)):
        with suppress(DocbargeError, OSError):
            if not is_in_hdfs(place := decode_path(listed.records)):
                yield from filter(RecordFolder.marker, [RecordFolder(open_store(place))])


def _lifts(given: Settings, archive: str) -> LiftedRestrictions:
    options = [name for name in ("include", *WIDENING) if getattr(given, name) is not None]
    exceptions = [pattern for pattern in as_patterns(given.exclude, archive) or () if pattern.startswith("!")]
    return LiftedRestrictions(
        [*options, "exclude"] if "" in (given.exclude or ()) else options,
        [*exceptions, *(as_patterns(given.drop_exclude, archive) or ())],
    )
