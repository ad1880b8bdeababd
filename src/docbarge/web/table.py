"""Lays out the rows of a sheet for the document view, with the matches marked in their cells."""

from collections.abc import Sequence
from dataclasses import dataclass

from docbarge.formats.cell_marks import Cell, SheetRow
from docbarge.search.views.document import DocumentView
from docbarge.text import LINE_BREAK

_MAX_WIDTH = 200  # copies of one repeated cell
_MAX_CELLS = 200_000  # counting the empty ones

Pieces = list[tuple[str, int]]  # as `DocumentView.pieces` gives them


@dataclass(frozen=True)
class Table:
    columns: list[str]  # the letters of the columns that have text
    rows: list[tuple[int, list[Pieces]]]  # a row numbered 0 is text beside the table, and has one cell
    current_row: int  # the number of the row with the current match, or 0


def table_of(document: DocumentView, rows: Sequence[SheetRow], sheet_start: int) -> Table | None:
    """Returns None if the cells do not have the indexed text, or are too many."""
    start, end = document.bounds(document.cursor.page)

    def pieces(cell: Cell) -> Pieces | None:
        first, last = sheet_start + cell.start, sheet_start + cell.end
        if first < document.span[0] or last > document.span[1] or last <= start or first >= end:
            return [(cell.text, 0)]  # the sheet's first row, or a part of a row that is on another page
        found = list(document.pieces(first, last))
        return found if "".join(piece for piece, _ in found) == cell.text else None

    used = sorted({column for row in rows if row.number for cell in row.cells for column in _columns(cell)})
    if not used or len(used) * len(rows) > _MAX_CELLS:
        return None
    laid_out, current = [], 0
    for row in rows:
        cells: dict[int, Pieces] = {}
        for cell in row.cells:
            if (marked := pieces(cell)) is None:
                return None
            cells |= dict.fromkeys(_columns(cell), marked)
            if not current and any(number and number == document.cursor.match for _, number in marked):
                current = row.number
        is_name = not row.number and not row.cells[0].start and LINE_BREAK not in row.cells[0].text
        if is_name and not any(number for _, number in cells[0]):  # the view names the sheet anyway
            continue
        laid_out.append((row.number, [cells.get(column, []) for column in (used if row.number else [0])]))
    return Table(list(map(_letters, used)), laid_out, current)


def _columns(cell: Cell) -> range:
    return range(cell.column, cell.column + min(cell.width, _MAX_WIDTH))


def _letters(column: int) -> str:
    before, last = divmod(column, 26)
    return (_letters(before - 1) if before else "") + chr(ord("A") + last)
