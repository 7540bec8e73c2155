"""CSV and TSV, with whichever separator the header uses."""

import csv
import io
import re
from collections.abc import Iterator

from scrimmage.tables.columns import Columns
from scrimmage.tables.grid import Line, find_header, likeness, rows_under
from scrimmage.tables.limits import MAX_BYTES
from scrimmage.tables.row import Row
from scrimmage.tables.text import table_text
from scrimmage.util.errors import InputError

_DECLARED_SEPARATOR = re.compile(r'"?sep=([^\n"])"?[,;\t ]*\n', re.IGNORECASE)


def read(data: bytes, source: str, columns: Columns) -> Iterator[Row]:
    text = table_text(data, source)
    csv.field_size_limit(max(csv.field_size_limit(), MAX_BYTES))
    declared = _DECLARED_SEPARATOR.match(text)
    headers = {
        separator: find_header(_lines(text, separator, source, strict=False), columns)
        for separator in (declared[1] if declared else ",;\t|")
    }
    separator, header = max(headers.items(), key=lambda item: likeness(item[1], columns))
    if header is None:
        return
    if any(len(heading) > 2 and heading[0] == heading[-1] == "'" for heading in header.headings):
        raise InputError(f"{source}, {header.place}: values are in single quotes. Save the file with double quotes.")
    yield from rows_under(header, _lines(text, separator, source, strict=True), source, columns)


def _lines(text: str, separator: str, source: str, *, strict: bool) -> Iterator[Line]:
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=separator != " ", strict=strict)
    row = 0
    while True:
        row, line = row + 1, reader.line_num + 1
        # After a quoted line break, a spreadsheet and a text editor count differently.
        place = f"row {row}" if row == line else f"row {row} (line {line})"
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error:
            raise InputError(
                f"{source}, {place}: a quoted value is not closed, or text follows its closing quote. "
                'Put the whole value in quotes, and write each quote inside it as "".'
            ) from None
        yield Line(place, [cell.strip() for cell in cells])
