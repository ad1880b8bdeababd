"""Rewrites a workbook so that Tika's output shows each cell's true row and column. See `cell_marks.py`."""

import re
from itertools import count

from docbarge.formats.cell_marks import NEXT_ROW

_XLSX_ROW = re.compile(rb"<((?:\w+:)?row)\b(?:[^<>]*? r=[\"'](\d{1,7})[\"'])?")
_ODF_ROW = re.compile(rb'<table:table |<table:table-row\b(?:[^<>]*?table:number-rows-repeated="(\d{1,7})")?')
_ODF_MERGE = re.compile(rb' table:number-(?:columns|rows)-spanned="\d+"')


def with_empty_rows(xml: bytes) -> bytes:
    """Adds the rows that an xlsx sheet leaves out. Tika's own option for that adds too many."""
    numbers = count(1)

    def filled(row: re.Match[bytes]) -> bytes:
        missing = []
        while (number := next(numbers)) < int(row[2] or 0):
            missing.append(b'<%b r="%d"/>' % (row[1], number))
        return b"".join(missing) + row[0]

    return _XLSX_ROW.sub(filled, xml)


def with_row_numbers(xml: bytes) -> bytes:
    """Numbers an OpenDocument's rows. Merged cells are taken apart, or they would look like repeated ones."""
    number = 1

    def numbered(row: re.Match[bytes]) -> bytes:
        nonlocal number
        if row[0].endswith(b"table "):
            number = 1
            return row[0]
        mark, number = f"<text:p>{NEXT_ROW}{number}</text:p>", number + int(row[1] or 1)
        return mark.encode() + row[0]

    return _ODF_ROW.sub(
        numbered, _ODF_MERGE.sub(b"", xml).replace(b"table:covered-table-cell", b"table:table-cell")
    )
