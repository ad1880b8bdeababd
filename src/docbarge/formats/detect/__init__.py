"""Telling a file's type by its content, and which family of readers takes that type."""

from docbarge.formats.detect.content import is_no_document, type_of
from docbarge.formats.registry import EMPTY, PDF, UNKNOWN, Family, family_of, type_by_name

__all__ = ["EMPTY", "PDF", "UNKNOWN", "Family", "family_of", "is_no_document", "type_by_name", "type_of"]
