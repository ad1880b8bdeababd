"""Hadoop and Spark against the local engine, on real HDFS, YARN and Elasticsearch."""

import json
import os
import signal
import sys
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
import urllib3

from docbarge.storage.places import hdfs_home
from tests.gateway import gateway
from tests.integration.jobs import support
from tests.integration.jobs.support import (
    LARGE_LINES,
    REFUSED,
    Rough,
    application,
    command_lines,
    leaks,
    traces,
)
from tests.making import record_line, write_pdf
from tests.programs import missing
from tests.running import CHECKOUT, run, run_json, wait_for

pytestmark = [pytest.mark.usefixtures("server", "hadoop"), pytest.mark.timeout(600)]
matrix = pytest.mark.matrix
SMALL = b"/a\tb.pdf\tsome words\n"


@pytest.fixture
def hard_run(node, hadoop, index, documents, tmp_path):
    """Load the hard records through a rough gateway, and hold the result against the local engine's."""
    place = support.write_hard_records(f"hdfs:///{index}")

    def load(*arguments, midway=dict, env=None):
        seen = {}

        def look():
            seen.update({f"process {p.pid}": line.encode() for p, line in command_lines(hadoop).items()})
            seen.update(midway() or {})

        with gateway(node.url, Rough()) as url:
            local = run_json("index", place, "--index", f"{index}-local", "--es-url", url, code=1)
        with gateway(node.url, Rough(look)) as url:
            done = run(
                "index", place, "--index", index, "--es-url", url, "--json", *arguments, code=1, env=env
            )
        summary = json.loads(done.stdout)
        assert seen
        assert (summary["stragglers"], summary["missing"], summary["refused"]) == (0, 0, REFUSED)
        assert (summary["sent"], summary["repeated"]) == (LARGE_LINES + 11, 1)
        assert summary["refusals"] == local["refusals"]
        assert documents(index) == documents(f"{index}-local")
        assert documents(index)["/twice"]["text"].endswith("winner")
        assert f"Job:     {summary['job']['tracking_url']}" in done.stderr
        assert "INFO" not in done.stderr
        left = dict(traces(hadoop, tmp_path)) | seen | {"the terminal": (done.stdout + done.stderr).encode()}
        assert leaks(node, left.items()) == []
        assert hdfs_home().listing(".docbarge") == {}
        return summary, left

    return load


@pytest.mark.parametrize("version", ["3.11", "3.13"])
@matrix
def test_hadoop_gives_the_local_result_though_a_task_is_killed(hard_run, hadoop, bare_python, index, version):
    python, killed = bare_python(version), []

    def kill_mappers():
        for process, line in command_lines(hadoop).items():
            if line.startswith(str(python)):
                with suppress(psutil.Error):
                    process.kill()
                    killed.append(process)

    summary, left = hard_run("-r", "hadoop", "--python-bin", python, midway=kill_mappers)
    assert killed
    assert summary["job"]["counters"] == {"read": LARGE_LINES + 13, "indexed": LARGE_LINES + 11, "refused": 2}
    assert b"Failed map tasks=" in left[summary["job"]["log"]]
    (stored,) = [
        content for name, content in left.items() if name.endswith("_conf.xml") and index.encode() in content
    ]
    assert b"<name>mapreduce.map.speculative</name><value>false" in stored
    run("compare", index, f"{index}-local")


def spark_home(version):
    if version == "4":
        return {}
    found = list(CHECKOUT.glob(".venv-spark35/lib/python*/site-packages/pyspark"))
    return {"SPARK_HOME": str(found[0] if found else missing("Spark 3.5, from `make test-matrix`,"))}


@pytest.mark.parametrize(
    ("version", "master", "mode"),
    [
        pytest.param("4", "local[2]", "client", marks=matrix),
        pytest.param("4", "yarn", "cluster", marks=[matrix, pytest.mark.wide]),
        pytest.param("4", "yarn", "client", marks=matrix),
        pytest.param("3.5", "local[2]", "client", marks=matrix),
        pytest.param("3.5", "yarn", "cluster", marks=matrix),
    ],
)
def test_spark_gives_the_local_result_though_a_task_is_killed(hard_run, hadoop, index, version, master, mode):
    events = hdfs_home().below(f"events-{index}")
    events.make_private()
    killed = []

    def read_ui_and_kill_workers():
        pages = {}
        for process, line in command_lines(hadoop).items():
            with suppress(psutil.Error):
                if "-m pyspark.daemon" in line and "pyspark.daemon" in " ".join(process.parent().cmdline()):
                    process.kill()
                    killed.append(process)
        if master != "yarn":
            log = next(Path(os.environ["DOCBARGE_HOME"], "logs").glob("*Spark*")).read_text()
            api = log.partition("tracking URL: ")[2].split()[0] + "/api/v1/applications"
            api += "/" + urllib3.request("GET", api, timeout=30).json()[0]["id"]
            pages = {
                p: urllib3.request("GET", f"{api}/{p}", timeout=30).data for p in ("environment", "stages")
            }
            assert b"spark.master" in pages["environment"]
        return pages

    logging = {"enabled": "true", "compress": "false", "dir": events.hadoop_uri()}
    more = [word for name, value in logging.items() for word in ("--conf", f"spark.eventLog.{name}={value}")]
    more += ["--conf", "spark.ui.enabled=true"]
    arguments = [
        "-r",
        "spark",
        "--master",
        master,
        "--deploy-mode",
        mode,
        "--",
        "--num-executors",
        "1",
        *more,
    ]
    _, left = hard_run(*arguments, midway=read_ui_and_kill_workers, env=spark_home(version))
    assert killed
    event_log = b"".join(content for name, content in left.items() if f"events-{index}" in name)
    assert f'"Spark Version":"{version}'.encode() in event_log
    assert b'"spark.network.crypto.enabled":"true"' in event_log


