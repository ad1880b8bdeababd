"""Hadoop's daemons, and where their files are."""

from dataclasses import dataclass
from enum import Enum
from pathlib import Path

from docbarge.sandbox.daemon import Daemon
from docbarge.sandbox.site import SandboxPaths

# The daemons' name inside Hadoop. So the caller is an ordinary user of HDFS, whoever the daemons run as.
SUPERUSER = "hdfs"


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
    site: SandboxPaths

    @property
    def folder(self) -> Path:
        return self.site.files / "hadoop"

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
        return Daemon(self.folder / str(role), self.site.account)

    def data(self, role: Role) -> Path:
        return self.daemon(role).folder / "data"

    def scratch(self, role: Role) -> Path:
        """Emptied at each start of the daemon."""
        return self.daemon(role).folder / "tmp"
