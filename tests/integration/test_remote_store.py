"""An OpenSearch cluster with a remote store, replicas that lag, and three zones to balance."""

import io

import pytest

from docbarge.api import Destination, IndexLayout, UsageError, forget, index_records, ingest, search, verify
from docbarge.elastic.indices import require_index
from docbarge.pipeline.connect import connect
from tests import servers
from tests.gateway import gateway
from tests.making import record_line

pytestmark = [pytest.mark.matrix, pytest.mark.timeout(600)]
FILES = 40


@pytest.fixture(scope="module")
def nodes():
    with servers.opensearch_like_amazons() as nodes:
        yield nodes


@pytest.fixture
def server(nodes, monkeypatch):
    monkeypatch.setenv("DOCBARGE_ES_URL", nodes[0].url)
    return connect()


def count(server, index, preference):
    return server.request("GET", f"/{index}/_count?preference={preference}")["count"]


@pytest.fixture
def loaded(server, archive, index):
    """The summary of a load that the replicas have not caught up with. Each node has one of them."""
    index_records(io.BytesIO(record_line("/loose")), Destination(index, IndexLayout(shards=2, replicas=2)))
    server.request("GET", f"/_cluster/health/{index}?wait_for_active_shards=4&timeout=100s")
    for number in range(FILES):
        (archive / f"{number}.txt").write_text(" ".join(f"word{number * 500 + n}" for n in range(500)))
    return ingest(archive, Destination(index, restricted="include")).index


def test_loading_verifying_and_forgetting_do_not_trust_a_replica(loaded, server, archive, index):
    assert (loaded.sent, loaded.stragglers, loaded.missing) == (FILES, 0, 0)
    assert not verify(archive, index, deep=True).counts
    (archive / "0.txt").unlink()
    again = ingest(archive, index).index
    assert (again.sent, again.deleted) == (0, 1)
    assert count(server, index, "_replica") <= 1, "the replicas have caught up, so this test shows nothing"
    assert forget(server, str(archive), index).deleted == FILES - 1
    assert count(server, index, "_primary") == 1


def test_a_rebuild_copies_what_the_replicas_lack(loaded, server, index):
    assert count(server, index, "_replica") <= 1, "the replicas have caught up, so this test shows nothing"
    index_records(io.BytesIO(record_line("/new")), Destination(index, rebuild=True))
    assert require_index(server, index).settings["remote_store"]["enabled"] == "true"
    assert count(server, index, "_primary") == FILES + 2


def test_a_new_index_and_its_rebuild_have_a_copy_for_each_zone(server, index):
    for number, rebuild in enumerate([False, True], 1):
        assert index_records(io.BytesIO(record_line("/a")), Destination(index, rebuild=rebuild)).clean()
        made = require_index(server, index)
        assert (made.name, made.settings["auto_expand_replicas"]) == (f"{index}-00000{number}", "0-2")


def test_a_number_of_replicas_that_does_not_fit_the_zones_is_explained(server, index):
    with pytest.raises(UsageError, match=r"3 zones.*--replicas 2"):
        index_records(io.BytesIO(record_line("/a")), Destination(index, IndexLayout(replicas=1)))


def test_users_searches_may_still_use_the_replicas(server, nodes, index):
    index_records(io.BytesIO(record_line("/a")), index)
    paths = []
    with gateway(nodes[0].url, lambda request: paths.append(request.path)) as url:
        search(connect(url), "words", index=index)
    assert any("_search" in path for path in paths)
    assert not any("_primary" in path for path in paths)
