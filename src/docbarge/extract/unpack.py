"""Reading one file, and its members to any depth."""

import os
import tempfile
from collections.abc import Callable
from dataclasses import replace
from typing import BinaryIO, cast

from docbarge.extract import kinds
from docbarge.extract.allowance import EXPANDED, MAX_DEPTH, Allowance
from docbarge.extract.board import Board
from docbarge.extract.bounds import as_partial, bounded, text_bytes
from docbarge.extract.contents import NoLongerAFile, checksum, open_file
from docbarge.extract.context import Context, Member, Use
from docbarge.extract.describe import Account, describe, describe_failure, item_of
from docbarge.extract.formats import as_reading, read_document, without_reader
from docbarge.extract.items import INSIDE, Item
from docbarge.extract.reading import Cause, Failure, Reading
from docbarge.extract.rules import LeftOut
from docbarge.extract.task import Entry, Task
from docbarge.extract.twins import Twins
from docbarge.extract.walk import has_vanished, reason_of
from docbarge.records import Status

_HEAD = 64 << 10
_IN_MEMORY = 16 << 20
# Each member that ends a worker makes its container start again.
_MAX_FAULTS = 20
_EXPANDED = Reading.failure(Cause.TOO_LARGE, EXPANDED).error
_OVERGROWN = "it unpacks to far more than its size"
_RAISE_LIMIT = "raise --max-file-size"
_DAMAGED = Reading.failure(Cause.CORRUPT, "it cannot be unpacked")


def read_file(task: Task, emit: Callable[[Entry], None], board: Board, twins: Twins) -> None:
    """Give each record to `emit`, the file's own last. A file that has vanished gives none."""

    def is_wanted(head: bytes) -> bool:
        return task.size <= task.recipe.max_file_size and not kinds.is_no_document(head, task.path)

    try:
        with open_file(task.recipe, task.file, board.beat, is_wanted) as file:
            if not task.recipe.store and not _is_as_seen(task, os.fstat(file.fileno())):
                task = replace(task, stamp="")  # so the next run reads it again
            _Unpacking(task, emit, board, twins).read(file)
    except OSError as error:
        if isinstance(error, NoLongerAFile) or has_vanished(task.file, error):
            return
        (entry,) = describe_failure(task, Cause.UNREADABLE, reason_of(error))
        emit(entry)


def _is_as_seen(task: Task, found: os.stat_result) -> bool:
    """It may have changed since the walk, or an executor may have an older copy. Mounts round dates."""
    return found.st_size == task.size and abs(found.st_mtime - task.modified / 1e6) <= 2


