"""Writing OLE compound files and Outlook messages."""

import struct

_SECTOR, _MINI_SECTOR, _MINI_LIMIT = 512, 64, 4096
_FREE, _END, _FAT = -1, -2, -3


class _Sectors:
    def __init__(self, size):
        self.size, self.data, self.table = size, b"", []

    def add(self, content):
        count, start = -(-len(content) // self.size), len(self.table)
        self.data += content.ljust(count * self.size, b"\0")
        self.table += [*range(start + 1, start + count), _END][:count]
        return start if count else _END


def _table(numbers):
    numbers = numbers + [_FREE] * (-len(numbers) % 128)
    return struct.pack(f"<{len(numbers)}i", *numbers)


def compound_file(tree):
    """A dictionary is a storage, and bytes are a stream."""
    big, small, entries = _Sectors(_SECTOR), _Sectors(_MINI_SECTOR), []

    def add(name, content):
        index, entry = len(entries), {"name": name, "next": _FREE, "child": _FREE, "start": 0, "size": 0}
        entries.append(entry)
        if isinstance(content, bytes):
            entry.update(
                kind=2, size=len(content), start=(big, small)[len(content) < _MINI_LIMIT].add(content)
            )
            return index
        entry["kind"] = 1
        for child in sorted(content, key=lambda child: (len(child), child.upper()), reverse=True):
            place = add(child, content[child])
            entries[place]["next"], entry["child"] = entry["child"], place
        return index

    add("Root Entry", tree)
    entries[0].update(kind=5, start=big.add(small.data), size=len(small.data))
    mini_table = _table(small.table)
    mini_start = big.add(mini_table)
    directory = big.add(b"".join(_entry(**entry) for entry in entries))
    places = [len(big.table) + n for n in range(len(big.table) // 127 + 1)]
    header = bytes.fromhex("d0cf11e0a1b11ae1") + struct.pack("<16x5H6x", 0x3E, 3, 0xFFFE, 9, 6)
    header += struct.pack("<6i", 0, len(places), directory, 0, _MINI_LIMIT, mini_start)
    header += struct.pack("<3i", len(mini_table) // _SECTOR, _END, 0) + _table(places)[: 109 * 4]
    return header + big.data + _table(big.table + [_FAT] * len(places))


def _entry(name, kind, next, child, start, size):
    spelled = name.encode("utf-16-le")
    return struct.pack("<64sH2B3i36xiQ", spelled, len(spelled) + 2, kind, 1, _FREE, next, child, start, size)


class Narrow(bytes):
    """A string in the message's code page."""


def properties(values, header=8):
    """By tag. A dictionary is an attached message."""
    tree, rows = {}, b""
    for tag, value in values.items():
        if isinstance(value, int):
            rows += struct.pack("<HHIQ", 0x40 if value >> 32 else 3, tag, 6, value)
        else:
            kind = {str: 0x1F, Narrow: 0x1E, bytes: 0x102, dict: 0xD}[type(value)]
            tree[f"__substg1.0_{tag:04X}{kind:04X}"] = value.encode("utf-16-le") if kind == 0x1F else value
    return tree | {"__properties_version1.0": bytes(header) + rows}


def message(values, recipients=(), attachments=(), header=32):
    tree = properties(values, header)
    for kind, children in {"recip": recipients, "attach": attachments}.items():
        tree |= {f"__{kind}_version1.0_#{n:08X}": properties(child) for n, child in enumerate(children)}
    return tree
