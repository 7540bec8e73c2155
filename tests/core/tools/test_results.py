import collections
import datetime
import ipaddress
import itertools
import sqlite3
from decimal import Decimal

import bs4
import numpy
import pandas
import pyarrow
import pytest

from scrimmage.core.tools.results import as_text
from tests.support.tools import outcome

TABLE = pandas.DataFrame({"room": ["attic", "a, b"], "beds": [2, None]})
LOOP = []
LOOP.append(LOOP)


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (TABLE, 'room,beds\nattic,2.0\n"a, b",'),
        (TABLE.set_index("room")["beds"][:1], "room,beds\nattic,2.0"),
        (TABLE[1:], 'index,room,beds\n1,"a, b",'),
        ({"rooms": TABLE[:1]}, '{"rooms":[{"room":"attic","beds":2.0}]}'),
        (pyarrow.table({"a": [1, None]}), '[{"a":1},{"a":null}]'),
        ([collections.namedtuple("Row", "a b")(1, Decimal("2.50"))], '[{"a":1,"b":"2.50"}]'),
        (numpy.array(["2031-05-17"], "datetime64[ns]"), '["2031-05-17T00:00:00.000000000"]'),
        ({"a": 1}.keys(), '["a"]'),
        ([b"\xff\xfe", datetime.date(2031, 5, 17)], '["<2 bytes>","2031-05-17"]'),
        (ipaddress.ip_network("10.0.0.0/8"), '"10.0.0.0/8"'),
        (bs4.BeautifulSoup("<b>x</b>", "html.parser"), '"<b>x</b>"'),
        ([b"\xff", "\ud83d", numpy.arange(2)], '["<1 bytes>","?",[0,1]]'),
        (LOOP, '["<cut: it holds itself, or nests too deep>"]'),
    ],
)
def test_a_result_as_text(value, text):
    assert as_text(value) == text


def test_no_row_column_or_long_cell_is_left_out():
    table = pandas.DataFrame([[f"{row}-{column}-{'x' * 80}" for column in range(40)] for row in range(100)])
    for text in (as_text(table), as_text([table])):
        assert all(cell in text for cell in table.iloc[50])


@pytest.mark.parametrize("finish", [lambda rows: rows, sqlite3.Cursor.fetchall])
async def test_database_rows_keep_every_column(finish):
    def rooms():
        database = sqlite3.connect(":memory:")
        database.row_factory = sqlite3.Row
        return {"rows": finish(database.execute("SELECT 1 AS id, 2 AS id, 'attic' AS room"))}

    assert (await outcome(rooms)).text == '{"rows":[{"id":1,"id_":2,"room":"attic"}]}'


async def test_a_result_without_end_is_refused():
    def numbers():
        return itertools.repeat(1)

    assert "Ask for less" in (await outcome(numbers)).text
