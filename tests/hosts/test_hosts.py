"""The guide's cluster of three hosts, with the guide's own commands. A fourth host submits the jobs."""

import json
import os
import random
import re
import signal
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest

from tests.hosts import services
from tests.hosts.network import network
from tests.hosts.services import NODES
from tests.programs import missing, require
from tests.running import CHECKOUT, wait_for

pytestmark = [pytest.mark.hosts, pytest.mark.timeout(1500)]

FILES = 6000
GUIDE = (CHECKOUT / "docs/cluster.md").read_text().partition("## Index on your own cluster")[2]
AS_SUPERUSER, AS_USER = re.findall(r"```sh\n(.*?)```", GUIDE, re.DOTALL)[:2]
*EXPORTS, EXTRACT, INDEX, VERIFY = AS_USER.splitlines()
ON_SPARK = INDEX.replace("-r hadoop", re.search(r"command with `(.*?)`", GUIDE)[1])
ENGINES = {
    "hadoop": INDEX,
    "spark": ON_SPARK,
    "spark-cluster": ON_SPARK.replace("--master", f"{re.search(r'put `(--deploy.*?)`', GUIDE)[1]} --master"),
}


class Cluster:
    def __init__(self, folder, hosts):
        self.folder, self.hosts, self.edge, self.api_key = folder, hosts, hosts["edge"], ""

    def shell(self, line, user="alice"):
        """Starts a line of the guide on the submitting host."""
        exports = (
            "\n".join(EXPORTS).replace("...", self.api_key).replace("/etc/ssl/http_ca.crt", "/opt/ca.pem")
        )
        variables = {
            "PATH": f"{Path(sys.executable).parent}:/opt/hadoop/bin:/usr/bin:/bin",
            "LC_ALL": "C.UTF-8",
        }
        variables |= {
            "USER": user,
            "HADOOP_USER_NAME": user,
            "HOME": Path.home(),
            "DOCBARGE_HOME": "/srv/home",
        }
        command = self.edge.command("bash", "-ec", f"{exports}\n{line}", env=variables)
        return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)

    def run(self, line, user="alice"):
        return finished(self.shell(line, user))

    def ask(self, url, body=None):
        """Returns a reply's JSON, or None."""
        options = ["--user", services.ADMIN, "--cacert", "/opt/ca.pem"] if url.startswith("https") else []
        options += ["--json", json.dumps(body)] if body else []
        command = self.edge.command(require("curl"), "-sf", "--max-time", "10", *options, url)
        return json.loads(subprocess.run(command, capture_output=True).stdout or "null")

    def is_well(self):
        health = self.ask(
            "https://node1:9200/_cluster/health?wait_for_nodes=3&wait_for_status=green&timeout=3s"
        )
        yarn = self.ask("http://node1:8088/ws/v1/cluster/metrics")
        hdfs = self.ask("http://node1:9870/jmx?qry=Hadoop:service=NameNode,name=FSNamesystemState")
        if not (health and yarn and hdfs and hdfs["beans"]):
            return False
        return yarn["clusterMetrics"]["activeNodes"] == hdfs["beans"][0]["NumLiveDataNodes"] == 3

    def count(self, index):
        """How many documents have been written, refreshed or not."""
        stats = self.ask(f"https://node1:9200/{index}/_stats/indexing") or {}
        return stats.get("_all", {}).get("primaries", {}).get("indexing", {}).get("index_total", 0)

    @contextmanager
    def silenced(self, name):
        self.edge.ip(f"link set {name} down")
        try:
            yield
        finally:
            self.edge.ip(f"link set {name} up")


def finished(process):
    try:
        said = process.communicate(timeout=1200)[0]
    finally:
        process.kill()
    assert process.returncode == 0, said
    return said


