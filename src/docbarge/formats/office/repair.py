"""Repairs the parts of a document that Tika would misread, skip or fail on. Only a copy is changed."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from html.entities import name2codepoint
from zipfile import ZipFile

from docbarge.formats.office import visible
from docbarge.formats.office.excel import counts_from_1904, sheet_to_1900
from docbarge.formats.office.package import embedded_files, part
from docbarge.formats.office.row_numbers import with_empty_rows, with_row_numbers

_STRICT = b"http://purl.oclc.org/ooxml/"
_STRICT_NAMESPACE = re.compile(re.escape(_STRICT) + rb"(\w+)/")
_SLIDE = re.compile(r"ppt/slides/[^/]+\.xml")
_WORD_TEXT = re.compile(r"word/(document|header|footer)\d*\.xml")
_TEXT_BOX = re.compile(rb"<w:txbxContent(?: [^>]*)?(?<!/)>")
_ODF_SHEET = re.compile(rb'<table:table [^>]*?table:name="([^"]*)"[^>]*(?<!/)>')
_ODF_MARGIN = re.compile(rb"<style:((?:header|footer)(?:-left|-first)?)>(.*?)</style:\1>", re.DOTALL)
_ODF_BODY = re.compile(rb"<office:(?:text|spreadsheet)(?: [^>]*)?(?<!/)>")
_ODF_PROMPT = re.compile(
    rb'<draw:frame [^>]*presentation:class="(?:title|subtitle|outline|notes)"[^>]*(?<!/)>.*?</draw:frame>',
    re.DOTALL,
)


def repaired_parts(package: ZipFile, *, marks_cells: bool = False) -> Iterator[tuple[str, bytes]]:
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
        if marks_cells and (name == "content.xml" or re.fullmatch(r"xl/worksheets/[^/]+\.xml", name)):
            repairs.append(with_row_numbers if name == "content.xml" else with_empty_rows)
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


def repaired_flat_file(xml: bytes) -> bytes:
    """Repairs an OpenDocument that is one XML file. Tika skips its headers and footers."""
    margins = b"".join(found[2] for found in _ODF_MARGIN.finditer(xml))
    xml = visible.odf_ruby(visible.odf_drop_downs(_with_sheet_names(xml)))
    return _ODF_BODY.sub(lambda start: start[0] + margins, xml, 1)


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
    (_WORD_TEXT, visible.word_raised_marks),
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
