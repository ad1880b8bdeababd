"""Reads the items of a PST or OST file with libpff.

The library is called directly, because its Python classes cannot open a message that is attached to another.
"""

import ctypes
import os
from collections.abc import Iterator
from typing import IO, Any

import pypff

from docbarge.formats.mail.mapi import Kind, Properties, Tag
from docbarge.formats.streams import CHUNK, corrupt, stream

_LIBRARY = ctypes.CDLL(pypff.__file__)
_LIBRARY.libpff_attachment_data_read_buffer.restype = ctypes.c_ssize_t
_READ_ONLY = 1
_KINDS = {kind.value for kind in Kind}
_FOLDER, _MESSAGE = 2, 4  # the last five bits of an identifier
_AS_FILE, _AS_MESSAGE, _AS_OBJECT = 1, 5, 6  # the other ways to attach are links


def _call(name: str, *arguments: Any) -> int:
    """Returns 1, or 0 if there is no such thing. A null pointer stands for the details of an error."""
    result: int = getattr(_LIBRARY, f"libpff_{name}")(*arguments, None)
    if result < 0:
        raise corrupt()
    return result


def _get(name: str, *arguments: Any, kind: Any = ctypes.c_int) -> int:
    _call(name, *arguments, ctypes.byref(value := kind()))
    return value.value or 0


class _Handle(ctypes.c_void_p):
    """Something that libpff has allocated. It keeps its owner alive, and is freed with its last reference."""

    kind = ""
    owner: "_Handle | None" = None

    @classmethod
    def new(cls, kind: str, name: str, owner: "_Handle", *arguments: Any) -> "_Handle":
        handle = cls()
        handle.kind, handle.owner = kind, owner
        _call(name, owner, *arguments, ctypes.byref(handle))
        return handle

    def __del__(self) -> None:
        if self.kind and self.value:
            getattr(_LIBRARY, f"libpff_{self.kind}_free")(ctypes.byref(self), None)


class PstFile:
    def __init__(self, path: str) -> None:
        self._file = _Handle()
        _call("file_initialize", ctypes.byref(self._file))
        self._file.kind = "file"
        _call("file_open", self._file, os.fsencode(path), _READ_ONLY)

    def is_damaged(self) -> bool:
        return bool(_call("file_is_corrupted", self._file))

    def root(self) -> "Node":
        if not (handle := _Handle.new("item", "file_get_root_folder", self._file)):
            raise corrupt()
        return Node(handle)

    def orphan_count(self) -> int:
        return _get("file_get_number_of_orphan_items", self._file)

    def orphan(self, index: int) -> "Node":
        """Returns an item whose folder is lost."""
        return Node(_Handle.new("item", "file_get_orphan_item_by_index", self._file, index))


class Node:
    """A place in the file's tree of items. Its properties are read only on demand."""

    def __init__(self, handle: _Handle) -> None:
        self._handle = handle
        self.identifier = _get("item_get_identifier", handle, kind=ctypes.c_uint32)
        self.is_folder, self.is_message = (self.identifier & 31 == kind for kind in (_FOLDER, _MESSAGE))

    def child_count(self) -> int:
        return _get("item_get_number_of_sub_items", self._handle)

    def child(self, index: int) -> "Node":
        return Node(_Handle.new("item", "item_get_sub_item", self._handle, index))

    def properties(self) -> Properties:
        return _Item(self._handle)


class _Item(Properties):
    def __init__(self, handle: _Handle, parent: Properties | None = None, row: int = 0) -> None:
        super().__init__(dict(_values(handle, row)), parent)
        self._handle = handle

    def recipients(self) -> Iterator[Properties]:
        if table := _Handle.new("item", "message_get_recipients", self._handle):
            for row in range(_get("item_get_number_of_record_sets", table)):
                yield _Item(table, self, row)

    def attachments(self) -> Iterator[Properties]:
        for index in range(_get("message_get_number_of_attachments", self._handle)):
            yield _Item(_Handle.new("item", "message_get_attachment", self._handle, index), self)

    def attached_message(self) -> Properties | None:
        if self.number(Tag.ATTACH_METHOD) != _AS_MESSAGE:
            return None
        if not (handle := _Handle.new("item", "attachment_get_item", self._handle)):
            raise corrupt()
        return _Item(handle, self)

    def has_file(self) -> bool:
        return self.number(Tag.ATTACH_METHOD) in (_AS_FILE, _AS_OBJECT)

    def open_file(self) -> IO[bytes]:
        return stream(self._chunks())

    def _chunks(self) -> Iterator[bytes]:
        left, buffer = (
            _get("attachment_get_data_size", self._handle, kind=ctypes.c_uint64),
            ctypes.create_string_buffer(CHUNK),
        )
        while left:
            size = _call(
                "attachment_data_read_buffer", self._handle, buffer, ctypes.c_size_t(min(left, CHUNK))
            )
            if not size:
                raise corrupt()
            left -= size
            yield ctypes.string_at(buffer, size)


def _values(item: _Handle, row: int) -> Iterator[tuple[tuple[int, int], bytes]]:
    records = _Handle.new("record_set", "item_get_record_set_by_index", item, row)
    for index in range(_get("record_set_get_number_of_entries", records)):
        entry = _Handle.new("record_entry", "record_set_get_entry_by_index", records, index)
        kind = _get("record_entry_get_value_type", entry, kind=ctypes.c_uint32)
        tag = _get("record_entry_get_entry_type", entry, kind=ctypes.c_uint32)
        if (
            kind in _KINDS
            and tag != Tag.ATTACHED
            and (size := _get("record_entry_get_data_size", entry, kind=ctypes.c_size_t))
        ):
            data = bytearray(size)
            _call(
                "record_entry_get_data",
                entry,
                ctypes.byref(ctypes.c_char.from_buffer(data)),
                ctypes.c_size_t(size),
            )
            yield (tag, kind), bytes(data)
