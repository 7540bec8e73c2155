"""Excel workbooks, read as the user sees them."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from datetime import date, time
from typing import Any

import openpyxl
from openpyxl.utils.cell import range_boundaries
from openpyxl.utils.escape import unescape

from scrimmage.tables.cell_formats import show_date, show_number
from scrimmage.tables.columns import Columns, folded
from scrimmage.tables.grid import Line, find_header, likeness, rows_under
from scrimmage.tables.limits import check_size
from scrimmage.tables.row import Row, SheetCell, brief
from scrimmage.util.errors import InputError

_RANGE = re.compile(rb"""(?:mergeCell|hyperlink)\s[^<>]{0,999}?ref\s*=\s*["']([^"']+)""")
_FORMULA = re.compile(rb"<(?:\w+:)?f[ >/]")


def read(data: bytes, source: str, columns: Columns) -> Iterator[Row]:
    sheets = _sheets(data, source)
    headers = {title: header for title, lines in sheets.items() if (header := find_header(lines, columns))}
    if not headers:
        return
    tables = [title for title, header in headers.items() if not columns.missing(header.headings)]
    tables = [title for title in tables if folded(title) == columns.subject] or tables
    if len(tables) > 1:
        raise InputError(
            f"{source} has {columns.subject} on several sheets, {brief(tables)}. "
            f"Join them, or name the one to read {columns.subject!r}."
        )
    title = tables[0] if tables else max(headers, key=lambda title: likeness(headers[title], columns))
    where = f"{source}, sheet {title!r}" if len(headers) > 1 else source
    yield from rows_under(headers[title], sheets[title], where, columns)


def _sheets(data: bytes, source: str) -> dict[str, list[Line]]:
    try:
        has_formulas = _inspect(data, source)
        with warnings.catch_warnings(action="ignore"):  # They are about features that saving would lose.
            values = openpyxl.load_workbook(io.BytesIO(data), data_only=True, keep_links=False)
            formulas = openpyxl.load_workbook(io.BytesIO(data), keep_links=False) if has_formulas else values
    except InputError:
        raise
    except Exception:  # A damaged workbook can raise nearly anything.
        raise InputError(
            f"{source} is damaged, has a password, or is not an .xlsx workbook. Save it again as .xlsx or CSV UTF-8."
        ) from None
    visible = [sheet for sheet in values.worksheets if sheet.sheet_state == "visible"]
    return {sheet.title: _lines(sheet, formulas[sheet.title], source) for sheet in visible}


def _inspect(data: bytes, source: str) -> bool:
    """Refuse what would not fit in memory, before it is loaded, and say whether there are formulas."""
    has_formulas, cells = False, 0
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        check_size(f"{source}, unpacked,", size=sum(part.file_size for part in archive.infolist()))
        for part in archive.infolist():
            with archive.open(part) as stream:
                content = stream.read(part.file_size)  # With no size, a part that lies about its own is unpacked whole.
            has_formulas = has_formulas or bool(_FORMULA.search(content))
            for reference in _RANGE.findall(content):  # openpyxl makes an object for each cell of these.
                left, top, right, bottom = range_boundaries(reference.decode())
                cells += ((right or 16_384) - (left or 1) + 1) * ((bottom or 1_048_576) - (top or 1) + 1)
    check_size(source, values=cells)
    return has_formulas


def _lines(sheet: Any, formulas: Any, source: str) -> list[Line]:
    # Not iter_rows, which would fill in every empty cell up to the last one that was ever formatted.
    content = {at: _content(cell, formulas._cells.get(at)) for at, cell in sheet._cells.items()}
    for merged in sheet.merged_cells.ranges:  # A cell merged downwards belongs to each of its rows.
        for row in range(merged.min_row + 1, merged.max_row + 1):
            content[row, merged.min_col] = content.get((merged.min_row, merged.min_col))
    rows: dict[int, dict[int, object]] = {}
    for (row, column), value in sorted(content.items()):
        if value is not None:
            rows.setdefault(row, {})[column] = value
    check_size(source, values=sum(map(max, rows.values())))
    return [
        Line(f"row {row}", [cells.get(column) for column in range(1, max(cells) + 1)]) for row, cells in rows.items()
    ]


def _content(cell: Any, formula: Any) -> object:
    value = cell.value
    if value is None:
        # A formula whose result is empty text has the type "str".
        if formula is not None and formula.data_type == "f" and cell.data_type != "str":
            return SheetCell("", None, "is a formula with no saved result. Open the file in a spreadsheet and save it.")
        return None
    if cell.data_type == "e":
        return SheetCell(value, None, f"shows the error {value}. Correct the cell.")
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, str):
        return unescape(value).replace("\r\n", "\n").strip()
    shown = None
    if isinstance(value, int | float):
        shown = show_number(value, cell.number_format)
    elif isinstance(value, date | time):
        shown = show_date(value, cell.number_format)
    problem = (
        f"holds {value} in the format {brief(cell.number_format)}, which may show as something else. "
        f"Format cell {cell.coordinate} as Text and type it again."
    )
    return SheetCell(value, shown, "" if shown else problem)
