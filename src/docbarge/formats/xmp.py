"""XMP, the metadata that PDFs and images carry as XML."""

import io
from collections.abc import Iterator
from contextlib import suppress
from xml.etree.ElementTree import Element, ParseError, iterparse

_RDF = "{http://www.w3.org/1999/02/22-rdf-syntax-ns#}"
_LANGUAGE = "{http://www.w3.org/XML/1998/namespace}lang"
# A file may choose any prefix for a namespace. For example, old files use `xap` for `xmp`.
_USUAL_PREFIXES = {
    "http://purl.org/dc/elements/1.1/": "dc",
    "http://ns.adobe.com/xap/1.0/": "xmp",
    "http://ns.adobe.com/xap/1.0/mm/": "xmpmm",
    "http://ns.adobe.com/pdf/1.3/": "pdf",
    "http://ns.adobe.com/exif/1.0/": "exif",
    "http://ns.adobe.com/photoshop/1.0/": "photoshop",
}


def xmp_entries(packet: bytes) -> list[tuple[str, str]]:
    """Returns the XMP properties as pairs, with keys such as `dc:title`.

    Structured properties, such as thumbnails and history, are left out.
    """
    if not packet:
        return []
    prefixes: dict[str, str] = {}
    with suppress(ParseError, ValueError, LookupError):
        for event, item in iterparse(io.BytesIO(packet.lstrip()), ("start-ns", "end")):
            if event == "start-ns":
                prefixes[item[1]] = item[0]
            elif item.tag == f"{_RDF}RDF":  # what follows is padding, and not always well-formed
                return list(_entries(item, prefixes | _USUAL_PREFIXES))
    return []


def _entries(root: Element, prefixes: dict[str, str]) -> Iterator[tuple[str, str]]:
    for description in root:
        elements = ((element.tag, value) for element in description for value in _values(element))
        for tag, value in (*description.attrib.items(), *elements):
            namespace, _, name = tag[1:].partition("}")
            if namespace in prefixes and not tag.startswith(_RDF):
                yield f"{prefixes[namespace]}:{name}", value


def _values(element: Element) -> list[str]:
    items = sorted(element.findall(f"*/{_RDF}li"), key=lambda item: item.get(_LANGUAGE) != "x-default")
    return [item.text or "" for item in items or [element]]
