"""Repairs the values in a workbook that Tika would show wrongly: dates from 1904, and TRUE and FALSE."""

import html
import math
import re
import struct
from collections.abc import Iterable, Iterator, Mapping
from itertools import takewhile

_DAYS_BEFORE_1904 = 1462

# Record types in an xls file, from [MS-XLS].
_END_OF_PART, _DATE_MODE, _ENCRYPTED, _STYLE, _FORMAT = 0x0A, 0x22, 0x2F, 0xE0, 0x41E
_FORMULA, _CONTINUE, _LABEL, _BOOLEAN = 0x06, 0x3C, 0x204, 0x205
_DRAWINGS = (0xEB, 0xEC)
_LAYOUT = (0x208, 0x20B, 0xD7, 0x201, 0xBE)  # Row, Index, DBCell, Blank, MulBlank
_SHORT_NUMBERS = (0x27E, 0xBD)  # RK, MulRk
_LONG_NUMBERS = (0x203, 0x06)  # Number, Formula

_EXCEL_97 = b"\x09\x08\x10\0\0\x06"
_MAY_HAVE_TRUTH_VALUE = re.compile(rb"\x05\x02\x08\0|\x01\0[\0\1]\0..\xff\xff", re.DOTALL)

_BUILT_IN_DATES = {*range(14, 18), 22, *range(27, 32), 36, *range(50, 59)}
_LITERAL = re.compile(r'"[^"]*"|\[[^]]*]|[\\_*].')
_CELL = re.compile(
    rb'(<c [^>]*?\bs="(\d+)"[^>]*(?<!/)>\s*(?:<f\b[^>]*/>|<f\b[^>]*>[^<]*</f>)?\s*<v>)(\d+)(?=[.<])'
)


def repaired_stream(stream: bytes) -> bytes | None:
    """Returns an xls file's workbook stream with its repairs and its length, or None if it needs none."""
    moved = stream_to_1900(stream)
    return _with_truth_values(moved or stream) or moved


def has_truth_values(stream: bytes) -> bool:
    return bool(_MAY_HAVE_TRUTH_VALUE.search(stream)) and any(
        kind == _BOOLEAN and stream[start + 7 : end] == b"\0"
        for kind, start, end in takewhile(lambda record: record[0] != _ENCRYPTED, _records(stream))
    )


def drawing_records(stream: bytes) -> bytes:
    """Returns an xls workbook stream's drawings, which are split over many records."""
    pieces, is_drawing = [], False
    for kind, start, end in _records(stream):
        if is_drawing := kind in _DRAWINGS or (is_drawing and kind == _CONTINUE):
            pieces.append(stream[start:end])
    return b"".join(pieces)


def _with_truth_values(stream: bytes) -> bytes | None:
    """Turns TRUE and FALSE into text cells. Tika drops them, or shows 0 if they come from a formula.

    The stream cannot grow, so the last cells stay as they are if there is no room for their text.
    """
    if not (stream.startswith(_EXCEL_97) and _MAY_HAVE_TRUTH_VALUE.search(stream)):
        return None
    records: list[bytes] = []
    labels: dict[int, bytes] = {}
    for kind, start, end in _records(stream):
        value = stream[start + 6 : min(end, start + 14)]
        if kind == _ENCRYPTED:
            return None
        if kind == _FORMULA and value[:1] + value[6:] == b"\1\xff\xff":
            labels[len(records)] = _truth_label(stream[start : start + 6], value[2])
        elif kind == _BOOLEAN and value[1:] == b"\0":
            labels[len(records)] = _truth_label(stream[start : start + 6], value[0])
        if kind and kind not in _LAYOUT:  # the room of these, and of padding, is needed
            records.append(stream[start - 4 : end])
    room = len(stream) - sum(map(len, records))
    for place, label in labels.items():
        if (growth := len(label) - len(records[place])) <= room:
            records[place], room = label, room - growth
    return b"".join(records).ljust(len(stream), b"\0") if labels else None


def _truth_label(cell: bytes, value: int) -> bytes:
    word = b"TRUE" if value else b"FALSE"
    return struct.pack("<HH6sHx", _LABEL, 9 + len(word), cell, len(word)) + word


def _date_styles(format_ids: Iterable[int], codes: Mapping[int, str]) -> set[int]:
    """Returns the indices of the cell styles that show a day, a month or a year."""

    def is_date(id: int) -> bool:
        if id not in codes:
            return id in _BUILT_IN_DATES
        return bool(re.search("[dy]|mmm", _LITERAL.sub("", codes[id]), re.IGNORECASE))

    return {place for place, id in enumerate(format_ids) if is_date(id)}


def counts_from_1904(workbook: bytes) -> bool:
    """Returns whether a workbook counts its dates from 1904, as Excel for Mac long did.

    Tika shows such dates four years early. calamine reads them correctly, but returns no comments, headers,
    text boxes or number formats.
    """
    return bool(re.search(rb'\bdate1904="(1|true)"', workbook))


def sheet_to_1900(styles: bytes, sheet: bytes) -> bytes:
    """Converts the dates in an xlsx worksheet from the 1904 date system to the 1900 one."""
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


def stream_to_1900(stream: bytes) -> bytes | None:
    """Converts an xls workbook stream's dates to the 1900 system. Returns None if they need no change."""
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
    """Yields each record's type, and the offsets at which its content starts and ends."""
    start = 4
    while (end := start + _short(stream, start - 2)) <= len(stream):
        yield _short(stream, start - 4), start, end
        start = end + 4


def _short(stream: bytes, place: int) -> int:
    return int.from_bytes(stream[place : place + 2], "little")


def _moved_number(packed: bytes, days: int) -> bytes:
    (number,) = struct.unpack("<d", packed)
    # NaN marks a formula result that is not a number.
    return packed if math.isnan(number) else struct.pack("<d", number + days)


def _moved_short_number(packed: bytes) -> bytes:
    """Converts a date that is stored as an RK number to the 1900 system.

    Bit 0 means that the value is in hundredths. Bit 1 means that it is an integer, rather than the upper half
    of a double.
    """
    bits = int.from_bytes(packed, "little")
    days = _DAYS_BEFORE_1904 * (100 if bits & 1 else 1)
    if bits & 2:
        return struct.pack("<I", (bits + (days << 2)) & 0xFFFFFFFF)
    moved = int.from_bytes(_moved_number(struct.pack("<II", 0, bits & ~3), days)[4:], "little")
    return struct.pack("<I", moved & ~3 | bits & 3)
