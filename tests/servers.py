"""The real servers that docbarge is tested on, beside the sandbox. `.ci/run` installs their programs."""

import json
import os
import re
import shutil
import subprocess
import tempfile
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import bcrypt
import pytest
import requests
import trustme

from docbarge.jvm import maven
from docbarge.jvm.java import find_java
from docbarge.sandbox import cluster
from docbarge.sandbox.elasticsearch import install
from docbarge.sandbox.ports import free_port
from tests.programs import missing

PROGRAMS = Path(os.environ.get("DOCBARGE_TEST_PROGRAMS", "/opt/docbarge-ci"))
ELASTICSEARCH_9, SECURITY_PLUGIN, KNN_2, KNN_3 = maven.read_lock(Path(__file__).with_name("servers.lock"))
ADMIN = ("admin", "only for tests")


def installed(name):
    """The folder of a conda environment."""
    if not (PROGRAMS / name).is_dir():
        missing(PROGRAMS / name)
    return PROGRAMS / name


def java_25():
    return installed("opensearch") / "lib/jvm"


@contextmanager
def elasticsearch_9(heap="1g"):
    """Gives the variables of a node that is set up like the sandbox's."""
    with tempfile.TemporaryDirectory() as home:
        try:
            with pytest.MonkeyPatch.context() as patch:
                patch.setenv("JAVA_HOME", str(java_25()))
                patch.setattr(install, "SERVER", ELASTICSEARCH_9)
                node = cluster.start(Path(home), heap=heap)
            yield cluster.environment(node)
        finally:
            cluster.stop(Path(home), purge=True)


class OpenSearch:
    """A node of conda-forge's build. `name` is its environment: opensearch or opensearch2."""

    def __init__(self, folder, name, *, is_secured=False, has_knn=False, heap="1g", settings=None):
        self._prefix, self._home, self._heap = installed(name), Path(folder, "home"), heap
        self._user = "nobody" if os.getuid() == 0 else None
        self._ca_file, port = Path(folder, "ca.pem") if is_secured else None, free_port()
        self.url = f"{'https' if is_secured else 'http'}://127.0.0.1:{port}"
        self.variables = {"DOCBARGE_ES_URL": self.url}
        self._settings = {
            "discovery.type": "single-node",
            "network.host": "127.0.0.1",
            "http.port": port,
            "transport.port": 0,
            "cluster.routing.allocation.disk.threshold_enabled": False,
        } | (settings or {})
        self._process = None
        shutil.copytree(self._prefix / "libexec/opensearch", self._home)
        for made in ("plugins", "logs", "tmp"):
            (self._home / made).mkdir(exist_ok=True)
        if has_knn:
            (plugin,) = maven.fetch([KNN_2 if name == "opensearch2" else KNN_3], "the k-NN plugin")
            with zipfile.ZipFile(plugin) as members:
                members.extractall(self._home / "plugins/opensearch-knn")
        if is_secured:
            self._secure()
        (self._home / "config/opensearch.yml").write_text(json.dumps(self._settings))
        if self._user:
            subprocess.run(["chown", "-R", self._user, folder], check=True)

    def start(self):
        # Version 2 needs the security manager, which Java 24 dropped.
        java = find_java().home if self._prefix.name == "opensearch2" else java_25()
        environment = {
            "PATH": os.defpath,
            "OPENSEARCH_JAVA_HOME": str(java),
            "OPENSEARCH_TMPDIR": str(self._home / "tmp"),
            "OPENSEARCH_JAVA_OPTS": f"-Xms{self._heap} -Xmx{self._heap} -XX:TieredStopAtLevel=1",
        }
        with (log := self._home / "logs/output").open("wb") as output:
            self._process = subprocess.Popen(
                ["bash", "bin/opensearch"],
                cwd=self._home,
                env=environment,
                user=self._user,
                stdout=output,
                stderr=output,
            )
        deadline = time.monotonic() + 240
        while not self._is_up():
            assert self._process.poll() is None, log.read_text()[-3000:]
            assert time.monotonic() < deadline
            time.sleep(0.3)

    def kill(self):
        if self._process:
            self._process.kill()
            self._process.wait()

    def _is_up(self):
        with suppress(requests.ConnectionError):
            url = f"{self.url}/_cluster/health?wait_for_status=yellow"
            return requests.get(url, auth=ADMIN, verify=self._ca_file or True, timeout=60).ok
        return False

    def _secure(self):
        """Adds the security plugin. No build of it matches a server that can be had, so it is relabelled."""
        plugin, config = self._home / "plugins/opensearch-security", self._home / "config"
        with zipfile.ZipFile(maven.fetch([SECURITY_PLUGIN], "the security plugin")[0]) as members:
            members.extractall(plugin)
        descriptor = plugin / "plugin-descriptor.properties"
        descriptor.write_text(re.sub(r"(?m)^(opensearch\.version=).*", r"\g<1>3.5.0", descriptor.read_text()))
        certificate = (ca := trustme.CA()).issue_cert("127.0.0.1")
        for file in (self._ca_file, config / "ca.pem"):
            ca.cert_pem.write_to_path(file)
        certificate.cert_chain_pems[0].write_to_path(config / "node.pem")
        as_pkcs8 = ["openssl", "pkcs8", "-topk8", "-nocrypt", "-out", config / "node.key"]
        subprocess.run(as_pkcs8, input=certificate.private_key_pem.bytes(), check=True)
        for layer in ("transport", "http"):
            for name, file in {"cert": "node.pem", "key": "node.key", "trustedcas": "ca.pem"}.items():
                self._settings[f"plugins.security.ssl.{layer}.pem{name}_filepath"] = file
        self._settings |= {
            "plugins.security.ssl.http.enabled": True,
            "plugins.security.allow_default_init_securityindex": True,
            "plugins.security.restapi.roles_enabled": ["all_access"],
        }
        by_password = {
            "http_enabled": True,
            "order": 0,
            "http_authenticator": {"type": "basic", "challenge": True},
            "authentication_backend": {"type": "intern"},
        }
        files = {
            "config": {"config": {"dynamic": {"authc": {"basic": by_password}}}},
            "internal_users": {
                "admin": {"hash": bcrypt.hashpw(ADMIN[1].encode(), bcrypt.gensalt(4)).decode()}
            },
            "roles_mapping": {"all_access": {"users": ["admin"]}},
        } | {name: {} for name in ("roles", "action_groups", "tenants", "nodes_dn", "allowlist")}
        (config / "opensearch-security").mkdir()
        for name, content in files.items():
            meta = {"_meta": {"type": name.replace("_", ""), "config_version": 2}}
            (config / f"opensearch-security/{name}.yml").write_text(json.dumps(meta | content))
        self.variables |= {
            "DOCBARGE_ES_USER": ADMIN[0],
            "DOCBARGE_ES_PASSWORD": ADMIN[1],
            "DOCBARGE_ES_CA_CERT": str(self._ca_file),
        }


