"""Rows from a grid of cells, whose header may lie under a title."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, zip_longest
from typing import NamedTuple

from scrimmage.tables.columns import Columns
from scrimmage.tables.limits import check_size
from scrimmage.tables.row import Row, brief, is_blank
from scrimmage.util.errors import InputError

HEADER_WITHIN = 30


class Line(NamedTuple):
    place: str
    cells: Sequence[object]

    @property
    def headings(self) -> list[str]:
        return ["" if cell is None else str(cell).strip() for cell in self.cells]


def filled(lines: Iterable[Line]) -> Iterator[Line]:
    return (line for line in lines if not all(map(is_blank, line.cells)))


def find_header(lines: Iterable[Line], columns: Columns) -> Line | None:
    return max(islice(filled(lines), HEADER_WITHIN), key=lambda line: likeness(line, columns), default=None)


def likeness(line: Line | None, columns: Columns) -> int:
    """How much a line looks like the header."""
    return len(columns.recognised(line.headings)) if line else 0


def rows_under(header: Line, lines: Iterable[Line], source: str, columns: Columns) -> Iterator[Row]:
    headings = header.headings
    known = columns.locate(headings, f"{source}, {header.place}")
    other = {heading: index for index, heading in enumerate(headings) if heading and index not in known.values()}
    heading, uses = Counter(filter(None, headings)).most_common(1)[0]
    if uses > 1:
        raise InputError(
            f"{source}, {header.place}: {uses} columns are named {brief(heading)}. Give each its own name."
        )
    body = filled(lines)
    next(line for line in body if line.place == header.place)
    for count, line in enumerate(body, start=1):
        check_size(source, values=count * len(headings))
        if line.headings == headings:  # Two files joined together.
            continue
        cells = [*line.cells, *[None] * (len(headings) - len(line.cells))]
        row = Row(
            source,
            line.place,
            known={name: cells[index] for name, index in known.items()},
            other={name: "" if cells[index] is None else cells[index] for name, index in other.items()},
            flat=True,
        )
        for number, (name, cell) in enumerate(zip_longest(headings, cells), start=1):
            # pandas and R write row numbers in a first column with no heading.
            if not name and not is_blank(cell) and not (number == 1 and str(cell).strip().isdecimal()):
                raise row.error(
                    f"{brief(cell)} is in column {number}, which has no heading. "
                    "Add one, or put double quotes around a value that holds the separator."
                )
        yield row
