"""`ingest`: extraction and indexing at once."""

import time
from dataclasses import dataclass, replace
from pathlib import Path

from docbarge.documents import to_document
from docbarge.elastic.bulk import Action, bulk_writer
from docbarge.elastic.destination import Destination
from docbarge.elastic.indices import own_index
from docbarge.elastic.schema import Layout
from docbarge.elastic.server import Server
from docbarge.extract.archive import Archive, locate_archive
from docbarge.extract.mirror import open_archive, open_mirror
from docbarge.extract.settings import Limits, Settings
from docbarge.extract.summary import ExtractSummary
from docbarge.index.archives import Claim
from docbarge.index.driver import prepare
from docbarge.index.inputs import open_input
from docbarge.index.summary import IndexSummary
from docbarge.parts.deletions import DeletionLimit
from docbarge.parts.folder import RecordFolder
from docbarge.pipeline.connect import remember_server
from docbarge.pipeline.load import connect_for_writing, load
from docbarge.pipeline.record_places import default_records
from docbarge.report import SILENT, Reporter
from docbarge.storage.places import Place, open_store

# Shards are chosen before any text is known. Text is seldom more than this share of a PDF.
_TEXT_SHARE = 0.2


@dataclass(frozen=True)
class IngestSummary:
    extract: ExtractSummary
    index: IndexSummary
    seconds: float


def ingest(
    archive: str | Path,
    to: Destination = Destination(),
    *,
    records: Place | None = None,
    url: str | None = None,
    settings: Settings = Settings(),
    limits: Limits = Limits(),
    deletions: DeletionLimit = DeletionLimit(),
    deep: bool = False,
    reporter: Reporter = SILENT,
) -> IngestSummary:
    """Make a record folder mirror the archive, and the index agree with it."""
    began = time.monotonic()
    source, folder, claim, server = open_ingest(archive, to, records, url, settings, reporter)
    early: list[int] = []
    with open_mirror(source, folder, reporter, deep=deep) as mirror:
        remember_server(folder, server)
        if to.rebuild:
            extracted = mirror.update(limits, deletions)
        else:
            prepare(server, to, claim, int(mirror.archive_bytes * _TEXT_SHARE))
            # Records are sent as they are made. The driver then finds what this missed, and names refusals.
            with bulk_writer(
                server, to.index, to.max_writers, lambda taken, _: early.append(taken)
            ) as writer:
                extracted = mirror.update(
                    limits, deletions, lambda line: writer.add(Action.put(to_document(line)))
                )
        # A rebuild from half an archive would hide documents that the old index has.
        if extracted.pending and to.rebuild and own_index(server, to.index):
            reporter.problem(
                "The rebuild waits until every file is read. What was read goes to the old index."
            )
            to = replace(to, rebuild=False, layout=Layout())
        with open_input(folder.store, deep=deep) as given:
            indexed = load(server, given, to, deletions, reporter)
    sent_early = min(sum(early), indexed.unchanged)
    indexed.sent += sent_early
    indexed.unchanged -= sent_early
    return IngestSummary(extracted, indexed, round(time.monotonic() - began, 2))


def open_ingest(
    archive: str | Path,
    to: Destination,
    records: Place | None,
    url: str | None,
    settings: Settings,
    reporter: Reporter,
) -> tuple[Archive, RecordFolder, Claim, Server]:
    """Check that the run can go ahead. Nothing is written."""
    path = locate_archive(archive)
    folder = RecordFolder(open_store(records or default_records(path, settings.path_prefix)))
    # A new prefix means a new record folder, which must not forget what the archive's last one left out.
    earlier = RecordFolder(open_store(default_records(path))).marker() if settings.path_prefix else None
    source = open_archive(archive, folder, settings, earlier and replace(earlier, mounts=[]))
    claim = Claim.of(source.marker, folder.store.place)
    return source, folder, claim, connect_for_writing(url, to, claim.place, claim, folder, reporter)
