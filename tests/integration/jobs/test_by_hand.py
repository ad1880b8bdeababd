"""The files in jobs/, loaders/ and cluster/, used without docbarge's driver."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from docbarge.jvm.maven import fetch, read_lock
from tests.gateway import gateway
from tests.integration.jobs.support import LARGE_LINES, TEXT, Rough, hdfs, leaks, traces
from tests.making import record_line, write_pdf
from tests.running import CHECKOUT, run

pytestmark = [pytest.mark.usefixtures("server", "hadoop"), pytest.mark.timeout(600), pytest.mark.matrix]
MRJOB = [sys.executable, CHECKOUT / "jobs/mrjob_index.py"]
SPARK = [Path(sys.executable).with_name("spark-submit")]


@pytest.fixture(autouse=True)
def _activated(hadoop, monkeypatch):
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}:{os.environ['PATH']}")
    monkeypatch.setenv("SPARK_LOCAL_IP", "127.0.0.1")


@pytest.fixture
def loaded(archive, index, documents, server, hadoop):
    """A file from the loader, with more and worse lines after it; and the documents that it should give."""
    write_pdf(archive / "a.pdf", "python")
    loader = shlex.join(map(str, [sys.executable, CHECKOUT / "loaders/load_pdf_files.py", archive]))
    run("-c", f"set -o pipefail; {loader} | hdfs dfs -put - /{index}.tsv", program=["bash"])
    more = [b"/many/%d\ta.pdf\t%b\r\n" % (n, f"{TEXT} 😀\r ".encode() * 100) for n in range(LARGE_LINES)]
    more += [f"/latin\tone\t{TEXT} caf\xe9\n".encode("latin-1"), record_line("/wrong-type", TEXT, size=TEXT)]
    hdfs("-appendToFile", "-", f"/{index}.tsv", stdin=b"".join(more))
    run("index", f"hdfs:///{index}.tsv", "--index", f"{index}-local", code=1)
    expected = documents(f"{index}-local")
    assert (len(expected), expected[str(archive)]["text"]) == (LARGE_LINES + 1, "python")
    return f"hdfs:///{index}.tsv", expected


def assert_names_both_refusals(done):
    refusals = sorted(done.stdout.splitlines())
    assert len(refusals) == 2
    assert "/wrong-type: " in refusals[0]
    assert "not UTF-8" in refusals[1]


@pytest.mark.parametrize("program", [[*MRJOB, "-r", "inline"], [*SPARK, CHECKOUT / "jobs/spark_index.py"]])
def test_restricted_records_wait_for_a_choice(program, index, documents, tmp_path):
    (file := tmp_path / "records.tsv").write_bytes(record_line("/a") + record_line("/b", restricted=True))
    done = run(f"file://{file}", "--index", index, program=program, code=1)
    assert "wait for --restricted" in done.stdout + done.stderr
    assert list(documents(index)) == ["/a"]
    run(f"file://{file}", "--index", index, "--restricted", "include", program=program)
    assert sorted(documents(index)) == ["/a", "/b"]


@pytest.mark.parametrize("program", [[*MRJOB, "-r", "hadoop"], [*SPARK, CHECKOUT / "jobs/spark_index.py"]])
def test_the_indexs_exclusions_apply(program, archive, index, documents):
    (archive / "a.txt").write_text("words")
    run("ingest", archive, "--index", index, "--exclude", "it's private/")
    lines = record_line(f"{archive}/it's private/b") + record_line(f"{archive}/c")
    hdfs("-put", "-", f"/{index}.tsv", stdin=lines)
    run(f"hdfs:///{index}.tsv", "--index", index, program=program)
    assert sorted(documents(index)) == [f"{archive}/a.txt", f"{archive}/c"]


def test_the_mrjob_job_splits_one_file_and_names_refusals(loaded, index, documents, node, hadoop):
    file, expected = loaded
    done = run(
        "-r",
        "hadoop",
        "-v",
        "-c",
        CHECKOUT / "cluster/mrjob.conf",
        file,
        "--index",
        index,
        program=MRJOB,
        code=1,
    )
    assert documents(index) == expected
    assert_names_both_refusals(done)
    assert f"indexed={LARGE_LINES + 1}\n\t\tread={LARGE_LINES + 3}\n\t\trefused=2" in done.stderr
    assert "number of splits:3" in done.stderr
    assert leaks(node, [*traces(hadoop), ("output", (done.stdout + done.stderr).encode())]) == []


@pytest.mark.parametrize(
    "options",
    [
        ["--master", "local[2]"],
        ["--properties-file", CHECKOUT / "cluster/spark-defaults.conf"],
    ],
    ids=["local", "yarn"],
)
def test_the_spark_job_splits_one_file_and_names_refusals(loaded, index, documents, node, options):
    file, expected = loaded
    with gateway(node.url, Rough()) as url:
        job = [CHECKOUT / "jobs/spark_index.py", file, "--index", index, "--es-url", url]
        done = subprocess.run([*SPARK, *options, *job], capture_output=True, text=True, timeout=500)
    said = done.stdout + done.stderr
    assert done.returncode == 1, said
    assert documents(index) == expected
    assert f"read={LARGE_LINES + 3} indexed={LARGE_LINES + 1} refused=2" in said
    assert len(re.findall(r"^refused in hdfs:.*(/wrong-type: |not UTF-8)", said, re.MULTILINE)) == 2
    assert "with 3 output partitions" in said
    assert leaks(node, [("output", said.encode())]) == []


def test_pig_streams_records_through_docbarge(archive, node, index, documents, tmp_path):
    write_pdf(archive / "a.pdf", "python")
    write_pdf(archive / "blank.pdf", "")
    lines = (
        run("extract", archive, "-").stdout + "/folder\tplain.pdf\tback\\slash (a,b) 😀\n/empty\tb.pdf\t\n"
    )
    (tmp_path / "records.tsv").write_text(lines)
    run("index", tmp_path / "records.tsv", "--index", f"{index}-local")
    jars = ":".join(map(str, fetch(read_lock(Path(__file__).with_name("pig.lock")), "Pig")))
    parameters = {
        "records": tmp_path / "records.tsv",
        "report": tmp_path / "report",
        "url": node.url,
        "index": index,
    }
    opens = [f"--add-opens=java.base/java.{package}=ALL-UNNAMED" for package in ("io", "lang")]
    classes = run("classpath", program=["hadoop"]).stdout.strip() + ":" + jars
    run(
        *(*opens, "-cp", classes, "org.apache.pig.Main", "-x", "local", "-l", tmp_path),
        *(word for name, value in parameters.items() for word in ("-p", f"{name}={value}")),
        CHECKOUT / "cluster/indexing.pig",
        program=[Path(os.environ["JAVA_HOME"], "bin", "java")],
    )
    assert len(documents(index)) == 4
    assert documents(index) == documents(f"{index}-local")
