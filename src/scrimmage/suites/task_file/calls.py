"""Expected tool calls, written as JSON or as `name(argument=value)`. Nothing is evaluated."""

import ast
import json
import re
import warnings
from contextlib import suppress

from scrimmage.harness.task import ExpectedCall
from scrimmage.tables.json_file import documents
from scrimmage.tables.row import brief, is_blank, plain
from scrimmage.util.errors import InputError

_NAME = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_-]*")
_ARGUMENT_KEYS = ("arguments", "args", "kwargs", "input", "parameters", "input_parameters", "tool_input")
_LOGGED_KEYS = {"id", "type", "call_id", "index", "status"}
_CONSTANTS = {"true": True, "false": False, "null": None}
_MAX_CHARACTERS = 100_000


def read_calls(value: object) -> list[ExpectedCall]:
    """Raises ValueError, with a message that says what to write instead."""
    return [call for item in (value if isinstance(value, list) else [value]) for call in _from_item(item)]


def _from_item(value: object) -> list[ExpectedCall]:
    match value:
        case _ if is_blank(value):
            return []
        case str():
            return _from_text(value.strip())
        case [str(name), dict(arguments)]:
            return [_call(name, arguments)]
        case {"function": {"name": _} as call, **rest} if rest.keys() <= _LOGGED_KEYS:
            return _from_item(call)
        case {"functionCall": dict(call)} | {"function_call": dict(call)} | {"toolUse": dict(call)}:
            return _from_item({key: item for key, item in call.items() if key != "toolUseId"})
        case {"tool_calls": list(calls)}:
            return read_calls(calls)
        case (
            {"name": str(name), **rest}
            | {"tool": str(name), **rest}
            | {"tool_name": str(name), **rest}
            | {"function": str(name), **rest}
        ) if len(keys := rest.keys() - _LOGGED_KEYS) <= 1 and keys <= set(_ARGUMENT_KEYS):
            return [_call(name, rest[keys.pop()] if keys else None)]
        case dict() if len(value) == 1:
            return [_call(*next(iter(value.items())))]
    raise ValueError(f'{brief(value)} is not a call. Write {{"name": "tool", "arguments": {{"key": "value"}}}}.')


def is_tool_name(name: str) -> bool:
    return bool(_NAME.fullmatch(name)) and name.lower() not in ("none", "null", "na", "nan")


def _call(name: str, arguments: object) -> ExpectedCall:
    if not is_tool_name(name):
        raise ValueError(f"{brief(name)} is not a tool's name. Leave it empty if no call is expected.")
    if isinstance(arguments, str):  # OpenAI's format holds them as JSON text.
        with suppress(ValueError, RecursionError):
            arguments = json.loads(arguments or "{}")
    if not isinstance(arguments, dict | None):
        raise ValueError(f"the arguments of {name} must be a mapping, not {brief(arguments)}.")
    return ExpectedCall(name, plain(arguments or {}))


def _from_text(text: str) -> list[ExpectedCall]:
    names = [name.strip() for name in re.split(r"[,;\n]", text) if name.strip()]
    if names and all(map(_NAME.fullmatch, names)):
        return [_call(name, None) for name in names]
    if text[0] in "[{":
        try:
            values = [value for _, value in documents(text, "")]
        except InputError:
            pass  # Perhaps a Python list.
        else:
            return [call for value in values for call in read_calls(value)]
    if len(text) > _MAX_CHARACTERS:
        raise ValueError(f"the text is over {_MAX_CHARACTERS:,} characters long. Write it as JSON.")
    try:
        with warnings.catch_warnings(action="ignore"):
            statements = ast.parse(text).body
        items = [_item(node.value if isinstance(node, ast.Expr) else node) for node in statements]
        if not items:
            raise SyntaxError
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        raise ValueError(
            f'cannot read {brief(text)}. Write name(key="value"), with each argument named and text in straight '
            "quotes, or JSON."
        ) from None
    return [call for item in items for call in read_calls(item)]


def _item(node: ast.AST) -> object:
    """What JSON would say for the same call."""
    match node:
        case ast.List(items) | ast.Tuple(items):
            return [_item(item) for item in items]
        case ast.Name(name):
            return {"name": name}
        case ast.Call(ast.Name(name), [], keywords):
            arguments = {keyword.arg: _value(keyword.value) for keyword in keywords if keyword.arg}
            if len(arguments) < len(keywords):
                raise ValueError
            return {"name": name, "arguments": arguments}
        case ast.Dict() | ast.Constant(str()) if _value(node):
            return _value(node)
    raise ValueError


def _value(node: ast.AST | None) -> object:
    match node:
        case ast.Name(word):
            return _CONSTANTS.get(word.lower(), word)
        case ast.List(items) | ast.Tuple(items):
            return [_value(item) for item in items]
        case ast.Dict(keys, values):
            return {str(_value(key)): _value(item) for key, item in zip(keys, values, strict=True)}
        case ast.Constant() | ast.UnaryOp() if isinstance(value := ast.literal_eval(node), str | int | float | None):
            return value
    raise ValueError
