"""Whichever way a document comes, and whichever copy of an index it enters, the same restrictions apply."""

import io
from contextlib import suppress
from pathlib import Path

import pytest

from docbarge.api import (
    Destination,
    DocbargeError,
    Settings,
    UsageError,
    extract_plain,
    extract_to_stream,
    forget,
    index_records,
    ingest,
    search,
)
from docbarge.elastic import generations
from docbarge.elastic.archive_list import update_meta
from docbarge.elastic.indices import read_indices, require_index
from docbarge.index import forget as forgetting
from docbarge.sandbox.paths import SandboxPaths
from tests.crashing import Crash
from tests.released.stored import ROOT, restore_files, restore_index, stored
from tests.running import run

pytestmark = pytest.mark.usefixtures("server")


@pytest.fixture(autouse=True)
def _no_waiting(monkeypatch):
    monkeypatch.setattr(generations, "_DRAIN_SECONDS", 0)


def write(folder, **files):
    for name, text in files.items():
        (file := folder / f"{name}.txt").parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
        file.chmod(0o600 if name == "closed" else 0o644)
    return folder


@pytest.fixture
def words(server, index):
    """Gives the words in every index whose name starts with the test's."""

    def found():
        server.request("POST", f"/{index}*/_refresh")
        hits = server.request("GET", f"/{index}*/_search?size=1000")["hits"]["hits"]
        return {word for hit in hits for word in hit["_source"]["text"].split()}

    return found


def stop_a_rebuild(archive, index, **options):
    def crash(*_):
        raise Crash

    with pytest.MonkeyPatch.context() as patch, pytest.raises(Crash):
        patch.setattr(generations, "swap", crash)
        ingest(archive, Destination(index, rebuild=True), **options)


@pytest.mark.conformance
@pytest.mark.parametrize("is_plain", [False, True])
def test_exclusions_apply_to_records_that_come_with_no_folder(
    server, archive, index, words, tmp_path, is_plain
):
    write(archive, news="tides", **{"personnel/pay": "salaries", "drafts/plan": "merger"})
    if is_plain:
        extract_plain(archive, file := tmp_path / "records.tsv")
        lines = file.read_bytes()
    else:
        extract_to_stream(archive, stream := io.BytesIO())
        lines = stream.getvalue()
    ingest(archive, index, settings=Settings(exclude="personnel/"))
    summary = index_records(io.BytesIO(lines), index)
    assert (summary.excluded, summary.clean(), words()) == (1, True, {"tides", "merger"})
    ingest(archive, index, settings=Settings(exclude="drafts/"))
    assert words() == {"tides"}


@pytest.mark.parametrize("has_records", [False, True])
def test_skip_waits_for_an_archive_whose_permissions_are_unknown(
    server, archive, records, index, words, tmp_path, tesseract, has_records
):
    restore_files(archive, records)
    (archive / "reports/annual.pdf").chmod(0o600)
    restore_index(server, index, records if has_records else tmp_path / "gone")
    before, other = words(), write(tmp_path / "other", news="pilots", closed="takeover")
    for is_upgraded in (False, True):
        with pytest.raises(UsageError, match=f"skip must wait: the documents of {ROOT} are from before"):
            ingest(other, Destination(index, restricted="skip"))
        assert words() == before | ({"pilots", "takeover"} if is_upgraded else set())
        ingest(other, index)

    for query, user in (("from:office", None), ("subject:cranes", None), ("cranes", "root")):
        results = search(server, query, index=index, as_user=user)
        assert results.total == 0
        assert any(
            "can find nothing of" in notice and (ROOT in notice) != bool(user) for notice in results.notices
        )

    ingest(archive, Destination(index, restricted="skip"), records=records)
    assert words() == (before | {"pilots"}) - {"tonnage", "rose", "dredging", "goes", "on"}
    assert not search(server, "from:office", index=index, as_user="root").notices


def test_skip_takes_no_loose_record_without_permissions(index, words):
    lines = b"".join(map(Path.read_bytes, (stored(1) / "records").glob("part-*")))
    summary = index_records(io.BytesIO(lines), Destination(index, restricted="skip"))
    assert (summary.clean(), words()) == (False, set())


def test_records_without_permissions_do_not_empty_an_index(server, archive, records, index, words):
    restore_files(archive, records)
    restore_index(server, index, records)
    before = words()
    with pytest.raises(UsageError, match="skip must wait"):
        index_records(records, Destination(index, restricted="skip"))
    assert words() == before


def test_an_index_that_skips_is_not_clean_while_it_has_documents_without_permissions(
    server, archive, records, index, words, tmp_path
):
    """Version 2 left such indices behind."""
    restore_files(archive, records)
    restore_index(server, index, tmp_path / "gone")
    ingest(other := write(tmp_path / "other", news="pilots"), index)
    update_meta(server, index, restricted="skip")
    before = words()
    assert ROOT in run("ingest", other, "--index", index, code=1).stderr
    with pytest.raises(DocbargeError, match="was not replaced: the documents of"):
        ingest(other, Destination(index, rebuild=True))
    assert words() == before
    forget(server, ROOT, index)
    assert ingest(other, Destination(index, rebuild=True)).index.clean()


