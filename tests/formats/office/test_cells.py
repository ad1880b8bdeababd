"""The rows and columns of a sheet's cells, for the search page's table."""

import io

import pytest

from docbarge.formats.api import Context, ReaderOptions
from docbarge.formats.cell_marks import rows_of
from docbarge.formats.read import read_document
from docbarge.formats.registry import type_by_name


@pytest.mark.parametrize("name", ["gaps.xlsx", "gaps.xls", "gaps.ods"])
def test_each_cell_has_its_own_row_and_column_and_its_place_in_the_text(documents, name):
    def sheet(**options):
        context = Context(type_by_name(name), options=ReaderOptions(**options))
        return read_document(io.BytesIO(documents[name]), context).pages[0]

    text = sheet()
    assert [
        (row.number, column, text[cell.start : cell.end])
        for row in rows_of(sheet(marks_cells=True))
        for cell in row.cells
        for column in range(cell.column, cell.column + cell.width)
        if row.number
    ] == [(2, 1, "name"), (5, 1, "fee"), (5, 3, "7"), (5, 4, "7")]
