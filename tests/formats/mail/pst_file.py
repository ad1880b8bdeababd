"""Writes PST files in the Unicode format of [MS-PST], with as much of it as a reader needs."""

import io
import itertools
import struct
import zlib
from typing import NamedTuple

from docbarge.formats.mail.mapi import Tag

_BLOCK, _IN_HEAP, _ROOT, _ROW_ID = 8176, 200, 0x122, 0x67F2
_ATTACHMENTS, _RECIPIENTS = 0x671, 0x692


class Item(NamedTuple):
    """Values are by tag. An attachment's ATTACHED is bytes, or another Item."""

    values: dict
    recipients: tuple = ()
    attachments: tuple = ()


def _crc(data):
    return zlib.crc32(data, 0xFFFFFFFF) ^ 0xFFFFFFFF


def _signature(offset, block_id):
    mixed = (offset ^ block_id) & 0xFFFFFFFF
    return (mixed >> 16 ^ mixed) & 0xFFFF


class _Heap:
    def __init__(self):
        self.items = []

    def add(self, data):
        self.items.append(data)
        return len(self.items) << 5 if data else 0

    def tree(self, key_size, value_size, records):
        return self.add(struct.pack("<4BI", 0xB5, key_size, value_size, 0, self.add(b"".join(records))))

    def encode(self, client, root):
        ends = list(itertools.accumulate(map(len, self.items), initial=12))
        body = b"".join(self.items) + bytes(ends[-1] % 2)
        page_map = struct.pack(f"<{2 + len(ends)}H", len(self.items), 0, *ends)
        return struct.pack("<HBBI4x", 12 + len(body), 0xEC, client, root) + body + page_map