@pytest.fixture(scope="module")
def built():
    if os.geteuid():
        missing("root, for network namespaces,")
    require("java")
    with tempfile.TemporaryDirectory(prefix="docbarge-hosts-", dir="/var/tmp") as name:
        (folder := Path(name)).chmod(0o755)
        (folder / "opt").mkdir()
        services.install(folder / "opt")
        with network(folder, ["edge", *NODES], CHECKOUT) as hosts:
            nodes = [hosts[name] for name in NODES]
            daemons = [daemon for node in nodes for daemon in services.start(node, nodes, folder)]
            cluster = Cluster(folder, hosts)
            wait_for(lambda: cluster.is_well() or any(one.poll() is not None for one in daemons), 400)
            logs = "".join(log.read_text() for log in folder.glob("*/*.log"))
            assert cluster.is_well(), "\n".join(re.findall(r".*(?:ERROR|FATAL|fatal).*\n.*\n.*", logs))
            own_cluster = (CHECKOUT / "docs/own-cluster.md").read_text()
            role = json.loads(re.search(r"PUT /_security/role/\S+\n(.*?)```", own_cluster, re.DOTALL)[1])
            key = {"name": "jobs", "role_descriptors": {"legal": role | {"cluster": ["monitor"]}}}
            cluster.api_key = cluster.ask("https://node1:9200/_security/api_key", key)["encoded"]
            write_archive(folder / "edge/srv/archive")
            cluster.run(AS_SUPERUSER, user=services.DAEMONS_USER)
            cluster.run(EXTRACT)
            yield cluster


def write_archive(folder):
    chance = random.Random(0)
    words = ["".join(chance.choices("aeioubcdfghklmnprst", k=7)) for _ in range(5000)]
    folder.mkdir()
    for number in range(FILES):
        (folder / f"{number}.txt").write_text(" ".join(chance.choices(words, k=1500)))


@pytest.fixture
def cluster(built):
    wait_for(built.is_well, 400)
    return built


def to_own_index(line, name):
    return line.replace("legal-archive", f"legal-{name}")


@pytest.mark.parametrize("engine", ENGINES)
def test_the_guides_commands_load_the_archive(cluster, engine):
    said = cluster.run(to_own_index(ENGINES[engine], engine))
    assert f"{FILES:,} records for the index legal-{engine}: {FILES:,} indexed\n" in said
    cluster.run(to_own_index(VERIFY, engine))


@pytest.mark.parametrize("engine", [*ENGINES, "local"])
def test_a_host_that_falls_silent_in_mid_run_loses_nothing(cluster, engine):
    line = to_own_index(ENGINES.get(engine, INDEX.replace("hadoop", "local")), name := f"{engine}-silent")
    job = cluster.shell(line.replace("--index", "--shards 3 --index"))
    wait_for(lambda: cluster.count(f"legal-{name}") or job.poll() is not None, 600)
    with cluster.silenced("node3"):
        assert job.poll() is None, job.communicate()[0]
        assert "Checked: the index holds every record." in finished(job)
        cluster.run(f"{to_own_index(VERIFY, name)} --deep")


def test_extraction_goes_on_while_hdfs_still_counts_on_a_silent_host(cluster):
    with cluster.silenced("node2"):
        assert f"{FILES:,} read" in cluster.run(EXTRACT.replace("/records", "/more-records"))


@pytest.mark.parametrize("engine", ["hadoop", "spark"])
def test_nodes_that_cannot_reach_the_server_are_named(cluster, engine):
    def rules(verb):  # for the user that the tasks run as
        for node in NODES:
            cluster.hosts[node].ip(f"rule {verb} pref 1 ipproto tcp dport 9200 uidrange 65534-65534 prohibit")

    rules("add")
    job = cluster.shell(f"exec {to_own_index(ENGINES[engine], 'unreachable')}")
    try:
        said = []
        while "task failed" not in (line := job.stdout.readline()) and line:
            said.append(line)
        assert "the nodes cannot reach Elasticsearch" in line, said
        assert "no resources" not in "".join(said)
    finally:
        for child in psutil.Process(job.pid).children():
            child.send_signal(signal.SIGINT)
        job.communicate(timeout=120)
        rules("del")
