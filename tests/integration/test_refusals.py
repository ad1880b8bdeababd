"""Servers and indices with which docbarge must stop, and say why."""

import io
import json

import pytest

from docbarge.api import DocbargeError, UsageError, forget, index_records, ingest
from docbarge.elastic.indices import require_index
from docbarge.elastic.server import Server
from docbarge.elastic.target import Target
from docbarge.pipeline.connect import connect
from tests.gateway import gateway
from tests.making import record_line


def test_forget_keeps_an_archive_listed_while_it_has_documents(server, node, archive, index):
    (archive / "a.txt").write_text("words")
    ingest(archive, index)

    def write_meanwhile(request):
        if request.is_bulk:
            server.request("PUT", f"/{index}/_doc/late", {"root": str(archive)})

    with gateway(node.url, write_meanwhile) as url, pytest.raises(DocbargeError, match="still has 1 doc"):
        forget(connect(url), str(archive), index)
    assert forget(server, str(archive), index).deleted == 1
    assert not require_index(server, index).archives


@pytest.mark.conformance
def test_a_name_that_a_template_keeps_for_data_streams_is_explained(server, index):
    name, line = f"{index}-2019", record_line("/a")
    streams = {"index_patterns": [f"{index}-*-*"], "data_stream": {}, "priority": 100}
    server.request("PUT", f"/_index_template/{index}", streams)
    with pytest.raises(UsageError, match=rf"template {index} .* Use another --index.* {name}-\* "):
        index_records(io.BytesIO(line), name)
    server.request("PUT", f"/_index_template/{name}", {"index_patterns": [f"{name}-*"], "priority": 101})
    assert index_records(io.BytesIO(line), name).sent == 1


def banner(tagline="The OpenSearch Project: https://opensearch.org/", **version):
    return 200, {}, json.dumps({"version": version, "tagline": tagline}).encode()


@pytest.mark.parametrize(
    ("reply", "refusal"),
    [
        (banner(distribution="opensearch", number="2.11.0"), "is OpenSearch 2.11.0, and docbarge needs 2.19"),
        (banner("You Know, for Search", number="7.10.2"), "is Elasticsearch.* OpenSearch 2.19 or later"),
        (banner(distribution="opensearch", number="2.19.0"), None),
        (banner(number="7.10.2"), None),
        ((403, {}, b'{"Message": "not authorized to perform: es:ESHttpGet"}'), None),
    ],
    ids=["too old", "Elasticsearch", "new enough", "compatibility mode", "version not readable"],
)
def test_the_version_of_an_amazon_domain_is_checked_once(reply, refusal):
    paths = []

    def domain(request):
        paths.append(request.path)
        return reply if request.path == "/" else (200, {}, b"{}")

    with gateway("", domain) as url:
        amazon = Server(Target((url,), aws_region="eu-north-1", aws_keys=("key", "secret", "")))
        if refusal:
            with pytest.raises(UsageError, match=refusal):
                amazon.request("GET", "/a")
        else:
            assert [amazon.request("GET", "/a") for _ in range(2)] == [{}, {}]
    assert paths.count("/") == 1
