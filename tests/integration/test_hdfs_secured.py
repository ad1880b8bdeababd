"""Kerberos, HTTPS and failover, on real daemons."""

import importlib.util
import os
import pickle
import subprocess
import sys
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest

from docbarge.errors import UsageError
from docbarge.sandbox import cluster
from docbarge.storage.hdfs.client import Client
from docbarge.storage.places import hdfs_home, open_store
from tests.integration.secured_hdfs import secured_hdfs
from tests.making import write_pdf
from tests.programs import missing, require
from tests.running import run, run_json, wait_for

pytestmark = [pytest.mark.matrix, pytest.mark.timeout(600)]


@pytest.fixture(scope="module")
def daemons(sandbox_home, tmp_path_factory):
    require("krb5kdc")
    if not importlib.util.find_spec("requests_kerberos"):
        missing("the extra docbarge[kerberos]")
    with secured_hdfs(tmp_path_factory.mktemp("secured"), cluster.start_hadoop(sandbox_home)) as daemons:
        yield daemons


@pytest.fixture
def store(daemons, monkeypatch):
    for name, value in daemons.environment.items():
        monkeypatch.setenv(name, value)
    return open_store(f"hdfs:///test-{uuid.uuid4().hex[:10]} ü+%#=")


def test_records_belong_to_the_tickets_user_with_the_standby_listed_first(
    daemons, store, archive, monkeypatch
):
    monkeypatch.setenv("HADOOP_USER_NAME", "bob")
    write_pdf(archive / "a.pdf")
    assert [run_json("extract", archive, store.place)["read"] for _ in range(2)] == [1, 0]
    assert daemons.owner_and_mode(f"{store.path}/_SUCCESS") == "alice 600"
    assert hdfs_home().place == "hdfs://secured/user/alice"


def test_kerberos_is_used_when_only_the_server_asks_for_it(daemons, store, monkeypatch, tmp_path):
    monkeypatch.setenv("HADOOP_CONF_DIR", str(tmp_path))
    direct = open_store(f"swebhdfs://localhost:{daemons.web['b']}{store.path}")
    direct.write_bytes("a", b"1")
    assert direct.read_bytes("a") == store.read_bytes("a") == b"1"


def test_a_missing_ticket_is_one_message(store, tmp_path):
    failed = run("index", store.place, code=2, env={"KRB5CCNAME": f"FILE:{tmp_path}/none"})
    assert "no valid Kerberos ticket" in failed.stderr
    assert "Run kinit" in failed.stderr


def test_a_missing_extra_is_named(store, monkeypatch):
    monkeypatch.setitem(sys.modules, "requests_kerberos", None)
    with pytest.raises(UsageError, match=r"docbarge\[kerberos\]"):
        store.entry()


def test_a_host_with_no_principal_is_named(daemons, store):
    with pytest.raises(UsageError, match=r"HTTP/127\.0\.0\.1.* not found in Kerberos database"):
        open_store(store.place, f"https://127.0.0.1:{daemons.web['b']}").entry()


def test_an_unknown_authority_is_not_trusted(store, monkeypatch):
    monkeypatch.delenv("DOCBARGE_HDFS_CA_CERT")
    with pytest.raises(UsageError, match=r"is not trusted.*DOCBARGE_HDFS_CA_CERT"):
        store.entry()


def test_a_certificate_for_another_host_is_not_trusted(daemons, store):
    with pytest.raises(UsageError, match=r"is not trusted.*mismatch"):
        open_store(f"swebhdfs://127.0.0.1:{daemons.web['b']}/").entry()


def test_a_ca_file_that_is_missing_is_named(store, monkeypatch, tmp_path):
    monkeypatch.setenv("DOCBARGE_HDFS_CA_CERT", str(tmp_path / "typo.pem"))
    with pytest.raises(UsageError, match=r"typo\.pem, which is not a readable PEM file"):
        store.entry()


def test_a_delegated_store_needs_no_ticket_and_lapses_with_its_run(daemons, store, monkeypatch, tmp_path):
    monkeypatch.setattr("docbarge.storage.hdfs.store.RENEW_SECONDS", 0.1)
    renewed, renew = [], Client.renew
    monkeypatch.setattr(Client, "renew", lambda client, token: renewed.append(renew(client, token)))
    script = (
        "import pickle, sys; s = pickle.load(sys.stdin.buffer); s.write_bytes('a', b'1'); s.read_bytes('a')"
    )

    def as_task(packed):
        bare = {"KRB5CCNAME": f"FILE:{tmp_path}/none"}
        return subprocess.run([sys.executable, "-c", script], input=packed, env=bare, capture_output=True)

    with store.delegated() as lent:
        assert as_task(packed := pickle.dumps(lent)).returncode == 0
        wait_for(lambda: renewed)
    assert daemons.owner_and_mode(f"{store.path}/a") == "alice 600"
    assert b"token" in as_task(packed).stderr


def test_executors_read_and_write_with_the_token_alone(store, archive, tmp_path):
    store.write_bytes("archive/a.pdf", write_pdf(archive / "a.pdf").read_bytes())
    # A local Spark's tasks would inherit the ticket.
    python = tmp_path / "python"
    python.write_text(f'#!/bin/sh\nKRB5CCNAME=FILE:{tmp_path}/none exec {sys.executable} "$@"\n')
    python.chmod(0o755)
    places = store.locate("archive"), store.locate("records")
    renewer = "--", "--conf", "spark.hadoop.yarn.resourcemanager.principal=alice"  # as yarn-site.xml would
    java = {"SPARK_SUBMIT_OPTS": f"-Djava.security.krb5.conf={os.environ['KRB5_CONFIG']}"}
    said = run("extract", *places, "-r", "spark", "--python-bin", python, *renewer, env=java).stdout
    assert "by status: 1 ok" in said


# This one comes last, since it leaves a namenode dead.
def test_a_run_keeps_its_lock_and_goes_on_when_the_active_namenode_dies(daemons, store):
    with store.lock(), ThreadPoolExecutor(1) as pool:
        store.write_bytes("before", b"1")
        daemons.kill("b")
        during = pool.submit(store.write_bytes, "during", b"2")
        daemons.activate("a")
        during.result()
    dead_first = open_store(store.place, ",".join(f"https://localhost:{daemons.web[name]}" for name in "ba"))
    assert dead_first.place == store.place
    assert {name: dead_first.read_bytes(name) for name in store.listing()} == {"before": b"1", "during": b"2"}
