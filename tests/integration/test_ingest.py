"""From files to hits, on a real node."""

import os
import shutil

import pytest

from docbarge.elastic.destination import Destination
from docbarge.elastic.indices import require_index
from docbarge.errors import UsageError
from docbarge.extract.settings.options import Settings
from docbarge.folder.deletions import DeletionLimit
from docbarge.pipeline.ingest import ingest
from tests.making import write_pdf
from tests.running import CHECKOUT, run, run_json

pytestmark = [pytest.mark.usefixtures("server"), pytest.mark.conformance]


def test_with_no_server_named_the_sandbox_is_used(sandbox_home, index):
    bare = {"DOCBARGE_HOME": str(sandbox_home), "DOCBARGE_ES_URL": "", "DOCBARGE_ES_PASSWORD": ""}
    done = run("ingest", CHECKOUT / "examples/archive", "--index", index, env=bare)
    assert [line.split(":")[0] for line in done.stderr.splitlines()[:3]] == ["Server", "Index", "Records"]
    assert f"4 records for the index {index}: 4 indexed\n" in done.stdout
    shown = run("search", "python", "-snake", "--index", index, env=bare).stdout
    assert shown.startswith(" 1. Python for archivists\n")
    assert "reports/annual_report_2019.pdf, page 3\n" in shown
    assert "A **Python** script" in shown
    assert shown.endswith(f"2 hits in {index}\n")
    shown = run("search", "python", "--size", "1", "--index", index, env=bare).stdout
    assert shown.endswith(f"3 hits in {index}; the best is shown\n")


def test_records_that_went_to_a_cluster_never_fall_back_on_the_sandbox(archive, node, index):
    write_pdf(archive / "a.pdf")
    run("ingest", archive, "--index", index)
    said = run("ingest", archive, "--index", index, env={"DOCBARGE_ES_URL": ""}, code=2).stderr
    assert f"were last sent to {node.url}" in said
    assert not run_json("cluster", "status", code=1)["running"]


def test_cluster_env_points_a_shell_at_the_node(sandbox_home, node):
    exports = run("cluster", "env", env={"DOCBARGE_HOME": str(sandbox_home)}).stdout
    script = f'{exports}\necho "$DOCBARGE_ES_URL $DOCBARGE_ES_PASSWORD"'
    assert run("-c", script, program=["env", "-i", "sh"]).stdout.split() == [node.url, node.password]
    assert (
        node.password
        not in run("cluster", "status", "--json", env={"DOCBARGE_HOME": str(sandbox_home)}).stdout
    )


def test_a_second_run_makes_the_index_equal_a_fresh_load(archive, records, index, documents):
    for name in "abcd":
        write_pdf(archive / f"{name}.pdf", name)
    first = ingest(archive, Destination(index)).index
    assert (first.sent, first.stragglers, first.unchanged) == (4, 0, 0)
    write_pdf(archive / "a.pdf", "edited")
    (archive / "b.pdf").unlink()
    (archive / "c.pdf").rename(archive / "e.pdf")
    second = ingest(archive, Destination(index)).index
    assert (second.sent, second.unchanged, second.deleted) == (2, 1, 2)
    ingest(archive, Destination(f"{index}-fresh"), records=records)
    assert documents(index) == documents(f"{index}-fresh")


def test_sibling_archives_leave_each_other_alone_and_a_parent_takes_them_over(
    server, archive, index, documents
):
    for name in ("a/1.pdf", "a/2.pdf", "ab/3.pdf"):
        write_pdf(archive / name)
    for root in ("ab", "a", "ab"):
        ingest(archive / root, Destination(index))
    assert len(documents(index)) == 3
    (archive / "a/2.pdf").unlink()
    ingest(archive, Destination(index))
    assert [document["root"] for document in documents(index).values()] == [str(archive)] * 2
    assert [listed.root for listed in require_index(server, index).archives] == [str(archive)]
    with pytest.raises(UsageError, match=f"lies inside {archive},"):
        ingest(archive / "a", Destination(index))


