"""Marks in a sheet's text that say where its rows and cells are. A reader adds them only for display.

Each mark is a word of its own, so the text without them is the text of the record.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field

from docbarge.text import LINE_BREAK

# Unicode keeps these characters for a program's own use.
ROW = "\ufdd0"
CELL = "\ufdd1"  # followed by the number of columns, if the cell is repeated
END_OF_ROW = "\ufdd2"
NEXT_ROW = "\ufdd3"  # followed by the next row's number


@dataclass
class Cell:
    column: int  # from 0
    width: int
    start: int  # in the sheet's text
    text: str = ""

    @property
    def end(self) -> int:
        return self.start + len(self.text)


@dataclass
class SheetRow:
    number: int  # from 1; 0 for text that is in no row, such as the sheet's name or a text box
    cells: list[Cell] = field(default_factory=list)  # those with text


def rows_of(marked: str) -> Iterator[SheetRow]:
    """Yields the rows that have text."""
    row, cell = SheetRow(0), Cell(0, 1, 0)
    number = length = 0
    for line in marked.split(LINE_BREAK):
        gap = LINE_BREAK if length else ""
        for word in line.split():
            if word[0] in (ROW, END_OF_ROW):
                if row.cells:
                    yield row
                number += word[0] == ROW
                row, cell = SheetRow(number if word[0] == ROW else 0), Cell(0, int(word[0] != ROW), 0)
            elif word[0] == NEXT_ROW:
                number = int(word[1:]) - 1
            elif word[0] == CELL:
                cell = Cell(cell.column + cell.width, int(word[1:] or 1), 0)
            else:
                if cell.text:
                    cell.text += gap + word
                else:
                    cell.start, cell.text = length + len(gap), word
                    row.cells.append(cell)
                length, gap = length + len(gap) + len(word), " "
    if row.cells:
        yield row
