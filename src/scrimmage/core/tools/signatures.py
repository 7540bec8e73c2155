"""From a typed function's signature and docstring to a JSON schema and a validator."""

import inspect
from collections.abc import Callable
from copy import deepcopy
from functools import cached_property, partial
from types import GenericAlias
from typing import Annotated, Any, get_args, get_origin

import docstring_parser
import pydantic
from pydantic.json_schema import GenerateJsonSchema

from scrimmage.core.conversation import Context
from scrimmage.core.errors import ToolError
from scrimmage.util.errors import InputError
from scrimmage.util.json_schema import written_out

_SCALARS = {str: "string", int: "integer", float: "number", bool: "boolean"}
_PLAIN_TYPES: list[tuple[object, dict[str, Any]]] = [
    *((kind, {"type": name}) for kind, name in _SCALARS.items()),
    *((GenericAlias(list, kind), {"items": {"type": name}, "type": "array"}) for kind, name in _SCALARS.items()),
]


class Signature:
    def __init__(self, function: Callable[..., Any], name: str) -> None:
        self._name = name
        try:
            parameters = inspect.signature(function, eval_str=True).parameters
        except (NameError, ValueError) as error:
            raise InputError(
                f"Cannot read the signature of the tool {name!r}: {error}. "
                "Use a Python function whose types are defined at the top level of its module."
            ) from None
        bound = function.keywords if isinstance(function, partial) else {}
        self.context = [p.name for p in parameters.values() if _is_context(p.annotation)]
        self._open = [p for p in parameters.values() if p.name not in self.context and p.name not in bound]
        self._docstring = inspect.getdoc(function.func if isinstance(function, partial) else function) or ""

    def describe(self) -> tuple[str, dict[str, Any]]:
        """The function's description, and the schema of its arguments."""
        description, notes = _read_docstring(self._docstring)
        for parameter in self._open:
            if parameter.kind not in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
                raise InputError(
                    f"The tool {self._name!r} takes {parameter}, which a model cannot pass by name. "
                    "Name each parameter, or give Tool a raw schema in parameters=."
                )
        try:
            schema = _plain_schema(self._open) or schema_of(self._model)
        except pydantic.PydanticUserError as error:
            raise InputError(
                f"The tool {self._name!r} has a parameter that JSON cannot carry ({error.message.split('. ')[0]}). "
                "Use plain types or pydantic models, and a Context for the rest."
            ) from None
        schema.pop("additionalProperties", None)
        for name, field in schema["properties"].items():
            if notes.get(name):
                field.setdefault("description", notes[name])
        return description, schema

    def validated(self, arguments: dict[str, Any]) -> dict[str, Any]:
        try:
            values = self._model.model_validate(arguments)
        except pydantic.ValidationError as error:
            raise ToolError(f"invalid arguments. {problems(error)}") from None
        return {parameter.name: getattr(values, f"field_{index}") for index, parameter in enumerate(self._open)}

    @cached_property
    def _model(self) -> type[pydantic.BaseModel]:
        # Aliased, because a parameter may be called `schema` or `_id` and a pydantic field may not.
        fields: dict[str, Any] = {
            f"field_{index}": (
                Annotated[Any if p.annotation is p.empty else p.annotation, pydantic.Field(alias=p.name)],
                ... if p.default is p.empty else p.default,
            )
            for index, p in enumerate(self._open)
        }
        return pydantic.create_model("Arguments", __config__=pydantic.ConfigDict(extra="forbid"), **fields)


def _plain_schema(parameters: list[inspect.Parameter]) -> dict[str, Any] | None:
    """What pydantic would write for plain types. Its model takes a millisecond, and most tools are never called."""
    properties: dict[str, Any] = {}
    for p in parameters:
        schema = next((schema for kind, schema in _PLAIN_TYPES if p.annotation == kind), None)
        if schema is None or not (p.default is p.empty or type(p.default) in (str, int, bool)):
            return None
        properties[p.name] = ({} if p.default is p.empty else {"default": p.default}) | deepcopy(schema)
    required = [p.name for p in parameters if p.default is p.empty]
    return {"properties": properties, **({"required": required} if required else {}), "type": "object"}


def problems(error: pydantic.ValidationError) -> str:
    return "; ".join(f"{'.'.join(map(str, e['loc'])) or 'value'}: {e['msg']}" for e in error.errors()[:10])


def schema_of(model: type[pydantic.BaseModel]) -> dict[str, Any]:
    """The model's schema, with references written out where that ends: many servers cannot follow them."""
    return written_out(model.model_json_schema(schema_generator=_WithoutTitles))


class _WithoutTitles(GenerateJsonSchema):
    """Titles repeat the names, and are paid for on every call."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def model_schema(self, schema: Any) -> dict[str, Any]:
        return {key: value for key, value in super().model_schema(schema).items() if key != "title"}


def _is_context(annotation: object) -> bool:
    return any(Context in (kind, get_origin(kind)) for kind in (annotation, *get_args(annotation)))


def _read_docstring(text: str) -> tuple[str, dict[str, str]]:
    """The description and the notes on parameters, in Google, NumPy or Sphinx style."""
    if "\n" not in text:
        return text, {}
    try:
        parsed = docstring_parser.parse(text)
    except docstring_parser.ParseError:
        return text, {}
    notes = {note.arg_name: " ".join((note.description or "").split()) for note in parsed.params}
    return (parsed.description or "").strip(), notes
