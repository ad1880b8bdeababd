"""A running Hadoop, and the record by which later commands find it."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from docbarge.sandbox.daemon import ProcessIdentity
from docbarge.sandbox.hadoop.layout import HadoopPaths, Role
from docbarge.sandbox.ports import LOOPBACK
from docbarge.sandbox.site import SandboxPaths, write_private

_FILE = "hadoop.json"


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
    def read(cls, site: SandboxPaths) -> "LastHadoopStart | None":
        try:
            saved = json.loads((site.state / _FILE).read_bytes())
            processes = {str(role): ProcessIdentity.parse(saved["processes"][str(role)]) for role in Role}
            ports = HadoopPorts(**{name: int(port) for name, port in dict(saved["ports"]).items()})
            return cls(processes, ports, saved["version"], saved["java_home"])
        except (FileNotFoundError, ValueError, KeyError, TypeError):
            return None

    def write(self, site: SandboxPaths) -> None:
        write_private(site.state / _FILE, json.dumps(asdict(self)).encode())

    def dead(self, layout: HadoopPaths) -> list[Role]:
        return [role for role in Role if not layout.daemon(role).is_running(self.processes[str(role)])]

    def hadoop(self, layout: HadoopPaths) -> Hadoop:
        return Hadoop(
            conf_dir=layout.conf,
            home=layout.home,
            hdfs_uri=f"hdfs://{LOOPBACK}:{self.ports.hdfs}",
            webhdfs_url=f"http://{LOOPBACK}:{self.ports.webhdfs}",
            yarn_url=f"http://{LOOPBACK}:{self.ports.yarn_web}",
            logs=layout.container_logs,
            version=self.version,
            java_home=Path(self.java_home),
        )


def running(site: SandboxPaths) -> Hadoop | None:
    started = LastHadoopStart.read(site)
    return started.hadoop(HadoopPaths(site)) if started and not started.dead(HadoopPaths(site)) else None


def dead_daemons(site: SandboxPaths) -> list[str]:
    """The daemons that have died while others run on."""
    started = LastHadoopStart.read(site)
    dead = started.dead(HadoopPaths(site)) if started else []
    return [str(role) for role in dead] if len(dead) < len(Role) else []