def test_a_new_record_folder_does_not_empty_the_index_without_force(archive, records, index, documents):
    for name in ["kept.pdf", *(f"share/{number}.pdf" for number in range(21))]:
        write_pdf(archive / name)
    ingest(archive, Destination(index))
    shutil.rmtree(archive / "share")
    for _ in range(2):
        assert ingest(archive, Destination(index), records=records).index.held_back == 21
    assert len(documents(index)) == 22
    forced = ingest(archive, Destination(index), records=records, deletions=DeletionLimit(force=True))
    assert forced.index.deleted == 21


def test_another_record_folder_cannot_forget_an_exclude(archive, records, index, documents):
    for name in ("a/open.pdf", "a/private/secret.pdf"):
        write_pdf(archive / name)
    ingest(archive / "a", Destination(index), records=records, settings=Settings(exclude=["private/"]))
    for root in (archive / "a", archive):
        with pytest.raises(UsageError, match="loaded with --exclude private/"):
            ingest(root, Destination(index))
    with pytest.raises(UsageError, match="loaded with --exclude private/"):
        ingest(archive, Destination(index), settings=Settings(exclude=["*.tmp"]))
    assert len(documents(index)) == 1
    assert ingest(archive, Destination(index), settings=Settings(exclude=[""])).index.sent == 2


def test_a_parent_is_told_the_pattern_that_keeps_its_childs_files_out(archive, index, documents):
    for name in ("a/open.pdf", "a/hr/private/secret.pdf"):
        write_pdf(archive / name)
    ingest(archive / "a", Destination(index), settings=Settings(exclude=["hr/private"]))
    with pytest.raises(UsageError, match="loaded with --exclude /a/hr/private,"):
        ingest(archive, Destination(index), settings=Settings(exclude=["hr/private"]))
    ingest(archive, Destination(index), settings=Settings(exclude=["/a/hr/private"]))
    assert [document["root"] for document in documents(index).values()] == [str(archive)]


def test_a_takeover_deletes_nothing_while_a_folder_cannot_be_listed(archive, index, documents, monkeypatch):
    for name in ("a/open.pdf", "a/locked/b.pdf"):
        write_pdf(archive / name)
    ingest(archive / "a", Destination(index))
    scandir = os.scandir
    # File modes do not stop root, but listing a file fails for anyone.
    monkeypatch.setattr(
        os, "scandir", lambda path: scandir(__file__ if str(path).endswith("locked") else path)
    )
    assert ingest(archive, Destination(index)).index.held_back == 1
    assert len(documents(index)) == 2


def test_a_closed_index_does_not_break_status(server, index):
    run("index", "-", "--index", index, stdin=b"/a\tb\tc\n")
    server.request("POST", f"/{index}/_close")
    assert f"{index} ({index}-000001): closed" in run("status", "--index", index).stdout
    run("status")
    server.request("DELETE", f"/{index}-000001")


def test_status_shows_counts_archives_shards_and_the_unread(archive, index):
    write_pdf(archive / "good.pdf")
    write_pdf(archive / "locked.pdf", encrypt="secret")
    run("ingest", archive, "--index", index, "--shards", "2", "--replicas", "1", code=1)
    (found,) = [one for one in run_json("status")["indices"] if one["name"] == index]
    assert (found["documents"], found["statuses"]) == (2, {"ok": 1, "encrypted": 1})
    assert [archive["root"] for archive in found["archives"]] == [str(archive)]
    assert [(s["number"], s["primary"], s["state"], bool(s["node"])) for s in found["shards"]] == [
        (0, True, "STARTED", True),
        (0, False, "UNASSIGNED", False),
        (1, True, "STARTED", True),
        (1, False, "UNASSIGNED", False),
    ]
    assert "shard 1 replica: unassigned" in run("status", "--index", index).stdout
    assert run("status", "--unread", "--index", index).stdout.startswith(f"{archive}/locked.pdf: encrypted")
    assert "locked.pdf, encrypted" in run("search", "locked", "--index", index).stdout


def test_the_sample_configuration_is_valid(server, archive, index):
    write_pdf(archive / "a.pdf")
    write_pdf(archive / "drafts/b.pdf")
    done = run_json("ingest", archive, "--config", CHECKOUT / "cluster/docbarge.toml", "--index", index)
    assert (done["index"]["sent"], require_index(server, index).layout.language) == (1, "english")
