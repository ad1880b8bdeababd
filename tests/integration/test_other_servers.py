"""What is particular to OpenSearch and to Elasticsearch 9. The conformance suite covers the rest."""

import hashlib
import hmac
import io
import json
import random
import re
import sys
from urllib.parse import parse_qsl, quote, urlsplit

import pytest

from docbarge.compare.run import compare
from docbarge.elastic.server import Server
from docbarge.elastic.target import Target
from docbarge.pipeline.connect import connect
from docbarge.pipeline.load import index_records
from docbarge.sandbox import cluster
from tests import servers
from tests.gateway import gateway
from tests.making import record_line, write_pdf
from tests.running import CHECKOUT, run, run_json

pytestmark = [pytest.mark.matrix, pytest.mark.timeout(600)]
WORDS = ["python", "barge", "grain", "coal", "harbour", "river"]
LINES = b"".join(
    record_line(f"/x/{n}", " ".join(random.Random(n).choices(WORDS, k=3 + n)), meta={"a.b": "c"})
    for n in range(40)
)


@pytest.fixture(scope="module")
def secured():
    with servers.opensearch(is_secured=True) as node:
        yield node.variables


@pytest.fixture
def clerk(secured, monkeypatch):
    """Makes the commands run as someone who has only the role that the guide gives."""
    admin = Server(Target.from_environment(secured["DOCBARGE_ES_URL"], secured))
    guide = (CHECKOUT / "docs/own-cluster.md").read_text()
    path, role = re.search(r"PUT (/_plugins/_security/\S+)\n(.*?)```", guide, re.DOTALL).groups()
    admin.request("PUT", path, json.loads(role))
    user = {"password": "pass wörd:1 for tests", "opendistro_security_roles": [path.rpartition("/")[2]]}
    admin.request("PUT", "/_plugins/_security/api/internalusers/clerk", user)
    own = {"DOCBARGE_ES_USER": "clerk", "DOCBARGE_ES_PASSWORD": user["password"]}
    for name, value in (secured | own).items():
        monkeypatch.setenv(name, value)
    return admin


def test_a_narrow_opensearch_role_is_enough_for_every_command(clerk, archive, index, tmp_path):
    clerk.request("PUT", f"/{index}", {"mappings": {"properties": {"text": {"type": "text"}}}})
    for name in "ab":
        write_pdf(archive / f"{name}.pdf", "python")
    assert "Give --index" in run("status", code=2).stderr
    name = f"legal-{index}"
    run("ingest", archive, "--index", name)
    (archive / "b.pdf").unlink()
    assert run_json("ingest", archive, "--index", name)["index"]["deleted"] == 1
    run("ingest", archive, "--index", name, "--rebuild", "--language", "english")
    run("verify", archive, "--index", name, "--deep")
    run("compare", name, name)
    run("export", "python", "--index", name, "--csv", tmp_path / "hits.csv")
    assert run_json("search", "python", "--index", name)["total"] == 1
    (found,) = run_json("status")["indices"]
    assert (found["name"], found["documents"], found["shards"][0]["state"]) == (name, 1, "STARTED")
    assert found["archives"][0]["last_run"]["outcome"] == "clean"
    assert run_json("forget", archive, "--index", name)["deleted"] == 1
    assert "a privilege is missing" in run("ingest", archive, "--index", f"{index}-x", code=2).stderr


def test_wrong_settings_for_opensearch_are_named(clerk):
    assert "did not accept" in run("status", env={"DOCBARGE_ES_PASSWORD": "wrong"}, code=2).stderr
    assert "is not trusted" in run("status", env={"DOCBARGE_ES_CA_CERT": ""}, code=2).stderr
    without = "import sys, docbarge.cli.main as m; sys.modules['opensearchpy'] = None; m.main()"
    assert "docbarge[opensearch]" in run("status", program=[sys.executable, "-c", without], code=2).stderr


def test_a_users_filter_works_in_an_opensearch_role(clerk, index):
    name, known = f"legal-{index}", {"restricted": False}
    lines = record_line("/open", access=["*"], **known) + record_line("/closed", access=["uid:4242"], **known)
    index_records(io.BytesIO(lines), name)
    allowed = {
        "index_patterns": [f"{name}*"],
        "allowed_actions": ["read"],
        "dls": run("user-filter", "nobody").stdout,
    }
    clerk.request("PUT", "/_plugins/_security/api/roles/nobodys", {"index_permissions": [allowed]})
    user = {"password": "only reading, in tests", "opendistro_security_roles": ["nobodys"]}
    clerk.request("PUT", "/_plugins/_security/api/internalusers/nobody", user)
    reader = Server(Target(clerk.target.urls, "nobody", user["password"], ca_pem=clerk.target.ca_pem))
    assert [hit["_source"]["path"] for hit in reader.request("GET", f"/{name}/_search")["hits"]["hits"]] == [
        "/open"
    ]


@pytest.mark.parametrize(
    "runner", [["-r", "hadoop"], ["-r", "spark", "--master", "yarn"]], ids=["hadoop", "spark"]
)
def test_a_job_on_bare_nodes_loads_a_secured_opensearch(clerk, hadoop, index, runner):
    done = run_json("index", "-", "--index", f"legal-{index}", *runner, stdin=LINES)
    assert (done["sent"], done["stragglers"]) == (40, 0)


