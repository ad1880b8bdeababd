"""No run widens an index unless the user lifts that very restriction for that index."""

import io
import json
import shutil
import threading
import uuid

import pytest

from docbarge.elastic import archive_list
from docbarge.elastic.destination import Destination
from docbarge.elastic.indices import LOCK, IndexedArchive, require_index
from docbarge.errors import DocbargeError, UsageError
from docbarge.extract.run import extract
from docbarge.extract.settings.options import Settings
from docbarge.index.forget import forget
from docbarge.pipeline.connect import connect
from docbarge.pipeline.ingest import ingest
from docbarge.pipeline.load import index_records
from docbarge.pipeline.verify import verify
from tests.gateway import ELASTIC, gateway
from tests.making import write_pdf
from tests.running import run, run_json
from tests.scans import scan, word

pytestmark = [pytest.mark.usefixtures("server"), pytest.mark.conformance(in_ci=[])]


@pytest.fixture
def held(archive, documents):
    """Fills the archive. Gives the names in an index."""
    for name in ("open.pdf", "private/secret.pdf", ".hidden.pdf"):
        write_pdf(archive / name, name)
    return lambda index: sorted(one["name"] for one in documents(index).values())


def test_two_indices_keep_their_own_options_and_share_their_readings(held, archive, index, tesseract):
    public, staff, third = (f"{index}-{name}" for name in ("public", "staff", "third"))
    (archive / "scan.png").write_bytes(scan(0))
    run("ingest", archive, "--index", public, "--exclude", "private/")
    run("ingest", archive, "--index", staff, "--exclude", "", "--hidden")
    (archive / "later.png").write_bytes(scan(1))
    for name in (public, staff, third):
        run("ingest", archive, "--index", name)
        assert verify(archive, name, deep=True).clean()
    assert held(public) == held(third) == ["later.png", "open.pdf", "scan.png"]
    assert held(staff) == [".hidden.pdf", "later.png", "open.pdf", "scan.png", "secret.pdf"]
    assert tesseract.calls() == {word(0): 1, word(1): 1}


def test_an_index_does_not_trade_its_text_from_ocr_for_another_indexs(archive, index, documents, tesseract):
    (archive / "a.pdf").write_bytes(scan(0, "PDF"))
    ingest(archive, Destination(f"{index}-english"), settings=Settings(pdf_engine="pdfminer"))
    ingest(archive, Destination(index), settings=Settings(pdf_engine="pdfium", ocr_language="deu"))
    ingest(archive, Destination(index), settings=Settings(pdf_engine="pdfminer", ocr="never"))
    assert [one["text"] for one in documents(index).values()] == [word(0, "deu")]


@pytest.mark.parametrize(
    ("narrow", "wide", "said"),
    [
        (Settings(exclude="private/"), Settings(exclude=""), "with --exclude private/"),
        (Settings(exclude="*.pdf"), Settings(exclude=["*.pdf", "!open.pdf"]), "with --exclude '*.pdf'"),
        (Settings(include="*.txt"), Settings(include=""), "with --include '*.txt'"),
        (Settings(), Settings(hidden=True), "without --hidden"),
    ],
)
@pytest.mark.matrix
def test_a_folder_that_was_widened_for_one_index_is_refused_by_the_other(
    held, archive, records, index, narrow, wide, said
):
    (archive / "a.txt").write_text("words")
    ingest(archive, Destination(index), records=records, settings=narrow)
    before = held(index)
    ingest(archive, Destination(f"{index}-staff"), records=records, settings=wide)
    for command in (
        ["ingest", archive, "--records", records],
        ["index", records],
        ["index", records, "--rebuild"],
    ):
        assert f"as loaded {said}," in run(*command, "--index", index, code=2).stderr
    assert held(index) == before
    ingest(archive, Destination(index), records=records, settings=wide)
    assert held(index) == held(f"{index}-staff")


