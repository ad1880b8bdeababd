"""An HDFS as operators run it: two namenodes, HTTPS only, and Kerberos with a KDC of its own."""

import os
import subprocess
from contextlib import ExitStack, contextmanager

import trustme
from cryptography import x509
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.serialization import pkcs12

from docbarge.sandbox.ports import free_ports
from tests.programs import require
from tests.running import wait_for
from tests.storage.hdfs.configuring import write_site

REALM = "DOCBARGE.TEST"
NAMENODES = ("a", "b")
_SERVER = "org.apache.hadoop.hdfs.server"
_PASSWORD = "only-for-tests"

_KRB5 = """\
[libdefaults]
default_realm = {realm}
dns_lookup_kdc = false
dns_lookup_realm = false
dns_canonicalize_hostname = false
qualify_shortname = ""
rdns = false
udp_preference_limit = 1
[realms]
{realm} = {{
  kdc = 127.0.0.1:{port}
  kdc_listen = 127.0.0.1:{port}
  kdc_tcp_listen = 127.0.0.1:{port}
  database_name = {folder}/principals
  key_stash_file = {folder}/stash
}}
"""


@contextmanager
def secured_hdfs(folder, hadoop):
    with ExitStack() as stack:
        cluster = SecuredHdfs(folder, hadoop, stack)
        cluster.start()
        yield cluster


