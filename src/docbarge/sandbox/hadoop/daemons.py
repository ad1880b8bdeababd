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

# The daemons' name inside Hadoop. So the caller is an ordinary user of HDFS, whoever the daemons run as.
SUPERUSER = "hdfs"

_FILE = "hadoop.json"


class Role(Enum):
    """In the order of stopping. A value is the daemon's main class."""

    NODEMANAGER = "org.apache.hadoop.yarn.server.nodemanager.NodeManager"
    RESOURCEMANAGER = "org.apache.hadoop.yarn.server.resourcemanager.ResourceManager"
    DATANODE = "org.apache.hadoop.hdfs.server.datanode.DataNode"
    NAMENODE = "org.apache.hadoop.hdfs.server.namenode.NameNode"

    def __str__(self) -> str:
        return self.name.lower()


@dataclass(frozen=True)
class HadoopPaths:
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
    def python(self) -> Path:
        """Comes first on the containers' PATH."""
        return self.folder / "python"

    @property
    def container_logs(self) -> Path:
        return self.folder / "containers"

    def daemon(self, role: Role) -> Daemon:
        return Daemon(self.folder / str(role), self.sandbox.account)

    def data(self, role: Role) -> Path:
        return self.daemon(role).folder / "data"

    def scratch(self, role: Role) -> Path:
        """Emptied at each start of the daemon."""
        return self.daemon(role).folder / "tmp"


@dataclass(frozen=True)
class Hadoop:
    conf_dir: Path
    home: Path
    hdfs_uri: str
    webhdfs_url: str
    yarn_url: str
    logs: Path
    """Holds `application_…/container_…/stderr` and the like."""
    version: str
    java_home: Path


@dataclass(frozen=True)
class HadoopPorts:
    """Those that clients or other daemons must know. The system picks the rest."""

    hdfs: int
    webhdfs: int
    yarn: int
    yarn_web: int
    scheduler: int
    tracker: int
    nodemanager: int


@dataclass(frozen=True)
class LastHadoopStart:
    """Written when Hadoop is ready, and kept after it stops, for its ports."""

    processes: dict[str, ProcessIdentity]
    ports: HadoopPorts
    version: str
    java_home: str

    @classmethod
    def read(cls, sandbox: SandboxPaths) -> "LastHadoopStart | None":
        try:
            saved = json.loads((sandbox.state / _FILE).read_bytes())
            processes = {str(role): ProcessIdentity.parse(saved["processes"][str(role)]) for role in Role}
            ports = HadoopPorts(**{name: int(port) for name, port in dict(saved["ports"]).items()})
            return cls(processes, ports, saved["version"], saved["java_home"])
        except (FileNotFoundError, ValueError, KeyError, TypeError):
            return None

    def write(self, sandbox: SandboxPaths) -> None:
        write_private(sandbox.state / _FILE, json.dumps(asdict(self)).encode())

    def dead(self, paths: HadoopPaths) -> list[Role]:
        return [role for role in Role if not paths.daemon(role).is_running(self.processes[str(role)])]

    def hadoop(self, paths: HadoopPaths) -> Hadoop:
        return Hadoop(
            conf_dir=paths.conf,
            home=paths.home,
            hdfs_uri=f"hdfs://{LOOPBACK}:{self.ports.hdfs}",
            webhdfs_url=f"http://{LOOPBACK}:{self.ports.webhdfs}",
            yarn_url=f"http://{LOOPBACK}:{self.ports.yarn_web}",
            logs=paths.container_logs,
            version=self.version,
            java_home=Path(self.java_home),
        )


def running(sandbox: SandboxPaths) -> Hadoop | None:
    started = LastHadoopStart.read(sandbox)
    return (
        started.hadoop(HadoopPaths(sandbox)) if started and not started.dead(HadoopPaths(sandbox)) else None
    )


def dead_daemons(sandbox: SandboxPaths) -> list[str]:
    """The daemons that have died while others run on."""
    started = LastHadoopStart.read(sandbox)
    dead = started.dead(HadoopPaths(sandbox)) if started else []
    return [str(role) for role in dead] if len(dead) < len(Role) else []


_HDFS = (Role.DATANODE, Role.NAMENODE)


def stop(sandbox: SandboxPaths, roles: Collection[Role] = tuple(Role), grace: float = 30.0) -> bool:
    """Says whether anything was running. Only HDFS gets `grace`, since YARN keeps nothing."""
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
    # A container that is still a shell script can be known only as the NodeManager's descendant.
    known = daemon.processes()
    for nodemanager in known.copy():
        with suppress(psutil.Error):
            nodemanager.suspend()
            known += nodemanager.children(recursive=True)
    known += _containers(paths)
    kill(known, lambda: _containers(paths), daemon.folder)
    return bool(known)


def _containers(paths: HadoopPaths) -> list[psutil.Process]:
    """The processes that share a session with a container's JVM, which is known by where it logs."""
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
