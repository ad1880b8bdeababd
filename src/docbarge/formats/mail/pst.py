"""Outlook's PST and OST files. Each item becomes an ordinary mail, so that it can be opened like one."""

import base64
import hashlib
import re
import shutil
import struct
import tempfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import datetime
from email.header import Header
from email.utils import format_datetime
from typing import BinaryIO
from urllib.parse import quote

from docbarge.formats.api import Context, Member, ReadFailure, Reading
from docbarge.formats.containers import ContainerResult
from docbarge.formats.mail.libpff import Node, PstFile
from docbarge.formats.mail.mapi import Properties, Tag
from docbarge.formats.mail.mapi_message import MAX_DEPTH, TOO_DEEP, body_of, details_of, headers_of, name_of
from docbarge.formats.registry import MAIL
from docbarge.formats.streams import CUT_SHORT, corrupt, read_at, size_of, stream
from docbarge.text import one_line

_LOST = "Lost items/"
_DAMAGED = "the file is damaged, so some items may be lost or changed"
_MAX_FOLDER_DEPTH = 200
_ANSI_VERSIONS, _UNICODE_VERSION = (14, 15), b"\x17"
_PAGE = 512
_BASE64_BLOCK = 57 << 10  # whole lines
_FIELD_NAME = re.compile(r"(?!content-|mime-version)[!-9;-~]+", re.IGNORECASE)
_FILE_TYPE = re.compile(r"(?!multipart/|message/)[\w.+-]+/[\w.+-]+", re.ASCII)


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
    # A body in RTF must not pass its pictures on as members of this file.
    quiet = replace(context, take=lambda _: True)

    def chunks() -> Iterator[bytes]:
        yield from _as_mail(node.properties(), quiet, 0)

    name = f"{folder}message-{hashlib.sha256(identity).hexdigest()[:10]}.eml"
    return Member(name, lambda: stream(chunks()), modified=date, type=MAIL, integral=True)


def _as_mail(message: Properties, context: Context, depth: int) -> Iterator[bytes]:
    """Writes a message in MIME. What can be read is written first, and then any damage is raised."""
    if depth > MAX_DEPTH:
        raise corrupt(TOO_DEEP)
    boundary, damage = b"=_part%d_" % depth, None
    yield from (
        _field(name, value) for name, value in headers_of(message) if value and _FIELD_NAME.fullmatch(name)
    )
    yield b'MIME-Version: 1.0\r\nContent-Type: multipart/mixed; boundary="%b"\r\n\r\n' % boundary
    try:
        text = "\n".join([body_of(message, context), *details_of(message)])
        yield (
            b"--%b\r\nContent-Type: text/plain; charset=utf-8\r\nContent-Transfer-Encoding: base64\r\n\r\n"
            % boundary
        )
        yield _base64(text.encode(errors="replace"))
    except ReadFailure as failure:
        damage = failure
    for attachment in message.attachments():
        try:
            yield from _as_part(attachment, boundary, context, depth)
        except ReadFailure as failure:
            damage = failure
    yield b"\r\n--%b--\r\n" % boundary
    if damage:
        raise damage


def _as_part(attachment: Properties, boundary: bytes, context: Context, depth: int) -> Iterator[bytes]:
    def header(mime: str, name: str, encoding: str) -> bytes:
        disposition = f"attachment; filename*=utf-8''{quote(name, safe='', errors='replace')}"
        fields = [f"Type: {mime}", f"Disposition: {disposition}", f"Transfer-Encoding: {encoding}"]
        return b"\r\n--%b\r\n%b\r\n" % (
            boundary,
            "".join(f"Content-{field}\r\n" for field in fields).encode(),
        )

    if inner := attachment.attached_message():
        yield header(MAIL, f"{name_of(attachment)}.eml", "7bit")
        yield from _as_mail(inner, context, depth + 1)
    elif attachment.has_file():
        mime = _FILE_TYPE.fullmatch(attachment.string(Tag.MIME_TYPE).lower())
        yield header(mime[0] if mime else "application/octet-stream", name_of(attachment), "base64")
        with attachment.open_file() as content:
            while block := content.read(_BASE64_BLOCK):
                yield _base64(block)


def _field(name: str, value: str) -> bytes:
    value = one_line(value)
    with suppress(ValueError):
        value = format_datetime(datetime.fromisoformat(value)) if name == "date" else value
    if not value.isascii():  # an address itself must stay as it is
        words, address = re.findall(r"(.*?)( <[!-~]+>)?$", value)[0]
        value = Header(words, "utf-8").encode(linesep="\r\n") + address
    return f"{'-'.join(map(str.capitalize, name.split('-')))}: {value}\r\n".encode()


def _base64(data: bytes) -> bytes:
    return base64.encodebytes(data).replace(b"\n", b"\r\n")
