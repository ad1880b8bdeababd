"""The sandbox with a real Hadoop. The tests share the session's, and each leaves it usable."""

import getpass
import json
import os
import re
import socket
import subprocess
import sys
import time
import uuid
from urllib.parse import quote, urlsplit

import psutil
import pytest
import requests

from docbarge.errors import DocbargeError
from docbarge.sandbox import cluster
from docbarge.sandbox.hadoop import configure, start
from docbarge.sandbox.hadoop.daemons import HadoopPaths, Role
from docbarge.sandbox.paths import SandboxPaths
from tests.integration.webhdfs import login


def run(*command, **variables):
    return subprocess.run(command, env=os.environ | variables, capture_output=True, text=True, timeout=200)


def output(*command, **variables):
    done = run(*command, **variables)
    assert done.returncode == 0, done.stderr
    return done.stdout


def request(method, url, **options):
    with requests.Session() as session:
        session.trust_env = False
        return session.request(method, url, timeout=60, **options)


def webhdfs(hadoop, method, path, op, data=None, user=None, **query):
    query |= {"op": op, "user.name": user or getpass.getuser()}
    url = f"{hadoop.webhdfs_url}/webhdfs/v1{quote(path)}"
    return request(method, url, params=query, data=data, headers=login(hadoop))


def put(hadoop, content, name="input"):
    path = f"/{uuid.uuid4().hex}/{name}"
    assert webhdfs(hadoop, "PUT", path, "CREATE", content.encode()).status_code == 201
    return path


def streaming(hadoop, source, *arguments, maps=1):
    jar = hadoop.home / "share/hadoop/tools/lib/hadoop-streaming-3.4.2.jar"
    files = ["-input", source, "-output", f"{source}.out"]
    return ["hadoop", "jar", jar, "-D", f"mapreduce.job.maps={maps}", *files, *arguments]


def daemons(home):
    layout = HadoopPaths(SandboxPaths.of(home))
    return {role: process for role in Role for process in layout.daemon(role).processes()}


def is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def wait_until(condition):
    deadline = time.monotonic() + 200
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.2)
    return result


def test_a_second_start_finds_the_same_daemons(hadoop, sandbox_home):
    before = daemons(sandbox_home)
    assert cluster.start_hadoop(sandbox_home) == cluster.running_hadoop(sandbox_home) == hadoop
    assert daemons(sandbox_home) == before
    assert [process.uids().real != 0 for process in before.values()] == [True] * len(Role)


@pytest.mark.skipif(not psutil.LINUX, reason="reads /proc")
def test_the_daemons_listen_on_loopback_only(hadoop, sandbox_home):
    for process in daemons(sandbox_home).values():
        assert {found.laddr.ip for found in process.net_connections() if not found.raddr} == {"127.0.0.1"}


def test_yarn_takes_no_job_over_rest(hadoop):
    answer = request(
        "POST", f"{hadoop.yarn_url}/ws/v1/cluster/apps/new-application?user.name=ann", headers=login(hadoop)
    )
    assert (answer.status_code, "disabled" in answer.text) == (403, True)


def test_webhdfs_and_the_commands_share_files_and_permissions(hadoop):
    first = put(hadoop, "déjà vu", "a b.txt")
    path = first.replace("a b", "日本")
    assert webhdfs(hadoop, "PUT", first, "RENAME", destination=path).json() == {"boolean": True}
    assert webhdfs(hadoop, "PUT", path, "SETPERMISSION", permission="600").ok
    assert webhdfs(hadoop, "GET", path, "OPEN").content.decode() == "déjà vu"
    assert webhdfs(hadoop, "GET", path, "OPEN", user="ann").status_code == 403
    assert output("hdfs", "dfs", "-cat", path, LC_ALL="C") == "déjà vu"
    assert "Permission denied: user=ann" in run("hdfs", "dfs", "-cat", path, HADOOP_USER_NAME="ann").stderr


def test_the_caller_has_a_home_and_is_no_superuser(hadoop):
    home = f"/user/{getpass.getuser()}"
    assert webhdfs(hadoop, "GET", home, "GETFILESTATUS").json()["FileStatus"]["owner"] == getpass.getuser()
    assert webhdfs(hadoop, "PUT", home, "SETOWNER", owner="ann").status_code == 403


def test_the_commands_print_what_mrjob_reads(hadoop):
    assert output("hadoop", "version").startswith("Hadoop 3.4.2\n")
    assert run("hadoop", "fs", "-ls", "/missing").stderr == "ls: `/missing': No such file or directory\n"


def test_any_class_runs_with_the_callers_settings_and_options(hadoop, tmp_path):
    (tmp_path / "core-site.xml").write_text(
        "<configuration><property><name>pet</name><value>${kind}</value></property></configuration>"
    )
    command = ["hadoop", "org.apache.hadoop.hdfs.tools.GetConf", "-confKey", "pet"]
    assert output(*command, HADOOP_CONF_DIR=str(tmp_path), HADOOP_OPTS="-Da=b -Dkind=cat") == "cat\n"
    assert "Usage: yarn application|" in run("yarn", "queue").stderr


