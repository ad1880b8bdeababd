"""Three real nodes. The tests share them, and each leaves the next one's start to repair what it broke."""

import json
import os
import signal

import pytest

from docbarge.elastic.reader import IndexReader
from docbarge.pipeline.connect import connect
from docbarge.sandbox import cluster
from tests.making import record_line
from tests.programs import require
from tests.running import run, run_json, start, wait_for

pytestmark = [pytest.mark.matrix, pytest.mark.timeout(600)]

LINES = [record_line(f"/archive/{number}.pdf", f"word{number}") for number in range(16_000)]


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """Grown from a single node that runs, and has an index."""
    require("java")
    home = tmp_path_factory.mktemp("three")
    try:
        single = cluster.start(home, heap="512m")
        run("index", "-", "--index", "old", stdin=b"".join(LINES[:10]), env=cluster.environment(single))
        cluster.start(home, heap="512m", nodes=3)
        yield home
    finally:
        cluster.stop(home, purge=True)


@pytest.fixture
def node(home, monkeypatch):
    monkeypatch.setenv("DOCBARGE_HOME", str(home))
    monkeypatch.setenv("DOCBARGE_SANDBOX_HEAP", "512m")
    return cluster.start()


@pytest.fixture
def server(node):
    return connect()


def master(server):
    return server.request("GET", "/_cat/master?format=json")[0]["node"]


def coordinated(server):
    """The bytes of bulks that each node has taken from clients."""
    nodes = server.request("GET", "/_nodes/stats/indexing_pressure")["nodes"].values()
    return {n["name"]: n["indexing_pressure"]["memory"]["total"]["coordinating_in_bytes"] for n in nodes}


def test_one_node_grows_to_one_cluster_of_three_with_its_indices(node, server, documents):
    assert len(documents("old")) == 10
    nodes = server.request("GET", "/_nodes/http,transport")["nodes"].values()
    assert {f"http://{n['http']['publish_address']}" for n in nodes} == set(node.urls)
    assert {a.partition(":")[0] for n in nodes for a in n["transport"]["bound_address"]} == {"127.0.0.1"}
    assert run_json("cluster", "env")["DOCBARGE_ES_URL"].split(",") == list(node.urls)
    assert [shown["url"] for shown in run_json("cluster", "status")["nodes"]] == list(node.urls)
    assert len(node.urls) == 3
    assert "--purge" in run("cluster", "start", "--nodes", 1, code=2).stderr


def test_bulks_are_spread_over_the_nodes(server, index):
    before = coordinated(server)
    run("index", "-", "--index", index, stdin=b"".join(LINES))
    taken = [total - before[name] for name, total in coordinated(server).items()]
    assert len(taken) == 3
    assert min(taken) > sum(taken) / 10


@pytest.mark.parametrize("is_master", [True, False], ids=["master", "other"])
def test_indexing_goes_on_when_a_node_is_killed(node, server, index, documents, tmp_path, is_master):
    run("index", "-", "--index", index, "--shards", 3, stdin=LINES[0])
    server.request("GET", f"/_cluster/health/{index}?wait_for_status=green&timeout=60s")
    victim = next(member for member in node.members if (member.name == master(server)) == is_master)
    (tmp_path / "records.tsv").write_bytes(b"".join(LINES))

    def indexed():
        stats = server.request("GET", f"/{index}/_stats/indexing")
        return stats["_all"]["primaries"]["indexing"]["index_total"]

    with start("index", tmp_path / "records.tsv", "--index", index, "--json") as process:
        try:
            wait_for(lambda: indexed() > 1)
            process.send_signal(signal.SIGSTOP)  # so that it cannot finish before the kill
            assert indexed() < len(LINES)
            os.kill(victim.pid, signal.SIGKILL)
            process.send_signal(signal.SIGCONT)
            output, errors = process.communicate(timeout=240)
        finally:
            process.kill()
    assert process.returncode == 0, errors
    assert json.loads(output)["records"] == len(documents(index)) == len(LINES)

    assert "/archive/77.pdf" in run("search", "word77", "--index", index).stdout
    assert f"has died: {victim.name}." in run("cluster", "status").stderr
    restarted = run_json("cluster", "start")["nodes"]
    assert tuple(shown["url"] for shown in restarted) == node.urls
    assert {member.pid for member in node.members} - {shown["pid"] for shown in restarted} == {victim.pid}


def test_a_scan_goes_on_from_the_replicas_when_it_loses_a_node(node, server, index):
    run("index", "-", "--index", index, "--shards", 6, stdin=b"".join(LINES[:300]))
    server.request("GET", f"/_cluster/health/{index}?wait_for_status=green&timeout=60s")
    victim = next(member for member in node.members if member.name != master(server))
    pages = IndexReader(server, index).scan(
        {"size": 50, "_source": False},
    )
    found = {hit["_id"] for hit in next(pages)}
    os.kill(victim.pid, signal.SIGKILL)
    wait_for(lambda: len(server.request("GET", "/_cat/nodes?format=json")) == 2)
    assert len(found | {hit["_id"] for hits in pages for hit in hits}) == 300


def test_after_a_stop_a_plain_start_brings_all_three_back(node, documents):
    assert cluster.stop()
    assert cluster.running() is None
    assert cluster.start().urls == node.urls
    assert len(documents("old")) == 10
