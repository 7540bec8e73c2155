"""JSON schemas in the subsets that Anthropic and Gemini take. What is left out is described in words."""

import json
from collections.abc import Iterator
from typing import Any

from scrimmage.models.wires.base import Json
from scrimmage.util.json_schema import unrolled

# Claude's docs on structured outputs
MAX_OPTIONAL_FIELDS = 24
MAX_UNION_FIELDS = 16
_ENFORCEABLE = ("type", "description", "enum", "const", "required", "$ref")

_PLAIN = ("type", "description", "enum", "required", "nullable", "minimum", "maximum", "minItems", "maxItems")
_SAYS_NOTHING = ("title", "$schema", "$id", "discriminator")
_TYPE_NAMES = {str: "string", bool: "boolean", int: "integer", float: "number"}


def enforceable(schema: Json) -> Json | None:
    """The schema as Anthropic enforces it, or None when it is open, recursive or past the limits on fields."""
    closed = _closed(schema)
    fields = list(_fields(closed or {}))
    optional = sum(not is_required for _, is_required in fields)
    unions = sum("anyOf" in field or isinstance(field.get("type"), list) for field, _ in fields)
    return closed if optional <= MAX_OPTIONAL_FIELDS and unions <= MAX_UNION_FIELDS else None


def _closed(schema: Json) -> Json | None:
    if not isinstance(schema, dict) or "$defs" in schema:
        return None
    is_open = schema.get("type") == "object" and "properties" not in schema
    if is_open or not schema.keys() & {"type", "enum", "const", "anyOf", "oneOf"}:
        return None
    kept = {key: schema[key] for key in _ENFORCEABLE if key in schema}
    parts: list[Json | None] = []
    if "properties" in schema:
        kept["properties"] = {name: _closed(part) for name, part in schema["properties"].items()}
        kept["additionalProperties"] = False
        parts += kept["properties"].values()
    if "items" in schema:
        kept["items"] = _closed(schema["items"])
        parts.append(kept["items"])
    if choices := schema.get("anyOf") or schema.get("oneOf"):
        kept["anyOf"] = [_closed(choice) for choice in choices]
        parts += kept["anyOf"]
    return None if None in parts else _with_the_rest_in_words(kept, schema, ("oneOf", "default"))


def _fields(schema: Json) -> Iterator[tuple[Json, bool]]:
    """Every field at any depth, and whether it is required."""
    properties = schema.get("properties", {})
    yield from ((field, name in schema.get("required", ())) for name, field in properties.items())
    for part in (*properties.values(), *schema.get("anyOf", ()), *([schema["items"]] if "items" in schema else ())):
        yield from _fields(part)


def plain(schema: Json) -> Json:
    """The schema in Gemini's subset of OpenAPI 3.0. Where it recurses, it takes any object."""
    return _plain(unrolled(schema))


def _plain(schema: Any) -> Json:
    if not isinstance(schema, dict):
        return {}
    if len(schema.get("allOf", ())) == 1:
        schema = schema["allOf"][0] | {key: value for key, value in schema.items() if key != "allOf"}
    kept = {key: schema[key] for key in _PLAIN if key in schema}
    if values := [schema["const"]] if "const" in schema else schema.get("enum"):
        kept.setdefault("type", _TYPE_NAMES.get(type(values[0]), "string"))
        kept.pop("enum", None)
        if all(isinstance(value, str) for value in values):
            kept["enum"] = values
    if "properties" in schema:
        kept["properties"] = {name: _plain(part) for name, part in schema["properties"].items()}
    if schema.get("type") == "array" or "items" in schema:
        kept["items"] = _plain(schema.get("items"))
    choices = [_plain(choice) for choice in schema.get("anyOf") or schema.get("oneOf") or ()]
    if isinstance(kept.get("type"), list):
        choices = [{"type": name} for name in kept.pop("type")]
    if {"type": "null"} in choices:
        kept["nullable"] = True
        choices.remove({"type": "null"})
    if choices:
        kept = choices[0] | kept if len(choices) == 1 else kept | {"anyOf": choices}
    said = (*_SAYS_NOTHING, "type", "anyOf", "oneOf", *(["const"] if "enum" in kept else []))
    closed = ["additionalProperties"] if isinstance(schema.get("additionalProperties"), bool) else []
    return _with_the_rest_in_words(kept, schema, (*said, *closed))


def _with_the_rest_in_words(kept: Json, schema: Json, skipped: tuple[str, ...]) -> Json:
    if rules := {key: value for key, value in schema.items() if key not in kept and key not in skipped}:
        kept["description"] = f"{kept.get('description', '')} {json.dumps(rules)}".strip()
    return kept
