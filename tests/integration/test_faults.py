"""A server that misbehaves."""

import io
import itertools
import json
import os
import re
import signal
import socket
import threading

import pytest

from docbarge.elastic import bulk
from docbarge.elastic.destination import Destination
from docbarge.elastic.server import Server
from docbarge.elastic.target import Target
from docbarge.errors import DocbargeError
from docbarge.folder.deletions import DeletionLimit
from docbarge.index.driver import sync_index
from docbarge.index.inputs import open_input
from docbarge.pipeline.load import index_records
from docbarge.report import SILENT
from tests.gateway import ELASTIC, RESET, gateway
from tests.making import record_line
from tests.running import run, run_json, start

pytestmark = pytest.mark.usefixtures("server")
LINES = b"".join(b"/%d\tx\twords\n" % number for number in range(100))
REJECTED = {"status": 429, "error": {"type": "es_rejected_execution_exception", "reason": "queue is full"}}


@pytest.fixture
def load(node, index, monkeypatch):
    monkeypatch.setattr(bulk, "BULK_DOCUMENTS", 10)

    def through(decide, lines=LINES):
        with gateway(node.url, decide) as url:
            return index_records(io.BytesIO(lines), Destination(index), url=url)

    return through


@pytest.mark.parametrize(
    "fault",
    [
        lambda request: (429, ELASTIC, json.dumps(REJECTED).encode()),
        lambda request: (502, {}, b"<html>Bad gateway</html>"),
        lambda request: (503, {}, b""),
        lambda request: (408, {}, b""),
        lambda request: (500, {}, b"<html>Internal error</html>"),
        lambda request: (524, {}, b""),
        lambda request: RESET,
        lambda request: request.forward() and RESET,
        lambda request: request.answer_items(lambda action: b'7"' in action, REJECTED),
    ],
    ids=["429", "502", "503", "408", "a proxy's 500", "524", "reset", "reply lost", "429 on items"],
)
def test_a_passing_fault_loses_and_doubles_nothing(load, index, documents, fault):
    turns = itertools.cycle([True, False])
    summary = load(lambda request: fault(request) if request.is_bulk and next(turns) else None)
    assert (summary.sent, summary.stragglers, summary.refused, len(documents(index))) == (100, 0, 0, 100)


def test_bulks_are_bounded_by_count_and_bytes(load, monkeypatch):
    monkeypatch.setattr(bulk, "BULK_BYTES", 5000)
    bodies = []
    large = b"".join(b"/large%d\tx\t%b\n" % (number, b"word " * 400) for number in range(10))
    assert load(lambda request: bodies.append(request.body * request.is_bulk), LINES + large).sent == 110
    assert max(map(len, bodies)) <= 5000
    assert max(body.count(b"\n") for body in bodies) == 2 * 10


def test_a_proxys_limit_on_size_is_learnt(load, monkeypatch):
    monkeypatch.setattr(bulk, "BULK_DOCUMENTS", 2000)
    monkeypatch.setattr(bulk, "BULK_BYTES", 50_000)
    refused = []

    def limit(request):
        if request.is_bulk and len(request.body) > 10_000:
            refused.append(request)
            return 413, {}, b""
        return None

    assert load(limit, b"".join(b"/%d\tx\twords\n" % number for number in range(4000))).sent == 4000
    assert len(refused) < 40  # seven for each of over twenty bulks, if nothing were learnt


def test_a_firewalls_refusal_is_not_taken_for_a_missing_privilege(load):
    with pytest.raises(DocbargeError, match="a proxy or firewall"):
        load(lambda request: request.is_bulk and (403, {}, b"<html>Blocked</html>"))


def test_a_key_that_is_revoked_stops_the_next_request_at_once(server, node):
    key, asked = server.request("POST", "/_security/api_key", {"name": "brief"}), []
    with gateway(node.url, asked.append) as url:
        brief = Server(Target((url,), api_key=key["encoded"]))
        brief.request("GET", "/_cluster/health")
        server.request("DELETE", "/_security/api_key", {"ids": [key["id"]]})
        with pytest.raises(DocbargeError, match="did not accept the credentials"):
            brief.request("GET", "/_cluster/health")
    assert len(asked) == 3


def test_a_reset_that_means_too_large_splits_the_batch_and_names_the_document(load):
    lines = b"/huge\tx\t%b\n" % (b"word " * 2000) + LINES
    summary = load(lambda request: RESET if request.is_bulk and len(request.body) > 8000 else None, lines)
    assert summary.sent == 100
    assert [(refused.path, refused.reason[:9]) for refused in summary.refusals] == [("/huge/x", "too large")]


@pytest.mark.parametrize(("losses", "stragglers", "missing"), [(1, 1, 0), (2, 0, 1)])
def test_the_driver_notices_a_document_that_was_accepted_but_lost(load, losses, stragglers, missing):
    seen = itertools.count()

    def lose(action):
        return b'"/42"' in action and next(seen) < losses

    summary = load(lambda request: request.is_bulk and request.answer_items(lose, {"status": 201}))
    assert (summary.sent, summary.stragglers, summary.missing) == (99, stragglers, missing)
    assert summary.clean() == (not missing)


