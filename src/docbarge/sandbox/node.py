"""A running node, and the record by which later commands find it."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

from docbarge.sandbox.daemon import Identity
from docbarge.sandbox.site import write_private


@dataclass(frozen=True)
class Node:
    url: str
    user: str
    password: str = field(repr=False)
    pid: int
    folder: Path
    log: Path
    version: str


@dataclass(frozen=True)
class LastStart:
    """Written when a node is ready, and kept after it stops, for its port."""

    process: Identity
    url: str
    port: int
    version: str

    @classmethod
    def read(cls, file: Path) -> "LastStart | None":
        try:
            saved = json.loads(file.read_bytes())
            return cls(Identity.parse(saved["process"]), saved["url"], int(saved["port"]), saved["version"])
        except (FileNotFoundError, ValueError, KeyError, TypeError):
            return None

    def write(self, file: Path) -> None:
        write_private(file, json.dumps(asdict(self)).encode())
