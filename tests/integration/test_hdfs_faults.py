"""Faults between docbarge and a real HDFS, most of them made by a gateway."""

import json
import random
import socket
import threading
from contextlib import contextmanager
from dataclasses import replace

import pytest

from docbarge.errors import DocbargeError, UsageError
from docbarge.storage.hdfs.namenodes import Timing
from docbarge.storage.hdfs.store import open_hdfs
from docbarge.storage.store import Entry
from tests.integration.webhdfs import HANG_UP, Reply, dead_address, gateway, new_place, serving

CONTENT = random.Random(0).randbytes(300_000)
IMPATIENT = Timing(retry_seconds=0.2, first_retry_seconds=0.2)
# A test that waits on this runs into its timeout.
ENDLESS = Timing(retry_seconds=1e9)


@pytest.fixture
def store(hadoop):
    return new_place()


@pytest.fixture
def through(store, hadoop):
    """The same place, with `fault` answering the first `times` requests of one kind."""

    @contextmanager
    def faulty(op, fault, *, datanode=False, times=1, timing=ENDLESS):
        met = []

        def decide(request):
            if request.asks(op, datanode=datanode) and len(met) < times:
                met.append(request)
                return fault(request)
            return None

        with gateway(hadoop, decide) as url:
            yield open_hdfs(store.place, url, timing)
        assert met, "the fault never came up"

    return faulty


def remote(exception, message):
    return Reply(403, json.dumps({"RemoteException": {"exception": exception, "message": message}}).encode())


def answer_lost(request):
    request.forward()
    return HANG_UP


