"""The templates. They escape every value, so a document's text, title and path stay text."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from docbarge.amounts import counted, size
from docbarge.text import escaped

TEMPLATES = Environment(
    loader=PackageLoader("docbarge.web"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.filters |= {"counted": counted, "size": size, "number": "{:,}".format, "shown": escaped}