def test_version_2_says_that_it_did_not_count_the_folders_above(server, archive, records, index, tesseract):
    restore_files(archive, records, version=2)
    restore_index(server, index, records, version=2)
    assert "folders above" in search(server, "tonnage", index=index, as_user="nobody").notices[0]
    ingest(archive, index, records=records)
    results = search(server, "tonnage", index=index, as_user="nobody")
    assert (results.total, results.notices) == (0, [])


@pytest.mark.parametrize("by", ["ingest", "loose records", "rebuild"])
def test_skip_reaches_a_stopped_rebuild(archive, index, words, tmp_path, by):
    ingest(write(archive, news="tides", closed="takeover"), Destination(index, restricted="include"))
    other = write(tmp_path / "other", news="pilots")
    stop_a_rebuild(archive, index)
    if by == "loose records":
        index_records(io.BytesIO(b"/old\ta.pdf\tpilots\n"), Destination(index, restricted="skip"))
    else:
        ingest(other, Destination(index, restricted="skip", rebuild=by == "rebuild"))
    assert words() == {"tides", "pilots"}


def test_skip_is_remembered_though_the_rebuild_that_gave_it_was_stopped(archive, index, words, monkeypatch):
    ingest(write(archive, news="tides", closed="takeover"), Destination(index, restricted="include"))
    with monkeypatch.context() as patch, suppress(ZeroDivisionError):
        patch.setattr(generations, "swap", lambda *_: 1 / 0)
        ingest(archive, Destination(index, rebuild=True, restricted="skip"))
    ingest(archive, index)
    assert words() == {"tides"}


def test_the_sandbox_remembers_skip_when_the_index_is_deleted(
    server, archive, index, words, sandbox_home, monkeypatch, tmp_path
):
    monkeypatch.setenv("DOCBARGE_HOME", str(sandbox_home))
    write(archive, news="tides", closed="takeover")
    for choice, expected in (("skip", {"tides"}), ("include", {"tides", "takeover"})):
        ingest(archive, Destination(index, restricted=choice), records=tmp_path / "records")
        server.request("DELETE", f"/{index}-000001")
        ingest(archive, index, records=tmp_path / "records")
        assert words() == expected


def test_a_forget_that_was_stopped_is_not_undone_by_a_rebuild(
    server, archive, index, words, tmp_path, monkeypatch
):
    ingest(write(archive, news="tides"), index)
    ingest(other := write(tmp_path / "other", news="pilots"), index)
    with monkeypatch.context() as patch, suppress(ZeroDivisionError):
        patch.setattr(forgetting, "delete_documents", lambda *_: 1 / 0)
        forget(server, str(other), index)
    ingest(archive, Destination(index, rebuild=True))
    assert words() == {"tides"}
    ingest(other, index)
    assert words() == {"tides", "pilots"}


@pytest.mark.parametrize("how", ["exclude", "exclude and rebuild", "redact", "forget", "nothing"])
def test_a_stopped_rebuild_is_resumed_only_if_no_text_would_stay_in_its_files(
    server, archive, index, tmp_path, how
):
    ingest(write(archive, news="tides", pay="salaries"), index)
    ingest(other := write(tmp_path / "other", news="pilots"), index)
    stop_a_rebuild(archive, index)
    (stopped,) = read_indices(server, f"{index}-filling")
    settings = Settings(exclude="pay.txt" if "exclude" in how else None)
    write(archive, later="berths", **{"pay": "XXXX"} if how == "redact" else {})
    if how == "forget":
        forget(server, str(other), index)
    if how in ("exclude", "nothing"):
        ingest(archive, index, settings=settings)
    ingest(archive, Destination(index, rebuild=True), settings=settings)
    is_resumed = require_index(server, index).settings["uuid"] == stopped.settings["uuid"]
    assert is_resumed == (how == "nothing")


def test_the_manuals_steps_leave_no_word_in_the_servers_files(server, node, archive, index, sandbox_home):
    ingest(write(archive, news="tides", pay="zqxjerasedword"), index)
    stop_a_rebuild(archive, index)

    def files_with_it():
        server.request("POST", f"/{index}*/_flush")
        uuids = [one.settings["uuid"] for one in read_indices(server, f"{index}*")]
        folders = [folder for uuid in uuids for folder in SandboxPaths.of(sandbox_home).files.rglob(uuid)]
        assert len(folders) == len(uuids)
        files = (file for folder in folders for file in folder.rglob("*") if file.is_file())
        return [file for file in files if b"erasedword" in file.read_bytes()]

    assert files_with_it()
    ingest(archive, index, settings=Settings(exclude="pay.txt"))
    ingest(archive, Destination(index, rebuild=True))
    assert not files_with_it()
