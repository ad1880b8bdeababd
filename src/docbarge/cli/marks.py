"""Printing a text with its matches marked."""

import re
import sys

from docbarge.cli.output import safe


def with_marks(text: str, highlights: list[tuple[int, int]]) -> str:
    marked, shown = "", 0
    for start, end in highlights:
        match = _tidy(text[start:end])
        marked += safe(_tidy(text[shown:start]))
        marked += safe(match, fg="yellow", bold=True) if sys.stdout.isatty() else f"**{safe(match)}**"
        shown = end
    return marked + safe(_tidy(text[shown:]))


def _tidy(text: str) -> str:
    return re.sub(r"\s+", " ", text)
