"""Keeping a value as text when a spreadsheet opens a CSV file."""

import re

# Where the list separator is `;`, a spreadsheet also begins a cell at each one inside a value, quotes or not.
_BEFORE_A_FORMULA = re.compile(r"""(?:\A|(?<=;))(?=[\s"]*[=+\-@＝＋－＠])""")
# These would lose leading zeros, or their digits after the 15th.
_CHANGED_AS_A_NUMBER = re.compile(r"0\d+|\d{16,}|\d+[eE]\d+")


def as_cell(text: str) -> str:
    """Puts `'` before whatever a spreadsheet would run as a formula, or would change as a number."""
    return f"'{text}" if _CHANGED_AS_A_NUMBER.fullmatch(text) else _BEFORE_A_FORMULA.sub("'", text)