def test_the_exports_can_be_evaluated_twice(hadoop, sandbox_home):
    docbarge = [sys.executable, "-m", "docbarge", "cluster"]
    script = 'for _ in 1 2; do eval "$("$@" env)"; done; echo "$PATH $HADOOP_CONF_DIR"'
    printed = output("sh", "-c", script, "sh", *docbarge, DOCBARGE_HOME=str(sandbox_home), PATH="/bin")
    assert printed == f"{hadoop.home}/bin:/bin {hadoop.conf_dir}\n"
    status = json.loads(run(*docbarge, "status", "--json", DOCBARGE_HOME=str(sandbox_home)).stdout)
    assert status["hadoop"]["hdfs_uri"] == hadoop.hdfs_uri


@pytest.mark.matrix
def test_a_job_runs_python_and_a_reducer_and_leaves_counters_and_logs(hadoop):
    code = "import os, sys; print(input(), sys.getfilesystemencoding(), os.getenv('JAVA_HOME'))"
    mapper = f"python3 -c \"{code}; print('said by the task', file=sys.stderr)\""
    source = put(hadoop, "café\n")
    job = run(*streaming(hadoop, source, "-mapper", mapper, "-reducer", "cat"))
    assert job.returncode == 0, job.stderr
    assert re.search(r"^[\d-]+ [\d:,]+ INFO mapreduce.Job: Counters: \d+$", job.stderr, re.MULTILINE)
    written = webhdfs(hadoop, "GET", f"{source}.out/part-00000", "OPEN").content.decode()
    assert written.split() == ["café", "utf-8", str(hadoop.java_home)]
    application = re.search(r"application_\d+_\d+", job.stderr)[0]
    wait_until(lambda: "said by the task" in run("yarn", "logs", "-applicationId", application).stdout)
    assert any("said by the task" in log.read_text() for log in hadoop.logs.glob(f"{application}/*/stderr"))


def test_only_the_daemons_that_died_are_started_again(hadoop, sandbox_home):
    path = put(hadoop, "still here")
    before = daemons(sandbox_home)
    before[Role.DATANODE].kill()
    wait_until(lambda: cluster.running_hadoop(sandbox_home) is None)
    assert cluster.dead_hadoop_daemons(sandbox_home) == ["datanode"]
    assert cluster.start_hadoop(sandbox_home) == hadoop
    assert [role for role, now in daemons(sandbox_home).items() if now != before[role]] == [Role.DATANODE]
    assert webhdfs(hadoop, "GET", path, "OPEN").text == "still here"


@pytest.mark.parametrize("fault", ["setting", "interrupt"])
def test_a_failed_start_says_why_and_ends_only_what_it_started(hadoop, sandbox_home, monkeypatch, fault):
    def interrupt(*_):
        raise KeyboardInterrupt

    others = daemons(sandbox_home)
    HadoopPaths(SandboxPaths.of(sandbox_home)).daemon(Role.DATANODE).stop(grace=0)
    del others[Role.DATANODE]
    if fault == "setting":
        monkeypatch.setattr(configure, "_ANY_PORT", "127.0.0.1:none")
        expected = pytest.raises(DocbargeError, match=r"datanode stopped while starting: .*:none.*start.log")
    else:
        monkeypatch.setattr(start, "_await", interrupt)
        expected = pytest.raises(KeyboardInterrupt)
    with expected:
        cluster.start_hadoop(sandbox_home)
    assert daemons(sandbox_home) == others


@pytest.mark.matrix
def test_a_stop_ends_running_tasks_and_a_restart_keeps_files_and_free_ports(hadoop, sandbox_home):
    source = put(hadoop, "1\n2\n3\n")
    nodemanager = daemons(sandbox_home)[Role.NODEMANAGER]
    command = streaming(hadoop, source, "-mapper", "sleep 600", "-numReduceTasks", "0", maps=3)

    def three_tasks():
        try:
            family = nodemanager.children(recursive=True)
            return family if [process.name() for process in family].count("sleep") == 3 else None
        except psutil.NoSuchProcess:
            return None

    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as job:
        try:
            containers = wait_until(three_tasks)
        finally:
            job.kill()
    # Orphans are the harder case: nothing leads to them but their own arguments.
    nodemanager.kill()
    wait_until(lambda: not is_alive(nodemanager))
    assert cluster.stop(sandbox_home)
    assert not list(filter(is_alive, containers))
    assert not daemons(sandbox_home)

    with socket.create_server(("127.0.0.1", urlsplit(hadoop.yarn_url).port)):
        again = cluster.start_hadoop(sandbox_home)
    assert again.yarn_url != hadoop.yarn_url
    assert (again.hdfs_uri, again.webhdfs_url) == (hadoop.hdfs_uri, hadoop.webhdfs_url)
    assert webhdfs(again, "GET", source, "OPEN").text == "1\n2\n3\n"
