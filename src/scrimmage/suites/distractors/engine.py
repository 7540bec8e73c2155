"""Runs a distractor's tool on its state. Every check comes before the first write, so a failure changes nothing."""

import json
from collections.abc import Callable
from copy import deepcopy
from datetime import date
from typing import Any

import msgspec

from scrimmage.core.errors import ToolError
from scrimmage.suites.distractors.domains import DomainTable, Effect, Operation, Parameter, Row, State, Value

_JSON_TYPES = {str: "string", int: "integer", bool: "boolean"}
_FREE_TEXT = "query"


def run(operation: Operation, state: State, arguments: dict[str, Any]) -> object:
    """Returns a copy of the row that was read or written, or of the rows that a search found."""
    _check_arguments(operation, arguments)
    effect = operation.effect
    _check_references(effect, state, arguments)
    return deepcopy(_ACTIONS[effect.action](effect, state[effect.table], arguments))


def _check_arguments(operation: Operation, arguments: dict[str, Any]) -> None:
    if surplus := [name for name in arguments if name not in operation.properties]:
        accepted = ", ".join(operation.properties)
        raise ToolError(f"Unexpected arguments: {', '.join(surplus)}. {operation.name} takes only: {accepted}.")
    if missing := [name for name in operation.required if name not in arguments]:
        raise ToolError(f"Missing arguments: {', '.join(missing)}. Call {operation.name} again with them.")
    for name, value in arguments.items():
        if expected := _unmet_rule(operation.properties[name], value):
            raise ToolError(f"{name} must be {expected}, not {value!r}.")


def _unmet_rule(parameter: Parameter, value: Any) -> str | None:
    # Not isinstance, which would take True for an integer.
    if _JSON_TYPES.get(type(value)) != parameter.type:
        return f"a JSON {parameter.type}"
    if parameter.enum and value not in parameter.enum:
        return f"one of {json.dumps(parameter.enum)}"
    if parameter.format == "date" and not _is_date(value):
        return "a real date written as YYYY-MM-DD"
    if parameter.minimum is not None and value < parameter.minimum:
        return f"at least {parameter.minimum}"
    if parameter.maximum is not None and value > parameter.maximum:
        return f"at most {parameter.maximum}"
    if isinstance(value, str) and not value.strip():
        return "some text"
    return None


def _is_date(text: str) -> bool:
    try:
        msgspec.convert(text, date)
    except msgspec.ValidationError:
        return False
    return True


def _check_references(effect: Effect, state: State, arguments: Row) -> None:
    for name, table in state.items():
        key = table["key"]
        if key not in arguments:
            continue
        row = _get(effect, table, arguments)
        for field, allowed in effect.when.get(name, {}).items():
            if row[field] not in allowed:
                needed = " or ".join(map(json.dumps, allowed))
                raise ToolError(
                    f"{row[key]} has {field} {json.dumps(row[field])}, but this tool needs {needed}. "
                    f"Check the {key}, or tell the user that this cannot be done."
                )


def _get(effect: Effect, table: DomainTable, arguments: Row) -> Row:
    key = table["key"]
    for row in table["rows"]:
        if row[key] == arguments[key]:
            return row
    raise ToolError(f"No record has {key} {arguments[key]!r}. Look it up, or ask the user to check it.")


def _search(effect: Effect, table: DomainTable, arguments: Row) -> list[Row]:
    return [row for row in table["rows"] if all(_matches(row, name, value) for name, value in arguments.items())]


def _matches(row: Row, name: str, wanted: Value) -> bool:
    text = str(wanted).strip().casefold()
    if name == _FREE_TEXT:
        row_text = " ".join(map(str, row.values())).casefold()
        return all(word in row_text for word in text.split())
    return str(row.get(name, "")).casefold() == text


def _create(effect: Effect, table: DomainTable, arguments: Row) -> Row:
    row = {table["key"]: table["next_id"], **arguments, **deepcopy(effect.sets)}
    prefix, number = table["next_id"].split("-")
    table["next_id"] = f"{prefix}-{int(number) + 1}"
    table["rows"].append(row)
    return row


def _update(effect: Effect, table: DomainTable, arguments: Row) -> Row:
    if len(arguments) == 1 and not effect.sets:
        raise ToolError(f"Nothing to change. Give at least one new value besides the {table['key']}.")
    row = _get(effect, table, arguments)
    row.update(arguments | deepcopy(effect.sets))
    return row


def _append(effect: Effect, table: DomainTable, arguments: Row) -> Row:
    row = _get(effect, table, arguments)
    items, item = _list_and_item(effect, table, arguments)
    if item in items:
        raise ToolError(f"{item!r} is already in {effect.field}, so there is no need to add it.")
    items.append(item)
    return row


def _remove(effect: Effect, table: DomainTable, arguments: Row) -> Row:
    row = _get(effect, table, arguments)
    items, item = _list_and_item(effect, table, arguments)
    if item not in items:
        raise ToolError(f"{item!r} is not in {effect.field}. Only these can be removed: {json.dumps(items)}.")
    items.remove(item)
    return row


def _list_and_item(effect: Effect, table: DomainTable, arguments: Row) -> tuple[list[str], str]:
    """A list tool takes two arguments: the row's key and the item."""
    items = _get(effect, table, arguments)[effect.field]
    assert isinstance(items, list)
    (item,) = (value for name, value in arguments.items() if name != table["key"])
    return items, str(item)


def _delete(effect: Effect, table: DomainTable, arguments: Row) -> dict[str, Row]:
    row = _get(effect, table, arguments)
    table["rows"].remove(row)
    return {"deleted": row}


_ACTIONS: dict[str, Callable[[Effect, DomainTable, Row], object]] = {
    "get": _get,
    "search": _search,
    "create": _create,
    "update": _update,
    "append": _append,
    "remove": _remove,
    "delete": _delete,
}
