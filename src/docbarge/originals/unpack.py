"""Unpacking chosen members of a container, in one pass over it."""

import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, cast

from docbarge.extract.worker.isolated import Isolated
from docbarge.extract.worker.members import Item, UnpackBudget
from docbarge.formats.api import Context, Member
from docbarge.formats.detect.content import type_of
from docbarge.formats.read import read_document, without_reader
from docbarge.model.records import INSIDE
from docbarge.scratch import scratch_folder
from docbarge.text import escaped

_SECONDS = 300  # and one more for each member


@dataclass(frozen=True)
class WantedMembers:
    outer: str  # the outer file's path, as it is recorded
    members: Sequence[tuple[str, str]]  # the id and the path of each
    passwords: Sequence[str] = ()


@contextmanager
def unpacked(isolated: Isolated, container: BinaryIO, wanted: WantedMembers) -> Iterator[dict[str, Path]]:
    """Yields a temporary copy of each member, by id. One that cannot be unpacked is left out."""
    with scratch_folder() as folder:
        isolated.run(_unpack, container, wanted, folder, seconds=_SECONDS + len(wanted.members))
        copies = _copies(wanted, folder)
        yield {member_id: copy for member_id, copy in copies.items() if copy.exists()}


def _copies(wanted: WantedMembers, folder: Path) -> dict[str, Path]:
    return {member_id: folder / str(number) for number, (member_id, _) in enumerate(wanted.members)}


def _unpack(file: BinaryIO, wanted: WantedMembers, folder: Path) -> bytes:
    _Search(wanted, folder, file.seek(0, 2)).look_in(
        Item.of_file(wanted.outer), file, type_of(file, wanted.outer)
    )
    return b""


class _Search:
    def __init__(self, wanted: WantedMembers, folder: Path, size: int) -> None:
        self._passwords, self._folder, self._budget = wanted.passwords, folder, UnpackBudget(size)
        self._left = _copies(wanted, folder)
        self._containers = {
            path[: found.start()] for _, path in wanted.members for found in re.finditer(INSIDE, path)
        }

    def look_in(self, container: Item, file: BinaryIO, mime: str) -> None:
        def take(member: Member) -> bool:
            item = container.next_member(member)
            if item.id in self._left or escaped(item.path) in self._containers:
                with suppress(Exception):  # damage costs only this member
                    self._take(item, member)
            return bool(self._left)

        if without_reader(mime) is None:
            name = container.path.rpartition("/")[2]
            read_document(file, Context(mime, name, take=take, known_passwords=lambda: self._passwords))

    def _take(self, item: Item, member: Member) -> None:
        with tempfile.NamedTemporaryFile(dir=self._folder) as spool:
            with member.open() as stream:
                while block := stream.read(1 << 20):
                    self._budget.spend(spool.write(block))
            spool.flush()
            if copy := self._left.pop(item.id, None):
                copy.hardlink_to(spool.name)
            if self._left and escaped(item.path) in self._containers:
                inner = cast(BinaryIO, spool.file)
                self.look_in(item, inner, type_of(inner, member.name, member.type))
