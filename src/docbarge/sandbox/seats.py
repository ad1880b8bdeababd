"""How many nodes the sandbox has, where each one's files are, and which of them run."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from docbarge.errors import UsageError
from docbarge.sandbox.daemon import Daemon
from docbarge.sandbox.node import LastStart, Node, NodeProcess
from docbarge.sandbox.site import SandboxPaths

MAX_NODES = 5
USER = "docbarge"


@dataclass(frozen=True)
class NodeSlot:
    """The place of one node, whether or not it runs."""

    site: SandboxPaths
    number: int

    @property
    def name(self) -> str:
        return self._numbered("sandbox")

    @property
    def daemon(self) -> Daemon:
        return self.site.daemon(self._numbered("elasticsearch"))

    @property
    def record(self) -> Path:
        return self.site.state / f"{self.daemon.folder.name}.json"

    @property
    def log(self) -> Path:
        return self.daemon.folder / "logs" / "elasticsearch.log"

    def has_data(self) -> bool:
        return (self.daemon.folder / "data" / "_state").exists()

    def _numbered(self, name: str) -> str:
        return name if self.number == 1 else f"{name}-{self.number}"


def first(site: SandboxPaths, count: int = MAX_NODES) -> list[NodeSlot]:
    return [NodeSlot(site, number) for number in range(1, count + 1)]


def remembered(site: SandboxPaths) -> list[NodeSlot]:
    """The data tells the count too, since a node may join the cluster in a start that then fails."""
    if not site.state.exists():
        return first(site, 1)
    used = [seat.number for seat in first(site) if seat.record.exists() or seat.has_data()]
    return first(site, max(used, default=1))


def wanted(site: SandboxPaths, count: int | None) -> list[NodeSlot]:
    present = remembered(site)
    if count is None:
        return present
    if not 1 <= count <= MAX_NODES:
        raise UsageError(f"cannot run {count} nodes in the sandbox. Ask for 1 to {MAX_NODES}.")
    if count < len(present):
        raise UsageError(
            f"the sandbox has {len(present)} nodes, and {count} would not hold all its data. Leave out "
            "--nodes, or delete its indices first with `docbarge cluster stop --purge`."
        )
    return first(site, count)


def alive(seats: list[NodeSlot]) -> dict[NodeSlot, LastStart]:
    """Those that have finished starting, and still run."""
    return {
        seat: started
        for seat in seats
        if (started := LastStart.read(seat.record)) and seat.daemon.is_running(started.process)
    }


def running(site: SandboxPaths) -> Node | None:
    """None unless most of the nodes run, since fewer cannot elect a master."""
    seats = remembered(site)
    found = alive(seats)
    return describe(found) if 2 * len(found) > len(seats) else None


def dead_nodes(site: SandboxPaths) -> list[str]:
    """The nodes that have died while others run on."""
    seats = remembered(site)
    found = alive(seats)
    return [seat.name for seat in seats if seat not in found] if found else []


def describe(starts: Mapping[NodeSlot, LastStart]) -> Node:
    ordered = sorted(starts.items(), key=lambda pair: pair[0].number)
    members = tuple(NodeProcess(seat.name, start.url, start.process.pid, seat.log) for seat, start in ordered)
    seat, start = ordered[0]
    password = seat.site.token("password")
    return Node(
        start.url, USER, password, start.process.pid, seat.daemon.folder, seat.log, start.version, members
    )
