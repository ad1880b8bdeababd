"""Sets up the templates. They escape every value, so a document's text, title or path cannot inject HTML."""

import re

from jinja2 import Environment, PackageLoader, StrictUndefined

from docbarge.amounts import counted, size
from docbarge.text import escaped

_DIRECTION_CONTROLS = re.compile("[\u202a-\u202e\u2066-\u2069]")


def literal(text: str) -> str:
    """Escapes control characters, including the direction controls that make a name read backwards."""
    return _DIRECTION_CONTROLS.sub(lambda control: f"\\u{ord(control[0]):04x}", escaped(text))


def shown(text: str) -> str:
    """Like `literal`, but drops the direction controls. Ordinary Arabic and Hebrew titles have them."""
    return escaped(_DIRECTION_CONTROLS.sub("", text))


TEMPLATES = Environment(
    loader=PackageLoader("docbarge.web"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.filters |= {"counted": counted, "size": size, "number": "{:,}".format, "shown": shown}