class SecuredHdfs:
    """Namenode `a`, which is listed first, starts as the standby."""

    def __init__(self, folder, hadoop, stack):
        self._folder, self._stack, self._bin = folder, stack, hadoop.home / "bin"
        self._kdc_port, *ports = free_ports([None] * 5)
        self._rpc, self.web = (dict(zip(NAMENODES, half, strict=True)) for half in (ports[:2], ports[2:]))
        self._keytab, self._daemons = folder / "keytab", {}
        self.environment = {
            "HADOOP_CONF_DIR": str(folder),
            "DOCBARGE_HDFS_CA_CERT": str(folder / "ca.pem"),
            "KRB5_CONFIG": str(folder / "krb5.conf"),
            "KRB5_KDC_PROFILE": str(folder / "krb5.conf"),
            "KRB5CCNAME": f"FILE:{folder}/alice.ticket",
        }
        self._own = os.environ | self.environment
        self._own["KRB5CCNAME"] = f"FILE:{folder}/hdfs.ticket"
        self._own["HADOOP_OPTS"] = f"-Xmx384m -Djava.security.krb5.conf={folder}/krb5.conf"

    def start(self):
        self._start_kdc()
        self._write_certificate()
        self._configure(self._folder)
        self._run(*self._namenode("a"), "-format", "-force")
        self._run("cp", "-r", self._folder / "name-a", self._folder / "name-b")
        for name in NAMENODES:
            self._spawn(name, *self._namenode(name))
        self._spawn("datanode", self._bin / "hadoop", f"{_SERVER}.datanode.DataNode")
        for name in NAMENODES:
            self._await(name, "processReport")
        self.activate("b")
        self._run(self._bin / "hdfs", "dfs", "-chmod", "1777", "/")

    def kill(self, name):
        _end(self._daemons[name])

    def activate(self, name):
        self._run(self._bin / "hdfs", "haadmin", "-transitionToActive", "--forceactive", name)

    def owner_and_mode(self, path):
        return self._run(self._bin / "hdfs", "dfs", "-stat", "%u %a", path).splitlines()[-1]

    def _start_kdc(self):
        text = _KRB5.format(realm=REALM, port=self._kdc_port, folder=self._folder)
        (self._folder / "krb5.conf").write_text(text)
        self._run(require("kdb5_util"), "create", "-s", "-P", _PASSWORD)
        for principal in ("hdfs/localhost", "HTTP/localhost", "alice"):
            for query in (f"addprinc -randkey {principal}", f"ktadd -k {self._keytab} {principal}"):
                self._run(require("kadmin.local"), "-q", query)
        self._spawn("kdc", require("krb5kdc"), "-n")
        self._await("kdc", "starting")
        for principal, ticket in {"hdfs/localhost": "hdfs", "alice": "alice"}.items():
            self._run(
                require("kinit"), "-kt", self._keytab, "-c", self._folder / f"{ticket}.ticket", principal
            )

    def _write_certificate(self):
        authority = trustme.CA()
        authority.cert_pem.write_to_path(self._folder / "ca.pem")
        issued = authority.issue_cert("localhost")
        key = serialization.load_pem_private_key(issued.private_key_pem.bytes(), None)
        certificate = x509.load_pem_x509_certificate(issued.cert_chain_pems[0].bytes())
        encryption = serialization.BestAvailableEncryption(_PASSWORD.encode())
        keystore = self._folder / "keystore.p12"
        keystore.write_bytes(
            pkcs12.serialize_key_and_certificates(b"host", key, certificate, None, encryption)
        )
        write_site(
            self._folder / "ssl-server.xml",
            {
                "ssl.server.keystore.location": keystore,
                "ssl.server.keystore.type": "pkcs12",
                "ssl.server.keystore.password": _PASSWORD,
                "ssl.server.keystore.keypassword": _PASSWORD,
            },
        )

    def _configure(self, folder):
        (folder / "log4j.properties").write_text(
            "log4j.rootLogger=INFO,out\nlog4j.appender.out=org.apache.log4j.ConsoleAppender\n"
            "log4j.appender.out.target=System.err\nlog4j.appender.out.layout=org.apache.log4j.SimpleLayout\n"
        )
        (folder / "secret").write_text(_PASSWORD)
        core = {
            "fs.defaultFS": "hdfs://secured",
            "hadoop.tmp.dir": folder / "tmp",
            "hadoop.security.authentication": "kerberos",
            "hadoop.security.group.mapping": "org.apache.hadoop.security.NullGroupsMapping",
            "hadoop.http.filter.initializers": "org.apache.hadoop.security.AuthenticationFilterInitializer",
            "hadoop.http.authentication.type": "kerberos",
            "hadoop.http.authentication.kerberos.principal": f"HTTP/localhost@{REALM}",
            "hadoop.http.authentication.kerberos.keytab": self._keytab,
            "hadoop.http.authentication.signature.secret.file": folder / "secret",
            "ipc.client.connect.max.retries": 0,
        }
        hdfs = {
            "dfs.nameservices": "secured",
            "dfs.ha.namenodes.secured": ",".join(NAMENODES),
            "dfs.client.failover.proxy.provider.secured": (
                f"{_SERVER}.namenode.ha.ConfiguredFailoverProxyProvider"
            ),
            "dfs.namenode.shared.edits.dir": (folder / "edits").as_uri(),
            "dfs.http.policy": "HTTPS_ONLY",
            "dfs.block.access.token.enable": "true",
            "dfs.data.transfer.protection": "authentication",
            "dfs.web.authentication.kerberos.principal": f"HTTP/localhost@{REALM}",
            "dfs.web.authentication.kerberos.keytab": self._keytab,
            "dfs.datanode.hostname": "localhost",
            "dfs.replication": 1,
            "dfs.heartbeat.interval": "1s",
            "dfs.namenode.safemode.extension": 0,
        }
        for role in ("namenode", "datanode"):
            hdfs[f"dfs.{role}.kerberos.principal"] = f"hdfs/localhost@{REALM}"
            hdfs[f"dfs.{role}.keytab.file"] = self._keytab
        for address in ("address", "https.address", "ipc.address"):
            hdfs[f"dfs.datanode.{address}"] = "localhost:0"
        for name in NAMENODES:
            hdfs[f"dfs.namenode.rpc-address.secured.{name}"] = f"localhost:{self._rpc[name]}"
            hdfs[f"dfs.namenode.https-address.secured.{name}"] = f"localhost:{self.web[name]}"
            hdfs[f"dfs.namenode.name.dir.secured.{name}"] = (folder / f"name-{name}").as_uri()
        write_site(folder / "core-site.xml", core)
        write_site(folder / "hdfs-site.xml", hdfs)

    def _namenode(self, name):
        return self._bin / "hadoop", f"{_SERVER}.namenode.NameNode", f"-Ddfs.ha.namenode.id={name}"

    def _run(self, *command):
        done = subprocess.run(
            command, env=self._own, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=180
        )
        assert done.returncode == 0, done.stderr[-3000:]
        return done.stdout

    def _spawn(self, name, *command):
        with (self._folder / f"{name}.log").open("wb") as log:
            self._daemons[name] = subprocess.Popen(
                command, env=self._own, cwd=self._folder, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )
        self._stack.callback(_end, self._daemons[name])

    def _await(self, name, words):
        def said():
            for each, daemon in self._daemons.items():
                assert daemon.poll() is None, (self._folder / f"{each}.log").read_text()[-3000:]
            return words in (self._folder / f"{name}.log").read_text()

        wait_for(said, 180)


def _end(daemon):
    daemon.kill()
    daemon.wait(30)
