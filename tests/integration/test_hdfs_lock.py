"""One writer at a time, on a real HDFS."""

import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from docbarge.errors import DocbargeError
from docbarge.storage.hdfs.namenodes import Timing
from docbarge.storage.hdfs.store import open_hdfs
from docbarge.storage.places import open_store
from tests.integration.webhdfs import as_superuser, gateway, new_place, status
from tests.running import wait_for

LONG_AGO = 1000


@pytest.fixture
def store(hadoop):
    store = new_place()
    store.make_private()
    return store


def age_the_claim(hadoop, store):
    [name] = store.listing("_lock")
    claim = f"{store.path}/_lock/{name}"
    as_superuser(hadoop, "PUT", claim, "SETTIMES", modificationtime=LONG_AGO)
    return claim


def assert_refused(store, holder):
    with (
        pytest.raises(DocbargeError, match=f"another run is writing .*{holder}"),
        open_store(store.place).lock(),
    ):
        pass


def test_a_second_run_is_refused_until_the_first_ends(store):
    with store.lock():
        assert_refused(store, f"process {os.getpid()}")
        store.write_bytes("a", b"1")
    with open_store(store.place).lock():
        pass
    assert list(store.listing()) == ["a"]


def test_of_runs_that_find_a_dead_lock_together_exactly_one_wins(store, hadoop):
    store.below("_lock/far_1_ab_cd").make_private()
    age_the_claim(hadoop, store)
    together = threading.Barrier(6, timeout=60)

    def contend(_):
        with ExitStack() as stack:
            together.wait()
            try:
                stack.enter_context(open_store(store.place).lock())
            except DocbargeError:
                return False
            finally:
                together.wait()
            return True

    with ThreadPoolExecutor(6) as pool:
        assert sum(pool.map(contend, range(6))) == 1


def test_a_run_that_died_on_this_host_does_not_block(store):
    code = "import os, sys, docbarge.storage.places as p\nwith p.open_store(sys.argv[1]).lock(): os._exit(0)"
    subprocess.run([sys.executable, "-c", code, store.place], check=True, timeout=60)
    assert store.listing("_lock")
    with open_hdfs(store.place, timing=Timing(stale=1e9)).lock():
        pass
    assert store.listing() == {}


def test_another_hosts_run_blocks_until_its_heartbeat_is_stale(store, hadoop, monkeypatch):
    store.below("_lock/far_999999999_ab_cd").make_private()
    with monkeypatch.context() as wrong_clock:
        wrong_clock.setattr("time.time", lambda: 1e10)
        assert_refused(store, "process 999999999 on far")
    age_the_claim(hadoop, store)
    with store.lock():
        store.write_bytes("a", b"1")


def test_the_heartbeat_keeps_a_long_runs_lock_fresh(store, hadoop):
    with open_hdfs(store.place, timing=Timing(heartbeat=0.05)).lock():
        claim = age_the_claim(hadoop, store)
        wait_for(lambda: status(hadoop, claim)["modificationTime"] > LONG_AGO)
        assert_refused(store, "process")


def test_a_run_that_slept_through_the_loss_of_its_lock_changes_nothing(store, hadoop):
    sleeper = open_hdfs(store.place, timing=Timing(heartbeat=3600))
    with ExitStack() as second:
        with sleeper.lock():
            age_the_claim(hadoop, store)
            second.enter_context(store.lock())
            store.write_bytes("a", b"second")
            for change in (
                lambda: sleeper.write_bytes("a", b"first"),
                lambda: sleeper.rename("a", "b"),
                lambda: sleeper.delete("a"),
            ):
                with pytest.raises(DocbargeError, match="has lost its lock"):
                    change()
        store.rename("a", "still-mine")
    assert store.read_bytes("still-mine") == b"second"


def test_a_late_replacement_in_two_steps_removes_nothing(store, hadoop):
    store.write_bytes("a", b"old")
    changes = []

    def cannot_overwrite(request):
        if not (request.asks("RENAME") or (changes and request.asks("DELETE"))):
            return None
        changes.append(request)
        if len(changes) == 2:  # the first was the refused rename
            age_the_claim(hadoop, store)
            with store.lock():
                for name in store.listing().keys() - {"_lock", "a"}:
                    store.delete(name)
                store.write_bytes("a", b"second")
        return request.forward(url=request.url.replace("renameoptions=OVERWRITE", ""))

    with gateway(hadoop, cannot_overwrite) as url:
        sleeper = open_hdfs(store.place, url, Timing(heartbeat=3600))
        with sleeper.lock(), pytest.raises(DocbargeError):
            sleeper.write_bytes("a", b"first")
        assert store.read_bytes("a") == b"second"
        with sleeper.lock():
            sleeper.write_bytes("a", b"third")
    assert (list(store.listing()), store.read_bytes("a")) == (["a"], b"third")


def test_a_lock_file_copied_from_a_disk_does_not_block(store):
    store.write_bytes("_lock", b"")
    with store.lock():
        assert_refused(store, "process")
