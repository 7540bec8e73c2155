"""From a typed function's signature and docstring to a JSON schema and a validator."""

import inspect
import json
import re
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property, partial
from inspect import Parameter
from types import GenericAlias
from typing import Annotated, Any, NotRequired, Required, get_args, get_origin

import pydantic

from scrimmage.core.conversation import Context
from scrimmage.core.errors import ToolError
from scrimmage.core.tools.annotations import admit_typed_dicts, fields_of, is_field, optional_keys, resolved, texts_in
from scrimmage.core.tools.docstrings import docstring_of, split_docstring
from scrimmage.core.tools.schemas import WithDescriptions, add_descriptions
from scrimmage.core.tools.schemas import schema_of as schema_of
from scrimmage.util.errors import InputError

_SCALARS = {str: "string", int: "integer", float: "number", bool: "boolean"}
_QUOTED_CONTEXT = re.compile(r"""['"]?(Optional\[)?(scrimmage\.)?Context\b""")


class _LeftOut:
    """The default of a key that a `TypedDict` may lack."""


class Signature:
    def __init__(self, function: Callable[..., Any], name: str) -> None:
        self._function, self._name = function, name
        try:
            self._signature = inspect.signature(function)
        except ValueError as error:
            raise InputError(
                f"Cannot read the signature of the tool {name!r}: {error}. Wrap it in a Python function."
            ) from None
        self.context = [p.name for p in self._signature.parameters.values() if self._is_context(p)]

    @cached_property
    def returns(self) -> Any:
        """The type of its result. Nothing depends on knowing it, so one that cannot be looked up is `Any`."""
        with suppress(Exception):
            if self._signature.return_annotation is not Parameter.empty:
                return resolved(self._signature.return_annotation, self._function)
        return self._function if inspect.isclass(self._function) else Any

    def describe(self) -> tuple[str, dict[str, Any]]:
        """The function's description, and the schema of its arguments."""
        names = {*self._signature.parameters, *(p.name for p in self._named)}
        description, notes = split_docstring(docstring_of(self._function), names)
        if returns := " ".join(texts_in(self.returns)):
            description = f"{description}\n\nReturns: {returns}".strip()
        schema = self._schema()
        for p in self._named:
            if (field := schema["properties"].get(_shown_name(p))) is not None:
                add_descriptions(field, [*texts_in(p.annotation), notes.get(p.name, "")])
        others = schema.pop("additionalProperties", None)
        if rest := self._other_keywords:
            others = others if isinstance(others, dict) else {}
            add_descriptions(others, [*texts_in(rest.annotation), notes.get(rest.name, "")])
            schema["additionalProperties"] = others or True
        return description, schema

    def validated(self, arguments: dict[str, Any]) -> dict[str, Any]:
        try:
            values = self._validate(arguments)
        except pydantic.ValidationError as error:
            raise ToolError(f"invalid arguments. {problems(error)}") from None
        given = {
            p.name: getattr(values, f"field_{index}")
            for index, p in enumerate(self._named)
            if p.default is not _LeftOut or f"field_{index}" in values.model_fields_set
        }
        others = values.model_extra or {}
        if hidden := sorted(others.keys() & self._signature.parameters.keys()):
            raise ToolError(f"invalid arguments. {hidden[0]}: Extra inputs are not permitted")
        return given | others

    def split(self, arguments: dict[str, Any]) -> tuple[list[Any], dict[str, Any]]:
        """The arguments that have to be passed by position, and the rest."""
        if self._takes_all_by_name:
            return [], arguments
        parameters, named = self._signature.parameters.values(), dict(arguments)
        has_rest = any(p.kind is p.VAR_POSITIONAL and p.name in named for p in parameters)
        positional: list[Any] = []
        for p in parameters:
            if p.kind is p.VAR_POSITIONAL and has_rest:
                positional += named.pop(p.name)
            elif p.name in named and (p.kind is p.POSITIONAL_ONLY or (has_rest and p.kind is p.POSITIONAL_OR_KEYWORD)):
                positional.append(named.pop(p.name))
        return positional, named

    @cached_property
    def _takes_all_by_name(self) -> bool:
        return not any(p.kind in (p.POSITIONAL_ONLY, p.VAR_POSITIONAL) for p in self._signature.parameters.values())

    def _is_context(self, parameter: Parameter) -> bool:
        try:
            annotation = resolved(parameter.annotation, self._function)
        except Exception:  # Its state's type is often imported only for type checkers.
            return get_origin(parameter.annotation) is Context or bool(_QUOTED_CONTEXT.match(str(parameter.annotation)))
        return any(Context in (kind, get_origin(kind)) for kind in (annotation, *get_args(annotation)))

    @cached_property
    def _open(self) -> list[Parameter]:
        """Those that a model fills in, with their types looked up."""
        given = [*self.context, *(self._function.keywords if isinstance(self._function, partial) else ())]
        return [p.replace(annotation=self._type(p)) for p in self._signature.parameters.values() if p.name not in given]

    def _type(self, parameter: Parameter) -> Any:
        try:
            return resolved(parameter.annotation, self._function)
        except (NameError, AttributeError, SyntaxError, TypeError) as error:
            raise InputError(
                f"Cannot read the type of {parameter.name!r} in the tool {self._name!r}: {error}. "
                "Define or import the type before the tool is made, and not only under TYPE_CHECKING."
            ) from None

    @cached_property
    def _named(self) -> list[Parameter]:
        """The schema's properties. `*items: int` is a list, and `**options: Unpack[Options]` its keys."""
        named: list[Parameter] = []
        for p in self._open:
            if p.kind is p.VAR_KEYWORD:
                named += _unpacked_keys(p)
            elif p.kind is not p.VAR_POSITIONAL:
                named.append(p)
            elif p.annotation is not p.empty:
                named.append(Parameter(p.name, p.KEYWORD_ONLY, default=[], annotation=GenericAlias(list, p.annotation)))
            elif not named:  # What a decorator leaves when it hides the function's own parameters.
                raise InputError(
                    f"The tool {self._name!r} takes {p}, which a model cannot pass by name. "
                    "Name or type each parameter, or use functools.wraps in its decorator."
                )
        return named

    @cached_property
    def _other_keywords(self) -> Parameter | None:
        return next((p for p in self._open if p.kind is p.VAR_KEYWORD and not _unpacked_keys(p)), None)

    def _schema(self) -> dict[str, Any]:
        if not self._other_keywords and (plain := _plain_schema(self._named)):
            return plain
        try:
            return schema_of(self._model, WithDescriptions)
        except pydantic.PydanticUserError as error:
            raise InputError(
                f"The tool {self._name!r} has a parameter that JSON cannot carry ({error.message.split('. ')[0]}). "
                "Use plain types or pydantic models, and a Context for the rest."
            ) from None

    def _validate(self, arguments: dict[str, Any]) -> pydantic.BaseModel:
        # `floor: int = None` shows null as its default, so null is the same as leaving it out.
        nulls = [name for name, value in arguments.items() if value is None]
        if unset := nulls and {_shown_name(p) for p in self._named if _defaults_to_none(p)}.intersection(nulls):
            arguments = {name: value for name, value in arguments.items() if name not in unset}
        try:
            return self._model.model_validate(arguments)
        except pydantic.ValidationError as error:
            try:
                text = json.dumps(arguments)
            except (TypeError, ValueError):  # A code agent's values.
                raise error from None
        return self._model.model_validate_json(text)  # Only so does a strict type take a date's text.

    @cached_property
    def _model(self) -> type[pydantic.BaseModel]:
        for p in self._open:
            admit_typed_dicts(p.annotation, set())
        fields: dict[str, Any] = {f"field_{index}": _field(p) for index, p in enumerate(self._named)}
        if not (others := self._other_keywords):
            return pydantic.create_model("Arguments", __config__=pydantic.ConfigDict(extra="forbid"), **fields)
        extra = GenericAlias(dict, (str, Any if others.annotation is others.empty else others.annotation))
        namespace = {"__annotations__": {"__pydantic_extra__": extra}, "model_config": {"extra": "allow"}}
        return pydantic.create_model("Arguments", __base__=type("Open", (pydantic.BaseModel,), namespace), **fields)