def test_an_index_deleted_in_mid_run_is_not_made_again_without_its_mapping(server, load, index):
    once = threading.Lock()

    def delete(request):
        if request.is_bulk and once.acquire(blocking=False):
            server.request("DELETE", f"/{index}-000001")

    with pytest.raises(DocbargeError, match="index_not_found"):
        load(delete)
    assert server.request("GET", f"/{index}*") == {}


def test_a_server_that_stays_overloaded_ends_the_run(node):
    with gateway(node.url, lambda request: (429, ELASTIC, json.dumps(REJECTED).encode())) as url:
        impatient = Server(Target((url,)), retry_seconds=0.3)
        with pytest.raises(DocbargeError, match=r"kept failing .*queue is full"):
            impatient.request("GET", "/a")


def test_a_document_that_alone_stays_overloading_is_named(node, index):
    """A circuit breaker names no limit that a document could be held against."""
    tripped = json.dumps(
        {"error": {"type": "circuit_breaking_exception", "reason": "Data too large"}}
    ).encode()
    lines = record_line("/heavy", author="word " * 1_200_000) + record_line("/light")
    with gateway(node.url, lambda request: len(request.body) > 5 << 20 and (429, ELASTIC, tripped)) as url:
        impatient = Server(Target((url,), node.user, node.password), retry_seconds=0.3)
        with open_input(io.BytesIO(lines)) as records:
            summary = sync_index(impatient, records, Destination(index), DeletionLimit(), SILENT)
    assert (summary.sent, [refused.path for refused in summary.refusals]) == (1, ["/heavy"])


def test_serverless_chooses_shards_and_hides_them(server, node, archive, index):
    """The gateway answers as the specification of Elastic Cloud Serverless says."""
    hidden = ("number_of_shards", "number_of_replicas", "auto_expand_replicas")

    def serverless(request):
        if re.search("/_stats|/_search_shards|/_cluster", request.path):
            return 410, ELASTIC, json.dumps({"error": {"type": "api_not_available_exception"}}).encode()
        if named := [f"index.{name}" for name in hidden if f'"{name}"'.encode() in request.body]:
            reason = f"Settings [{','.join(named)}] are not available when running in serverless mode"
            return (
                400,
                ELASTIC,
                json.dumps({"error": {"type": "illegal_argument", "reason": reason}}).encode(),
            )
        status, headers, body = request.forward()
        return status, headers, re.sub(rf'"({"|".join(hidden)})":"[^"]*",'.encode(), b"", body)

    (archive / "a.txt").write_text("words")
    with gateway(node.url, serverless) as url:
        there = {"DOCBARGE_ES_URL": url}
        run("ingest", archive, "--index", index, env=there)
        run("ingest", archive, "--index", index, "--rebuild", env=there)
        (found,) = run_json("status", "--index", index, env=there)["indices"]
        run("compare", index, index, env=there)
    assert (found["index"], found["documents"], found["bytes"], found["shards"]) == (
        f"{index}-000002",
        1,
        None,
        [],
    )


def test_a_dead_node_among_several_is_passed_over_and_one_alone_is_named(node, index):
    with socket.socket() as taken:
        taken.bind(("127.0.0.1", 0))
        dead = f"http://127.0.0.1:{taken.getsockname()[1]}"
        run("index", "-", "--index", index, "--es-url", f"{dead},{node.url}", stdin=LINES)
        said = run("index", "-", "--es-url", dead, stdin=LINES, code=3).stderr
    assert f"cannot reach {dead}: Connection refused" in said


OLD_OPENSEARCH = json.dumps({"version": {"distribution": "opensearch", "number": "1.3.20"}}).encode()


@pytest.mark.parametrize(
    ("decide", "message"),
    [
        (lambda r: (200, {}, OLD_OPENSEARCH) if r.path == "/" else (404, {}, b"{}"), "needs 2.19 or later"),
        (lambda r: (200, {}, b"<html>It works</html>"), "is not Elasticsearch"),
        (lambda r: (302, {"Location": "/login"}, b""), "redirects to /login"),
    ],
)
def test_another_kind_of_server_is_named(node, decide, message):
    with gateway(node.url, decide) as url:
        assert message in run("index", "-", "--es-url", url, stdin=LINES, code=2).stderr


def test_ctrl_c_does_not_wait_for_a_reply(node, index, tmp_path):
    (tmp_path / "in.tsv").write_bytes(LINES)
    asked, released = threading.Event(), threading.Event()

    def hang(request):
        if request.is_bulk:
            asked.set()
            released.wait(120)
            return RESET
        return None

    with (
        gateway(node.url, hang) as url,
        start("index", tmp_path / "in.tsv", "--index", index, "--es-url", url) as p,
    ):
        try:
            assert asked.wait(60)
            os.kill(p.pid, signal.SIGINT)
            assert b"Traceback" not in p.communicate(timeout=60)[1]
            assert p.returncode == 130
        finally:
            released.set()
