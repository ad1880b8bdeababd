"""`ingest`: extraction and indexing at once."""

import os
import re
import time
from dataclasses import dataclass
from pathlib import Path

from docbarge.documents import to_document
from docbarge.elastic.bulk import Action, bulk_writer
from docbarge.elastic.destination import Destination
from docbarge.extract.archive import locate_archive
from docbarge.extract.mirror import open_archive, open_mirror
from docbarge.extract.settings import Limits, Settings
from docbarge.extract.summary import ExtractSummary
from docbarge.home import data_folder
from docbarge.index.archives import Claim
from docbarge.index.driver import drive, prepare
from docbarge.index.inputs import open_input
from docbarge.index.summary import IndexSummary
from docbarge.parts.deletions import DeletionLimit
from docbarge.parts.folder import RecordFolder
from docbarge.pipeline.connect import remember_server
from docbarge.pipeline.load import connect_for_writing
from docbarge.records import make_id, spell_exactly
from docbarge.report import SILENT, Reporter
from docbarge.storage.places import Place, open_store

# Shards are chosen before any text is known. Text is seldom more than this share of a PDF.
_TEXT_SHARE = 0.2


@dataclass(frozen=True)
class IngestSummary:
    extract: ExtractSummary
    index: IndexSummary
    seconds: float


def default_records(archive: str | Path) -> Path:
    root = locate_archive(archive)
    name = re.sub(r"[^A-Za-z0-9]+", "-", os.path.basename(root)).strip("-")[:40] or "archive"
    return data_folder() / "records" / f"{name}-{make_id(os.fsencode(root))[:8]}"


def ingest(
    archive: str | Path,
    to: Destination = Destination(),
    *,
    records: Place | None = None,
    url: str | None = None,
    settings: Settings = Settings(),
    limits: Limits = Limits(),
    deletions: DeletionLimit = DeletionLimit(),
    reporter: Reporter = SILENT,
) -> IngestSummary:
    """Make a record folder mirror the archive, and the index agree with it."""
    began = time.monotonic()
    folder = RecordFolder(open_store(records or default_records(archive)))
    source = open_archive(archive, folder, settings)
    claim = Claim(spell_exactly(source.root), folder.store.place, source.settings.chosen())
    server = connect_for_writing(url, to, claim.place, claim, folder, reporter)
    early: list[int] = []
    with open_mirror(source, folder, reporter) as mirror:
        remember_server(folder, server)
        prepare(server, to, claim, int(mirror.archive_bytes * _TEXT_SHARE))
        # Records are sent as they are made. The driver then finds whatever this missed, and names refusals.
        with bulk_writer(server, to.index, to.max_writers, lambda taken, _: early.append(taken)) as writer:
            extracted = mirror.update(
                limits, deletions, lambda line: writer.add(Action.put(to_document(line)))
            )
        with open_input(folder.store) as given:
            indexed = drive(server, given, to, deletions, reporter)
    sent_early = min(sum(early), indexed.unchanged)
    indexed.sent += sent_early
    indexed.unchanged -= sent_early
    return IngestSummary(extracted, indexed, round(time.monotonic() - began, 2))
