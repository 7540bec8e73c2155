"""Reads the result files that tau-bench writes."""

import json
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from scrimmage.importers.records import ChatFunction, content_text
from scrimmage.util.errors import InputError
from scrimmage.util.text import file_text

RESPOND = "respond"
"""The name under which a reply can be made as if it were a tool call."""
_TEXT_OBSERVATION = "API output: "

Run = TypeVar("Run")


@dataclass(frozen=True)
class TauCall:
    name: str
    arguments: dict[str, Any] | None
    """None when the model did not give a JSON object."""


@dataclass(frozen=True)
class TauMessage:
    role: str
    content: str
    calls: tuple[TauCall, ...] = ()


@dataclass(frozen=True)
class TauRun:
    task_id: int
    trial: int
    reward: float | None
    messages: tuple[TauMessage, ...]
    """One for each entry of `traj`. Empty after a crash."""
    gold_tools: tuple[str, ...]
    """The names of the gold actions as recorded: a clue to the domain, never used in scoring."""


class _ToolCall(msgspec.Struct):
    function: ChatFunction | None = None


class _Message(msgspec.Struct):
    role: str
    content: Any = None
    tool_calls: list[_ToolCall] | None = None


class _Run(msgspec.Struct):
    task_id: int
    traj: list[_Message] | None
    trial: int = 0
    reward: float | None = None
    info: Any = None


def read_result_file(path: Path, convert: Callable[[Any], list[Run]], benchmark: str, expected: str) -> list[Run]:
    """What `convert` makes of the file's JSON. `expected` tells a user with another file what it should hold."""
    try:
        # The standard parser, as it takes the NaNs that msgspec's refuses.
        return convert(json.loads(file_text(path.read_bytes(), path.name)))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        raise InputError(f"{path} is not a {benchmark} result file: {error}.\nExpected {expected}.") from error


def read_runs(path: Path) -> list[TauRun]:
    """The runs in file order. Actions that the `react` and `act` agents wrote as text are given as tool calls."""
    expected = "a JSON list of runs with task_id and traj. For tau2-bench's files, name a suite such as tau2-retail"
    recorded: list[_Run] = read_result_file(path, partial(msgspec.convert, type=list[_Run]), "tau-bench", expected)
    runs = [
        TauRun(run.task_id, run.trial, run.reward, tuple(map(_message, run.traj or ())), _gold_tools(run.info))
        for run in recorded
    ]
    if _has_text_actions([message for run in runs for message in run.messages]):
        return [replace(run, messages=tuple(map(_from_text_action, run.messages))) for run in runs]
    return runs


def _message(message: _Message) -> TauMessage:
    functions = [call.function for call in message.tool_calls or () if call.function]
    calls = tuple(TauCall(function.name, _json_object(function.arguments)) for function in functions)
    return TauMessage(message.role, content_text(message.content), calls)


def _json_object(value: Any) -> dict[str, Any] | None:
    try:
        parsed = json.loads(value) if isinstance(value, str) else value
    except (ValueError, RecursionError):
        return None
    return parsed if isinstance(parsed, dict) else None


def _gold_tools(info: Any) -> tuple[str, ...]:
    try:
        return tuple(str(action["name"]) for action in info["task"]["actions"])
    except (KeyError, TypeError):
        return ()


def _has_text_actions(messages: list[TauMessage]) -> bool:
    return not any(message.calls for message in messages) and any(map(_is_text_observation, messages))


def _is_text_observation(message: TauMessage) -> bool:
    return message.role == "user" and message.content.startswith(_TEXT_OBSERVATION)


def _from_text_action(message: TauMessage) -> TauMessage:
    if _is_text_observation(message):
        return TauMessage("tool", message.content.removeprefix(_TEXT_OBSERVATION))
    if message.role != "assistant":
        return message
    written = message.content.rpartition("Action:")[2].strip()
    match _json_object(written):
        case {"name": str(name), "arguments": dict(arguments)}:
            return replace(message, calls=(TauCall(name, arguments),))
    return replace(message, calls=(TauCall(RESPOND, {"content": written}),))
