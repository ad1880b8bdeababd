"""The path and id of a file or member, and the limit on how much one file may unpack to."""

import os
from dataclasses import dataclass, field

from docbarge.formats.api import MAX_NAME, Envelope, Member, ReadFailure
from docbarge.formats.mail.envelope import inherited
from docbarge.model.records import INSIDE, Cause, make_id
from docbarge.text import escaped

MAX_DEPTH = 16
_BYTES_FREE, _BYTES_PER_BYTE = 512 << 20, 200
_MEMBERS_FREE, _BYTES_PER_MEMBER, _MAX_MEMBERS = 20_000, 10, 2_000_000


@dataclass(frozen=True)
class Item:
    """The identity of a document: an outer file, or a member of a container."""

    path: str
    id: str
    size: int | None = None
    modified: str = ""
    container: "Item | None" = None
    # For a member: its container's id, its name, and which occurrence of that name it is, joined by NUL.
    id_seed: str = ""
    is_integral: bool = False
    envelope: Envelope = field(default_factory=dict)  # of the nearest mail that holds it
    permissions: str = ""  # an outer file's, which its members have too
    _names: dict[str, int] = field(default_factory=dict)  # how often each member's name has come up

    @classmethod
    def of_file(cls, path: str, size: int | None = None, modified: str = "", permissions: str = "") -> "Item":
        return cls(path, make_id(os.fsencode(path)), size, modified, permissions=permissions)

    def next_member(self, member: Member) -> "Item":
        """Returns the item for the next member. Call it once per member, in order, since names can repeat."""
        self._names[member.name] = self._names.get(member.name, 0) + 1
        id_seed = f"{self.id}\0{member.name}\0{self._names[member.name]}"
        path = f"{self.path}{INSIDE}{shown_name(member.name)}"
        envelope = inherited(member.envelope, self.envelope)
        return Item(
            path, member_id(id_seed), member.size, member.modified, self, id_seed, member.integral, envelope
        )

    @property
    def depth(self) -> int:
        return self.container.depth + 1 if self.container else 0

    @property
    def outer(self) -> "Item":
        return self.container.outer if self.container else self


def member_id(id_seed: str) -> str:
    return make_id(id_seed.encode(errors="surrogatepass"))


def shown_name(name: str) -> str:
    """Returns a member's name as it appears in the member's path."""
    return escaped(name[-MAX_NAME:]).strip("/").removeprefix("./") or "unnamed"


class OverBudget(ReadFailure):
    def __init__(self) -> None:
        super().__init__(Cause.TOO_LARGE, "its container unpacks to far more than its size")


class UnpackBudget:
    """Limits the bytes and members that one outer file may unpack to.

    Real containers stay far below the limits, and a decompression bomb reaches one quickly.
    """

    def __init__(self, size: int) -> None:
        self.members = min(_MAX_MEMBERS, _MEMBERS_FREE + size // _BYTES_PER_MEMBER)
        self._bytes = _BYTES_FREE + size * _BYTES_PER_BYTE

    def spend(self, size: int) -> None:
        if size > self._bytes:
            raise OverBudget
        self._bytes -= size