class PstWriter:
    def __init__(self, file):
        self._file, self._blocks, self._nodes = file, [], []
        self._numbers = itertools.count(0x1000)
        self._folders = {(): _ROOT}
        file.write(bytes(0x4400))
        self._node(0x21, 0, {Tag.NAME: "store"})
        self._node(_ROOT, _ROOT, {0x3602: 0})

    def add(self, folder, item):
        """A folder of None is lost."""
        parent = 0x7FFFE2 if folder is None else self._folder(tuple(folder.split("/")))
        self._nodes.append((self._new_id(4), *self._message(item), parent))

    def close(self):
        nodes = [(node[0], struct.pack("<3QI4x", *node)) for node in sorted(self._nodes)]
        blocks = [(block[0], struct.pack("<2Q2H4x", *block, 2)) for block in sorted(self._blocks)]
        roots = (*self._pages(0x81, nodes), *self._pages(0x80, blocks))
        header = bytearray(564)
        struct.pack_into("<4s4x2s2H2B", header, 0, b"!BDN", b"SM", 23, 19, 1, 1)
        struct.pack_into("<Q24x4Q", header, 184, self._file.tell(), *roots)
        header[512] = 0x80
        struct.pack_into("<I", header, 4, _crc(header[8:479]))
        struct.pack_into("<I", header, 524, _crc(header[8:524]))
        self._file.seek(0)
        self._file.write(header)

    def _new_id(self, kind):
        return next(self._numbers) << 5 | kind

    def _folder(self, names):
        if names not in self._folders:
            parent, self._folders[names] = self._folder(names[:-1]), self._new_id(2)
            self._node(self._folders[names], parent, {Tag.NAME: names[-1]})
        return self._folders[names]

    def _node(self, node_id, parent, values):
        self._nodes.append((node_id, *self._item(Item(values)), parent))

    def _message(self, item):
        return self._item(item._replace(values={Tag.CLASS: "IPM.Note"} | item.values))

    def _item(self, item):
        """Returns the block of its properties, and that of its subnodes."""
        heap, subnodes, records = _Heap(), [], []
        for tag, value in sorted(item.values.items()):
            records.append(struct.pack("<HHI", tag, *self._value(value, heap, subnodes)))
        if item.recipients:
            subnodes.append((_RECIPIENTS, self._table(dict(enumerate(item.recipients))), 0))
        if attachments := {self._new_id(5): values for values in item.attachments}:
            subnodes.append((_ATTACHMENTS, self._table({key: {} for key in attachments}), 0))
        for key, values in attachments.items():
            method = 5 if isinstance(values.get(Tag.ATTACHED), Item) else 1
            subnodes.append((key, *self._item(Item({Tag.ATTACH_METHOD: method} | values))))
        listed = struct.pack("<BBH4x", 2, 0, len(subnodes)) + b"".join(
            struct.pack("<3Q", *one) for one in sorted(subnodes)
        )
        return self._block(heap.encode(0xBC, heap.tree(2, 6, records))), self._block(
            listed, 2
        ) if subnodes else 0

    def _value(self, value, heap, subnodes):
        if isinstance(value, Item):
            subnodes.append((key := self._new_id(4), *self._message(value)))
            return 0xD, heap.add(struct.pack("<II", key, 0))
        if isinstance(value, int):
            return (0x40, heap.add(struct.pack("<Q", value))) if value >> 32 else (3, value)
        kind, data = (0x1F, value.encode("utf-16-le")) if isinstance(value, str) else (0x102, value)
        if len(data) <= _IN_HEAP:
            return kind, heap.add(data)
        subnodes.append((key := self._new_id(0x1F), self._data(data), 0))
        return kind, key

    def _table(self, rows):
        heap, tags = _Heap(), [_ROW_ID, *next(iter(rows.values()))]
        cells = [
            [self._value(({_ROW_ID: key} | row)[tag], heap, []) for tag in tags] for key, row in rows.items()
        ]
        matrix = b"".join(b"".join(struct.pack("<I", value) for _, value in row) + b"\xff" for row in cells)
        index = heap.tree(4, 4, [struct.pack("<II", key, place) for place, key in enumerate(rows)])
        end = 4 * len(tags)
        info = struct.pack("<BB4H2I4x", 0x7C, len(tags), end, end, end, end + 1, index, heap.add(matrix))
        columns = [struct.pack("<3H2B", cells[0][n][0], tag, 4 * n, 4, n) for n, tag in enumerate(tags)]
        return self._block(heap.encode(0x7C, heap.add(info + b"".join(columns))))

    def _data(self, data):
        blocks = [self._block(data[start : start + _BLOCK]) for start in range(0, len(data), _BLOCK)]
        listed = struct.pack(f"<BBHI{len(blocks)}Q", 1, 1, len(blocks), len(data), *blocks)
        return self._block(listed, 2) if len(blocks) > 1 else blocks[0]

    def _block(self, data, internal=0):
        block_id, offset = next(self._numbers) * 4 | internal, self._file.tell()
        trailer = struct.pack("<2HIQ", len(data), _signature(offset, block_id), _crc(data), block_id)
        self._file.write(data + bytes(-(len(data) + 16) % 64) + trailer)
        self._blocks.append((block_id, offset, len(data)))
        return block_id

    def _pages(self, kind, entries, level=0):
        """Writes a B-tree, and returns its root's id and offset."""
        self._file.write(bytes(-self._file.tell() % 512))
        size, above = len(entries[0][1]), []
        for start in range(0, len(entries), most := 488 // size):
            some, page_id, offset = entries[start : start + most], next(self._numbers), self._file.tell()
            page = struct.pack(
                "<488s4B4x", b"".join(entry for _, entry in some), len(some), most, size, level
            )
            self._file.write(
                page + struct.pack("<2BHIQ", kind, kind, _signature(offset, page_id), _crc(page), page_id)
            )
            above.append((some[0][0], struct.pack("<3Q", some[0][0], page_id, offset)))
        return self._pages(kind, above, level + 1) if len(above) > 1 else (page_id, offset)


def pst_file(*items):
    """From pairs of a folder and an item."""
    writer = PstWriter(file := io.BytesIO())
    for folder, item in items:
        writer.add(folder, item)
    writer.close()
    return file.getvalue()
