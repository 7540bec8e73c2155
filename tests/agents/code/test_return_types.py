import datetime
import enum
import uuid
from collections.abc import Iterator
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple

import numpy
import pydantic
import pytest

from scrimmage.agents.code.return_types import arrives_as
from tests.support.sandboxes import coder


class Size(enum.Enum):
    SMALL = 1


class Spot(NamedTuple):
    x: int


class Cabin(pydantic.BaseModel):
    price: Decimal = pydantic.Field(serialization_alias="cost")
    free: datetime.date
    size: Size
    next_door: "Cabin | None" = None


@pytest.mark.parametrize(
    ("annotation", "told"),
    [
        (Iterator[uuid.UUID], "list[str]"),
        (dict[str, tuple[Cabin, ...]] | None, "dict[str, tuple[dict, ...]] | None"),
        (pydantic.RootModel[list[int]], "list[int]"),
        (numpy.ndarray, "list"),
        (object, "Any"),
    ],
)
def test_the_type_that_code_is_told(annotation, told):
    assert arrives_as(annotation) == told


async def test_code_gets_what_it_was_told_and_values_keep_their_meaning():
    def cabins() -> list[Cabin]:
        return [Cabin(price=Decimal("2.25"), free=datetime.date(2031, 5, 17), size=Size.SMALL)]

    def others():
        day = numpy.array(["2031-05-17"], "datetime64[ns]")
        return Fraction(1, 3), datetime.timedelta(hours=1), {1, 2}, Spot(4), 1j, day, {"lazy": iter([7])}

    def pay(amount: Decimal, at: datetime.time) -> str:
        return f"{amount} at {at}"

    code = """
import datetime
(cabin,) = cabins()
third, hour, numbers, spot, root, days, more = others()
paid = pay(cabin["cost"] * 2, datetime.time(9))
final_answer([paid, cabin["free"].day, cabin["size"], third * 3, hour * 2, numbers & {2}, spot.x, spot[0], root**2,
              days[0].year, more["lazy"]])
"""
    agent = coder(code, tools=[cabins, others, pay])
    output = (await agent.run("go")).output
    assert output == ["4.50 at 09:00:00", 17, 1, 1, datetime.timedelta(hours=2), [2], 4, 4, -1, 2031, [7]]
    shape = '{"cost": decimal.Decimal, "free": datetime.date, "size": Literal[1], "next_door": dict | None}'
    assert f'def cabins() -> list[dict]:\n    """Returns list[{shape}]"""' in agent.model.requests[0].instructions
