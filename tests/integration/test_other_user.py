"""A second user of this machine tries the ports and files of the tests' own sandbox, while a job runs."""

import json
import os
import re
import subprocess
import tempfile
import threading
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from docbarge.sandbox import cluster
from docbarge.sandbox.paths import ACCOUNT_FILE, SandboxPaths
from docbarge.storage.places import open_store
from tests.accounts import accounts, as_user
from tests.gateway import gateway
from tests.integration.jobs.support import TEXT, command_lines, job_processes
from tests.making import record_line
from tests.programs import require
from tests.running import run, run_json, start, wait_for
from tests.storage.hdfs.configuring import write_site

pytestmark = [pytest.mark.matrix, pytest.mark.timeout(600)]

PAGES = [
    *("/", "/conf", "/jmx", "/logs/", "/static/", "/_search", "/ws/v1/cluster/apps", "/ws/v1/mapreduce/jobs"),
    *("/ws/v1/node/containers", "/api/v1/applications", "/imagetransfer?getimage=1&txid=latest"),
    *(
        f"/webhdfs/v1/secret?op=OPEN&namenoderpcaddress=NAMENODE&{login}"
        for login in ("user.name=hdfs", "user.name=hdfs&delegation=", "delegation=AAAAAAAAAAAA")
    ),
]
# Prints the status of each address that answers in HTTP.
ASK = """
import json, sys, urllib.request
from concurrent.futures import ThreadPoolExecutor
def status(url):
    try:
        return urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url, timeout=3).status
    except Exception as error:
        return getattr(error, "code", None)
print(json.dumps(dict(zip(sys.argv[1:], ThreadPoolExecutor(32).map(status, sys.argv[1:])))))
"""


@pytest.fixture
def other():
    with accounts(eve="guests") as names:

        def run_as(*command, **variables):
            how = {"env": {"PATH": os.defpath, **variables}, "cwd": "/", **as_user(names["eve"])}
            return subprocess.run(command, capture_output=True, text=True, timeout=200, **how)

        yield run_as


def listening(hadoop, unrelated):
    found = set()
    for process in set(job_processes(hadoop)) - unrelated:
        with suppress(psutil.Error):
            found |= {one.laddr for one in process.net_connections() if one.status == "LISTEN"}
    return found


@pytest.mark.parametrize("engine", [["hadoop"], ["spark", "--master", "yarn", "--", "--num-executors", "1"]])
def test_another_user_reads_and_runs_nothing(server, node, hadoop, sandbox_home, index, other, engine):
    open_store("hdfs:///").write_bytes("secret", TEXT.encode())
    files = SandboxPaths.of(sandbox_home).files
    is_running, may_end = threading.Event(), threading.Event()

    def hold(request):
        if request.is_bulk:
            is_running.set()
            may_end.wait(100)

    # Earlier tests may have left other servers running.
    unrelated = {one for one, line in command_lines(hadoop).items() if str(files) not in line}
    before = listening(hadoop, unrelated)
    with (
        gateway(node.url, hold) as url,
        start("index", "-", "--index", index, "--es-url", url, "-r", *engine, stdin=subprocess.PIPE) as job,
    ):
        try:
            job.stdin.write(record_line("/a", TEXT))
            job.stdin.close()
            assert is_running.wait(200)
            addresses = listening(hadoop, unrelated)
            assert len(addresses) >= len(before) + 3
            assert {one.ip.removeprefix("::ffff:") for one in addresses} == {"127.0.0.1"}

            namenode = hadoop.hdfs_uri.removeprefix("hdfs://")
            urls = [f"http://127.0.0.1:{one.port}{page}" for one in addresses for page in PAGES]
            asked = other("/usr/bin/python3", "-c", ASK, *(url.replace("NAMENODE", namenode) for url in urls))
            statuses = json.loads(asked.stdout)
            assert 401 in statuses.values()
            assert [url for url, status in statuses.items() if status and status < 400] == []

            folders = [files, sandbox_home, Path(os.environ["DOCBARGE_HOME"])]
            names = "\0".join(str(file) for one in folders for file in one.rglob("*") if file.is_file())
            with tempfile.NamedTemporaryFile("w") as listed:
                listed.write(names)
                listed.flush()
                os.chmod(listed.name, 0o644)
                usable = other("find", "-files0-from", listed.name, "(", "-readable", "-o", "-writable", ")")
            kinds = {
                re.sub(r"(.*?/.*?)/.*", r"\1", os.path.relpath(one, files))
                for one in usable.stdout.splitlines()
            }
            assert kinds - {"hadoop/python"} == {"elasticsearch/server", "hadoop/home", "hadoop/conf"}
        finally:
            may_end.set()
        assert job.wait(200) == 0, job.stderr.read()

    def has_password():
        spellings = [f"-e{node.password}", f"-e{node.password.encode().hex()}"]
        return subprocess.run(["grep", "-rqsF", *spellings, files / "hadoop/nodemanager"]).returncode == 0

    wait_for(lambda: not has_password())


def test_hadoop_does_not_believe_a_name(hadoop, other):
    with tempfile.TemporaryDirectory() as conf:
        os.chmod(conf, 0o755)
        (Path(conf) / "yarn-site.xml").write_bytes((hadoop.conf_dir / "yarn-site.xml").read_bytes())
        write_site(Path(conf) / "core-site.xml", {"fs.defaultFS": hadoop.hdfs_uri})
        for program, *words in (["hdfs", "dfs", "-ls", "/"], ["yarn", "application", "-list"]):
            command = hadoop.home / "bin" / program, *words
            claimed = other(*command, HADOOP_CONF_DIR=conf, HADOOP_USER_NAME="hdfs")
            assert "SIMPLE authentication is not enabled" in claimed.stderr
            assert other(*command).returncode


def test_the_nodes_port_takes_only_the_sandboxs_certificate(server, node, other):
    (one,) = server.request("GET", "/_nodes/transport")["nodes"].values()
    address = one["transport"]["publish_address"]
    said = other(require("openssl"), "s_client", "-tls1_2", "-connect", address).stderr
    assert re.search("bad certificate|certificate required|handshake failure", said)


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root")
def test_a_sandbox_that_ran_as_nobody_keeps_its_indices_and_files(tmp_path):
    home = {"DOCBARGE_HOME": str(tmp_path)}
    try:
        hadoop = cluster.start_all(tmp_path)[1]
        place = f"web{hadoop.webhdfs_url.replace('http', 'hdfs')}/a.tsv"
        run("dfs", "-put", "-", "/a.tsv", stdin=record_line("/a"), program=[hadoop.home / "bin/hdfs"])
        run("index", place, env=home)
        cluster.stop(tmp_path)
        sandbox = SandboxPaths.of(tmp_path)
        (sandbox.files / ACCOUNT_FILE).unlink()
        subprocess.run(
            ["chown", "-hR", f"--from={sandbox.account.uid}", "nobody:", sandbox.files], check=True
        )

        assert run_json("search", "*", env=home)["total"] == 1
        cluster.start_hadoop(tmp_path)
        assert run_json("index", place, env=home)["unchanged"] == 1
        assert not subprocess.check_output(["find", sandbox.files, "-user", "nobody"])
    finally:
        cluster.stop(tmp_path, purge=True)
