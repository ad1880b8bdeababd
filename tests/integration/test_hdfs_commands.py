"""The commands, with their records in a real HDFS."""

import gzip
import signal
import threading

import pytest

from docbarge.storage.places import open_store
from tests.integration.webhdfs import HANG_UP, dead_address, gateway, new_place
from tests.making import record_line, write_pdf
from tests.running import run, run_json, start


@pytest.fixture
def place(hadoop):
    return f"hdfs://{new_place().path}/Grüße #1 a=b+50%"


@pytest.fixture
def archive(archive):
    for name in ("alpha", "beta"):
        write_pdf(archive / f"{name}.pdf", f"{name} words")
    return archive


def test_extract_and_index_follow_the_archive_through_hdfs(archive, place, server, index, documents):
    assert run_json("extract", archive, place)["read"] == 2
    run("index", place, "--index", index)
    assert len(documents(index)) == 2
    before = open_store(place).listing()
    assert run_json("extract", archive, place + "/")["read"] == 0
    assert open_store(place).listing() == before
    (archive / "beta.pdf").rename(archive / "gamma.pdf")
    run("extract", archive, place)
    run("index", place, "--index", index)
    texts = {document["name"]: document["text"] for document in documents(index).values()}
    assert texts == {"alpha.pdf": "alpha words", "gamma.pdf": "beta words"}


def test_ingest_keeps_its_records_in_hdfs(archive, place, server, index, documents):
    run("ingest", archive, "--records", place, "--index", index)
    assert len(documents(index)) == 2
    assert open_store(place).entry("_SUCCESS")


def test_plain_records_go_to_one_file_and_from_there_to_the_index(archive, place, server, index):
    run("extract", archive, f"{place}/all.tsv", "--plain")
    assert list(open_store(place).listing()) == ["all.tsv"]
    assert run_json("index", f"{place}/all.tsv", "--index", index)["sent"] == 2


def test_a_gzipped_file_is_indexed(place, server, index, documents):
    open_store(place).write_bytes("r.gz", gzip.compress(record_line("/a") + record_line("/b")))
    run("index", f"{place}/r.gz", "--index", index)
    assert set(documents(index)) == {"/a", "/b"}


def test_a_wrong_address_is_one_message(archive, place):
    with dead_address() as dead:
        assert f"{dead} does not answer" in run("extract", archive, place, "--webhdfs", dead, code=3).stderr


def test_ctrl_c_ends_a_run_whose_hdfs_hangs_and_the_next_run_finishes(archive, place, hadoop):
    hanging, over = threading.Event(), threading.Event()

    def hang_from_the_first_part_on(request):
        if hanging.is_set() or (request.asks("CREATE", datanode=True) and "_staged" in request.url):
            hanging.set()
            over.wait()
            return HANG_UP
        return None

    with (
        gateway(hadoop, hang_from_the_first_part_on) as url,
        start("extract", archive, place, "--webhdfs", url) as process,
    ):
        try:
            assert hanging.wait(120)
            process.send_signal(signal.SIGINT)
            assert process.wait(30) == 130
        finally:
            process.kill()
            over.set()
    assert open_store(place).listing("_lock")
    assert run_json("extract", archive, place)["read"] == 2
