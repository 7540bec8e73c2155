import datetime
import decimal
import io
import math

import numpy
import pandas
import PIL.Image
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scrimmage.sandbox.guest.values import CannotCross, dumps, loads
from scrimmage.sandbox.settings import Sandbox
from tests.support.sandboxes import BACKENDS, coder

leaves = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text() | st.binary() | st.dates()
keys = st.sampled_from(["$", "is"]) | st.text() | st.integers() | st.tuples(st.integers(), st.text())


@given(st.recursive(leaves, lambda inner: st.lists(inner) | st.dictionaries(keys, inner), max_leaves=10))
def test_plain_values_cross_unchanged(value):
    assert loads(dumps(value)) == value


def test_tables_keep_their_columns_index_and_gaps():
    table = pandas.DataFrame(
        {"city": ["Oslo", "Rome"], "n": [1, 2], "x": [0.5, math.nan], "day": [datetime.datetime(2020, 1, 2), None]}
    )
    for shape in (table, table.set_index("city"), table.set_index(["city", "n"])):
        pandas.testing.assert_frame_equal(loads(dumps(shape)), shape)
    pandas.testing.assert_series_equal(loads(dumps(table["n"])), table["n"], check_index_type=False)
    assert loads(dumps([numpy.eye(2), numpy.int8(3), numpy.True_, (1,), {2}])) == [[[1, 0], [0, 1]], 3, True, [1], [2]]


def test_what_is_too_large_circular_or_unknown_is_refused():
    loop = []
    loop.append(loop)
    for value, why in (
        (loop, "deep"),
        (range(10**12), "items"),
        (numpy.zeros(2_000_000), "items"),
        (object(), "object"),
    ):
        with pytest.raises(CannotCross, match=why):
            dumps(value)


@pytest.mark.parametrize("backend", BACKENDS)
async def test_the_data_libraries_work_and_their_values_come_out(backend):
    code = """
import geopandas, numpy, PIL.Image, plotly.express
from matplotlib.figure import Figure
sales["double"] = sales.n * numpy.int64(2)
places = geopandas.GeoDataFrame(geometry=geopandas.points_from_xy([1], [2]), crs=4326).to_crs(3857).to_crs(4326)
chart = plotly.express.bar(sales, x="city", y="double", title="Sales")
drawing = Figure(figsize=(2, 1), dpi=50)
picture = PIL.Image.new("RGB", (3, 4))
final_answer(sales)
"""
    imports = ["geopandas", "numpy", "PIL", "plotly", "matplotlib"]
    agent = coder(code, additional_authorized_imports=imports, timeout=120, sandbox=Sandbox(backend))
    result = await agent.run("go", variables={"sales": pandas.DataFrame({"city": ["Oslo", "Rome"], "n": [1, 2]})})
    assert result.output["double"].tolist() == [2, 4]
    assert result.variables["places"].geometry[0].startswith("POINT (1 2")
    assert result.variables["chart"].layout.title.text == "Sales"
    sizes = [PIL.Image.open(io.BytesIO(result.variables[name])).size for name in ("drawing", "picture")]
    assert sizes == [(100, 50), (3, 4)]


async def test_an_object_is_never_rebuilt_on_the_host(tmp_path):
    code = f"""
class Parcel:
    def __reduce__(self): return open, ('{tmp_path}/unpickled', 'w')
    def __str__(self): return 'a parcel'
parcel, count = Parcel(), 1
final_answer(parcel)
"""
    result = await coder(code).run("go")
    assert (result.output, result.variables) == ("a parcel", {"count": 1})
    assert list(tmp_path.iterdir()) == []


def test_a_decimal_that_would_take_for_ever_to_write_out_is_refused():
    with pytest.raises(CannotCross, match="exponent"):
        loads(dumps(decimal.Decimal("1e999999999")))
