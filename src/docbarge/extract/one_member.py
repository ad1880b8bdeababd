"""Unpacking one member of a container. Like all reading, this runs in a separate process."""

import pickle
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from typing import BinaryIO, cast

from docbarge.extract.jobs.process import worker_environment
from docbarge.extract.members import Item, UnpackBudget
from docbarge.formats.api import Context, Member
from docbarge.formats.detect.content import type_of
from docbarge.formats.office import leftovers
from docbarge.formats.read import read_document, without_reader
from docbarge.records import INSIDE
from docbarge.text import escaped

_SECONDS = 300


@dataclass(frozen=True)
class WantedMember:
    outer: str  # the outer file's path, as it is recorded
    id: str
    path: str
    passwords: Sequence[str] = ()


def unpack_member(container: BinaryIO, wanted: WantedMember) -> BinaryIO | None:
    """Returns the member as an unnamed temporary file, or None if it is missing or cannot be unpacked."""
    copy = tempfile.TemporaryFile()  # noqa: SIM115
    descriptors = container.fileno(), copy.fileno()
    with tempfile.TemporaryDirectory(prefix="docbarge-") as scratch:
        try:
            subprocess.run(
                [sys.executable, "-P", "-m", __name__, *map(str, descriptors)],
                input=pickle.dumps(vars(wanted)),
                capture_output=True,
                pass_fds=descriptors,
                env=worker_environment(scratch),
                timeout=_SECONDS,
                check=True,
            )
        except subprocess.SubprocessError:
            leftovers.remove_after_death(scratch)
            copy.close()
            return None
    copy.seek(0)
    return cast(BinaryIO, copy)


class _Search:
    def __init__(self, wanted: WantedMember, size: int, copy: BinaryIO) -> None:
        self._wanted, self._budget, self._copy = wanted, UnpackBudget(size), copy
        self.is_found = False

    def look_in(self, container: Item, file: BinaryIO, mime: str) -> None:
        def take(member: Member) -> bool:
            item = container.next_member(member)
            if item.id == self._wanted.id:
                self._unpack(member, self._copy)
                self.is_found = True
            elif self._wanted.path.startswith(escaped(item.path) + INSIDE):
                with tempfile.TemporaryFile() as spool:
                    self._unpack(member, inner := cast(BinaryIO, spool))
                    self.look_in(item, inner, type_of(inner, member.name, member.type))
            return not self.is_found

        if without_reader(mime) is None:
            name = container.path.rpartition("/")[2]
            read_document(
                file, Context(mime, name, take=take, known_passwords=lambda: self._wanted.passwords)
            )

    def _unpack(self, member: Member, into: BinaryIO) -> None:
        with member.open() as stream:
            while block := stream.read(1 << 20):
                self._budget.spend(into.write(block))


def _main(source: int, target: int) -> int:
    wanted = WantedMember(**pickle.load(sys.stdin.buffer))
    with open(source, "rb") as file, open(target, "wb") as copy:
        search = _Search(wanted, file.seek(0, 2), copy)
        search.look_in(Item.of_file(wanted.outer), file, type_of(file, wanted.outer))
    return 0 if search.is_found else 1


if __name__ == "__main__":
    sys.exit(_main(*map(int, sys.argv[1:])))
