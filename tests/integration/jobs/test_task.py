"""A streaming task by itself, as Hadoop starts it."""

import json
import sys
import zipfile

import pytest

from docbarge.elastic.indices import ensure_index
from docbarge.elastic.schema import IndexLayout
from docbarge.elastic.target import Target
from docbarge.index.engines import credentials
from docbarge.index.engines.connector import OWN_JAR
from docbarge.index.engines.mapper import TaskExit
from docbarge.submit.bundle import make_bundle
from scripts.build_spark_jar import compile_classes
from tests.gateway import ELASTIC, gateway
from tests.integration.jobs.support import REJECTED
from tests.programs import require
from tests.running import CHECKOUT, run


@pytest.fixture
def mapper(server, node, index, tmp_path):
    ensure_index(server, index, IndexLayout(), 0)
    (tmp_path / "bundle.zip").write_bytes(make_bundle("mrjob"))

    def start(url, password=node.password, code=0):
        (tmp_path / "target").write_text(credentials.pack(Target((url,), node.user, password)))
        return run(
            *("--step-num=0", "--mapper", "--index", index, "--target", tmp_path / "target"),
            program=[sys.executable, "-S", CHECKOUT / "jobs/mrjob_index.py"],  # -S: no installed packages
            env={"PYTHONPATH": str(tmp_path / "bundle.zip")},
            stdin=b"/a\tb\tc\n",
            code=code,
        )

    return start


@pytest.mark.matrix
def test_a_mapper_in_back_off_keeps_reporting(mapper, node):
    overloaded = iter([(429, ELASTIC, json.dumps(REJECTED).encode())] * 8)
    with gateway(node.url, lambda request: next(overloaded, None)) as url:
        said = mapper(url).stderr
    assert "reporter:status:waiting for" in said
    assert "reporter:counter:docbarge,indexed,1\n" in said


def test_a_mapper_that_is_denied_says_so_in_its_exit_code(mapper, node):
    assert "did not accept the credentials" in mapper(node.url, "wrong", TaskExit.DENIED).stderr


def test_the_shipped_jar_is_built_from_its_source():
    require("java")
    with zipfile.ZipFile(OWN_JAR) as jar:
        assert {name: jar.read(name) for name in jar.namelist()} == compile_classes()
