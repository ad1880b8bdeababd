"""Reading plain text, Markdown, CSV and XML."""

from docbarge.extract.plain.read import read_text

__all__ = ["read_text"]
