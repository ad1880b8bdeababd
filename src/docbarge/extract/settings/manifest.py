"""--manifest: a table that gives files and folders their own fields."""

import csv
import datetime
import io
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice, zip_longest
from pathlib import Path

from docbarge.charsets import decode
from docbarge.errors import UsageError
from docbarge.extract.settings.own_fields import MAX_NAME, MAX_NAMES
from docbarge.text import one_line

_PATH_COLUMNS = ("path", "file_path", "filepath", "relative_path")
_MAX_ROWS_ABOVE = 50  # a title or notes may stand above the header
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")

_Row = tuple[str, list[str]]  # where it stands, and its cells


@dataclass
class Manifest:
    """The fields of each listed path. Paths are relative to the archive, which is itself the empty path."""

    fields: dict[str, dict[str, list[str]]] = field(default_factory=dict)
    rows: dict[str, str] = field(default_factory=dict)  # describes each path's first row
    without_path: list[str] = field(default_factory=list)


def manifest_content(file: str) -> bytes:
    try:
        return Path(file).read_bytes()
    except OSError as error:
        raise UsageError(
            f"cannot read the manifest {file}: {error.strerror}. "
            "Name it again with --manifest, or give --manifest '' to drop its fields."
        ) from None


def read_manifest(file: str, roots: Sequence[str], content: bytes | None = None) -> Manifest:
    """Reads a CSV file or a workbook. A path may also start with one of the archive's `roots`."""
    content = manifest_content(file) if content is None else content
    tables = _sheets(file, content) if content.startswith(_WORKBOOKS) else [_csv_rows(file, decode(content))]
    manifest, names = Manifest(), set[str]()
    for table in tables:
        if header := _header(table):
            names.update(header)
            for row in table:
                _add(manifest, file, header, row, roots)
    if not names:
        raise UsageError(f"the manifest {file} has no column `path`. Give it a header row with one.")
    if len(names - {"", "path"}) > MAX_NAMES:
        raise UsageError(f"the manifest {file} has over {MAX_NAMES} columns.")
    return manifest


def _header(table: Iterator[_Row]) -> list[str]:
    """Reads up to the header, and returns its names. Returns no names if there is none."""
    for _, cells in islice(table, _MAX_ROWS_ABOVE):
        names = [_field_name(cell) for cell in cells]
        if column := next((name for name in _PATH_COLUMNS if name in names), None):
            return ["path" if name == column else name for name in names]
    return []


def _add(manifest: Manifest, file: str, header: list[str], row: _Row, roots: Sequence[str]) -> None:
    where, cells = row
    pairs = list(zip_longest(header, cells, fillvalue=""))
    if not any(map(str.strip, cells)) or list(map(_field_name, cells)) == header:
        return
    if stray := next((cell for name, cell in pairs if cell.strip() and not name), None):
        raise UsageError(
            f"{file}, {where}: {stray[:80]!r} stands in a column with no name. "
            "Name the column, or quote the value before it if that has a separator."
        )
    typed = pairs[header.index("path")][1].strip()
    if not typed:
        manifest.without_path.append(f"{where} (no path)")
        return
    path = _relative(typed, roots)
    manifest.rows.setdefault(path, f"{where} ({typed})")
    fields = manifest.fields.setdefault(path, {})
    for name, cell in pairs:
        if name != "path" and (value := one_line(cell)):
            fields.setdefault(name, []).append(value)


def _field_name(cell: str) -> str:
    return "_".join(re.findall(r"\w[\w-]*", unicodedata.normalize("NFKC", cell).lower()))[:MAX_NAME]


def _relative(typed: str, roots: Sequence[str]) -> str:
    path = normalized(typed)
    root = next((root for root in map(normalized, roots) if f"{path}/".startswith(f"{root}/")), "")
    return "/".join(part for part in path.removeprefix(root).split("/") if part not in ("", "."))


def normalized(path: str) -> str:
    return unicodedata.normalize("NFC", path).replace("\\", "/").replace("\xa0", " ")


def _csv_rows(file: str, text: str) -> Iterator[_Row]:
    text = io.StringIO(text, newline=None).read()

    def rows(separator: str) -> Iterator[_Row]:
        reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
        try:
            yield from ((f"line {reader.line_num}", cells) for cells in reader)
        except csv.Error as error:
            raise UsageError(f"{file}, line {reader.line_num}: {error}. Check its quotation marks.") from None

    position = 0
    for where, cells in rows(max(",;\t|", key=lambda separator: len(_header(rows(separator))))):
        # After a stray quotation mark, the rows up to the next one would all become one value.
        for cell in filter(lambda cell: "\n" in cell, cells):
            if (position := text.find('"' + cell.replace('"', '""') + '"', position)) < 0:
                raise UsageError(f"{file}: a quotation mark before {where} is never closed.")
        yield where, cells


def _sheets(file: str, content: bytes) -> list[Iterator[_Row]]:
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        names = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
        may_merge = (
            b"opendocument" not in content[:100]
        )  # calamine cannot list the merged cells of that format
        sheets = [book.get_sheet_by_name(name, load_merged_cells=may_merge) for name in names]
    except CalamineError as error:
        raise UsageError(f"cannot read the manifest {file}: {error}. Save it as xlsx or CSV.") from None
    tables = []
    for sheet in sheets:
        cells = [list(map(_shown, row)) for row in sheet.to_python(skip_empty_area=False)]
        # A cell that is merged over several rows gives its value to each.
        for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
            for row in cells[top + 1 : bottom + 1]:
                row[left : left + 1] = cells[top][left : left + 1]
        tables.append(iter([(f"sheet {sheet.name}, row {n}", row) for n, row in enumerate(cells, 1)]))
    return tables


def _shown(cell: object) -> str:
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, datetime.datetime) and cell.time() == datetime.time():
        return str(cell.date())
    return f"{cell:.15g}" if isinstance(cell, float) else str(cell)
