"""Recorded conversations, reduced to what the user said and what the work was, whoever did it."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from scrimmage.agents.agent import Agent
from scrimmage.core.addresses import USER
from scrimmage.core.events import Event, Message, ToolResult
from scrimmage.harness.task import TaskId
from scrimmage.importers.tau_results import RESPOND, TauRun


class Use(NamedTuple):
    tool: str
    arguments: str
    result: str


@dataclass
class RecordedStep:
    """One reply of a model: tool calls, or with none, an answer to the user."""

    text: str
    uses: list[Use] = field(default_factory=list)
    agent: str = ""


@dataclass
class RecordedTurn:
    message: str
    steps: list[RecordedStep] = field(default_factory=list)


@dataclass
class Recording:
    task: TaskId
    turns: list[RecordedTurn]


def from_tau(run: TauRun) -> Recording:
    turns: list[RecordedTurn] = []
    for index, message in enumerate(run.messages):
        if message.role == "user":
            turns.append(RecordedTurn(message.content))
        elif message.role == "assistant" and turns:
            if message.calls and message.calls[0].name == RESPOND:
                turns[-1].steps.append(RecordedStep(str((message.calls[0].arguments or {}).get("content", ""))))
                continue
            answered = zip(message.calls, run.messages[index + 1 :], strict=False)
            uses = [Use(c.name, json.dumps(c.arguments), m.content) for c, m in answered if m.role == "tool"]
            if uses or not message.calls:
                turns[-1].steps.append(RecordedStep(message.content, uses))
    return Recording(run.task_id, turns)


def from_log(task: TaskId, events: Sequence[Event]) -> Recording:
    """Routing, and what agents told each other, is left out."""
    results = {e.call_id: e for e in events if isinstance(e, ToolResult) and not (e.routing or e.by_user)}
    turns: list[RecordedTurn] = []
    for event in (event for event in events if isinstance(event, Message)):
        if event.sender == USER:
            turns.append(RecordedTurn(event.text))
        elif turns and event.to_user:
            turns[-1].steps.append(RecordedStep(event.text, agent=event.agent))
        elif turns and (made := [(call, results[call.id]) for call in event.calls if call.id in results]):
            uses = [Use(result.tool, call.arguments, result.text) for call, result in made]
            turns[-1].steps.append(RecordedStep(event.text, uses, event.agent))
    return Recording(task, turns)


def assigned(recording: Recording, agents: Sequence[Agent], default: str) -> Recording:
    """Each step with the agent that perfect routing would give it to. Calls that no agent could run are dropped."""
    owners: dict[str, list[str]] = {}
    for agent in agents:
        for tool in agent.tools:
            owners.setdefault(tool.name, []).append(agent.name)
    names = [agent.name for agent in agents]
    turns = [RecordedTurn(turn.message, list(_runnable(turn.steps, owners, names))) for turn in recording.turns]
    turns = [turn for turn in turns if turn.steps]
    working = [step.agent for turn in turns for step in turn.steps if step.agent]
    active = next(iter(working), default if default in names else names[0])
    for turn in turns:
        for step in turn.steps:
            holders = owners[step.uses[0].tool] if step.uses else names
            active = step.agent = step.agent or (active if active in holders else holders[0])
    return Recording(recording.task, turns)


def _runnable(steps: Iterable[RecordedStep], owners: dict[str, list[str]], names: list[str]) -> Iterator[RecordedStep]:
    """A step names its agent here only if that is certain. One with calls of several agents is split."""
    for step in steps:
        if not step.uses:
            if step.text.strip():
                yield RecordedStep(step.text, agent=step.agent if step.agent in names else "")
                return
            continue
        split: dict[tuple[str, ...], list[Use]] = {}
        for use in step.uses:
            if use.tool in owners and use.arguments.lstrip().startswith("{"):
                holders = [step.agent] if step.agent in owners[use.tool] else owners[use.tool]
                split.setdefault(tuple(holders), []).append(use)
        for place, (among, uses) in enumerate(split.items()):
            yield RecordedStep("" if place else step.text, uses, among[0] if len(among) == 1 else "")
