"""Where a document stands: a file, or a member of one."""

import os
from collections import Counter
from dataclasses import dataclass, field

from docbarge.extract.context import Member
from docbarge.records import make_id
from docbarge.text import escaped

INSIDE = "!/"
# Each folder in a name costs a document its whole path once more.
_MAX_NAME = 1000


@dataclass(frozen=True)
class Item:
    path: str
    id: str
    size: int | None = None
    modified: str = ""
    container: "Item | None" = None
    _names: Counter[str] = field(default_factory=Counter)

    @classmethod
    def of_file(cls, path: str, size: int | None = None, modified: str = "") -> "Item":
        return cls(path, make_id(os.fsencode(path)), size, modified)

    def next_member(self, member: Member) -> "Item":
        """Call this once for each member, in order: the same name may come again."""
        self._names[member.name] += 1
        place = f"{self.id}\0{member.name}\0{self._names[member.name]}".encode(errors="surrogatepass")
        name = escaped(member.name[-_MAX_NAME:]).strip("/").removeprefix("./") or "unnamed"
        return Item(f"{self.path}{INSIDE}{name}", make_id(place), member.size, member.modified, self)

    @property
    def depth(self) -> int:
        return self.container.depth + 1 if self.container else 0
