"""The distractor domains, each read from one YAML file in `data/`."""

from copy import deepcopy
from functools import cache
from importlib.resources import files
from typing import Any, Literal, NotRequired, TypedDict

import msgspec
import yaml

from scrimmage.util.errors import InputError

NAMES: tuple[str, ...] = ("home_improvement", "tech_support", "pharmacy", "automotive", "restaurant", "music_playlists")

Value = str | int | float | bool | list[str]
Row = dict[str, Value]


class DomainTable(TypedDict):
    key: str
    """The field that identifies a row. An argument of this name, in any tool, refers to a row of this table."""
    next_id: NotRequired[str]
    """A prefix, a hyphen and a number. Only tables that tools add rows to have one."""
    rows: list[Row]


State = dict[str, DomainTable]


class Parameter(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """The part of JSON schema that the domains use."""

    type: Literal["string", "integer", "boolean"]
    description: str
    enum: list[str] | None = None
    format: Literal["date"] | None = None
    minimum: int | None = None
    maximum: int | None = None


class Effect(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """What a tool does. Arguments are matched against, or written to, the fields of the same name."""

    action: Literal["get", "search", "create", "update", "append", "remove", "delete"]
    table: str
    when: dict[str, dict[str, list[Value]]] = {}
    """Preconditions on the rows that the arguments refer to: table, then field, then the values allowed."""
    sets: Row = {}
    """Fixed values that `create` and `update` write besides the arguments."""
    field: str = ""
    """The list that `append` and `remove` change."""


class Operation(msgspec.Struct, frozen=True):
    name: str
    description: str
    properties: dict[str, Parameter]
    required: tuple[str, ...]
    effect: Effect

    @property
    def parameters(self) -> dict[str, Any]:
        """The JSON schema of the arguments."""
        return {"type": "object", "properties": msgspec.to_builtins(self.properties), "required": list(self.required)}


class DistractorDomain(msgspec.Struct, frozen=True):
    name: str
    description: str
    policy: str
    tools: tuple[Operation, ...]
    _seed: State

    def new_state(self) -> State:
        return deepcopy(self._seed)


class _ToolEntry(msgspec.Struct, forbid_unknown_fields=True):
    description: str
    effect: Effect
    required: tuple[str, ...] = ()
    optional: tuple[str, ...] = ()


class _DomainFile(msgspec.Struct, forbid_unknown_fields=True):
    description: str
    policy: str
    parameters: dict[str, Parameter]
    tables: State
    tools: dict[str, _ToolEntry]


@cache
def load(name: str) -> DistractorDomain:
    if name not in NAMES:
        raise InputError.unknown("distractor domain", name, NAMES)
    return domain_from(name, read(f"{name}.yaml"))


def read(*path: str) -> Any:
    text = files(__package__).joinpath("/".join(("data", *path))).read_text(encoding="utf-8")
    return yaml.load(text, yaml.CSafeLoader if yaml.__with_libyaml__ else yaml.SafeLoader)


def domain_from(name: str, content: Any) -> DistractorDomain:
    file = msgspec.convert(content, _DomainFile)
    tools = tuple(
        Operation(
            name=tool_name,
            description=entry.description,
            properties={parameter: file.parameters[parameter] for parameter in entry.required + entry.optional},
            required=entry.required,
            effect=entry.effect,
        )
        for tool_name, entry in file.tools.items()
    )
    return DistractorDomain(name, file.description, file.policy, tools, file.tables)
