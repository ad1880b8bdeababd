"""Replacing an index while it serves, and archives that come and go."""

import io
import shutil
import threading

import pytest

from docbarge.api import search
from docbarge.elastic.destination import Destination
from docbarge.elastic.indices import read_indices, require_index
from docbarge.elastic.schema import IndexLayout
from docbarge.errors import DocbargeError
from docbarge.pipeline.ingest import ingest
from docbarge.pipeline.load import index_records
from tests.gateway import ELASTIC, gateway
from tests.making import record_line, write_pdf
from tests.running import run, run_json

pytestmark = pytest.mark.conformance


@pytest.fixture
def mixed(server, tmp_path, index, documents):
    """An index of two archives and one loose record. Gives its documents."""
    for root in "ab":
        for name in "12":
            write_pdf(tmp_path / root / f"{name}.pdf", "loading barges")
        ingest(tmp_path / root, Destination(index), records=tmp_path / f"records-{root}")
    index_records(io.BytesIO(b"/loose\ta.pdf\tloading barges\n"), Destination(index))
    return documents(index)


def names(server, index):
    return {found.name: found.aliases for found in read_indices(server, f"{index}-0*")}


def test_searches_see_the_whole_index_all_through_a_rebuild(mixed, server, index, documents, tmp_path):
    server.request("PUT", f"/{index}-000001/_alias/{index}-mine", {"filter": {"term": {"path": "/loose"}}})
    totals, done = [], threading.Event()

    def keep_searching():
        while not done.is_set():
            try:
                totals.append(search(server, "barges", index=index).total)
            except DocbargeError as error:
                totals.append(str(error))

    searcher = threading.Thread(target=keep_searching)
    searcher.start()
    try:
        options = [
            "--records",
            tmp_path / "records-a",
            "--index",
            index,
            "--language",
            "english",
            "--shards",
            "2",
        ]
        assert "add --rebuild" in run("ingest", tmp_path / "a", *options, code=2).stderr
        summary = run_json("ingest", tmp_path / "a", *options, "--rebuild")["index"]
    finally:
        done.set()
        searcher.join()
    assert set(totals) == {5}
    assert summary["rebuilt"] == {"index": f"{index}-000002", "other_records": 2, "copied": 1}
    assert names(server, index) == {f"{index}-000002": [index, f"{index}-mine"]}
    assert documents(index) == mixed
    assert list(documents(f"{index}-mine")) == ["/loose"]
    assert search(server, "barge loaded", index=index).total == 5
    assert len(require_index(server, index).archives) == 2


def test_a_rebuild_keeps_what_is_not_given_and_an_archive_without_records(
    mixed, server, index, documents, tmp_path
):
    index_records(tmp_path / "records-a", Destination(index, IndexLayout("german", 2, 0), rebuild=True))
    shutil.rmtree(tmp_path / "records-b")
    assert index_records(tmp_path / "records-a", Destination(index, rebuild=True)).rebuilt.copied == 3
    assert require_index(server, index).layout == IndexLayout("german", 2, 0)
    assert documents(index) == mixed


def test_a_failed_rebuild_leaves_the_old_index_and_the_next_goes_on(
    mixed, server, node, index, documents, tmp_path
):
    def fail_last_archive(request):
        if request.is_bulk and f"{tmp_path}/a/".encode() in request.body:
            return 500, ELASTIC, b'{"error": {"type": "planted"}}'
        return None

    to = Destination(index, IndexLayout("english"), rebuild=True)
    with gateway(node.url, fail_last_archive) as url, pytest.raises(DocbargeError, match="planted"):
        index_records(tmp_path / "records-a", to, url=url)
    assert require_index(server, index).name == f"{index}-000001"
    assert documents(index) == mixed
    run("forget", tmp_path / "b", "--index", index)
    index_records(tmp_path / "records-a", to)
    assert names(server, index) == {f"{index}-000002": [index]}
    assert documents(index) == {
        path: one for path, one in mixed.items() if not path.startswith(f"{tmp_path}/b")
    }


def test_a_rebuild_does_not_swap_in_less_than_the_old_index_has(mixed, server, node, index, tmp_path):
    with pytest.raises(DocbargeError, match=r"were refused.*--force"):
        index_records(io.BytesIO(record_line("/bad", size="x")), Destination(index, rebuild=True))

    def write_meanwhile(request):
        if request.path == f"/{index}-filling/_refresh":
            index_records(io.BytesIO(b"/late\ta.pdf\twords\n"), Destination(index))

    with gateway(node.url, write_meanwhile) as url, pytest.raises(DocbargeError, match="was not replaced"):
        index_records(tmp_path / "records-a", Destination(index, rebuild=True), url=url)
    assert require_index(server, index).name == f"{index}-000001"


def test_forget_takes_one_archive_out_even_when_it_is_gone(mixed, index, documents, tmp_path):
    def listed():
        (found,) = run_json("status", "--index", index)["indices"]
        return {archive["root"]: archive["documents"] for archive in found["archives"]}

    assert listed() == {f"{tmp_path}/a": 2, f"{tmp_path}/b": 2}
    shutil.rmtree(tmp_path / "a")
    assert run_json("forget", f"{tmp_path}/a/", "--index", index)["deleted"] == 2
    assert listed() == {f"{tmp_path}/b": 2}
    assert sorted(documents(index)) == ["/loose", f"{tmp_path}/b/1.pdf", f"{tmp_path}/b/2.pdf"]
    assert f"It has: {tmp_path}/b." in run("forget", tmp_path, "--index", index, code=2).stderr


def test_a_path_prefix_doubles_nothing_when_it_is_omitted_or_the_mount_moves(
    server, archive, index, documents
):
    write_pdf(archive / "a.pdf")
    run("ingest", archive, "--index", index, "--path-prefix", "/share")
    run("ingest", archive, "--index", index)
    moved = archive.rename(archive.with_name("mount"))
    assert run_json("ingest", moved, "--index", index, "--path-prefix", "/share")["extract"]["unchanged"] == 1
    assert list(documents(index)) == ["/share/a.pdf"]
    run("ingest", moved.rename(archive), "--index", index)
    assert list(documents(index)) == ["/share/a.pdf"]


def test_a_path_prefix_that_is_added_later_doubles_and_leaks_nothing(server, archive, index, documents):
    for name in ("a.pdf", "secret.pdf"):
        write_pdf(archive / name)
    run("ingest", archive, "--index", index, "--exclude", "secret.pdf")
    prefixed = ["ingest", archive, "--index", index, "--path-prefix", "/share"]
    assert "would hold it twice" in run(*prefixed, code=2).stderr
    run("forget", archive, "--index", index)
    run(*prefixed)
    assert list(documents(index)) == ["/share/a.pdf"]


@pytest.mark.parametrize("suffix", ["retired", "filling"])
def test_a_rebuild_deletes_no_index_that_merely_has_a_name_that_it_uses(index, documents, suffix):
    for name in (index, f"{index}-{suffix}"):
        index_records(io.BytesIO(b"/a\tb\tc\n"), Destination(name))
    with pytest.raises(DocbargeError, match="another index has it"):
        index_records(io.BytesIO(b"/a\tb\tc\n"), Destination(index, rebuild=True))
    assert list(documents(f"{index}-{suffix}")) == ["/a"]
