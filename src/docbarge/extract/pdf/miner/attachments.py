"""Files embedded in a document. Each is told by its file specification."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from pdfminer.pdftypes import PDFStream, decipher_all, dict_value, list_value, resolve1

from docbarge.extract.context import Member
from docbarge.extract.pdf.metadata import iso_pdf_date
from docbarge.extract.pdf.miner.notes import text_of


def listed_files(catalog: dict[str, Any]) -> Iterator[Any]:
    seen = set()
    stack = [dict_value(catalog.get("Names", {})).get("EmbeddedFiles", {})]
    while stack:
        reference = stack.pop()
        identity = getattr(reference, "objid", id(reference))
        if identity not in seen:
            seen.add(identity)
            node = dict_value(reference)
            yield from list_value(node.get("Names", []))[1::2]
            stack += reversed(list_value(node.get("Kids", [])))


def pinned_files(page: dict[str, Any]) -> Iterator[Any]:
    for annotation in map(dict_value, list_value(page.get("Annots", []))):
        if text_of(annotation.get("Subtype")) == "FileAttachment":
            yield annotation.get("FS")


def described(member: Member, specification: Any) -> Member:
    entries = dict_value(specification)
    member = replace(member, name=text_of(entries.get("UF")) or text_of(entries.get("F")))
    if stream := stream_of(specification):
        modified = text_of(_modified(stream))
        return replace(member, modified=iso_pdf_date(modified), type=text_of(stream.get("Subtype")))
    return member


def _modified(stream: PDFStream) -> Any:
    parameters = stream.get("Params", {})
    date = dict_value(parameters).get("ModDate")
    # pdfminer decrypts a stream's data, but not the strings in its dictionary.
    if stream.decipher and isinstance(parameters, dict):
        return decipher_all(stream.decipher, stream.objid or 0, stream.genno or 0, date)
    return date


def stream_of(specification: Any) -> PDFStream | None:
    streams = dict_value(dict_value(specification).get("EF", {}))
    stream = resolve1(streams.get("UF") or streams.get("F"))
    return stream if isinstance(stream, PDFStream) else None
