"""What the search page shows from an original: a page as a picture, and a sheet as a table.

Both are made on demand, so records hold neither pictures nor the positions of cells.
"""

import json
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any, BinaryIO

from docbarge.charsets import decode
from docbarge.extract.worker.isolated import run_isolated
from docbarge.formats.api import Context, ReaderOptions
from docbarge.formats.cell_marks import CELL, ROW, Cell, SheetRow, rows_of
from docbarge.formats.read import read_document
from docbarge.formats.registry import ODF, OOXML, PDF, TSV, Format, format_of
from docbarge.originals.opening import NoOriginal, Originals
from docbarge.text import flatten

MAX_TABLE_BYTES = 20_000_000  # of a workbook; a larger one takes too long to read again
_SECONDS = 60
_WORKBOOKS = (f"{OOXML}spreadsheetml.", f"{ODF}spreadsheet", "application/vnd.ms-excel")


def has_picture(fields: Mapping[str, Any]) -> bool:
    mime = str(fields.get("type"))
    return (mime == PDF or format_of(mime) is Format.IMAGE) and fields.get("status") not in (
        "failed",
        "encrypted",
    )


def has_table(fields: Mapping[str, Any]) -> bool:
    mime = str(fields.get("type"))
    # Tika leaves out the empty rows of an xlsb file, and they cannot be put back.
    return mime == TSV or (mime.startswith(_WORKBOOKS) and "binary" not in mime and "page_names" in fields)


def picture_of(originals: Originals, document_id: str, fields: Mapping[str, Any], page: int) -> bytes:
    from docbarge.formats.page_pictures import page_picture  # only the separate process needs its libraries

    with originals.open(document_id, fields) as file:
        arguments = fields["type"], page, originals.passwords(fields)
        if picture := run_isolated(page_picture, file, *arguments, seconds=_SECONDS):
            return picture
    raise NoOriginal("This page cannot be drawn.")


def rows_in(
    originals: Originals, document_id: str, fields: Mapping[str, Any], sheet: int, span: tuple[int, int]
) -> list[SheetRow]:
    """Returns a sheet's first row, and the rows that lie in a span of its text."""
    if fields.get("size", 0) > MAX_TABLE_BYTES:
        raise NoOriginal(f"Only a file of up to {MAX_TABLE_BYTES // 10**6} MB is shown as a table.")
    with originals.open(document_id, fields) as file:
        arguments = fields["type"], sheet, span, originals.passwords(fields)
        if not (found := run_isolated(_rows, file, *arguments, seconds=_SECONDS)):
            raise NoOriginal("Its cells cannot be read.")
    return [SheetRow(row["number"], [Cell(**cell) for cell in row["cells"]]) for row in json.loads(found)]


def _rows(file: BinaryIO, mime: str, sheet: int, span: tuple[int, int], passwords: list[str]) -> bytes:
    if mime == TSV:
        lines = (
            f"{ROW} {CELL} " + line.replace("\t", f" {CELL} ") for line in decode(file.read()).splitlines()
        )
        marked = flatten("\n".join(lines))
    else:
        context = Context(mime, options=ReaderOptions(marks_cells=True), known_passwords=lambda: passwords)
        marked = read_document(file, context).pages[sheet - 1]
    rows: list[SheetRow] = []
    for row in rows_of(marked):
        if row.cells[0].start >= span[1]:
            break
        if row.cells[-1].end > span[0] or (row.number and not rows):
            rows.append(row)
    return json.dumps(list(map(asdict, rows))).encode()
