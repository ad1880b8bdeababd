"""Hadoop's daemons: where their files are, which of them run, and stopping them."""

import json
import os
from collections.abc import Collection
from contextlib import suppress
from dataclasses import asdict, dataclass
from enum import Enum
from pathlib import Path

import psutil

from docbarge.sandbox.daemon import Daemon, ProcessIdentity, kill
from docbarge.sandbox.paths import SandboxPaths, write_private
from docbarge.sandbox.ports import LOOPBACK

# The daemons' user name inside Hadoop. It makes the caller an ordinary HDFS user, whichever system user the
# daemons run as.
SUPERUSER = "hdfs"

_FILE = "hadoop.json"


class Role(Enum):
    """Hadoop's daemons, in the order in which they are stopped. Each value is the daemon's main class."""

    NODEMANAGER = "org.apache.hadoop.yarn.server.nodemanager.NodeManager"
    RESOURCEMANAGER = "org.apache.hadoop.yarn.server.resourcemanager.ResourceManager"
    DATANODE = "org.apache.hadoop.hdfs.server.datanode.DataNode"
    NAMENODE = "org.apache.hadoop.hdfs.server.namenode.NameNode"
    KDC = "docbarge.Kdc"

    def __str__(self) -> str:
        return self.name.lower()


@dataclass(frozen=True)
class HadoopPaths:
    """The folders of the sandbox's Hadoop."""

    sandbox: SandboxPaths

    @property
    def folder(self) -> Path:
        return self.sandbox.files / "hadoop"

    @property
    def home(self) -> Path:
        return self.folder / "home"

    @property
    def jars(self) -> Path:
        return self.home / "share" / "hadoop" / "lib"

    @property
    def conf(self) -> Path:
        return self.folder / "conf"

    @property
    def own_jar(self) -> Path:
        return self.home / "docbarge.jar"

    @property
    def class_path(self) -> list[str]:
        """docbarge's jar comes first, since it replaces one of Hadoop's classes."""
        return [str(self.own_jar), f"{self.jars}/*"]

    @property
    def keytab(self) -> Path:
        return self.folder / "secrets" / "keytab"

    @property
    def password_file(self) -> Path:
        return self.folder / "secrets" / "password"

    @property
    def kerberos_option(self) -> str:
        return f"-Djava.security.krb5.conf={self.conf / 'krb5.conf'}"

    @property
    def python(self) -> Path:
        """The folder with a link to docbarge's Python. It comes first on the containers' PATH."""
        return self.folder / "python"

    @property
    def container_logs(self) -> Path:
        return self.folder / "containers"

    def daemon(self, role: Role) -> Daemon:
        return Daemon(self.folder / str(role), self.sandbox.account)

    def data(self, role: Role) -> Path:
        return self.daemon(role).folder / "data"

    def scratch(self, role: Role) -> Path:
        """Returns the daemon's temporary folder, which is emptied each time it starts."""
        return self.daemon(role).folder / "tmp"


@dataclass(frozen=True)
class Hadoop:
    """The addresses and folders of a running sandbox Hadoop."""

    conf_dir: Path
    home: Path
    hdfs_uri: str
    webhdfs_url: str
    yarn_url: str
    logs: Path
    """Holds `application_…/container_…/stderr` and the like."""
    version: str
    java_home: Path
    password_file: Path
    """Holds the password of the web addresses, which goes with any user name."""
    keytab: Path
    principal: str
    spark_options: str
    """Java options that let a Spark job in, and keep other users out of it."""


@dataclass(frozen=True)
class HadoopPorts:
    """The ports that clients or other daemons must know. The operating system picks the rest."""

    hdfs: int
    webhdfs: int
    yarn: int
    yarn_web: int
    scheduler: int
    tracker: int
    nodemanager: int
    kdc: int