def half_uploaded(request):
    return request.forward(body=request.body[: len(request.body) // 2])


def broken_off(request):
    whole = request.forward()
    return replace(whole, body=whole.body[:100_000], length=len(whole.body))


def ended_early(request):
    return replace(broken_off(request), length=None)


@pytest.mark.parametrize("fault", [lambda _: HANG_UP, lambda _: Reply(503), answer_lost, half_uploaded])
def test_a_failed_upload_is_made_again_and_leaves_no_draft(store, through, fault):
    with through("CREATE", fault, datanode=True, times=2) as faulty:
        faulty.write_bytes("a", CONTENT)
    assert list(store.listing()) == ["a"]
    assert store.read_bytes("a") == CONTENT


def test_an_upload_that_keeps_ending_early_replaces_nothing(store, through):
    store.write_bytes("a", b"old")
    with (
        through("CREATE", half_uploaded, datanode=True, times=99, timing=IMPATIENT) as faulty,
        pytest.raises(DocbargeError, match="only 150000 of 300000 bytes arrived"),
    ):
        faulty.write_bytes("a", CONTENT)
    assert store.listing() == {"a": Entry(3, False)}


@pytest.mark.parametrize("fault", [broken_off, ended_early])
def test_a_broken_read_goes_on_at_its_offset(store, through, fault):
    store.write_bytes("a", CONTENT)
    with through("OPEN", fault, datanode=True, times=99) as faulty:
        assert faulty.read_bytes("a") == CONTENT


def test_a_read_that_cannot_go_on_is_no_end_of_file(store, through):
    store.write_bytes("a", CONTENT)

    def only_the_start(request):
        return ended_early(request) if request.parameter("offset") == "0" else Reply(200)

    with (
        through("OPEN", only_the_start, datanode=True, times=99, timing=IMPATIENT) as faulty,
        pytest.raises(DocbargeError, match=r"cannot read .*/a: the datanode .* broke off.*hdfs fsck"),
    ):
        faulty.read_bytes("a")


def test_a_read_never_joins_two_versions_of_a_file(store, through):
    store.write_bytes("a", CONTENT)
    with through("OPEN", broken_off, datanode=True) as faulty, faulty.open("a") as file:
        store.write_bytes("a", CONTENT[::-1])
        with pytest.raises(DocbargeError, match="changed while it was being read"):
            file.read()


def test_a_file_replaced_as_it_is_opened_is_read_whole(store, through):
    store.write_bytes("a", b"short")
    with through("OPEN", lambda _: store.write_bytes("a", CONTENT)) as faulty:
        assert faulty.read_bytes("a") == CONTENT


def test_a_rename_that_timed_out_but_happened_counts(store, through):
    store.write_bytes("a", b"1")
    over = threading.Event()

    def too_late(request):
        request.forward()
        over.wait()
        return HANG_UP

    with through("RENAME", too_late, timing=Timing(read=2)) as faulty:
        faulty.rename("a", "b")
        over.set()
    assert list(store.listing()) == ["b"]


def test_a_write_whose_last_answer_is_lost_counts(store, through):
    with through("RENAME", answer_lost) as faulty:
        faulty.write_bytes("a", b"1")
    assert store.listing() == {"a": Entry(1, False)}


def test_a_gateway_that_cannot_overwrite_still_replaces(store, through):
    store.write_bytes("a", b"old")

    def plain_rename(request):
        return request.forward(url=request.url.replace("renameoptions=OVERWRITE", ""))

    with through("RENAME", plain_rename, times=99) as faulty:
        faulty.write_bytes("a", b"new")
    assert (list(store.listing()), store.read_bytes("a")) == (["a"], b"new")


@pytest.mark.parametrize(
    "reply",
    [
        remote("StandbyException", "Operation category WRITE is not supported in state standby"),
        remote("SafeModeException", "Name node is in safe mode. It will be turned off automatically soon."),
        remote("RetriableException", "NameNode still not started"),
        Reply(502, b"<html>"),
        HANG_UP,
    ],
)
def test_a_namenode_that_restarts_is_waited_for(store, through, reply):
    with through("MKDIRS", lambda _: reply, times=2) as faulty:
        faulty.write_bytes("a", b"1")
    assert store.read_bytes("a") == b"1"


def test_dead_and_standby_namenodes_are_passed_over_and_then_left_alone(store, hadoop):
    asked = []

    def standing_by(*request):
        asked.append(request)
        return remote("StandbyException", "")

    with dead_address() as dead, serving(standing_by) as standby:
        several = open_hdfs(store.place, f"{dead},{standby},{hadoop.webhdfs_url}")
        several.write_bytes("a", b"1")
    assert (several.place, store.read_bytes("a"), len(asked)) == (store.place, b"1", 1)


def test_with_no_active_namenode_each_is_named():
    with dead_address() as dead, serving(lambda *_: remote("StandbyException", "")) as standby:
        store = open_hdfs("hdfs://service/x", f"{dead},{standby}", IMPATIENT)
        with pytest.raises(DocbargeError, match=f"{dead} does not answer .*; {standby} is a standby"):
            store.entry()


def test_a_wrong_address_is_not_waited_for():
    with dead_address() as dead, pytest.raises(DocbargeError, match="Connection refused"):
        open_hdfs("hdfs://service/x", dead, Timing(retry_seconds=1e9, first_retry_seconds=1e9)).entry()


@pytest.mark.parametrize(
    "reply",
    [Reply(404), Reply(404, b"{}"), Reply(200, b"<html>"), Reply(200, b"[]"), Reply(302, b"", "/login")],
)
def test_another_kind_of_server_is_named(reply):
    with serving(lambda *_: reply) as url, pytest.raises(UsageError, match=f"{url} is not WebHDFS"):
        open_hdfs("hdfs://service/x", url).entry()


def test_a_host_that_is_not_loopback_is_reached_through_the_proxy(monkeypatch):
    asked = []

    def proxy(method, url, body):
        asked.append(url)
        return remote("FileNotFoundException", "")

    with serving(proxy) as url:
        monkeypatch.setenv("http_proxy", url)
        monkeypatch.setenv("no_proxy", "other.invalid")
        assert open_hdfs("webhdfs://nn.invalid:9870/x").entry() is None
    assert asked[0].startswith("http://nn.invalid:9870/webhdfs/v1/x?")


def test_a_datanode_that_does_not_resolve_is_named_and_its_token_is_not(store, through, monkeypatch):
    store.write_bytes("a", b"1")
    resolve = socket.getaddrinfo

    def resolve_known(host, *rest):
        if host == "dn2.invalid":
            raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")
        return resolve(host, *rest)

    monkeypatch.setattr(socket, "getaddrinfo", resolve_known)
    monkeypatch.setenv("no_proxy", "*")
    moved = Reply(307, location="http://dn2.invalid:9864/webhdfs/v1/a?delegation=SECRET")
    for op, use in {
        "OPEN": lambda s: s.read_bytes("a"),
        "CREATE": lambda s: s.write_bytes("a", b"2"),
    }.items():
        with (
            through(op, lambda _: moved, times=99, timing=replace(ENDLESS, first_retry_seconds=1)) as faulty,
            pytest.raises(
                DocbargeError, match=r"datanode http://dn2\.invalid:9864 does not resolve"
            ) as failed,
        ):
            use(faulty)
        assert "SECRET" not in str(failed.value)


def test_a_router_that_cannot_list_in_pages_is_asked_for_the_whole_listing(store, hadoop):
    store.write_bytes("a", b"1")
    error = {"exception": "UnsupportedOperationException", "message": "LISTSTATUS_BATCH is not supported"}
    refusal = Reply(400, json.dumps({"RemoteException": error}).encode())
    with gateway(hadoop, lambda request: refusal if request.asks("LISTSTATUS_BATCH") else None) as url:
        assert list(open_hdfs(store.place, url).listing()) == ["a"]
