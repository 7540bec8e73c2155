from __future__ import annotations

import dataclasses
import datetime
import functools
import json
from typing import TYPE_CHECKING, Annotated, Literal, NotRequired, TypedDict, Unpack

import cloudpickle
import pytest
from pydantic import BaseModel, ConfigDict, Field, Strict
from typing_extensions import Doc

from scrimmage import Context, InputError, Tool
from tests.support.tools import outcome

if TYPE_CHECKING:
    from decimal import Decimal
    from sqlite3 import Connection


class Address(TypedDict):
    town: Annotated[str, "said 1"]
    floor: NotRequired[int]
    """said 2"""


@dataclasses.dataclass
class Guest:
    """said 3"""

    name: Annotated[str, Doc("said 4")]
    home: Address
    """said 5"""


class Stay(BaseModel):
    """said 6"""

    model_config = ConfigDict(strict=True)
    arrival: Annotated[datetime.date, "said 7"]
    nights: int = Field(1, description="said 8")
    """said 9"""


class Branch(TypedDict):
    branches: list[Branch]


def test_every_description_is_shown_once():
    def book(
        guest: Guest,
        stay: Annotated[Stay, Field(description="said A")],
        tags: list[Annotated[str, "said B"]],
        floor: Annotated[int, Doc("said C")] | None = None,
        beds: int = Field(1, description="said D"),
        note=None,
        **others: Annotated[str, "said E"],
    ) -> Annotated[str, "said F"]:
        """said G

        Args:
            guest: said H
            beds: said I
            note: said J
            **others: said K
        """

    made = Tool(book)
    shown = made.description + json.dumps(made.parameters)
    assert {mark: shown.count(f"said {mark}") for mark in "123456789ABCDEFGHIJK"} == dict.fromkeys(
        "123456789ABCDEFGHIJK", 1
    )


def by_position(a: int, b: int = 2, /, c: int = 3): return [a, b, c]  # fmt: skip


def any_number(first: int, *more: int): return [first, *more]  # fmt: skip


def any_names(a: int, **more: int): return {"a": a, **more}  # fmt: skip


def passes_on(a: int, *args, **kwargs): return [a, args, kwargs]  # fmt: skip


def keys(**address: Unpack[Address]): return address  # fmt: skip


def nested(guests: list[Guest]): return guests[0].home  # fmt: skip


def recursive(tree: Branch): return tree  # fmt: skip


def strict(stay: Stay, pair: Annotated[tuple[int, int], Strict()]): return [stay.arrival.day, sum(pair)]  # fmt: skip


def null(floor: int = None, beds: int = Field(None)): return [floor, beds]  # noqa: RUF013  # fmt: skip


def renamed(start: Annotated[int, Field(alias="from")], end: int = Field(alias="to")): return end - start  # fmt: skip


def for_checkers(context: Context[Connection], a: Literal["x"]) -> Decimal: return context.state  # fmt: skip


@pytest.mark.parametrize(
    ("function", "arguments", "result"),
    [
        (by_position, {"a": "1", "c": 4}, [1, 2, 4]),
        (any_number, {"first": 1, "more": ["2", 3]}, [1, 2, 3]),
        (any_number, {"first": 1}, [1]),
        (any_names, {"a": 1, "b": "2"}, {"a": 1, "b": 2}),
        (passes_on, {"a": 1, "b": "2"}, [1, [], {"b": "2"}]),
        (keys, {"town": "Oslo"}, {"town": "Oslo"}),
        (keys, {"town": "Oslo", "floor": "2"}, {"town": "Oslo", "floor": 2}),
        (nested, {"guests": [{"name": "Al", "home": {"town": "Oslo"}}]}, {"town": "Oslo"}),
        (recursive, {"tree": {"branches": [{"branches": []}]}}, {"branches": [{"branches": []}]}),
        (strict, {"stay": {"arrival": "2031-05-17"}, "pair": [1, 2]}, [17, 3]),
        (null, {"floor": None, "beds": None}, [None, None]),
        (renamed, {"from": 1, "to": 5}, 4),
        (for_checkers, {"a": "x"}, {}),
    ],
)
async def test_any_signature_that_pydantic_can_describe(function, arguments, result):
    made = Tool(function)
    assert set(made.parameters.get("required", ())) <= arguments.keys()
    assert json.loads((await outcome(made, **arguments)).text) == result
    assert json.loads((await outcome(cloudpickle.loads(cloudpickle.dumps(made)), **arguments)).text) == result


@pytest.mark.parametrize(
    ("function", "arguments", "complaint"),
    [
        (any_names, {"a": 1, "b": "x"}, "b: Input should be a valid integer"),
        (keys, {}, "town: Field required"),
        (strict, {"stay": {"arrival": "2031-05-17", "nights": "2"}, "pair": [1, 2]}, "stay.nights: Input should"),
        (by_position, {"a": 1, "b": None}, "b: Input should"),
        (functools.partial(any_names, a=1), {"a": 2}, "a: Extra inputs"),
    ],
)
async def test_they_still_refuse_wrong_arguments(function, arguments, complaint):
    assert f"invalid arguments. {complaint}" in (await outcome(function, **arguments)).text


async def test_a_type_defined_beside_a_local_function_is_found():
    class Line(BaseModel):
        amount: int

    def count(lines: list[Line]):
        return lines[0].amount

    assert (await outcome(Tool(count), lines=[{"amount": 2}])).text == "2"


def test_a_missing_type_is_named_unless_a_raw_schema_stands_in():
    def pay(amount: Decimal): ...

    with pytest.raises(InputError, match=r"'amount'.*'Decimal'.*TYPE_CHECKING"):
        Tool(pay)
    assert Tool(pay, parameters={"type": "object"}).parameters == {"type": "object"}
