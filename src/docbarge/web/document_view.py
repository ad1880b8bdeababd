"""Gathers what the view of one document shows beside its text: its family, its original's state, a table."""

from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from docbarge.formats.cell_marks import SheetRow
from docbarge.originals.opening import Changed, NoOriginal, Originals
from docbarge.originals.views import has_picture, has_table, rows_in
from docbarge.search.scope import Scope
from docbarge.search.views.document import DocumentView
from docbarge.search.views.family import Family, family_of
from docbarge.web.table import Table, table_of


@dataclass(frozen=True)
class Surroundings:
    family: Family
    may_open: bool
    has_changed: bool  # for a member, this is about the file that holds it
    notice: str  # why the original, or the table, is not shown
    picture: int  # the page to draw, or 0
    table: Table | None


def surroundings_of(scope: Scope, originals: Originals, document: DocumentView) -> Surroundings:
    fields, family = document.fields, family_of(scope, document.fields)
    may_open, has_changed, notice, table = True, False, "", None
    try:
        originals.check_quickly(family.outer.fields if family.outer else _without_content(fields))
    except Changed:
        has_changed = True
    except NoOriginal as error:
        may_open, notice = False, str(error)
    page = document.own_page[0] or (0 if fields.get("page_starts") else 1)
    is_current = may_open and not has_changed
    if is_current and page and has_table(fields):
        try:
            table = _table(originals, document, page)
        except NoOriginal as error:
            notice = str(error)
    picture = page if is_current and has_picture(fields) else 0
    return Surroundings(family, may_open, has_changed, notice, picture, table)


def _without_content(fields: dict[str, Any]) -> dict[str, Any]:
    """A member's size and checksum say nothing about the file that holds it."""
    return (
        {name: one for name, one in fields.items() if name not in ("checksum", "size")}
        if "outer" in fields
        else fields
    )


@dataclass(frozen=True)
class _Stretch:
    """A stretch of one sheet's text, in a workbook with this content."""

    checksum: str
    sheet: int
    span: tuple[int, int]
    originals: Originals = field(compare=False)
    document: DocumentView = field(compare=False)


def _table(originals: Originals, document: DocumentView, sheet: int) -> Table | None:
    sheet_start = document.fields.get("page_starts", [0])[sheet - 1]
    start, end = document.bounds(document.cursor.page)
    content = document.fields.get("checksum") or document.id
    rows = _rows(_Stretch(content, sheet, (start - sheet_start, end - sheet_start), originals, document))
    return table_of(document, rows, sheet_start)


@lru_cache(4)  # stepping through the matches should not read the workbook each time
def _rows(stretch: _Stretch) -> list[SheetRow]:
    return rows_in(
        stretch.originals, stretch.document.id, stretch.document.fields, stretch.sheet, stretch.span
    )
