"""A real node set up like a user's own: TLS, roles, API keys and tight limits."""

import io
import json
import os
import re
import shutil
import subprocess
import sys
import threading
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import pytest
import trustme

from docbarge.elastic import bulk
from docbarge.elastic.destination import Destination
from docbarge.index.engines import credentials
from docbarge.index.engines.connector import OWN_JAR, connector_jar
from docbarge.pipeline.connect import connect
from docbarge.pipeline.load import index_records
from docbarge.report import Progress, Reporter
from docbarge.sandbox import cluster
from docbarge.submit.spark import Spark
from tests.making import record_line, write_pdf
from tests.programs import require
from tests.running import CHECKOUT, run, run_json

OVER_LENGTH = record_line("/over-length", author="word " * 600_000)
LINES = b"".join(b"/%d\tx\t%b\n" % (number, b"word " * 4000) for number in range(200))


@dataclass
class OwnCluster:
    home: Path
    ca: trustme.CA

    def start(self):
        certificate = self.ca.issue_cert("127.0.0.1")
        files = {"key.pem": certificate.private_key_pem, "cert.pem": certificate.cert_chain_pems[0]}
        settings = {
            "xpack.security.http.ssl.enabled": "true",
            "xpack.security.http.ssl.key": "key.pem",
            "xpack.security.http.ssl.certificate": "cert.pem",
            "http.max_content_length": "2mb",
            "indexing_pressure.memory.limit": "1mb",
        }
        files = {name: blob.bytes() for name, blob in files.items()}
        return cluster.start(self.home, settings=settings, files=files, heap="512m")


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    require("java")
    own = OwnCluster(tmp_path_factory.mktemp("own"), trustme.CA())
    own.ca.cert_pem.write_to_path(own.home / "ca.pem")
    yield own
    cluster.stop(own.home, purge=True)


@pytest.fixture
def server(own, monkeypatch):
    for name, value in cluster.environment(own.start()).items():
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("DOCBARGE_ES_CA_CERT", str(own.home / "ca.pem"))
    return connect()


@pytest.fixture(params=["password", "API key"])
def legal(request, server):
    """The variables of someone who has only the role that the guide gives."""
    guide = (CHECKOUT / "docs/own-cluster.md").read_text()
    role = json.loads(re.search(r"PUT /_security/role/\S+\n(.*?)```", guide, re.DOTALL)[1])
    assert ("cluster" in role, role["indices"][0]["names"]) == (False, ["legal-*"])
    if request.param == "API key":
        key = server.request("POST", "/_security/api_key", {"name": "k", "role_descriptors": {"legal": role}})
        return {"DOCBARGE_ES_API_KEY": key["encoded"], "DOCBARGE_ES_USER": "", "DOCBARGE_ES_PASSWORD": ""}
    server.request("PUT", "/_security/role/legal", role)
    server.request("PUT", "/_security/user/clerk", {"password": "pass wörd:1", "roles": ["legal"]})
    return {"DOCBARGE_ES_USER": "clerk", "DOCBARGE_ES_PASSWORD": "pass wörd:1"}


@pytest.mark.matrix
def test_privileges_on_some_indices_are_enough_for_every_command(legal, archive, index):
    for name in "ab":
        write_pdf(archive / f"{name}.pdf", "python")
    name = f"legal-{index}"
    run("ingest", archive, "--index", name, env=legal)
    (archive / "b.pdf").unlink()
    assert run_json("ingest", archive, "--index", name, env=legal)["index"]["deleted"] == 1
    run("ingest", archive, "--index", name, "--rebuild", "--language", "english", env=legal)
    run("verify", archive, "--index", name, "--deep", env=legal)
    assert run_json("search", "python", "--index", name, env=legal)["total"] == 1
    (found,) = [one for one in run_json("status", env=legal)["indices"] if one["name"] == name]
    assert (found["documents"], found["shards"][0]["state"], found["bytes"] > 0) == (1, "STARTED", True)
    assert run_json("forget", archive, "--index", name, env=legal)["deleted"] == 1
    assert "a privilege is missing" in run("ingest", archive, "--index", index, env=legal, code=2).stderr


def test_a_wrong_password_certificate_or_scheme_is_named(server, tmp_path):
    def error(code=2, **variables):
        return run("status", env={f"DOCBARGE_ES_{k}": v for k, v in variables.items()}, code=code).stderr

    url = server.target.address
    trustme.CA().cert_pem.write_to_path(tmp_path / "other.pem")
    assert "did not accept the credentials" in error(PASSWORD="wrong")
    assert "did not accept the credentials" in error(API_KEY="no:key")
    assert "is not trusted" in error(CA_CERT="")
    assert "is not trusted" in error(CA_CERT=str(tmp_path / "other.pem"))
    assert "mismatch" in error(URL=url.replace("127.0.0.1", "localhost"))
    assert "may expect https://" in error(3, URL=url.replace("https", "http"))