def _field(p: Parameter) -> tuple[Any, Any]:
    """Aliased, because a parameter may be called `schema` or `_id` and a pydantic field may not."""
    alias = pydantic.Field(validation_alias=pydantic.AliasChoices(_shown_name(p), p.name))
    kind: Any = Any if p.annotation is p.empty else p.annotation
    annotation: Any = Annotated[kind, alias]
    if p.default is _LeftOut:
        return annotation, pydantic.Field(default_factory=object)
    return annotation, ... if p.default is p.empty else p.default


def _fields_in(p: Parameter) -> list[Any]:
    return [mark for mark in (*getattr(p.annotation, "__metadata__", ()), p.default) if is_field(mark)]


def _defaults_to_none(p: Parameter) -> bool:
    return p.default is None or any(field.default is None for field in _fields_in(p))


def _shown_name(p: Parameter) -> str:
    aliases = (field.validation_alias for field in reversed(_fields_in(p)))
    return next((alias for alias in aliases if isinstance(alias, str)), p.name)


def _unpacked_keys(p: Parameter) -> list[Parameter]:
    if getattr(get_origin(p.annotation), "_name", "") != "Unpack":
        return []
    (kind,) = get_args(p.annotation)
    return [
        Parameter(
            name,
            p.KEYWORD_ONLY,
            default=_LeftOut if name in optional_keys(kind) else p.empty,
            annotation=get_args(field)[0] if get_origin(field) in (Required, NotRequired) else field,
        )
        for name, field in fields_of(kind).items()
    ]


def _plain_schema(parameters: list[Parameter]) -> dict[str, Any] | None:
    """What pydantic would write for plain types. Its model takes a millisecond, and most tools are never called."""
    properties: dict[str, Any] = {}
    for p in parameters:
        schema = _plain_type(p.annotation)
        if schema is None or not (p.default is p.empty or type(p.default) in (str, int, bool)):
            return None
        properties[p.name] = ({} if p.default is p.empty else {"default": p.default}) | schema
    required = [p.name for p in parameters if p.default is p.empty]
    return {"properties": properties, **({"required": required} if required else {}), "type": "object"}


def _plain_type(annotation: object) -> dict[str, Any] | None:
    for kind, name in _SCALARS.items():
        if annotation is kind:
            return {"type": name}
        if annotation == GenericAlias(list, kind):
            return {"items": {"type": name}, "type": "array"}
    return None


def problems(error: pydantic.ValidationError) -> str:
    return "; ".join(f"{'.'.join(map(str, e['loc'])) or 'value'}: {e['msg']}" for e in error.errors()[:10])