@pytest.mark.parametrize(
    "steps",
    [
        [("public", "/pub"), ("staff", "/all"), ("public", None)],
        [("public", None), ("staff", "/all"), ("public", None)],
        [("public", "/old"), ("staff", "/old"), ("staff", "/new"), ("public", "/new"), ("public", None)],
    ],
)
def test_an_index_keeps_its_own_prefix_and_exclusions(held, server, archive, index, tesseract, steps):
    (archive / "scan.png").write_bytes(scan(0))
    exclude = {"public": "private/", "staff": ""}
    for name, prefix in steps:
        if prefix == "/new":
            forget(server, "/old", f"{index}-{name}")
        summary = ingest(
            archive,
            Destination(f"{index}-{name}"),
            settings=Settings(path_prefix=prefix, exclude=exclude.pop(name, None)),
        )
    assert "secret.pdf" not in held(f"{index}-public")
    assert (summary.extract.unchanged, tesseract.calls().total()) == (2, 1)


def test_another_folder_does_not_bring_hidden_files(held, archive, records, index):
    ingest(archive, Destination(index))
    extract(archive, records, settings=Settings(hidden=True))
    with pytest.raises(UsageError, match="without --hidden"):
        index_records(records, Destination(index))
    ingest(archive, Destination(index), records=records, settings=Settings(hidden=True))
    assert ".hidden.pdf" in held(index)


def test_an_exclusion_removes_at_once_though_other_deletions_are_held_back(held, archive, records, index):
    for name in (f"{folder}/{number}.txt" for folder in ("private", "gone") for number in range(21)):
        (archive / name).parent.mkdir(exist_ok=True)
        (archive / name).write_text("words")
    ingest(archive, Destination(index))
    shutil.rmtree(archive / "gone")
    summary = ingest(
        archive, Destination(index), records=records, settings=Settings(exclude="private/")
    ).index
    assert (summary.deleted, summary.held_back) == (22, 21)


def test_a_folder_that_serves_one_index_may_be_widened_in_two_steps(held, archive, records, index):
    for exclude in ("private/", ""):
        extract(archive, records, settings=Settings(exclude=exclude))
        index_records(records, Destination(index))
    assert held(index) == ["open.pdf", "secret.pdf"]


def test_a_folder_with_no_exclusions_does_not_lift_another_folders(held, archive, records, index):
    ingest(archive, Destination(index), settings=Settings(exclude="private/"))
    extract(archive, records, settings=Settings(exclude=""))
    with pytest.raises(UsageError, match="with --exclude private/"):
        index_records(records, Destination(index))
    ingest(archive, Destination(index), records=records, settings=Settings(drop_exclude="private/"))
    assert held(index) == ["open.pdf", "secret.pdf"]


def test_a_rebuild_does_not_load_another_archives_widened_folder(held, archive, records, index, tmp_path):
    ingest(archive, Destination(index), records=records, settings=Settings(exclude="private/"))
    ingest(archive, Destination(f"{index}-staff"), records=records, settings=Settings(exclude=""))
    ingest(write_pdf(tmp_path / "other/a.pdf").parent, Destination(index, rebuild=True))
    assert held(index) == ["a.pdf", "open.pdf"]


def test_a_run_that_names_no_index_asks_which_is_meant(held, server, archive, records, index):
    run("ingest", archive, "--index", index, "--records", records)
    for command in (["ingest", archive], ["ingest", archive / "private"], ["index", records]):
        assert f"Which is meant? Give --index {index};" in run(*command, code=2).stderr
    with pytest.raises(UsageError, match="Which is meant"):
        ingest(archive)
    run("ingest", archive, "--index", "docs")
    run("ingest", archive)
    assert held("docs") == held(index)
    server.request("DELETE", "/docs-000001")


def test_status_shows_the_options_and_their_last_change(held, archive, index):
    run("ingest", archive, "--index", index, "--exclude", "private/", "--set", "project=harbour")
    run("ingest", archive, "--index", index, "--exclude", "*.tmp")
    assert "Options: --exclude private/" in run("ingest", archive, "--index", index, "--dry-run").stderr
    run("ingest", archive, "--index", index)
    shown = run("status", "--index", index).stdout
    assert "    options: --exclude private/ --exclude '*.tmp' --set project=harbour\n" in shown
    assert "    last changed: added --exclude '*.tmp'\n" in shown