@dataclass(frozen=True)
class LastHadoopStart:
    """The state saved when Hadoop becomes ready. It is kept after Hadoop stops, to reuse its ports."""

    processes: dict[str, ProcessIdentity]
    ports: HadoopPorts
    version: str
    java_home: str
    principal: str

    @classmethod
    def read(cls, sandbox: SandboxPaths) -> "LastHadoopStart | None":
        try:
            saved = json.loads((sandbox.state / _FILE).read_bytes())
            processes = {str(role): ProcessIdentity.parse(saved["processes"][str(role)]) for role in Role}
            ports = HadoopPorts(**{name: int(port) for name, port in dict(saved["ports"]).items()})
            return cls(processes, ports, saved["version"], saved["java_home"], saved["principal"])
        except (FileNotFoundError, ValueError, KeyError, TypeError):
            return None

    def write(self, sandbox: SandboxPaths) -> None:
        write_private(sandbox.state / _FILE, json.dumps(asdict(self)).encode())

    def dead(self, paths: HadoopPaths) -> list[Role]:
        return [role for role in Role if not paths.daemon(role).is_running(self.processes[str(role)])]

    def hadoop(self, paths: HadoopPaths) -> Hadoop:
        login = f"kerberos.keytab={paths.keytab}", f"kerberos.principal={self.principal}"
        spark = *login, "authenticate=true", "ui.enabled=false"
        return Hadoop(
            conf_dir=paths.conf,
            home=paths.home,
            hdfs_uri=f"hdfs://{LOOPBACK}:{self.ports.hdfs}",
            webhdfs_url=f"http://{LOOPBACK}:{self.ports.webhdfs}",
            yarn_url=f"http://{LOOPBACK}:{self.ports.yarn_web}",
            logs=paths.container_logs,
            version=self.version,
            java_home=Path(self.java_home),
            password_file=paths.password_file,
            keytab=paths.keytab,
            principal=self.principal,
            spark_options=" ".join([paths.kerberos_option, *(f"-Dspark.{one}" for one in spark)]),
        )


def running(sandbox: SandboxPaths) -> Hadoop | None:
    started = LastHadoopStart.read(sandbox)
    return (
        started.hadoop(HadoopPaths(sandbox)) if started and not started.dead(HadoopPaths(sandbox)) else None
    )


def dead_daemons(sandbox: SandboxPaths) -> list[str]:
    """Returns the names of the daemons that have died while others are still running."""
    started = LastHadoopStart.read(sandbox)
    dead = started.dead(HadoopPaths(sandbox)) if started else []
    return [str(role) for role in dead] if len(dead) < len(Role) else []


_HDFS = (Role.DATANODE, Role.NAMENODE)


def stop(sandbox: SandboxPaths, roles: Collection[Role] = tuple(Role), grace: float = 30.0) -> bool:
    """Stops the daemons, and returns whether any was running.

    Only HDFS gets the `grace` period, because YARN has no state to save.
    """
    paths = HadoopPaths(sandbox)
    found = []
    for role in Role:
        if role in roles and role is Role.NODEMANAGER:
            found.append(_stop_nodemanager(paths))
        elif role in roles:
            found.append(paths.daemon(role).stop(grace if role in _HDFS else 0))
    return any(found)


def _stop_nodemanager(paths: HadoopPaths) -> bool:
    daemon = paths.daemon(Role.NODEMANAGER)
    # A container that has not started its JVM yet can be found only as a descendant of the NodeManager.
    known = daemon.processes()
    for nodemanager in known.copy():
        with suppress(psutil.Error):
            nodemanager.suspend()
            known += nodemanager.children(recursive=True)
    known += _containers(paths)
    kill(known, lambda: _containers(paths), daemon.folder)
    return bool(known)


def _containers(paths: HadoopPaths) -> list[psutil.Process]:
    """Returns all processes in the sessions of container JVMs, which are recognized by their log folder."""
    mark = f".container.log.dir={paths.container_logs}{os.sep}"
    members: dict[int, list[psutil.Process]] = {}
    sessions = set()
    for pid in psutil.pids():
        with suppress(psutil.Error, OSError, ValueError):
            process = psutil.Process(pid)
            if process.uids().real == paths.sandbox.account.uid:
                program, *arguments = process.cmdline()  # a zombie has none
                members.setdefault(session := os.getsid(pid), []).append(process)
                if os.path.basename(program) == "java" and any(mark in argument for argument in arguments):
                    sessions.add(session)
    return [process for session in sessions - {os.getsid(0)} for process in members[session]]
