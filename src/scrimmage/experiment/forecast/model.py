"""The model's stand-in: it repeats a recording's work, and routes without a mistake."""

import json
from collections import deque
from collections.abc import Mapping

from scrimmage.agents.agent import Agent
from scrimmage.agents.call_model import CallRecorder
from scrimmage.agents.instructions import fixed_text
from scrimmage.core.errors import Finished
from scrimmage.core.messages import ToolCall
from scrimmage.core.model import Model, Reply, Request
from scrimmage.core.tools.handoff import HandoffTool
from scrimmage.core.tools.tool import Tool, prefixed_name
from scrimmage.core.usage import Usage
from scrimmage.experiment.forecast.recordings import RecordedStep, RecordedTurn
from scrimmage.experiment.forecast.tokens import TokenCounter
from scrimmage.models.prices import Price
from scrimmage.util.errors import InputError

PART_DONE = "My part is done."

Said = tuple[str, tuple[ToolCall, ...]]


class Unplayable(InputError):
    """The team asked for something that no recording holds."""


class ForecastModel(Model):
    name = "forecast"

    def __init__(self, agents: Mapping[str, Agent], counter: TokenCounter, price: Price | None) -> None:
        self._agents, self._counter, self._price = agents, counter, price
        self._turn = RecordedTurn("")
        self._ahead: deque[RecordedStep] = deque()
        self._last: RecordedStep | None = None
        self._learned: dict[str, set[str]] = {}
        self.results: deque[str] = deque()
        """What the calls just made are to return."""
        self.forgot = False
        """A worker was not shown what its own earlier calls returned, and would have had to look it up again."""

    def begin(self, turn: RecordedTurn) -> None:
        self._turn, self._ahead, self._last = turn, deque(turn.steps), None

    async def complete(self, request: Request) -> Reply:
        text, calls = self._next(request) if self._ahead else self._relay(request)
        sent, written = self._counter.request(request), self._counter.message(text, calls)
        cost = self._price.cost_of(Usage(input_tokens=sent, output_tokens=written)) if self._price else None
        usage = Usage(model_calls=1, input_tokens=sent, output_tokens=written, cost=cost)
        return Reply(text=text, calls=calls, usage=usage)

    def _next(self, request: Request) -> Said:
        step = self._ahead[0]
        agent, route = self._agents[step.agent], self._route(request, step)
        for name, tool in _handoffs(request, "search").items():
            query = _query(agent, step, request)
            return _call(name, tool, step.agent, query) if query else self._work(self._ahead.popleft(), request)
        # An agent with neither instructions nor tools cannot be told from a router, except by the route to it.
        if _speaks_as(agent, request) and (agent.instructions or agent.tools or not route):
            return self._work(self._ahead.popleft(), request)
        if route:
            return route
        if self._last and _speaks_as(self._agents[self._last.agent], request):
            self._last = None
            return PART_DONE, ()
        raise Unplayable

    def _work(self, step: RecordedStep, request: Request) -> Said:
        learned = self._learned.setdefault(step.agent, set())
        self.forgot |= not learned <= {message.text for message in request.messages}
        learned.update(use.result for use in step.uses)
        self._last, self.results = step, deque(use.result for use in step.uses)
        offered = set(request.tool_names)
        return step.text, tuple(ToolCall("", _called(u.tool, step.agent, offered), u.arguments) for u in step.uses)

    def _route(self, request: Request, step: RecordedStep) -> Said | None:
        asked = (request.prompt.output_schema or {}).get("properties", {})
        if len(asked) == 1 and _recorder(request).purpose == "decision":
            for field, schema in asked.items():
                if choices := schema.get("enum"):  # By custom, the last one is "none of these".
                    return json.dumps({field: step.agent if step.agent in choices else choices[-1]}), ()
        tools = {name: tool for name, tool in _recorder(request).tools.items() if tool.routing}
        handoffs = _handoffs(request, "handoff")
        for name, tool in tools.items():
            if tool.target == step.agent or (name in handoffs and step.agent in _choices(tool)):
                return _call(name, tool, step.agent, self._turn.message)
        # A handoff that names nobody gives the conversation back to the architecture, with any results.
        back = [name for name, tool in handoffs.items() if not (tool.target or _choices(tool))]
        if len(back) == 1:
            return _call(back[0], tools[back[0]], step.agent, PART_DONE, optional=self._last is not None)
        return None

    def _relay(self, request: Request) -> Said:
        if self._last is None or self._last.uses:
            raise Finished("recording_ended", "The recording has no answer to this message.")
        is_member = any(_speaks_as(a, request) for a in self._agents.values() if a.instructions or a.tools)
        if is_member or request.prompt.output_schema:
            raise Unplayable
        for name, tool in _handoffs(request, "forward").items():
            return _call(name, tool, self._last.agent, self._last.agent)
        return self._last.text, ()


def _speaks_as(agent: Agent, request: Request) -> bool:
    offered = set(request.tool_names)
    has_tools = all(_called(tool.name, agent.name, offered) in offered for tool in agent.tools)
    return has_tools and fixed_text(agent.instructions) in request.instructions


def _query(agent: Agent, step: RecordedStep, request: Request) -> str:
    """A search by name for a tool that the step lacks, or for any that brings the agent's instructions."""
    offered = set(request.tool_names)
    if missing := [use.tool for use in step.uses if _called(use.tool, agent.name, offered) not in offered]:
        return f"{missing[0]} {agent.name}"
    return "" if fixed_text(agent.instructions) in request.instructions else agent.name


def _recorder(request: Request) -> CallRecorder:
    assert isinstance(request.watcher, CallRecorder), "only its recorder knows what a request is for"
    return request.watcher


def _handoffs(request: Request, purpose: str) -> dict[str, Tool]:
    tools = _recorder(request).tools
    return {name: tool for name, tool in tools.items() if isinstance(tool, HandoffTool) and tool.purpose == purpose}


def _choices(tool: Tool) -> list[object]:
    return [choice for schema in tool.parameters.get("properties", {}).values() for choice in schema.get("enum", ())]


def _called(tool: str, owner: str, offered: set[str]) -> str:
    prefixed = prefixed_name(owner, tool)
    return prefixed if prefixed in offered else tool


def _call(name: str, tool: Tool, agent: str, text: str, *, optional: bool = False) -> Said:
    """The agent's name goes where the tool offers it as a choice, and the text in its other required arguments."""
    arguments = {}
    for parameter, schema in tool.parameters.get("properties", {}).items():
        if agent in schema.get("enum", ()):
            arguments[parameter] = agent
        elif optional or parameter in tool.parameters.get("required", ()):
            arguments[parameter] = text
    return "", (ToolCall("", name, json.dumps(arguments, ensure_ascii=False)),)
