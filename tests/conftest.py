import os
import uuid

import pytest
from hypothesis import settings

from docbarge.elastic.reader import IndexReader
from docbarge.pipeline.connect import connect
from docbarge.sandbox import cluster
from docbarge.sandbox.elasticsearch import configure
from tests.programs import require
from tests.scans import CountingTesseract

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=150)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Keeps each file's tests in one process, and all that need Hadoop too, so that it is started once."""
    for item in items:
        item.add_marker(
            pytest.mark.xdist_group("hadoop" if "hadoop" in item.fixturenames else item.path.stem)
        )


@pytest.fixture(autouse=True, scope="session")
def _short_lived_nodes():
    """Turns off Java's optimising compiler, which costs a test's node more time than it saves."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(configure, "_JVM_OPTIONS", (*configure._JVM_OPTIONS, "-XX:TieredStopAtLevel=1"))
        yield


@pytest.fixture(autouse=True)
def _own_environment(monkeypatch, tmp_path_factory):
    """No test may reach the user's cluster or data folder."""
    for name in [
        name
        for name in os.environ
        if name.startswith(("DOCBARGE_ES_", "DOCBARGE_OTHER_", "HADOOP_", "SPARK_", "KRB5"))
    ]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("DOCBARGE_HOME", str(tmp_path_factory.mktemp("home")))


@pytest.fixture
def archive(tmp_path):
    (tmp_path / "archive").mkdir()
    return tmp_path / "archive"


@pytest.fixture
def records(tmp_path):
    return tmp_path / "records"


@pytest.fixture
def tesseract(tmp_path, monkeypatch):
    """A stand-in that counts what it reads."""
    stand_in = CountingTesseract(tmp_path / "bin")
    monkeypatch.setenv("PATH", stand_in.path)
    return stand_in


@pytest.fixture
def caseless(tmp_path, monkeypatch):
    """A folder as it is listed, and another spelling that opens it, as on SMB. A hidden link plays that."""
    listed, typed = tmp_path / "Legal", tmp_path / "legal"
    listed.mkdir()
    if not typed.exists():
        typed.symlink_to(listed)
        listdir, realpath = os.listdir, os.path.realpath
        monkeypatch.setattr(
            os, "listdir", lambda path=".": [name for name in listdir(path) if name != "legal"]
        )
        monkeypatch.setattr(
            os.path,
            "realpath",
            lambda path, **more: str(path) if "/legal" in str(path) else realpath(path, **more),
        )
    return listed, typed


@pytest.fixture(scope="session")
def sandbox_home(tmp_path_factory):
    require("java")
    home = tmp_path_factory.mktemp("sandbox")
    yield home
    cluster.stop(home, purge=True)


@pytest.fixture
def node(sandbox_home):
    """A real node that the tests share."""
    return cluster.start(sandbox_home, heap="1g")


@pytest.fixture
def server(node, monkeypatch):
    """The node, which commands and library calls now find in the environment."""
    for name, value in cluster.environment(node).items():
        monkeypatch.setenv(name, value)
    return connect()


@pytest.fixture
def hadoop(sandbox_home, monkeypatch):
    """A real HDFS and YARN that the tests share, with their commands on the PATH."""
    hadoop = cluster.start_hadoop(sandbox_home)
    for name, value in cluster.hadoop_environment(hadoop).items():
        monkeypatch.setenv(name, value)
    return hadoop


@pytest.fixture
def index():
    return f"test-{uuid.uuid4().hex[:10]}"


@pytest.fixture
def documents(server):
    """Gives an index's documents, by path."""

    def by_path(index):
        server.request("POST", f"/{index}/_refresh")
        sources = [hit["_source"] for hits in IndexReader(server, index).scan({}) for hit in hits]
        found = {source["path"]: source for source in sources}
        assert len(found) == len(sources), "a document stands twice"
        return found

    return by_path
