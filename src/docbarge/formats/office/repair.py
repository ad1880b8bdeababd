"""Repairs the parts of a document that Tika would misread, skip or fail on. Only a copy is changed."""

import html
import math
import re
import struct
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from html.entities import name2codepoint
from zipfile import ZipFile

from docbarge.formats.office import visible
from docbarge.formats.office.package import embedded_files, part

_STRICT = b"http://purl.oclc.org/ooxml/"
_STRICT_NAMESPACE = re.compile(re.escape(_STRICT) + rb"(\w+)/")
_SLIDE = re.compile(r"ppt/slides/[^/]+\.xml")
_WORD_TEXT = re.compile(r"word/(document|header|footer)\d*\.xml")
_TEXT_BOX = re.compile(rb"<w:txbxContent(?: [^>]*)?(?<!/)>")
_ODF_SHEET = re.compile(rb'<table:table [^>]*?table:name="([^"]*)"[^>]*(?<!/)>')
_ODF_PROMPT = re.compile(
    rb'<draw:frame [^>]*presentation:class="(?:title|subtitle|outline|notes)"[^>]*(?<!/)>.*?</draw:frame>',
    re.DOTALL,
)

_DAYS_BEFORE_1904 = 1462

# Record types in an xls file, from [MS-XLS].
_END_OF_PART, _DATE_MODE, _ENCRYPTED, _STYLE, _FORMAT = 0x0A, 0x22, 0x2F, 0xE0, 0x41E
_SHORT_NUMBERS = (0x27E, 0xBD)  # RK, MulRk
_LONG_NUMBERS = (0x203, 0x06)  # Number, Formula

_BUILT_IN_DATES = {*range(14, 18), 22, *range(27, 32), 36, *range(50, 59)}
_LITERAL = re.compile(r'"[^"]*"|\[[^]]*]|[\\_*].')
_CELL = re.compile(
    rb'(<c [^>]*?\bs="(\d+)"[^>]*(?<!/)>\s*(?:<f\b[^>]*/>|<f\b[^>]*>[^<]*</f>)?\s*<v>)(\d+)(?=[.<])'
)


def repaired_parts(package: ZipFile) -> Iterator[tuple[str, bytes]]:
    """Yields the name and new content of each part that needs a repair."""
    is_strict = _STRICT in part(package, "_rels/.rels")
    is_from_1904 = counts_from_1904(part(package, "xl/workbook.xml"))
    for name in dict.fromkeys(package.namelist()):
        repairs = [repair for names, repair in _REPAIRS if names.fullmatch(name)]
        if is_strict and name.endswith((".xml", ".rels")):
            repairs.append(_as_transitional)
        if is_from_1904 and name.startswith("xl/worksheets/"):
            repairs.append(partial(sheet_to_1900, part(package, "xl/styles.xml")))
        if _SLIDE.fullmatch(name):
            repairs.append(partial(visible.slide_comments, package, name))
        if repairs:
            xml = original = part(package, name)
            for repair in repairs:
                xml = repair(xml)
            if xml != original:
                yield name, xml
    # Empty the embedded files, because they get records of their own.
    yield from {member.name: b"" for member in embedded_files(package)}.items()


def _as_transitional(xml: bytes) -> bytes:
    """Converts Strict OOXML to Transitional, since Tika rejects Strict workbooks.

    The two dialects differ in their namespaces and their dates.
    """
    xml = _STRICT_NAMESPACE.sub(rb"http://schemas.openxmlformats.org/\1/2006/", xml)
    return re.sub(rb"(/2006/[\w/]+)Properties\b", rb"\1-properties", xml).replace(b' t="d"', b' t="str"')


def _with_boxes_apart(xml: bytes) -> bytes:
    """Starts each text box with a line break, or Tika would join its first word to the preceding word."""
    return _TEXT_BOX.sub(rb"\g<0><w:p><w:r><w:br/></w:r></w:p>", xml)


def _without_restarts(xml: bytes) -> bytes:
    """Removes all list numbering if any list restarts, because Tika's native build fails on such a list.

    Having no list numbers is better than having wrong ones.
    """
    return re.sub(rb"(?s)<w:num .*</w:num>", b"", xml) if b"<w:lvlOverride" in xml else xml


def _with_sheet_names(xml: bytes) -> bytes:
    if b"<office:spreadsheet" not in xml:
        return xml
    return _ODF_SHEET.sub(rb'\g<0><text:h text:outline-level="6">\1</text:h>', xml)


def _without_prompts(xml: bytes) -> bytes:
    """Removes a master slide's placeholders, such as "Click to edit", which no slide shows."""
    return _ODF_PROMPT.sub(b"", xml)


def _with_numbered_entities(xml: bytes) -> bytes:
    """Replaces named entities such as `&nbsp;` with numeric ones, since their DTD is never fetched."""

    def numbered(entity: re.Match[bytes]) -> bytes:
        code = name2codepoint.get(entity[1].decode())
        return b"&#%d;" % code if code and code > 127 else entity[0]

    return re.sub(rb"&(\w+);", numbered, xml)


_REPAIRS: list[tuple[re.Pattern[str], Callable[[bytes], bytes]]] = [
    (_WORD_TEXT, _with_boxes_apart),
    (_WORD_TEXT, visible.word_drop_downs),
    (_WORD_TEXT, visible.word_art),
    (_WORD_TEXT, visible.word_ruby),
    (re.compile(r"word/numbering\d*\.xml"), _without_restarts),
    (re.compile(r"docProps/thumbnail\.[ew]mf"), lambda picture: b""),  # repeats the first page's words
    (re.compile(r"content\.xml"), _with_sheet_names),
    (re.compile(r"content\.xml"), visible.odf_drop_downs),
    (re.compile(r"content\.xml"), visible.odf_ruby),
    (re.compile(r".*\.x?html?"), visible.xhtml_ruby),
    (re.compile(r".*\.x?html?"), _with_numbered_entities),
    (re.compile(r"styles\.xml"), _without_prompts),
]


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
