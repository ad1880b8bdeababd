"""The sandbox's Elasticsearch nodes: where their files are, and which of them run."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path

from docbarge.errors import UsageError
from docbarge.sandbox.daemon import Daemon, ProcessIdentity
from docbarge.sandbox.installation import Installation
from docbarge.sandbox.paths import SandboxPaths, write_private

MAX_NODES = 5
USER = "docbarge"
LOCK = Path(__file__).with_name("elasticsearch.lock")
PLUGIN_SOURCE = Path(__file__).with_name("SandboxPlugin.java")


@dataclass(frozen=True)
class NodeProcess:
    """One running node of the sandbox."""

    name: str
    url: str
    pid: int
    log: Path


@dataclass(frozen=True)
class Node:
    """The first of the sandbox's running nodes. `members` has all of them, this one included."""

    url: str
    user: str
    password: str = field(repr=False)
    pid: int
    folder: Path
    log: Path
    version: str
    members: tuple[NodeProcess, ...]

    @property
    def urls(self) -> tuple[str, ...]:
        return tuple(member.url for member in self.members)


@dataclass(frozen=True)
class LastStart:
    """The state saved when a node becomes ready. It is kept after the node stops, to reuse its ports."""

    process: ProcessIdentity
    url: str
    port: int
    version: str
    transport: int = 0
    """The port for other nodes; 0 for a node that was started to run alone."""

    @classmethod
    def read(cls, file: Path) -> "LastStart | None":
        try:
            saved = json.loads(file.read_bytes())
            process, transport = ProcessIdentity.parse(saved["process"]), int(saved.get("transport", 0))
            return cls(process, saved["url"], int(saved["port"]), saved["version"], transport)
        except (FileNotFoundError, ValueError, KeyError, TypeError):
            return None

    def write(self, file: Path) -> None:
        write_private(file, json.dumps(asdict(self)).encode())


@dataclass(frozen=True)
class NodeSlot:
    """The name and files of one numbered node, whether or not it is running."""

    sandbox: SandboxPaths
    number: int

    @property
    def name(self) -> str:
        return self._numbered("sandbox")

    @property
    def daemon(self) -> Daemon:
        return self.sandbox.daemon(self._numbered("elasticsearch"))

    @property
    def record(self) -> Path:
        return self.sandbox.state / f"{self.daemon.folder.name}.json"

    @property
    def log(self) -> Path:
        return self.daemon.folder / "logs" / "elasticsearch.log"

    @property
    def installation(self) -> Installation:
        return Installation(self.daemon.folder / "server", [LOCK, PLUGIN_SOURCE])

    def has_data(self) -> bool:
        return (self.daemon.folder / "data" / "_state").exists()

    def _numbered(self, name: str) -> str:
        return name if self.number == 1 else f"{name}-{self.number}"


def first_slots(sandbox: SandboxPaths, count: int = MAX_NODES) -> list[NodeSlot]:
    return [NodeSlot(sandbox, number) for number in range(1, count + 1)]


def remembered_slots(sandbox: SandboxPaths) -> list[NodeSlot]:
    """Returns the slots of all the nodes that the sandbox has had, and at least one.

    A node with data but no state file counts too, since it may have joined the cluster in a start that then
    failed.
    """
    if not sandbox.state.exists():
        return first_slots(sandbox, 1)
    used = [slot.number for slot in first_slots(sandbox) if slot.record.exists() or slot.has_data()]
    return first_slots(sandbox, max(used, default=1))


def wanted_slots(sandbox: SandboxPaths, count: int | None) -> list[NodeSlot]:
    present = remembered_slots(sandbox)
    if count is None:
        return present
    if not 1 <= count <= MAX_NODES:
        raise UsageError(f"cannot run {count} nodes in the sandbox. Ask for 1 to {MAX_NODES}.")
    if count < len(present):
        raise UsageError(
            f"the sandbox has {len(present)} nodes, and {count} would not hold all its data. Leave out "
            "--nodes, or delete its indices first with `docbarge cluster stop --purge`."
        )
    return first_slots(sandbox, count)


def alive_slots(slots: list[NodeSlot]) -> dict[NodeSlot, LastStart]:
    """Returns the slots whose nodes have finished starting and are still running."""
    return {
        slot: started
        for slot in slots
        if (started := LastStart.read(slot.record)) and slot.daemon.is_running(started.process)
    }


def outdated_slots(sandbox: SandboxPaths) -> list[NodeSlot]:
    """Returns the running nodes that another version of docbarge installed."""
    return [slot for slot in alive_slots(remembered_slots(sandbox)) if not slot.installation.is_current()]


def running_node(sandbox: SandboxPaths) -> Node | None:
    """Returns the running cluster, or None without a majority of its nodes, which electing a master needs."""
    slots = remembered_slots(sandbox)
    found = alive_slots(slots)
    return describe_cluster(found) if 2 * len(found) > len(slots) else None


def stopped_nodes(sandbox: SandboxPaths) -> list[str]:
    """Returns the names of the nodes that have died while others are still running."""
    slots = remembered_slots(sandbox)
    found = alive_slots(slots)
    return [slot.name for slot in slots if slot not in found] if found else []


def describe_cluster(starts: Mapping[NodeSlot, LastStart]) -> Node:
    ordered = sorted(starts.items(), key=lambda pair: pair[0].number)
    members = tuple(NodeProcess(slot.name, start.url, start.process.pid, slot.log) for slot, start in ordered)
    slot, start = ordered[0]
    password = slot.sandbox.token("password")
    return Node(
        start.url, USER, password, start.process.pid, slot.daemon.folder, slot.log, start.version, members
    )
