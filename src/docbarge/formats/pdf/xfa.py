"""Reads the captions and filled values of an XFA form, which a PDF keeps as XML beside its pages."""

import re
from xml.etree.ElementTree import Element, ParseError, fromstring

_SHOWN = ("text", "exData")  # in the template; the rest is layout and scripts
_ENCODED = re.compile(r"[\w+/=\r\n]{200,}")  # a picture or a signature


def xfa_text(xml: bytes) -> str | None:
    """Returns the form's lines, or None if it is damaged."""
    try:
        root = fromstring(xml)
    except (ParseError, ValueError, LookupError):
        return None
    shown = [one for part in root.iterfind(".//{*}template") for one in part.iter() if _name(one) in _SHOWN]
    secret = {
        field.get("name")
        for field in root.iterfind(".//{*}field")
        if field.find("{*}ui/{*}passwordEdit") is not None
    }
    values = [
        one
        for data in root.iterfind(".//{*}datasets/{*}data")
        for one in data.iter()
        if _name(one) not in secret
    ]
    lines = [" ".join(one.itertext()) for one in shown]
    lines += [text or "" for one in values for text in (one.text, one.tail)]
    return "\n".join(
        dict.fromkeys(line for line in map(str.strip, lines) if line and not _ENCODED.fullmatch(line))
    )


def _name(element: Element) -> str:
    return element.tag.rpartition("}")[2]