@pytest.mark.parametrize("other", servers.PRODUCTS)
def test_compare_proves_a_migration(server, variables_of, index, other):
    variables = variables_of(other)
    second = Server(Target.from_environment(variables["DOCBARGE_ES_URL"], variables))
    index_records(io.BytesIO(LINES), index)
    run(
        "index",
        "-",
        "--index",
        index,
        stdin=LINES,
        env={"DOCBARGE_ES_USER": "", "DOCBARGE_ES_PASSWORD": ""} | variables,
    )
    result = compare(server, index, second, index)
    assert (result.same, result.documents.equal, result.mappings, result.analyzers) == (True, 40, (), ())
    assert compare(server, index, second, index, queries=["python", "barge OR coal"], queries_only=True).same
    index_records(io.BytesIO(record_line("/x/3", "python edited")), index)
    named = {name.replace("_ES_", "_OTHER_ES_"): value for name, value in variables.items()}
    differing = run_json("compare", index, index, "--other-url", second.target.address, env=named, code=1)
    assert (differing["documents"]["equal"], differing["documents"]["changed"]) == (39, 1)


def signature(request, secret, host):
    """Signature Version 4, written from Amazon's description and without its libraries."""
    scope, names = re.search(
        r"Credential=\w+/(\S+), SignedHeaders=(\S+),", request.headers["Authorization"]
    ).groups()
    headers, url = (
        {name.lower(): value for name, value in request.headers.items()} | {"host": host},
        urlsplit(request.path),
    )
    query = "&".join(sorted(f"{quote(k, '')}={quote(v, '')}" for k, v in parse_qsl(url.query, True)))
    listed = "".join(f"{name}:{headers[name]}\n" for name in names.split(";"))
    canonical = [
        request.method,
        quote(url.path),
        query,
        listed,
        names,
        hashlib.sha256(request.body).hexdigest(),
    ]
    digest = hashlib.sha256("\n".join(canonical).encode()).hexdigest()
    key = f"AWS4{secret}".encode()
    for part in [*scope.split("/"), f"AWS4-HMAC-SHA256\n{headers['x-amz-date']}\n{scope}\n{digest}"]:
        key = hmac.digest(key, part.encode(), "sha256")
    return f"/eu-north-1/es/aws4_request, SignedHeaders={names}, Signature={key.hex()}"


@pytest.mark.parametrize("runner", ["local", "spark", "hadoop"])
def test_requests_are_signed_for_amazon(variables_of, index, request, runner):
    def check(asked):
        is_signed = asked.headers["Authorization"].endswith(signature(asked, "secret", urlsplit(url).netloc))
        if not (is_signed and asked.headers["X-Amz-Security-Token"] == "token"):
            return 403, {}, b'{"message": "The request signature we calculated does not match."}'
        return None

    if runner == "hadoop":
        request.getfixturevalue("hadoop")
    with gateway(variables_of("opensearch-2.19")["DOCBARGE_ES_URL"], check) as url:
        keys = {"AWS_ACCESS_KEY_ID": "key", "AWS_SECRET_ACCESS_KEY": "secret", "AWS_SESSION_TOKEN": "token"}
        amazon, name = keys | {"DOCBARGE_ES_URL": url, "DOCBARGE_ES_AWS_REGION": "eu-north-1"}, f"{index}-ü%"
        done = run_json("index", "-", "--index", name, "-r", runner, stdin=LINES, env=amazon)
        assert (done["sent"], done["stragglers"]) == (40, 0)
        assert name in run("status", env=amazon).stdout
        said = run("status", env=amazon | {"AWS_SECRET_ACCESS_KEY": "wrong"}, code=2).stderr
        assert "AWS refused" in said
        assert "cannot get AWS" in run("status", env=amazon | {"AWS_PROFILE": "absent"}, code=2).stderr
        assert "no AWS credentials" in run("status", env=amazon | dict.fromkeys(keys, ""), code=2).stderr


@pytest.mark.parametrize("runner", ["local", "spark"])
def test_elasticsearch_9_names_a_document_that_is_too_large_for_its_heap(variables_of, index, runner):
    """With a heap of 1 GB, the limit is about 20 MB."""
    lines = (
        LINES
        + record_line("/huge", author="word " * 5_000_000)
        + record_line("/large", author="word " * 2_000_000)
    )
    variables = variables_of("elasticsearch-9.3")
    done = run_json("index", "-", "--index", index, "-r", runner, stdin=lines, env=variables, code=1)
    assert (done["sent"], done["stragglers"]) == (41, 0)
    assert [(one["path"], one["reason"][:9]) for one in done["refusals"]] == [("/huge", "too large")]


def test_the_sandbox_runs_on_java_25(tmp_path, monkeypatch, archive):
    monkeypatch.setenv("JAVA_HOME", str(servers.java_25()))
    write_pdf(archive / "a.pdf", "python")
    try:
        run("ingest", archive)
        (about,) = connect().request("GET", "/_nodes/jvm")["nodes"].values()
        assert about["jvm"]["version"].startswith("25")
        assert run_json("search", "python")["total"] == 1
    finally:
        cluster.stop(purge=True)