@matrix
def test_a_record_folder_on_disk_is_indexed_and_a_second_run_submits_no_job(
    archive, records, index, documents
):
    write_pdf(archive / "a.pdf", "python")
    run("extract", archive, records)
    assert run_json("index", records, "-r", "spark", "--index", index)["sent"] == 1
    assert documents(index)[str(archive / "a.pdf")]["text"] == "python"
    for runner in ("hadoop", "spark"):
        assert run_json("index", records, "-r", runner, "--index", index)["job"] is None


@pytest.mark.parametrize(
    "arguments",
    [
        ["-r", "hadoop", "--", "-D", "mapreduce.map.maxattempts=2"],
        ["-r", "spark"],
        ["-r", "spark", "--master", "yarn", "--deploy-mode", "cluster"],
    ],
    ids=["hadoop", "spark", "spark on yarn"],
)
@matrix
def test_a_python_that_is_too_old_gets_a_message(bare_python, index, arguments):
    python = bare_python("3.10")
    said = run("index", "-", "--index", index, "--python-bin", python, *arguments, stdin=SMALL, code=3).stderr
    assert "Python is too old" in said
    assert "--python-bin" in said
    assert hdfs_home().listing(".docbarge") == {}


@pytest.mark.parametrize(
    "arguments",
    [
        ["-r", "hadoop", "--", "-D", "mapreduce.job.queuename=nowhere"],
        pytest.param(["-r", "spark", "--master", "yarn", "--", "--queue", "nowhere"], marks=matrix),
    ],
    ids=["hadoop", "spark"],
)
def test_arguments_reach_the_engine_and_its_failure_shows_the_cause(index, arguments):
    said = run("index", "-", "--index", index, *arguments, stdin=SMALL, code=3).stderr
    assert "unknown queue: nowhere" in said


@pytest.mark.parametrize(
    "arguments",
    [["-r", "hadoop"], ["-r", "spark", "--master", "yarn"]],
    ids=["hadoop", "spark"],
)
@matrix
def test_a_job_with_no_resources_says_so_and_ctrl_c_kills_it(hadoop, index, tmp_path, arguments):
    (tmp_path / "in.tsv").write_bytes(SMALL)
    (manager,) = {p for p, line in command_lines(hadoop).items() if line.endswith(".NodeManager")}
    impatient = "import docbarge.submit.watch as w, docbarge.cli.main as m; w.QUIET_SECONDS = 1; m.main()"
    command = [sys.executable, "-c", impatient, "index", tmp_path / "in.tsv", "--index", index, *arguments]
    manager.suspend()
    try:
        with (tmp_path / "said").open("wb") as said, psutil.Popen(command, stderr=said) as process:
            try:
                wait_for(lambda: "has got no resources" in (tmp_path / "said").read_text(), 240)
                family = process.children(recursive=True)
            finally:
                process.send_signal(signal.SIGINT)
            assert process.wait(60) == 130
    finally:
        manager.resume()
    killed = (tmp_path / "said").read_text().partition("Killed ")[2].partition(".")[0]
    assert application(hadoop, killed)["state"] == "KILLED"
    assert not [
        member for member in family if member.is_running() and member.status() != psutil.STATUS_ZOMBIE
    ]
    assert hdfs_home().listing(".docbarge") == {}


@matrix
def test_a_line_too_long_for_a_task_is_sent_by_the_driver(index, documents):
    lines = SMALL + record_line("/huge", "tide " * 9_000_000)
    summary = run_json("index", "-", "--index", index, "-r", "hadoop", stdin=lines)
    assert (summary["sent"], summary["stragglers"], summary["job"]["counters"]["read"]) == (2, 0, 1)
    assert documents(index)["/huge"]["section_count"] == 46
