"""The model's stand-in: it repeats a recording's work, and routes without a mistake."""

import json
from collections import deque
from collections.abc import Mapping

from scrimmage.agents.agent import Agent
from scrimmage.core.errors import Finished
from scrimmage.core.messages import ToolCall
from scrimmage.core.model import Model, Reply, Request
from scrimmage.core.tools.tool import legal_name, prefixed_name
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
        if "search_tools" in request.tool_names and not any(tool.name == "search_tools" for tool in agent.tools):
            return _search(agent, step, request) or self._work(self._ahead.popleft(), request)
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
        target = legal_name(step.agent)
        asked = (request.prompt.output_schema or {}).get("properties", {})
        if list(asked) == ["agent"]:  # The switchboard's question. Its last choice is "none of these".
            choices = asked["agent"]["enum"]
            return json.dumps({"agent": step.agent if step.agent in choices else choices[-1]}), ()
        for tool in request.prompt.tools:
            if tool.name == target and "task" in tool.parameters.get("properties", ()):
                return _call(tool.name, task=self._turn.message)
            if tool.name.endswith(f"_to_{target}"):
                return _call(tool.name)
            if tool.name == "load_skill":
                return _call(tool.name, name=step.agent)
            if tool.name == "hand_back":
                return _call(tool.name, **({"done": PART_DONE} if self._last else {}))
        return None

    def _relay(self, request: Request) -> Said:
        if self._last is None or self._last.uses:
            raise Finished("recording_ended", "The recording has no answer to this message.")
        is_member = any(_speaks_as(a, request) for a in self._agents.values() if a.instructions or a.tools)
        if is_member or request.prompt.output_schema:
            raise Unplayable
        if "forward_message" in request.tool_names:
            return _call("forward_message", from_agent=self._last.agent)
        return self._last.text, ()


def _speaks_as(agent: Agent, request: Request) -> bool:
    offered = set(request.tool_names)
    has_tools = all(_called(tool.name, agent.name, offered) in offered for tool in agent.tools)
    return has_tools and agent.instructions in request.instructions


def _search(agent: Agent, step: RecordedStep, request: Request) -> Said | None:
    """A search by name for a tool that the step lacks, or for any that brings the agent's instructions."""
    offered = set(request.tool_names)
    if missing := [use.tool for use in step.uses if _called(use.tool, agent.name, offered) not in offered]:
        return _call("search_tools", query=f"{missing[0]} {agent.name}")
    return None if agent.instructions in request.instructions else _call("search_tools", query=agent.name)


def _called(tool: str, owner: str, offered: set[str]) -> str:
    prefixed = prefixed_name(owner, tool)
    return prefixed if prefixed in offered else tool


def _call(name: str, /, **arguments: object) -> Said:
    return "", (ToolCall("", name, json.dumps(arguments, ensure_ascii=False)),)
