"""Comments and form values, which are not part of a page's own text."""

import codecs
from collections.abc import Iterator
from typing import Any

from pdfminer.pdftypes import PDFStream, dict_value, int_value, list_value, resolve1
from pdfminer.psparser import PSLiteral
from pdfminer.utils import decode_text

_PASSWORD_FLAG = 1 << 13
_MAX_FIELD_DEPTH = 32


def text_of(value: Any) -> str:
    """A string, name or text stream as text. Anything else has none."""
    value = resolve1(value)
    if isinstance(value, PSLiteral):
        value = value.name
    elif isinstance(value, PDFStream):
        value = value.get_data()
    if not isinstance(value, bytes):
        return value if isinstance(value, str) else ""
    if value.startswith((codecs.BOM_UTF16_BE, codecs.BOM_UTF16_LE)):
        return value[: len(value) // 2 * 2].decode("utf-16", "surrogatepass")
    if value.startswith(codecs.BOM_UTF8):
        return value.decode("utf-8-sig", "ignore")
    return decode_text(value)


def notes_of(page: dict[str, Any]) -> Iterator[str]:
    for annotation in map(dict_value, list_value(page.get("Annots", []))):
        kind = text_of(annotation.get("Subtype"))
        if kind == "Widget":
            yield from _field_values(annotation)
        elif kind not in ("Link", "Popup"):
            yield text_of(annotation.get("Contents"))


def _field_values(widget: dict[str, Any]) -> Iterator[str]:
    field = widget
    for _ in range(_MAX_FIELD_DEPTH):
        widget = dict_value(widget.get("Parent", {}))
        field = widget | field
    if text_of(field.get("FT")) in ("Tx", "Ch") and not int_value(field.get("Ff", 0)) & _PASSWORD_FLAG:
        # The value of a choice is often a code, and what the form shows is its label.
        options = map(list_value, list_value(field.get("Opt", [])))
        labels = {text_of(option[0]): text_of(option[-1]) for option in options if option}
        value = resolve1(field.get("V"))
        for text in map(text_of, value if isinstance(value, list) else [value]):
            yield labels.get(text, text)
