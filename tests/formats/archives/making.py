"""Archives of stored files, in formats that no free program writes."""

import struct
import zlib

MARCH_2019 = 1551700800
DOS_DATE, DOS_TIME = (2019 - 1980) << 9 | 3 << 5 | 4, 12 << 11


def _number(value):
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + _number(value >> 7)


def _block(*fields):
    body = b"".join(field if isinstance(field, bytes) else _number(field) for field in fields)
    sized = _number(len(body)) + body
    return struct.pack("<I", zlib.crc32(sized)) + sized


def rar5_pieces(files):
    """From pairs of a name and its content."""
    yield b"Rar!\x1a\x07\x01\0" + _block(1, 0, 0)
    for name, content in files:
        details = struct.pack("<II", MARCH_2019, zlib.crc32(content))
        yield _block(
            2, 2, len(content), 6, len(content), 0o100644, details, 0, 1, len(name.encode()), name.encode()
        )
        yield content
    yield _block(5, 0, 0)


def rar5(files):
    return b"".join(rar5_pieces(files.items()))


def rar4(files, file_flags=0, archive_flags=0):
    def block(kind, flags, body):
        sized = struct.pack("<BHH", kind, flags, 7 + len(body)) + body
        return struct.pack("<H", zlib.crc32(sized) & 0xFFFF) + sized

    data = b"Rar!\x1a\x07\0" + block(0x73, archive_flags, bytes(6))
    for name, content in files.items():
        stored = name.replace("/", "\\").encode("cp866")
        sizes = struct.pack("<2IBI2H", len(content), len(content), 2, zlib.crc32(content), DOS_TIME, DOS_DATE)
        data += (
            block(0x74, 0x8000 | file_flags, sizes + struct.pack("<2BHI", 29, 0x30, len(stored), 32) + stored)
            + content
        )
    return data + block(0x7B, 0x4000, b"")


def cab(files):
    """The contents together may have 32 kB."""
    listed, content = b"", b""
    for name, own in files.items():
        entry = struct.pack("<2I4H", len(own), len(content), 0, DOS_DATE, DOS_TIME, 0xA0)
        listed, content = listed + entry + name.replace("/", "\\").encode() + b"\0", content + own
    packed = b"CK" + zlib.compress(content, wbits=-15)
    block = struct.pack("<I2H", 0, len(packed), len(content)) + packed
    start = 44 + len(listed)
    header = struct.pack("<4s4xI4xI4x2B2H6x", b"MSCF", start + len(block), 44, 3, 1, 1, len(files))
    return header + struct.pack("<I2H", start, 1, 1) + listed + block


def windows_program(sections=None, appended=b"", certificate=b""):
    """A PE file whose code holds every archive's signature, as an unpacker's does."""
    code = b"PK\x03\x04 PK\x05\x06 7z\xbc\xaf\x27\x1c Rar!\x1a\x07\0 MSCF\0\0\0\0" + bytes(range(256)) * 4
    table = body = b""
    for name, content in ({".text": code} | (sections or {})).items():
        padded = content + bytes(-len(content) % 512)
        table += struct.pack("<8s8x2I16x", name.encode(), len(padded), 1024 + len(body))
        body += padded
    place = (1024 + len(body) + len(appended), len(certificate)) if certificate else (0, 0)
    optional = struct.pack("<H90xI32x2I88x", 0x10B, 16, *place)
    header = struct.pack("<4s2H12x2H", b"PE", 0x14C, len(table) // 40, len(optional), 0x102)
    dos = struct.pack("<2s2H54xI", b"MZ", 144, 3, 64)
    return (dos + header + optional + table).ljust(1024, b"\0") + body + appended + certificate
