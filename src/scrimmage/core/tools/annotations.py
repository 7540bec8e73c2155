"""Reading a function's annotations: their types, however they are quoted, and the descriptions in them."""

import ast
import dataclasses
import inspect
import itertools
import sys
import textwrap
import typing
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from types import SimpleNamespace
from typing import Annotated, Any, get_args, get_origin

import typing_extensions

_REFUSES_TYPED_DICTS = sys.version_info < (3, 12)
_SCHEMA_HOOK = "__get_pydantic_core_schema__"


def unwrapped(function: Callable[..., Any]) -> Any:
    """What was defined, under any partials and decorators."""
    inner = inspect.unwrap(function)
    return unwrapped(inner.func) if isinstance(inner, partial) else inner


def resolved(annotation: object, function: Callable[..., Any]) -> Any:
    """The type, with quoted names looked up where the function was defined. Raises `NameError` for a missing one."""
    if _is_looked_up(annotation):
        return annotation
    inner = unwrapped(function)
    owner = getattr(inner, "__self__", inner)
    if not (inspect.isroutine(inner) or inspect.isclass(inner)):
        inner = inspect.unwrap(type(inner).__call__)
    module = getattr(inner, "__globals__", None) or vars(sys.modules.get(inner.__module__, typing))
    names = {kind.__name__: kind for kind in getattr(inner, "__type_params__", ())}
    for kind in reversed((owner if inspect.isclass(owner) else type(owner)).__mro__):
        names |= {name: value for name, value in vars(kind).items() if inspect.isclass(value)}
    holder = SimpleNamespace(__annotations__={"it": annotation})
    return typing.get_type_hints(holder, module, _enclosing_names(inner) | names, include_extras=True)["it"]


def _is_looked_up(annotation: object) -> bool:
    """For the plainest types, which are most, there is no need to gather names."""
    arguments = get_args(annotation)
    return all(map(_is_looked_up, arguments)) if arguments else isinstance(annotation, type)


def _enclosing_names(function: Any) -> dict[str, Any]:
    """For a function defined inside another, the names of that one."""
    outer = getattr(function, "__qualname__", "").rpartition(".<locals>.")[0]
    if not outer:
        return {}
    names: dict[str, Any] = {}
    with suppress(TypeError, ValueError):
        names |= inspect.getclosurevars(function).nonlocals
    frame = inspect.currentframe()
    while frame and not (frame.f_code.co_qualname == outer and frame.f_globals.get("__name__") == function.__module__):
        frame = frame.f_back
    return names | dict(frame.f_locals if frame else {})


def fields_of(kind: Any) -> dict[str, Any]:
    """The types of the fields of a pydantic model, a dataclass, a `TypedDict` or a named tuple. Otherwise nothing."""
    if not inspect.isclass(kind):
        return {}
    if isinstance(fields := getattr(kind, "model_fields", None), dict):
        return {name: field.rebuild_annotation() for name, field in fields.items()}
    if dataclasses.is_dataclass(kind) or typing_extensions.is_typeddict(kind) or hasattr(kind, "_fields"):
        with suppress(NameError):
            return typing.get_type_hints(kind, localns={kind.__name__: kind}, include_extras=True)
    return {}


def is_field(mark: object) -> bool:
    """Whether `pydantic.Field` made it. Its module is slow to import, and most tools have no need of it."""
    fields = sys.modules.get("pydantic.fields")
    return isinstance(mark, getattr(fields, "FieldInfo", ()))


def texts_in(annotation: object) -> Iterator[str]:
    """The descriptions in `Annotated`, at any depth: plain text, `Doc` or `Field`."""
    arguments = get_args(annotation)
    if get_origin(annotation) is Annotated:
        for mark in arguments[1:]:
            text = mark.description if is_field(mark) else getattr(mark, "documentation", mark)
            if isinstance(text, str):
                yield inspect.cleandoc(text)
        arguments = arguments[:1]
    for argument in arguments:
        yield from texts_in(argument)


def attribute_docstrings(kind: type) -> dict[str, str]:
    """The string that stands under each field of the class, where its source can be read."""
    found: dict[str, str] = {}
    for each in reversed([each for each in kind.__mro__ if not each.__module__.startswith(("pydantic", "builtins"))]):
        with suppress(OSError, TypeError, SyntaxError):
            definition: Any = ast.parse(textwrap.dedent(inspect.getsource(each))).body[0]
            for pair in itertools.pairwise(getattr(definition, "body", ())):
                match pair:
                    case ast.AnnAssign(ast.Name(name)), ast.Expr(ast.Constant(str(text))):
                        found[name] = inspect.cleandoc(text)
    return found


def admit_typed_dicts(annotation: Any, seen: set[type]) -> None:
    """Before Python 3.12 pydantic refuses `typing.TypedDict`, so each one in the type is pointed at a twin."""
    for argument in get_args(annotation):
        admit_typed_dicts(argument, seen)
    kind = get_origin(annotation) or annotation
    if not _REFUSES_TYPED_DICTS or not inspect.isclass(kind) or kind in seen:
        return
    seen.add(kind)
    fields = fields_of(kind)
    if typing.is_typeddict(kind) and _SCHEMA_HOOK not in vars(kind):
        make: Any = typing_extensions.TypedDict
        twin = make(kind.__name__, fields)
        twin.__doc__, twin.__module__, twin.__qualname__ = kind.__doc__, kind.__module__, kind.__qualname__
        twin.__required_keys__ -= optional_keys(kind)
        twin.__pydantic_config__ = getattr(kind, "__pydantic_config__", None)
        setattr(kind, _SCHEMA_HOOK, staticmethod(lambda _, handler: handler.generate_schema(twin)))
    for field in fields.values():
        admit_typed_dicts(field, seen)


def optional_keys(kind: Any) -> set[str]:
    """Of a `TypedDict`. Its own list is wrong where the annotations are quoted."""
    marks = {name: get_origin(field) for name, field in fields_of(kind).items()}
    unmarked = {name for name in kind.__optional_keys__ if marks.get(name) is not typing.Required}
    return unmarked | {name for name, mark in marks.items() if mark is typing.NotRequired}