class _Unpacking:
    def __init__(self, task: Task, emit: Callable[[Entry], None], board: Board, twins: Twins) -> None:
        self._task, self._recipe, self._emit, self._board, self._twins = task, task.recipe, emit, board, twins
        self._account, self._allowance = Account(), Allowance(task.size)
        self._members = 0
        self._shortfalls: dict[str, str] = {}  # by a container's id: why members of it have no record
        self._stop: Exception | None = None

    def read(self, file: BinaryIO) -> None:
        item = item_of(self._task)
        mime = kinds.type_of(file, item.path)
        reading, digest = without_reader(mime), ""
        if reading is None and self._is_too_large(self._task.size):
            reading = Reading.failure(Cause.TOO_LARGE, _RAISE_LIMIT, mime)
        if reading is None:
            digest = checksum(file, self._board.beat)
            reading = self._read(item, 0, file, digest, mime)
        if self._stop:
            raise self._stop
        self._emit(describe(self._task, item, reading, digest, self._account))

    def _read(
        self, item: Item, number: int, file: BinaryIO, digest: str, mime: str, charset: str = ""
    ) -> Reading:
        fault, account = self._task.faults.get(number), self._account
        context = Context(
            type=mime,
            name=item.path.rpartition("/")[2],
            charset=charset,
            options=self._recipe.options,
            may_ocr=self._recipe.may_ocr and not fault,
            known_passwords=lambda: self._recipe.passwords.to_try(self._relative(item)),
            beat=self._board.beat,
            cores=self._board.cores,
        )
        context.take = lambda member: self._take(item, number, context, member)
        reading, uses, length = self._read_once(file, digest, context)
        account.uses |= uses
        account.largest, account.longest = max(account.largest, item.size or 0), max(account.longest, length)
        if fault and reading.scans:
            account.may_pass = True
            reading = replace(reading, error=f"{reading.error}; OCR failed: {fault.cause}: {fault.detail}")
        return as_partial(reading, why) if (why := self._shortfalls.pop(item.id, "")) else reading

    def _read_once(self, file: BinaryIO, digest: str, context: Context) -> tuple[Reading, set[Use], int]:
        key = digest, context.type, context.charset, context.may_ocr
        if known := self._twins.recall(key):
            return known
        reading = bounded(read_document(file, context), context.max_text)
        found = reading, context.uses | ({Use.MAX_TEXT} if reading.cut else set()), text_bytes(reading)
        # Members and passwords go by the path.
        if reading.status != Status.FAILED and context.uses.isdisjoint((Use.PATTERNS, Use.PASSWORDS)):
            self._twins.keep(key, *found)
        return found

    def _take(self, container: Item, number: int, context: Context, member: Member) -> bool:
        context.uses.add(Use.PATTERNS)
        item = container.next_member(member)
        name = item.path.removeprefix(container.path + INSIDE)
        # Only a zip can pass over a member without unpacking it.
        passable = kinds.family_of(context.type) is kinds.Family.ZIP
        rules = self._recipe.rules
        if reason := rules.leave_out_member(self._relative(container), name, integral=member.integral):
            self._account.skipped += 1
            self._account.excluded += reason is LeftOut.EXCLUDED
            self._board.beat()
            try:
                self._allowance.spend(0 if passable else member.size or 0)
            except Failure:
                self._fall_short(container, _OVERGROWN)
                return False
            return True
        if why := self._limit_reached(item):
            self._fall_short(container, why)
            return False
        self._members += 1
        self._board.turn_to(self._members)
        try:
            item, reading, digest = self._read_member(item, member)
            self._emit(describe(self._task, item, reading, digest, self._account))
        except Exception as error:  # the container's reader would take it for damage
            self._stop = error
        self._board.turn_to(number)
        if self._stop or reading.error != _EXPANDED:
            return not self._stop
        self._fall_short(container, _OVERGROWN)
        return passable

    def _read_member(self, item: Item, member: Member) -> tuple[Item, Reading, str]:
        number, mime = self._members, member.type or kinds.type_by_name(member.name)
        if (fault := self._task.faults.get(number)) and not fault.in_ocr:
            return item, Reading.failure(fault.cause, fault.detail, mime), ""
        with tempfile.SpooledTemporaryFile(_IN_MEMORY) as spool:
            file, damage = cast(BinaryIO, spool), None
            try:
                if no_document := self._copy(member, file):
                    return item, Reading(Status.UNSUPPORTED, type=no_document), ""
            except Exception as error:
                damage = replace(as_reading(error, _DAMAGED), type=mime)
                if not (file.tell() and damage.error.startswith(Cause.CORRUPT)):
                    return item, damage, ""
            item, digest = replace(item, size=file.tell()), checksum(file, self._board.beat)
            mime = kinds.type_of(file, member.name, member.type)
            reading = without_reader(mime) or self._read(item, number, file, digest, mime, member.charset)
        if damage is None:
            return item, reading, digest
        # What came before the damage is worth having, if it holds any text.
        return item, as_partial(reading, damage.error) if text_bytes(reading) else damage, ""

    def _copy(self, member: Member, spool: BinaryIO) -> str:
        """Stops early, and gives the member's type, if its start shows that it is no document."""
        paid, looked = member.size or 0, False
        self._allowance.spend(paid)
        with member.open() as stream:
            read = getattr(stream, "read1", stream.read)  # `read` drops what it has when it meets damage
            while block := read(1 << 18):
                spool.write(block)
                self._board.beat()
                self._allowance.spend(max(0, spool.tell() - paid))
                paid = max(paid, spool.tell())
                if not looked and (looked := spool.tell() >= _HEAD):
                    spool.seek(0)
                    if mime := kinds.is_no_document(spool.read(_HEAD), member.name, member.type):
                        return mime
                    spool.seek(0, os.SEEK_END)
                if (looked or paid < _HEAD) and self._is_too_large(paid):
                    raise Failure(Cause.TOO_LARGE, _RAISE_LIMIT)
        return ""

    def _is_too_large(self, size: int) -> bool:
        if size > self._recipe.max_file_size:
            self._account.uses.add(Use.MAX_FILE_SIZE)
        return size > self._recipe.max_file_size

    def _limit_reached(self, item: Item) -> str:
        faults = self._task.faults
        if item.depth > MAX_DEPTH:
            return f"containers are nested more than {MAX_DEPTH} deep"
        if self._members >= self._allowance.members:
            return f"only its first {self._members:,} members are read"
        if len(faults) >= _MAX_FAULTS and self._members >= max(faults):
            return f"reading stopped after {len(faults)} members crashed or timed out"
        return ""

    def _fall_short(self, container: Item | None, why: str) -> None:
        while container:
            self._shortfalls.setdefault(container.id, why)
            container = container.container

    def _relative(self, item: Item) -> str:
        return item.path.removeprefix(self._recipe.root).lstrip("/")