def test_verify_names_what_a_narrower_include_holds_back(held, archive, index):
    run("ingest", archive, "--index", index)
    run("ingest", archive, "--index", index, "--include", "open.pdf", code=1)
    assert held(index) == ["open.pdf", "secret.pdf"]
    assert run_json("verify", archive, "--index", index, code=1)["remedy_needs"] == ["force"]


def test_a_long_deletion_keeps_what_other_runs_did_to_the_list(server, node, index, tmp_path):
    for name in ("a/1.pdf", "a/2.pdf", "old/3.pdf", "new/4.pdf"):
        write_pdf(tmp_path / name)
    for name in ("a", "old"):
        ingest(tmp_path / name, Destination(index))
    (tmp_path / "a/2.pdf").unlink()

    def meanwhile(request):
        if request.is_bulk and b'"delete"' in request.body:
            forget(server, str(tmp_path / "old"), Destination(index))
            ingest(tmp_path / "new", Destination(index), settings=Settings(exclude="private/"))

    with gateway(node.url, meanwhile) as url:
        ingest(tmp_path / "a", Destination(index), url=url, records=tmp_path / "records")
    listed = {one.root: one.patterns for one in require_index(server, index).archives}
    assert listed == {f"{tmp_path}/a": {}, f"{tmp_path}/new": {"exclude": ["private/"]}}


def test_runs_that_change_the_list_at_once_all_keep_their_change(server, index):
    index_records(io.BytesIO(b"/a\tb\tc\n"), Destination(index))
    roots = [f"/{number}" for number in range(6)]

    def add(root):
        archive_list.update_archives(connect(), index, lambda now: [*now.archives, IndexedArchive(root, "")])

    threads = [threading.Thread(target=add, args=[root]) for root in roots]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join(120)
    found = require_index(server, index)
    assert (sorted(one.root for one in found.archives), found.locks) == (roots, [])


def test_a_dead_runs_lock_does_not_block(held, server, archive, index, monkeypatch):
    ingest(archive, Destination(index))
    server.request("PUT", f"/{index}-000001/_alias/{index}-000001{LOCK}{uuid.uuid4().hex}")
    monkeypatch.setattr(archive_list, "_ABANDONED_SECONDS", 0.5)
    ingest(archive, Destination(index), settings=Settings(exclude="private/"))
    assert (held(index), require_index(server, index).locks) == (["open.pdf"], [])


def test_forget_and_exclusions_reach_an_unfinished_rebuild(held, server, node, archive, index, tmp_path):
    ingest(archive, Destination(index))
    ingest(write_pdf(tmp_path / "other/a.pdf").parent, Destination(index))

    def fail_the_swap(request):
        return (
            (500, ELASTIC, json.dumps({"error": "planted"}).encode()) if request.path == "/_aliases" else None
        )

    with gateway(node.url, fail_the_swap) as url, pytest.raises(DocbargeError, match="planted"):
        ingest(archive, Destination(index, rebuild=True), url=url)
    assert held(filling := f"{index}-filling") == ["a.pdf", "open.pdf", "secret.pdf"]
    ingest(archive, Destination(index), settings=Settings(exclude="private/"))
    assert held(filling) == ["a.pdf", "open.pdf"]
    assert forget(server, str(tmp_path / "other"), Destination(index)).deleted == 1
    assert held(filling) == ["open.pdf"]
    ingest(archive, Destination(index, rebuild=True))
    assert held(index) == ["open.pdf"]


def test_letter_case_does_not_load_an_archive_twice(caseless, index, documents, monkeypatch, tmp_path):
    listed, typed = caseless
    write_pdf(listed / "a.pdf")
    with monkeypatch.context() as patch:  # as version 1 did, which kept the spelling that was typed
        patch.setattr("docbarge.sources.locate.as_listed", lambda path: path)
        ingest(typed, Destination(index))
    for path in (listed, typed):
        assert ingest(path, Destination(index)).extract.unchanged == 1
        assert verify(path, index).clean()
    assert list(documents(index)) == [f"{typed}/a.pdf"]
    with pytest.raises(UsageError, match="ignores letter case"):
        ingest(listed, Destination(index), records=tmp_path / "records")
