"""What is sent and deleted, given the fingerprints that an index holds."""

import io
import json
from contextlib import closing, contextmanager
from types import SimpleNamespace

import pytest

from docbarge.elastic.indices import Index, IndexedArchive, docbarge_meta
from docbarge.extract.run import extract
from docbarge.folder.deletions import DeletionLimit
from docbarge.index.diff import IndexDiff
from docbarge.index.inputs import open_input
from docbarge.index.lookup import Indexed
from docbarge.model.documents import fingerprint
from docbarge.model.records import decode, record_id


def index_of(*archives):
    return Index(
        "docs-000001", {"docs": {}}, json.loads(json.dumps({"_meta": docbarge_meta({}, archives)})), {}
    )


@contextmanager
def loaded(place):
    with open_input(place) as records, closing(IndexDiff(records)) as diff:
        refused = []
        diff.load(lambda where, _: refused.append(where), lambda _: None)
        yield diff, refused


@pytest.fixture
def folder(archive, records):
    """A record folder of three files, and the id and fingerprint of each."""
    for name in "abc":
        (archive / name).write_text(f"words of {name}")
    extract(archive, records)
    lines = {
        decode(line).title: line for part in records.glob("part-*") for line in part.read_bytes().splitlines()
    }
    return SimpleNamespace(
        **{name: Indexed(record_id(decode(line)), fingerprint(line)) for name, line in lines.items()}
    )


def test_missing_and_changed_documents_are_sent_and_others_are_orphans(folder, records):
    with loaded(records) as (diff, _):
        assert diff.compare_with([[folder.a], [Indexed(folder.b.id, "older"), Indexed("gone", "any")]]) == 2
        assert set(diff.needed()) == {folder.b[0], folder.c[0]}
        assert sorted(decode(line).title for _, line in diff.needed_lines()) == ["b", "c"]
        assert list(diff.orphans()) == ["gone"]
        assert set(diff.outdated()) == {"gone", folder.b[0]}


def test_a_scan_that_restarts_counts_by_its_later_page(folder, records):
    with loaded(records) as (diff, _):
        assert diff.compare_with([[Indexed(folder.a.id, "older")], [folder.a, folder.b, folder.c]]) == 0
        assert diff.compare_with([]) == 3


def test_the_last_line_with_an_id_wins_and_a_bad_line_is_named():
    with loaded(io.BytesIO(b"/a\tx\tfirst\nno record\n\n/a\tx\tlast\n")) as (diff, refused):
        repeats = []
        assert diff.drop_repeats(lambda *repeat: repeats.append(repeat)) == 1
        assert refused == ["standard input, line 2"]
        assert repeats == [("/a/x", "standard input, line 1", "standard input, line 4")]
        diff.compare_with([])
        assert [line for _, line in diff.needed_lines()] == [b"/a\tx\tlast"]
        assert diff.holds_back_orphans(index_of(), DeletionLimit(force=True)), "only a folder deletes"


@pytest.mark.parametrize(
    ("is_same_folder", "orphans", "force", "held"),
    [
        (True, 100, False, False),
        (False, 20, False, False),
        (False, 21, False, True),
        (False, 21, True, False),
    ],
)
def test_many_orphans_from_another_record_folder_need_force(
    folder, archive, records, is_same_folder, orphans, force, held
):
    index = index_of(IndexedArchive(str(archive), str(records) if is_same_folder else "/elsewhere"))
    with loaded(records) as (diff, _):
        diff.compare_with([[Indexed(str(number), "") for number in range(orphans)]])
        assert diff.holds_back_orphans(index, DeletionLimit(force=force)) == held


def test_a_damaged_folder_deletes_nothing(folder, archive, records):
    next(records.glob("part-*")).unlink()
    with loaded(records) as (diff, _):
        diff.compare_with([[folder.a]])
        index = index_of(IndexedArchive(str(archive), str(records)))
        assert diff.holds_back_orphans(index, DeletionLimit(force=True))
