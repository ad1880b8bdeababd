"""The running nodes, and the records by which later commands find them."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

from docbarge.sandbox.daemon import ProcessIdentity
from docbarge.sandbox.site import write_private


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
    """Written when a node is ready, and kept after it stops, for its ports."""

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
