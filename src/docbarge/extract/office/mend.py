"""Changes to a copy of a package, for the parts that Tika would misread, skip or fail on."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from html.entities import name2codepoint
from zipfile import ZipFile

from docbarge.extract.office.dates import counts_from_1904, sheet_from_1900
from docbarge.extract.office.package import embedded_files, part

_STRICT = b"http://purl.oclc.org/ooxml/"
_STRICT_NAMESPACE = re.compile(re.escape(_STRICT) + rb"(\w+)/")
_TEXT_BOX = re.compile(rb"<w:txbxContent(?: [^>]*)?(?<!/)>")
_ODF_SHEET = re.compile(rb'<table:table [^>]*?table:name="([^"]*)"[^>]*(?<!/)>')
_ODF_PROMPT = re.compile(
    rb'<draw:frame [^>]*presentation:class="(?:title|subtitle|outline|notes)"[^>]*(?<!/)>.*?</draw:frame>',
    re.DOTALL,
)


def repaired_parts(package: ZipFile) -> Iterator[tuple[str, bytes]]:
    """Each part that has to change, by name."""
    is_strict = _STRICT in part(package, "_rels/.rels")
    is_from_1904 = counts_from_1904(part(package, "xl/workbook.xml"))
    for name in dict.fromkeys(package.namelist()):
        mends = [mend for names, mend in _MENDS if names.fullmatch(name)]
        if is_strict and name.endswith((".xml", ".rels")):
            mends.append(_as_transitional)
        if is_from_1904 and name.startswith("xl/worksheets/"):
            mends.append(partial(sheet_from_1900, part(package, "xl/styles.xml")))
        if mends:
            xml = original = part(package, name)
            for mend in mends:
                xml = mend(xml)
            if xml != original:
                yield name, xml
    # These get records of their own.
    yield from {member.name: b"" for member in embedded_files(package)}.items()


def _as_transitional(xml: bytes) -> bytes:
    """Tika refuses a workbook in the Strict dialect, which differs in its namespaces and its dates."""
    xml = _STRICT_NAMESPACE.sub(rb"http://schemas.openxmlformats.org/\1/2006/", xml)
    return re.sub(rb"(/2006/[\w/]+)Properties\b", rb"\1-properties", xml).replace(b' t="d"', b' t="str"')


def _with_boxes_apart(xml: bytes) -> bytes:
    """Tika joins a text box's first word to the word before the box."""
    return _TEXT_BOX.sub(rb"\g<0><w:p><w:r><w:br/></w:r></w:p>", xml)


def _without_restarts(xml: bytes) -> bytes:
    """Tika's native build fails on a list that restarts. No list numbers are better than wrong ones."""
    return re.sub(rb"(?s)<w:num .*</w:num>", b"", xml) if b"<w:lvlOverride" in xml else xml


def _with_sheet_names(xml: bytes) -> bytes:
    if b"<office:spreadsheet" not in xml:
        return xml
    return _ODF_SHEET.sub(rb'\g<0><text:h text:outline-level="6">\1</text:h>', xml)


def _without_prompts(xml: bytes) -> bytes:
    """A master slide's "Click to edit" is on no slide."""
    return _ODF_PROMPT.sub(b"", xml)


def _with_numbered_entities(xml: bytes) -> bytes:
    """Names such as `&nbsp;` are defined in a DTD, which is never fetched."""

    def numbered(entity: re.Match[bytes]) -> bytes:
        code = name2codepoint.get(entity[1].decode())
        return b"&#%d;" % code if code and code > 127 else entity[0]

    return re.sub(rb"&(\w+);", numbered, xml)


_MENDS: list[tuple[re.Pattern[str], Callable[[bytes], bytes]]] = [
    (re.compile(r"word/(document|header|footer)\d*\.xml"), _with_boxes_apart),
    (re.compile(r"word/numbering\d*\.xml"), _without_restarts),
    (re.compile(r"docProps/thumbnail\.[ew]mf"), lambda picture: b""),  # repeats the first page's words
    (re.compile(r"content\.xml"), _with_sheet_names),
    (re.compile(r".*\.x?html?"), _with_numbered_entities),
    (re.compile(r"styles\.xml"), _without_prompts),
]
