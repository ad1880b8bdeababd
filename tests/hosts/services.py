"""Hadoop and Elasticsearch on three hosts, set up as the guide says and as their own distributions would."""

import json
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace

import bcrypt
import trustme

from docbarge.jvm.java import find_java
from docbarge.report import SILENT
from docbarge.sandbox.elasticsearch import install as elasticsearch
from docbarge.sandbox.hadoop import commands, configure
from docbarge.sandbox.hadoop import install as hadoop
from docbarge.sandbox.hadoop.daemons import HadoopPaths, Role
from docbarge.sandbox.installation import Installation

NODES = ["node1", "node2", "node3"]
DAEMONS_USER = "nobody"
ADMIN = "admin:only for tests"
CONF = "/opt/hadoop/etc/hadoop"
_QUICK = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
_OPENS = "--add-opens=java.base/java.lang=ALL-UNNAMED"
_CLASS_PATH = f"{CONF},/opt/hadoop/share/hadoop/lib/*"
_SETTINGS = {
    "core-site.xml": {"fs.defaultFS": "hdfs://node1:8020"},
    "hdfs-site.xml": {"dfs.namenode.name.dir": "/srv/name", "dfs.datanode.data.dir": "/srv/data"},
    "yarn-site.xml": {
        "yarn.resourcemanager.hostname": "node1",
        "yarn.nodemanager.aux-services": "mapreduce_shuffle",
        "yarn.application.classpath": _CLASS_PATH,
        "yarn.nodemanager.resource.memory-mb": 4096,
        "yarn.nodemanager.vmem-check-enabled": "false",
        "yarn.nodemanager.disk-health-checker.max-disk-utilization-per-disk-percentage": 100,
        # YARN waits ten minutes for a silent host by default. HDFS keeps its own ten.
        "yarn.nm.liveness-monitor.expiry-interval-ms": 40_000,
        "yarn.am.liveness-monitor.expiry-interval-ms": 40_000,
    },
    "mapred-site.xml": {
        "mapreduce.framework.name": "yarn",
        "mapreduce.application.classpath": _CLASS_PATH,
        "yarn.app.mapreduce.am.admin-command-opts": f"{_OPENS} {_QUICK}",
        "mapreduce.admin.map.child.java.opts": _QUICK,
    },
    "capacity-scheduler.xml": {
        "yarn.scheduler.capacity.root.queues": "default",
        "yarn.scheduler.capacity.root.default.capacity": 100,
    },
}


@dataclass(frozen=True)
class _Paths(HadoopPaths):
    root: Path = Path()

    @property
    def folder(self):
        return self.root


def install(opt):
    """Fills the folder that the hosts see as /opt. Its `ca.pem` is the certificate of Elasticsearch's CA."""
    java, paths = find_java(), _Paths(None, opt)
    hadoop.install(paths, java, SILENT)
    commands.write(paths, java)
    (opt / "hadoop").symlink_to(paths.home)
    (conf := paths.home / "etc/hadoop").mkdir(parents=True)
    for name, settings in _SETTINGS.items():
        (conf / name).write_bytes(configure._xml(settings))
    shutil.copy(Path(configure.__file__).with_name("log4j.properties"), conf)
    elasticsearch.install(SimpleNamespace(installation=Installation(opt / "elasticsearch", [])), java, SILENT)
    (opt / "elasticsearch/logs").mkdir(exist_ok=True)
    shutil.chown(opt / "elasticsearch/logs", DAEMONS_USER)
    certificate = (ca := trustme.CA()).issue_cert(*NODES)
    ca.cert_pem.write_to_path(opt / "ca.pem")
    certificate.private_key_pem.write_to_path(opt / "key.pem")
    certificate.cert_chain_pems[0].write_to_path(opt / "cert.pem")


def start(host, peers, folder):
    """Starts a node's daemons. `folder` has its /srv, and the shared /opt."""
    variables = {"PATH": "/usr/bin:/bin", "JAVA_HOME": find_java().home, "LC_ALL": "C.UTF-8", "HOME": "/srv"}
    variables |= {"HADOOP_HOME": "/opt/hadoop", "HADOOP_CONF_DIR": CONF}
    variables |= {"HADOOP_OPTS": "-Xmx256m -Dyarn.log.dir=/srv/logs -Dhadoop.log.dir=/srv/logs"}
    variables |= {"ES_JAVA_HOME": find_java().home, "ES_PATH_CONF": "/srv/config"}

    def spawn(name, *words):
        with (folder / host.name / f"{name}.log").open("ab") as log:
            command = host.command(*words, user=DAEMONS_USER, env=variables)
            return subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log)

    roles = [Role.DATANODE, Role.NODEMANAGER]
    if host.name == NODES[0]:
        assert spawn("format", "/opt/hadoop/bin/hdfs", Role.NAMENODE.value, "-format").wait(120) == 0
        roles = [Role.NAMENODE, Role.RESOURCEMANAGER, *roles]
    _configure_elasticsearch(host, peers, folder / host.name / "srv/config", folder / "opt")
    return [
        *(spawn(role, "/opt/hadoop/bin/hdfs", role.value) for role in roles),
        spawn("elasticsearch", "bash", "/opt/elasticsearch/bin/elasticsearch"),
    ]


def _configure_elasticsearch(host, peers, config, opt):
    settings = {
        "node.name": host.name,
        "http.host": host.name,
        "transport.host": host.second_address,
        "discovery.seed_hosts": [peer.second_address for peer in peers],
        "cluster.initial_master_nodes": NODES,
        "path.data": "/srv/elasticsearch",
        "path.logs": "/srv/elasticsearch-logs",
        "node.store.allow_mmap": False,  # which would need a setting of this machine's kernel
        "cluster.routing.allocation.disk.threshold_enabled": False,
        "xpack.security.enabled": True,
    }
    tls = {"enabled": True, "key": "key.pem", "certificate": "cert.pem", "certificate_authorities": "ca.pem"}
    settings |= {f"xpack.security.{on}.ssl.{key}": tls[key] for on in ("http", "transport") for key in tls}
    settings["xpack.security.transport.ssl.verification_mode"] = "certificate"
    user, password = ADMIN.split(":")
    files = {
        "elasticsearch.yml": "".join(f"{key}: {json.dumps(value)}\n" for key, value in settings.items()),
        "jvm.options": "-Xms768m\n-Xmx768m\n-XX:+UseG1GC\n-XX:TieredStopAtLevel=1\n-Djava.io.tmpdir=/tmp\n",
        "users": f"{user}:{bcrypt.hashpw(password.encode(), bcrypt.gensalt(4, b'2a')).decode()}\n",
        "users_roles": f"superuser:{user}\n",
        "log4j2.properties": Path(elasticsearch.__file__).with_name("log4j2.properties").read_text(),
    } | {name: (opt / name).read_text() for name in ("key.pem", "cert.pem", "ca.pem")}
    config.mkdir()
    for file, content in files.items():
        (config / file).write_text(content)
    shutil.chown(config, DAEMONS_USER)
