"""Looking through an original for its members, to any depth, before it is handed to anyone."""

import json
import tempfile
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import BinaryIO, cast

from docbarge.extract.worker.isolated import Isolated
from docbarge.extract.worker.members import MAX_DEPTH, Item, OverBudget, UnpackBudget, shown_name
from docbarge.formats.api import Context, Locked, Member
from docbarge.formats.detect.content import type_of
from docbarge.formats.read import read_document
from docbarge.formats.registry import format_of, is_collection, may_hold_files, type_by_name
from docbarge.model.records import INSIDE, UNREAD, Cause, Status
from docbarge.sources.patterns import Rules

_SECONDS, _BYTES_PER_SECOND = 300, 1 << 20
_IN_MEMORY = 16 << 20


@dataclass(frozen=True)
class Original:
    id: str
    name: str
    type: str  # as it was indexed
    exclusions: Sequence[tuple[Rules, str]]  # each with the original's path relative to its archive
    passwords: Sequence[str]
    may_be_unlocked: bool  # it was loaded with passwords, so a member that is locked now may have been read
    lists_all: bool = False  # the members of mails and documents too


@dataclass
class Survey:
    """Without exclusions or `lists_all`, only collections such as zips are looked into."""

    members: list[str] = field(default_factory=list)  # ids; without `lists_all`, only of collections' members
    has_excluded: bool = False
    is_complete: bool = True


def survey(isolated: Isolated, file: BinaryIO, original: Original) -> Survey:
    seconds = _SECONDS + file.seek(0, 2) / _BYTES_PER_SECOND
    found = isolated.run(_survey, file, original, seconds=seconds)
    file.seek(0)  # the other process has moved the offset
    return Survey(**json.loads(found)) if found else Survey(is_complete=False)


def _survey(file: BinaryIO, original: Original) -> bytes:
    looking = _Looking(original, file.seek(0, 2))
    # With an empty path here, each member's path can be appended to the original's.
    looking.look_in(Item("", original.id), original.name, file, type_of(file, original.name, original.type))
    return json.dumps(asdict(looking.found)).encode()


class _Looking:
    def __init__(self, original: Original, size: int) -> None:
        self.found, self._original, self._budget = Survey(), original, UnpackBudget(size)
        self._members = 0

    def look_in(self, container: Item, name: str, file: BinaryIO, mime: str) -> None:
        if not self._is_of_interest(mime):
            return
        is_a_collection = is_collection(mime)

        def take(member: Member) -> bool:
            item, self._members = container.next_member(member), self._members + 1
            if item.depth > MAX_DEPTH or self._members > self._budget.members:
                self.found.is_complete = False
                return False
            self.found.members += [item.id] if is_a_collection or self._original.lists_all else []
            if self._admits(item.path, is_lost=member.is_lost) and not self._is_plain_mail(member):
                self._unpack(item, member)
            return not self.found.has_excluded

        def admits(embedded: str) -> bool:
            return self._admits(container.path + INSIDE + shown_name(embedded))

        context = Context(mime, name, take=take, admits=admits)
        context.known_passwords = lambda: self._original.passwords
        reading = read_document(file, context)
        is_unread = (
            reading.status in UNREAD if is_a_collection else reading.cause in (Cause.CRASHED, Cause.MEMORY)
        )
        if is_unread or (reading.status is Status.ENCRYPTED and self._original.may_be_unlocked):
            self.found.is_complete = False

    def _is_of_interest(self, mime: str) -> bool:
        original = self._original
        return may_hold_files(mime) if original.exclusions or original.lists_all else is_collection(mime)

    def _is_plain_mail(self, member: Member) -> bool:
        """A mailbox's messages need not be unpacked only to see that they are no collections."""
        return (
            member.integral
            and format_of(member.type).row.is_container
            and not self._is_of_interest(member.type)
        )

    def _admits(self, path: str, *, is_lost: bool = False) -> bool:
        if any(rules.excludes(own + path, is_lost=is_lost) for rules, own in self._original.exclusions):
            self.found.has_excluded = True
        return not self.found.has_excluded

    def _unpack(self, item: Item, member: Member) -> None:
        with tempfile.SpooledTemporaryFile(_IN_MEMORY) as spool:
            try:
                with member.open() as stream:
                    read = getattr(stream, "read1", stream.read)  # `read` discards its partial data on damage
                    while block := read(1 << 20):
                        self._budget.spend(spool.write(block))
            except Exception as error:
                is_unlockable = isinstance(error, Locked) and self._original.may_be_unlocked
                if is_unlockable or isinstance(error, OverBudget) or is_collection(type_by_name(member.name)):
                    self.found.is_complete = False
            try:
                file = cast(BinaryIO, spool)
                self.look_in(
                    item, member.name.rpartition("/")[2], file, type_of(file, member.name, member.type)
                )
            except Exception:  # the container's reader would take it for damage of its own
                self.found.is_complete = False