@contextmanager
def opensearch(name="opensearch", **options):
    with tempfile.TemporaryDirectory() as folder:
        node = OpenSearch(folder, name, **options)
        try:
            node.start()
            yield node
        finally:
            node.kill()


@contextmanager
def opensearch_like_amazons(name="opensearch2"):
    """Gives two nodes of a cluster that balances three zones, and keeps its data in a remote store.

    A remote store forces segment replication. Downloads from it are so slow that replicas stay far behind.
    Each node searches its own zone's copy of a shard, unless a request asks for another.
    """
    with ExitStack() as running:
        store, *folders = (running.enter_context(tempfile.TemporaryDirectory()) for _ in range(3))
        os.chmod(store, 0o777)
        ports = [free_port() for _ in folders]
        shared = {
            "discovery.type": "zen",
            "discovery.seed_hosts": [f"127.0.0.1:{port}" for port in ports],
            "cluster.initial_cluster_manager_nodes": ["a"],
            "cluster.routing.allocation.awareness.attributes": "zone",
            "cluster.routing.allocation.awareness.force.zone.values": "a,b,c",
            "cluster.routing.allocation.awareness.balance": True,
            "cluster.search.ignore_awareness_attributes": False,
            "cluster.index.restrict.replication.type": True,
            "cluster.indices.replication.strategy": "SEGMENT",
            "path.repo": store,
            **{
                f"node.attr.remote_store.{one}.repository": "store"
                for one in ("segment", "translog", "state")
            },
            "node.attr.remote_store.repository.store.type": "fs",
            "node.attr.remote_store.repository.store.settings.location": store,
            "node.attr.remote_store.repository.store.settings.max_remote_download_bytes_per_sec": "1kb",
        }
        nodes = []
        for zone, folder, port in zip("ab", folders, ports, strict=True):
            own = {"node.name": zone, "node.attr.zone": zone, "transport.port": port}
            nodes.append(OpenSearch(folder, name, heap="512m", settings=shared | own))
            running.callback(nodes[-1].kill)
        with ThreadPoolExecutor() as threads:
            list(threads.map(OpenSearch.start, nodes))
        yield nodes


@contextmanager
def started(product):
    """Gives the variables that name a new node of one of PRODUCTS."""
    if product == "elasticsearch-9.3":
        with elasticsearch_9() as variables:
            yield variables
    else:
        with opensearch(
            "opensearch2" if product == "opensearch-2.19" else "opensearch", has_knn=True
        ) as node:
            yield node.variables


PRODUCTS = ["elasticsearch-9.3", "opensearch-2.19", "opensearch-3.5"]
