"""Putting records in tau2-bench's form, whose order of fields, nulls and floats all reach the observations."""

from collections.abc import Callable
from typing import Any

from pydantic import TypeAdapter, ValidationError

from scrimmage.suites.tau.database import Record

Convert = Callable[[Any], Any]


def layout(names: str, **converters: Convert) -> Convert:
    """Arranges a data file's record. A field that it lacks is null if its name ends in `?`, and otherwise left out."""
    fields = [(name.rstrip("?"), name.endswith("?"), converters.get(name.rstrip("?"))) for name in names.split()]

    def arrange(record: Record) -> Record:
        return {
            name: convert(record[name]) if convert and name in record else record.get(name)
            for name, is_nullable, convert in fields
            if is_nullable or name in record
        }

    return arrange


def list_of(convert: Convert) -> Convert:
    return lambda items: [convert(item) for item in items]


def map_of(convert: Convert) -> Convert:
    return lambda items: {key: convert(item) for key, item in items.items()}


def built(shape: TypeAdapter[Any], noun: str, given: object) -> Any:
    """A value made from a model's arguments, which pydantic checks and converts as it does upstream."""
    try:
        return shape.validate_python(given)
    except ValidationError as error:
        problems = (": ".join([*map(str, found["loc"][-1:]), found["msg"]]) for found in error.errors())
        raise ValueError(f"Invalid {noun}. {'. '.join(problems)}.") from None


NAME = layout("first_name last_name")
ADDRESS = layout("address1 address2 city country state zip")
PAYMENT_METHODS = map_of(layout("source id brand last_four balance amount", balance=float, amount=float))
