"""`verify`: comparing the files with their records, and the records with the index."""

from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from enum import StrEnum
from itertools import islice
from pathlib import Path

from docbarge.elastic.destination import DEFAULT_INDEX, Destination
from docbarge.elastic.indices import own_index
from docbarge.errors import UsageError
from docbarge.extract.check import content_differences, file_differences, read_only_plan
from docbarge.extract.settings.archive import Archive
from docbarge.extract.settings.options import OcrMode, Settings
from docbarge.extract.summary import MAX_UNREAD, count_unread, too_many_unread
from docbarge.folder.layout import Marker, RecordFolder
from docbarge.index.archives import gate_for
from docbarge.index.check import compared, index_differences
from docbarge.index.inputs import folder_input
from docbarge.index.restricted import choice_for
from docbarge.model.differences import Difference, DifferenceKind, Needs
from docbarge.model.records import decode_path, encode_path
from docbarge.pipeline.connect import connect
from docbarge.pipeline.findings import Findings, check_report_place
from docbarge.pipeline.record_places import DefaultFolders
from docbarge.report import SILENT, Reporter
from docbarge.sources.locate import locate_archive
from docbarge.storage.local import LocalStore
from docbarge.storage.paths import as_listed, is_same_folder
from docbarge.storage.places import Place, open_store
from docbarge.storage.store import Store

MAX_NAMED = 1000


class Remedy(StrEnum):
    INGEST = "ingest"
    INDEX = "index"


@dataclass(frozen=True)
class Verification:
    """The result of `verify`."""

    archive: str  # where the files were looked for
    root: str
    records: str
    server: str
    index: str
    deep: bool
    statuses: dict[str, int]  # of the recorded files
    unread: int
    counts: dict[str, int]  # differences by kind
    differences: list[Difference]  # the first MAX_NAMED
    remedy: Remedy | None  # the command that fixes the differences
    remedy_needs: list[Needs]

    def clean(self, max_unread: float = MAX_UNREAD) -> bool:
        return not (self.counts or too_many_unread(self.unread, self.statuses, max_unread))


def verify(
    place: Place,
    index: str = DEFAULT_INDEX,
    *,
    url: str | None = None,
    archive: str | Path | None = None,
    webhdfs: str | None = None,
    deep: bool = False,
    report: Place | None = None,
    each: Callable[[Difference], None] = lambda difference: None,
    reporter: Reporter = SILENT,
) -> Verification:
    """Compares an archive, its records and the index.

    `place` is a record folder, or an archive that was ingested. `each` is called with every difference.
    """
    if report:
        check_report_place(open_store(report))
    folder = _find_records(place, index, url, reporter)
    marker = folder.marker()
    assert marker
    files = open_store(archive or decode_path(marker.archives[-1]), webhdfs)
    server = connect(url, reporter, records=folder)
    for name, value in (("Server", server.target.address), ("Index", index), ("Records", folder.store.place)):
        reporter.note(f"{name + ':':9}{value}")
    found = own_index(server, index)
    records = folder_input(folder, finished=False, deep=deep)
    with closing(Findings()) as findings:
        for part in folder.parts():
            findings.add_records(folder.rows(part))
        damage = records.damaged_files()
        before_index = findings.add(damage) | findings.add(_in_files(files, marker, folder, deep, reporter))
        gate = gate_for(found, choice_for(server, Destination(index), found), records.incoming)
        with compared(server, found, records, gate, reporter) as diff:
            in_index = findings.add(index_differences(server, found, diff))
        if folder.published() != records.published:
            raise UsageError(f"a run changed {records.place} while it was being verified. Verify it again.")
        for difference in findings.differences():
            each(difference)
        if report:
            findings.write_report(open_store(report))
        statuses = findings.statuses()
        return Verification(
            *(encode_path(files.place), marker.root, records.place, server.target.address, index, deep),
            statuses=statuses,
            unread=count_unread(statuses, ocr_is_off=marker.settings.get("ocr") == OcrMode.NEVER),
            counts=findings.counts(),
            differences=list(islice(findings.differences(), MAX_NAMED)),
            remedy=Remedy.INGEST if before_index else Remedy.INDEX if in_index else None,
            remedy_needs=sorted(filter(None, before_index | in_index)),
        )


def _in_files(
    files: Store, marker: Marker, folder: RecordFolder, deep: bool, reporter: Reporter
) -> Iterator[Difference]:
    try:
        settings = Settings(path_prefix=decode_path(marker.root))
        archive = Archive(locate_archive(files), settings, [folder.store.place], marker)
        archive.require_files()
    except UsageError as error:
        yield Difference(DifferenceKind.UNREADABLE, encode_path(files.place), str(error))
        return
    parts = folder.parts()
    with read_only_plan(archive, folder, parts, reporter, deep=deep) as plan:
        yield from file_differences(plan, deep=deep)
        if deep:
            yield from content_differences(plan, folder, parts, reporter)


def _find_records(place: Place, index: str, url: str | None, reporter: Reporter) -> RecordFolder:
    store = open_store(place)
    if (folder := RecordFolder(store)).marker():
        return folder
    archive = as_listed(store.place) if isinstance(store, LocalStore) else store.place
    defaults = DefaultFolders(archive)
    if default := defaults.for_index(index):
        return default
    first = defaults.folders[0] if defaults.folders else None
    places = {encode_path(one.store.place) for one in defaults.folders}
    found = own_index(connect(url, reporter, records=first), index) if store.entry() else None
    for listed in found.archives if found else ():
        if listed.records in places or is_same_folder(decode_path(listed.root), archive):
            if (folder := RecordFolder(open_store(decode_path(listed.records)))).marker():
                return folder
            if not first:
                raise UsageError(
                    f"the records of {archive} are no longer in {listed.records}. Ingest it again."
                )
    if first:
        return first
    raise UsageError(
        f"{store.place} is neither a record folder nor an archive that was ingested into {index}."
    )
