"""Reads tau2-bench's own result files, and lists of runs in tau-bench's layout in which the user may call tools."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from scrimmage.core.messages import ToolCall
from scrimmage.importers.records import ChatFunction, content_text
from scrimmage.importers.tau_results import TauCall, TauMessage, read_result_file

CRASHED = "infrastructure_error"
JUDGE_PASSED = "judge_passed"
"""The key of a run's `info` under which `export` keeps the judge's verdict."""


@dataclass(frozen=True)
class Tau2Run:
    task_id: str
    trial: int
    reward: float | None
    messages: tuple[TauMessage, ...]
    domain: str = ""
    """Where the file names it."""
    ending: str = ""
    """As recorded."""
    judge_passed: bool | None = None
    """The recorded verdict on the task's assertions in natural language, if there is one."""


class _RecordedCall(msgspec.Struct):
    """Either as OpenAI has it, or flat."""

    function: ChatFunction | None = None
    name: str = ""
    arguments: Any = None


class _RecordedMessage(msgspec.Struct):
    role: str
    content: Any = None
    tool_calls: list[_RecordedCall] | None = None


class _ListedRun(msgspec.Struct):
    task_id: str | int
    traj: list[_RecordedMessage] | None
    trial: int | None = None
    reward: float | None = None
    info: dict[str, Any] | None = None


class _RewardInfo(msgspec.Struct):
    reward: float | None = None
    reward_breakdown: dict[str, float] | None = None
    nl_assertions: list[Any] | None = None


class _Simulation(msgspec.Struct):
    task_id: str | int
    messages: list[_RecordedMessage] | None
    trial: int | None = None
    termination_reason: str | None = None
    reward_info: _RewardInfo | None = None


class _Results(msgspec.Struct):
    simulations: list[_Simulation]
    info: Any = None


def is_results(value: Any) -> bool:
    return isinstance(value, dict) and isinstance(value.get("simulations"), list)


def is_run(value: Any) -> bool:
    """tau-bench numbers its tasks."""
    return isinstance(value, dict) and "traj" in value and isinstance(value.get("task_id"), str)


def read_runs(path: Path) -> list[Tau2Run]:
    """The runs in file order."""
    expected = "a JSON object with simulations, or a list of runs with task_id and traj"
    return read_result_file(path, runs_in, "tau2-bench", expected)


def runs_in(data: object) -> list[Tau2Run]:
    recorded: Any = msgspec.convert(data, _Results | list[_ListedRun])
    if isinstance(recorded, list):
        return [_from_listed(run) for run in recorded]
    match recorded.info:
        case {"environment_info": {"domain_name": str(name)}}:
            domain = name.removesuffix("-workflow")
        case _:
            domain = ""
    return [_from_simulation(run, domain) for run in recorded.simulations]


def _from_listed(run: _ListedRun) -> Tau2Run:
    info = run.info or {}
    ending, passed = str(info.get("ending") or ""), info.get(JUDGE_PASSED)
    return Tau2Run(str(run.task_id), run.trial or 0, run.reward, _messages(run.traj), "", ending, passed)


def _from_simulation(run: _Simulation, domain: str) -> Tau2Run:
    scored = run.reward_info or _RewardInfo()
    part = (scored.reward_breakdown or {}).get("NL_ASSERTION")
    # Upstream records a pass for a judge that gave no results.
    passed = None if part is None or (part and not scored.nl_assertions) else bool(part)
    ending = run.termination_reason or ""
    return Tau2Run(str(run.task_id), run.trial or 0, scored.reward, _messages(run.messages), domain, ending, passed)


def _arguments(given: object) -> dict[str, Any] | None:
    return ToolCall("", "", given if isinstance(given, str) else json.dumps(given)).parsed()


def _messages(recorded: list[_RecordedMessage] | None) -> tuple[TauMessage, ...]:
    def message(each: _RecordedMessage) -> TauMessage:
        functions = (call.function or call for call in each.tool_calls or ())
        calls = tuple(TauCall(function.name, _arguments(function.arguments)) for function in functions)
        return TauMessage(each.role, content_text(each.content), calls)

    return tuple(map(message, recorded or ()))