def test_bulks_over_the_servers_limits_are_split_and_a_document_over_them_is_named(index, documents):
    large = record_line("/over-pressure", author="word " * 300_000) + OVER_LENGTH
    summary = index_records(io.BytesIO(LINES + large), Destination(index))
    assert (summary.sent, summary.stragglers, len(documents(index))) == (200, 0, 200)
    assert [(refused.path, refused.reason[:9]) for refused in summary.refusals] == [
        ("/over-pressure", "too large"),
        ("/over-length", "too large"),
    ]


def test_a_full_disk_stops_the_run_and_is_named(server, index):
    def watermarks(value):
        names = (f"cluster.routing.allocation.disk.watermark.{n}" for n in ("low", "high", "flood_stage"))
        server.request("PUT", "/_cluster/settings", {"persistent": dict.fromkeys(names, value)})

    run("index", "-", "--index", index, stdin=b"/a\tb\tc\n")
    watermarks("900tb")
    try:
        # The node sets this itself at its next look at the disk, which may be half a minute away.
        server.request("PUT", f"/{index}/_settings", {"index.blocks.read_only_allow_delete": True})
        assert "Its disk is full" in run("index", "-", "--index", index, stdin=b"/d\te\tf\n", code=3).stderr
    finally:
        watermarks(None)


@pytest.mark.matrix
def test_a_restart_in_mid_run_loses_nothing(own, index, documents, monkeypatch):
    monkeypatch.setattr(bulk, "BULK_DOCUMENTS", 5)
    restart = threading.Thread(target=own.start)

    class Restarting(Reporter, Progress):
        @contextmanager
        def step(self, name, *_):
            yield self if name == "Indexing" else Progress()

        def advance(self, *_, **__):
            if restart.ident is None:
                cluster.stop(own.home)
                restart.start()

    summary = index_records(io.BytesIO(LINES), Destination(index), reporter=Restarting())
    restart.join()
    assert (summary.sent, summary.refused, len(documents(index))) == (200, 0, 200)


def test_a_job_is_not_submitted_without_its_privileges(legal, index):
    def error(name, **variables):
        arguments = ["index", "-", "-r", "spark", "--index", name]
        return run(*arguments, stdin=b"/a\tb\tc\n", env=legal | variables, code=2).stderr

    assert "needs the cluster privilege `monitor`" in error(f"legal-{index}")
    assert "a privilege is missing" in error(index)
    assert "did not accept" in error(index, DOCBARGE_ES_API_KEY="no:key")
    assert not Path(os.environ["DOCBARGE_HOME"], "logs").exists()


@pytest.mark.matrix
@pytest.mark.parametrize("runner", ["spark", "hadoop"])
def test_a_job_works_with_an_api_key_a_ca_file_and_the_servers_limits(server, request, index, runner):
    if runner == "hadoop":
        request.getfixturevalue("hadoop")
    role = {
        "cluster": ["monitor"],
        "indices": [{"names": [f"{index}*"], "privileges": ["manage", "read", "write"]}],
    }
    key = server.request("POST", "/_security/api_key", {"name": "k", "role_descriptors": {"job": role}})
    lines = LINES + OVER_LENGTH
    variables = {"DOCBARGE_ES_API_KEY": key["encoded"], "DOCBARGE_ES_PASSWORD": ""}
    summary = run_json("index", "-", "-r", runner, "--index", index, stdin=lines, env=variables, code=1)
    assert (summary["sent"], summary["stragglers"], summary["refused"]) == (200, 0, 1)
    log = Path(summary["job"]["log"]).read_text()
    assert key["encoded"] not in log
    assert "word word" not in log


@pytest.mark.matrix
def test_sparks_connector_refuses_a_certificate_for_another_host(server, index, tmp_path):
    """The job is started as the driver starts it, since the driver itself would refuse that name."""
    index_records(io.BytesIO(record_line("/a")), index)
    (file := tmp_path / "records.tsv").write_bytes(record_line("/b"))
    target = replace(server.target, urls=(server.target.urls[0].replace("127.0.0.1", "localhost"),))
    script = shutil.copy(OWN_JAR.with_name("spark_script.py"), tmp_path)
    options = ["--jars", f"{connector_jar('2.13')},{OWN_JAR}", "--conf", "spark.ui.enabled=false"]
    variables = {credentials.VARIABLE: credentials.pack(target), "SPARK_LOCAL_IP": "127.0.0.1"}
    done = subprocess.run(
        [(spark := Spark.find()).submit, *options, script, "--target", "env", "--index", index, file],
        env={**spark.environment, **variables, "PYSPARK_PYTHON": sys.executable},
        capture_output=True,
        text=True,
        timeout=200,
    )
    assert done.returncode
    assert re.search("No (subject alternative DNS )?name matching localhost", done.stdout + done.stderr)
