"""Workbooks that count days from 1904, as Excel for Mac long did. Tika shows their dates four years early."""

import html
import math
import re
import struct
from collections.abc import Iterable, Iterator, Mapping

_DAYS_BEFORE_1904 = 1462

# Kinds of record in an xls file, from [MS-XLS].
_END_OF_PART, _DATE_MODE, _ENCRYPTED, _STYLE, _FORMAT = 0x0A, 0x22, 0x2F, 0xE0, 0x41E
_SHORT_NUMBERS = (0x27E, 0xBD)  # RK, MulRk
_LONG_NUMBERS = (0x203, 0x06)  # Number, Formula

_BUILT_IN_DATES = {*range(14, 18), 22, *range(27, 32), 36, *range(50, 59)}
_LITERAL = re.compile(r'"[^"]*"|\[[^]]*]|[\\_*].')
_CELL = re.compile(
    rb'(<c [^>]*?\bs="(\d+)"[^>]*(?<!/)>\s*(?:<f\b[^>]*/>|<f\b[^>]*>[^<]*</f>)?\s*<v>)(\d+)(?=[.<])'
)


def _date_styles(format_ids: Iterable[int], codes: Mapping[int, str]) -> set[int]:
    """The places of the styles that show a day, a month or a year."""

    def is_date(id: int) -> bool:
        if id not in codes:
            return id in _BUILT_IN_DATES
        return bool(re.search("[dy]|mmm", _LITERAL.sub("", codes[id]), re.IGNORECASE))

    return {place for place, id in enumerate(format_ids) if is_date(id)}


def counts_from_1904(workbook: bytes) -> bool:
    return bool(re.search(rb'\bdate1904="(1|true)"', workbook))


def sheet_from_1900(styles: bytes, sheet: bytes) -> bytes:
    codes = {
        int(id[1]): html.unescape(code[1].decode(errors="replace"))
        for tag in re.findall(rb"<numFmt [^>]*>", styles)
        if (id := re.search(rb'numFmtId="(\d+)"', tag)) and (code := re.search(rb'formatCode="([^"]*)"', tag))
    }
    listed = styles.partition(b"<cellXfs")[2].partition(b"</cellXfs>")[0]
    ids = re.findall(rb'<xf\b(?:[^>]*?numFmtId="(\d+)")?', listed)
    dated = _date_styles((int(id or 0) for id in ids), codes)

    def shifted(cell: re.Match[bytes]) -> bytes:
        is_date = int(cell[2]) in dated and not re.search(rb'\bt="(?!n")', cell[1].partition(b">")[0])
        return b"%s%d" % (cell[1], int(cell[3]) + _DAYS_BEFORE_1904) if is_date else cell[0]

    return _CELL.sub(shifted, sheet)


def stream_from_1900(stream: bytes) -> bytes | None:
    """An xls file's records with their dates moved, or None if they need no change."""
    format_ids, codes, is_from_1904 = [], {}, False
    for kind, start, end in _records(stream):
        if kind == _DATE_MODE:
            is_from_1904 = stream[start:end] == b"\1\0"
        elif kind == _STYLE:
            format_ids.append(_short(stream, start + 2))
        elif kind == _FORMAT:
            codes[_short(stream, start)] = stream[start + 5 : end].replace(b"\0", b"").decode("latin-1")
        elif kind in (_END_OF_PART, _ENCRYPTED):
            break
    if not is_from_1904:
        return None
    dated, moved = _date_styles(format_ids, codes), bytearray(stream)
    for kind, start, end in _records(stream):
        if kind in _SHORT_NUMBERS:
            for place in range(start + 4, end - 5, 6):
                if _short(stream, place) in dated:
                    moved[place + 2 : place + 6] = _moved_short_number(stream[place + 2 : place + 6])
        elif kind in _LONG_NUMBERS and end - start >= 14 and _short(stream, start + 4) in dated:
            moved[start + 6 : start + 14] = _moved_number(stream[start + 6 : start + 14], _DAYS_BEFORE_1904)
    return bytes(moved)


def _records(stream: bytes) -> Iterator[tuple[int, int, int]]:
    """Each one's kind, and where its content starts and ends."""
    start = 4
    while (end := start + _short(stream, start - 2)) <= len(stream):
        yield _short(stream, start - 4), start, end
        start = end + 4


def _short(stream: bytes, place: int) -> int:
    return int.from_bytes(stream[place : place + 2], "little")


def _moved_number(packed: bytes, days: int) -> bytes:
    (number,) = struct.unpack("<d", packed)
    return packed if math.isnan(number) else struct.pack("<d", number + days)  # NaN stands for other results


def _moved_short_number(packed: bytes) -> bytes:
    """Its lowest bit says that it is in hundredths, and the next that it is whole, not half of a double."""
    bits = int.from_bytes(packed, "little")
    days = _DAYS_BEFORE_1904 * (100 if bits & 1 else 1)
    if bits & 2:
        return struct.pack("<I", (bits + (days << 2)) & 0xFFFFFFFF)
    moved = int.from_bytes(_moved_number(struct.pack("<II", 0, bits & ~3), days)[4:], "little")
    return struct.pack("<I", moved & ~3 | bits & 3)
