"""Outlook's PST and OST files. Each item becomes an ordinary mail, so that it can be opened like one."""

import hashlib
import shutil
import struct
import tempfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import BinaryIO

from docbarge.formats.api import Context, Member, ReadFailure, Reading
from docbarge.formats.containers import ContainerResult
from docbarge.formats.mail.libpff import Node, PstFile
from docbarge.formats.mail.mapi import Tag
from docbarge.formats.mail.mapi_to_mime import as_mail
from docbarge.formats.registry import MAIL
from docbarge.formats.streams import CUT_SHORT, read_at, size_of, stream
from docbarge.text import one_line

_LOST = "Lost items/"
_DAMAGED = "the file is damaged, so some items may be lost or changed"
_MAX_FOLDER_DEPTH = 200
_ANSI_VERSIONS, _UNICODE_VERSION = (14, 15), b"\x17"
_PAGE = 512


def read_pst(file: BinaryIO, context: Context) -> Reading:
    result = ContainerResult(context)
    if size_of(file) < _stated_size(file):
        result.fault(CUT_SHORT)
    with _path_of(file) as path:
        pst = PstFile(path)
        for folder, node in _messages(pst, result, context):
            if is_lost := folder.startswith(_LOST):
                result.fault("some items have lost their folder")
            if not result.take(replace(_member(folder, node, context), is_lost=is_lost)):
                break
        if pst.is_damaged() or _has_wrong_checksum(file, context):
            result.fault(_DAMAGED)
    return result.reading()


def _stated_size(file: BinaryIO) -> int:
    is_ansi = int.from_bytes(read_at(file, 10, 2), "little") in _ANSI_VERSIONS
    return int.from_bytes(read_at(file, 168, 4) if is_ansi else read_at(file, 184, 8), "little")


def _has_wrong_checksum(file: BinaryIO, context: Context) -> bool:
    """Checks each block of a Unicode file, by the B-tree that lists them. libpff passes damaged ones on."""
    if read_at(file, 10, 1) != _UNICODE_VERSION:
        return False
    pages, left = [int.from_bytes(read_at(file, 240, 8), "little")], size_of(file) // _PAGE
    with suppress(struct.error, OverflowError):
        while pages and (left := left - 1):
            context.beat()
            entries, count, _, _, level = struct.unpack_from("<488s4B", read_at(file, pages.pop(), _PAGE))
            if level:
                pages += (offset for (offset,) in struct.iter_unpack("<16xQ", entries[: 24 * count]))
                continue
            for offset, size in struct.iter_unpack("<8xQH6x", entries[: 24 * count]):
                block = read_at(file, offset, (size + 16 + 63) // 64 * 64)
                if struct.pack("<I", zlib.crc32(block[:size], 0xFFFFFFFF) ^ 0xFFFFFFFF) != block[-12:-8]:
                    return True
        return not left
    return True


@contextmanager
def _path_of(file: BinaryIO) -> Iterator[str]:
    """libpff opens files only by name."""
    with tempfile.TemporaryFile() as copy:
        try:
            descriptor = file.fileno()
            file.flush()
        except OSError:  # it is in memory
            file.seek(0)
            shutil.copyfileobj(file, copy)
            copy.flush()
            descriptor = copy.fileno()
        yield f"/dev/fd/{descriptor}"


def _messages(pst: PstFile, result: ContainerResult, context: Context) -> Iterator[tuple[str, Node]]:
    def under(
        folder: str, child: Callable[[int], Node], count: int, depth: int
    ) -> Iterator[tuple[str, Node]]:
        for index in range(count):
            context.beat()
            try:
                if (node := child(index)).is_message:
                    yield folder, node
                elif node.is_folder and depth == _MAX_FOLDER_DEPTH:
                    result.fault(_DAMAGED)
                elif node.is_folder:
                    yield from under(_path(folder, node), node.child, node.child_count(), depth + 1)
            except ReadFailure:
                result.fault(_DAMAGED)

    yield from under("", lambda _: pst.root(), 1, 0)
    yield from under(_LOST, pst.orphan, pst.orphan_count(), 0)


def _path(parent: str, folder: Node) -> str:
    """Returns a folder's path with a closing slash, or "" for the root, which has no name."""
    try:
        name = one_line(folder.properties().string(Tag.NAME)).replace("/", "-")
    except ReadFailure:
        return f"{_LOST}folder-{folder.identifier}/"
    return f"{parent}{name}/" if name else parent


def _member(folder: str, node: Node, context: Context) -> Member:
    identity, date = b"%d" % node.identifier, ""
    with suppress(ReadFailure):  # opening the member then reports it
        message = node.properties()
        date = message.date(Tag.SENT, Tag.DELIVERED, Tag.CREATED)
        # Unlike the identifier, these survive an export to another file.
        identity = (
            message.string(Tag.MESSAGE_ID).encode(errors="replace")
            or message.binary(Tag.SEARCH_KEY)
            or identity
        )

    def chunks() -> Iterator[bytes]:
        yield from as_mail(node.properties(), context)

    name = f"{folder}message-{hashlib.sha256(identity).hexdigest()[:10]}.eml"
    return Member(name, lambda: stream(chunks()), modified=date, type=MAIL, integral=True)
