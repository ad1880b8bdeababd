"""Writing a node's configuration. It is written anew for every start."""

import json
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import bcrypt
import psutil

from docbarge.errors import UsageError
from docbarge.sandbox.elasticsearch.certificate import transport_files
from docbarge.sandbox.elasticsearch.nodes import NodeSlot
from docbarge.sandbox.paths import remove
from docbarge.sandbox.ports import LOOPBACK

CLUSTER_NAME = "docbarge-sandbox"
HEAP_VARIABLE = "DOCBARGE_SANDBOX_HEAP"

_OFF_HEAP_MB = 350
_MEMORY_LIMITS = (Path("/sys/fs/cgroup/memory.max"), Path("/sys/fs/cgroup/memory/memory.limit_in_bytes"))

_SETTINGS = {
    "cluster.name": CLUSTER_NAME,
    "network.host": LOOPBACK,
    "xpack.security.enabled": "true",
    "xpack.security.autoconfiguration.enabled": "false",
    # A single node needs this too: whoever can speak on its transport port needs no password.
    "xpack.security.transport.ssl.enabled": "true",
    "xpack.security.transport.ssl.verification_mode": "certificate",
    "xpack.security.transport.ssl.client_authentication": "required",
    "xpack.security.transport.ssl.key": "transport.key",
    "xpack.security.transport.ssl.certificate": "transport.crt",
    "xpack.security.transport.ssl.certificate_authorities": "transport.crt",
    # The defaults are percentages, and a laptop's disk is often over 90% full.
    "cluster.routing.allocation.disk.watermark.low": "1gb",
    "cluster.routing.allocation.disk.watermark.high": "750mb",
    "cluster.routing.allocation.disk.watermark.flood_stage": "500mb",
}

_JVM_OPTIONS = (
    "-XX:+UseG1GC",
    "-XX:+ExitOnOutOfMemoryError",
    "-Djava.io.tmpdir=${ES_TMPDIR}",
    # These two are in the distribution's own options.
    "20-:--add-modules=jdk.incubator.vector",
    "-Dorg.apache.lucene.store.MMapDirectory.sharedArenaMaxPermits=1",
)


@dataclass(frozen=True)
class NodePorts:
    http: int
    transport: int


@dataclass(frozen=True)
class Discovery:
    """How several nodes become one cluster."""

    peers: tuple[int, ...]
    """The transport ports of the nodes that already run."""
    founder: str
    """The node that bootstraps a new cluster if it is not in one yet. The others only join."""


@dataclass(frozen=True)
class Configuration:
    user: str
    password: str = field(repr=False)
    heap_mb: int
    settings: Mapping[str, str]
    files: Mapping[str, bytes] = field(repr=False)
    discovery: Discovery | None = None

    def url(self, port: int) -> str:
        secure = self.settings.get("xpack.security.http.ssl.enabled") == "true"
        return f"{'https' if secure else 'http'}://{LOOPBACK}:{port}"


def heap_mb(given: str | None = None, nodes: int = 1) -> int:
    """Returns each node's heap size in MB, from `given` or else from the environment.

    The default is a quarter of the memory divided among the nodes, but between 512 and 2048 MB.
    """
    given = given or os.environ.get(HEAP_VARIABLE)
    size = _parse_heap(given) if given else max(512, min(2048, _memory() // 4 // nodes >> 20))
    # Nodes cannot be removed later, so refuse to create a cluster that does not fit in memory.
    if nodes > 1 and nodes * (size + _OFF_HEAP_MB) > _memory() >> 20:
        raise UsageError(
            f"cannot fit {nodes} nodes with heaps of {size} MB in {_memory() >> 20} MB of memory. "
            f"Ask for fewer nodes, or set {HEAP_VARIABLE} to a smaller size."
        )
    return size


def _parse_heap(given: str) -> int:
    match = re.fullmatch(r"(\d+) ?([mg])b?", given.strip().lower())
    size = int(match[1]) * (1024 if match[2] == "g" else 1) if match else 0
    if size < 256:
        raise UsageError(
            f"cannot use {given!r} as the sandbox's heap. "
            f"Set {HEAP_VARIABLE} to a size of at least 256m, such as 768m or 4g."
        )
    return size


def write(slot: NodeSlot, configuration: Configuration, ports: Mapping[NodeSlot, NodePorts]) -> None:
    """Creates the node's folders and writes its `config`. `ports` covers all the nodes being started."""
    daemon = slot.daemon
    for name in ("config", "tmp"):
        remove(daemon.folder / name)
    config = daemon.folder / "config"
    config.mkdir(mode=0o700)
    for name, content in _files(slot, configuration, ports).items():
        if Path(name).name != name:
            raise UsageError(f"cannot put {name!r} in the sandbox's config folder: give a plain file name.")
        (config / name).write_bytes(content)
        daemon.account.chown(config / name)
    # Folders change owner last, so that root never writes where the node's user could plant a symlink.
    for name in ("config", "data", "logs", "tmp"):
        (daemon.folder / name).mkdir(mode=0o700, exist_ok=True)
        daemon.account.chown(daemon.folder / name)


def _discovery(
    slot: NodeSlot, discovery: Discovery | None, ports: Mapping[NodeSlot, NodePorts]
) -> dict[str, str]:
    if discovery is None:
        return {"discovery.type": "single-node"}
    seeds = [*discovery.peers, *(each.transport for each in ports.values())]
    settings = {"discovery.seed_hosts": ",".join(f"{LOOPBACK}:{port}" for port in seeds)}
    if slot.name == discovery.founder:
        settings["cluster.initial_master_nodes"] = slot.name
    return settings


def _files(
    slot: NodeSlot, configuration: Configuration, ports: Mapping[NodeSlot, NodePorts]
) -> dict[str, bytes]:
    daemon = slot.daemon
    settings = {
        **_SETTINGS,
        "node.name": slot.name,
        "transport.port": str(ports[slot].transport),
        **_discovery(slot, configuration.discovery, ports),
        **configuration.settings,
        "http.port": str(ports[slot].http),
        "path.data": str(daemon.folder / "data"),
        "path.logs": str(daemon.folder / "logs"),
    }
    heap = [f"-Xms{configuration.heap_mb}m", f"-Xmx{configuration.heap_mb}m"]
    # The password is 128 random bits, so a slow hash would add nothing.
    hashed = bcrypt.hashpw(configuration.password.encode(), bcrypt.gensalt(4, prefix=b"2a")).decode()
    lines = {
        "elasticsearch.yml": [
            f"{key}: {json.dumps(value, ensure_ascii=False)}" for key, value in settings.items()
        ],
        "jvm.options": [daemon.marker, *heap, *_JVM_OPTIONS],
        "users": [f"{configuration.user}:{hashed}"],
        "users_roles": [f"superuser:{configuration.user}"],
        "roles.yml": [],
    }
    return {
        **{name: os.fsencode("".join(f"{line}\n" for line in text)) for name, text in lines.items()},
        "log4j2.properties": Path(__file__).with_name("log4j2.properties").read_bytes(),
        **transport_files(slot.sandbox),
        **configuration.files,
    }


def _memory() -> int:
    """The machine's memory, or a container's share of it."""
    sizes = [psutil.virtual_memory().total]
    for limit in _MEMORY_LIMITS:
        with suppress(OSError, ValueError):
            sizes.append(int(limit.read_text(encoding="ascii")))
    return min(sizes)
