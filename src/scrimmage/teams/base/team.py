"""The team: its members, its turn, and copies of it with changed agents or guards."""

import copy
import dataclasses
import inspect
from collections.abc import Awaitable, Callable, Iterable, Iterator, Mapping, Sequence
from functools import wraps
from typing import Any, Self, TypeVar, cast

from msgspec.structs import replace

from scrimmage.agents.agent import Agent
from scrimmage.agents.delegation import Delegation
from scrimmage.agents.guards import Guard, Guards
from scrimmage.agents.member import Member
from scrimmage.agents.turn import Outcome
from scrimmage.core.conversation import TurnContext
from scrimmage.core.model import Model
from scrimmage.core.tools.tool import Tool
from scrimmage.models.registry import get_model
from scrimmage.util.errors import InputError

MAX_DEPTH = 32

TASK_KINDS = {
    "one_step": "tasks that only one of its agents can do",
    "two_domains": "conversations that move from one agent's domain to another's",
    "dependent_steps": "steps that depend on another agent's result",
    "answer_rule": "rules that one agent's instructions set for the answer",
    "typed_answer": "typed answers",
}

Changes = Mapping[str, Mapping[str, Any]]
Builder = TypeVar("Builder", bound=Callable[..., Any])


class Team(Member):
    """Members, and an async function that gives them their turns. A team is usable wherever an agent is.

    Args:
        kind: The architecture's name.
        members: The agents and teams in it.
        play: Takes one turn of the whole team, and returns its answer or the outer team's handoffs that were taken.
        lead: An agent that the architecture adds, such as a supervisor. The checks that every member has bind it too.
        first: The member that starts or heads the work, if one does. `compare` holds it fixed, and says who it is.
        name: What reports and an outer team call it. By default, `kind`.
        description: What it is for. By default, its members' descriptions.
        model: For members that have none.
    """

    def __init__(
        self,
        kind: str,
        members: Sequence[Member],
        play: Callable[[TurnContext], Awaitable[Outcome]],
        *,
        lead: Member | None = None,
        first: Member | None = None,
        name: str = "",
        description: str = "",
        model: Model | str | None = None,
    ) -> None:
        self.kind = kind
        self.members = tuple(members)
        self.lead = lead
        self.first = first
        self.unsuited: Mapping[str, str] = {}
        self.guards = Guards()
        self.name = name or kind
        self.description = description or "; ".join(member.description or member.name for member in members)
        self.model = None if model is None else get_model(model)
        self._play = play
        self._given: Sequence[Member] = ()
        self._rebuild: Callable[[Sequence[Member]], Any] | None = None
        self._changes: Changes = {}
        if isinstance(lead, Agent) and (checks := missing_checks(lead, members)):
            self._changes = {lead.name: {"final_answer_checks": (*lead.final_answer_checks, *checks)}}
            self.lead = lead.changed(self._changes)
        self._depth: int = 1 + max((member._depth for member in members if isinstance(member, Team)), default=0)
        if self._depth > MAX_DEPTH:
            raise InputError(f"Teams nest at most {MAX_DEPTH} deep. Flatten {self.name!r}.")

    def __repr__(self) -> str:
        return f"<Team {self.name}: {self.kind} of {', '.join(member.name for member in self.members)}>"

    @staticmethod
    def builder(build: Builder) -> Builder:
        """Decorate an architecture's function, so that `with_agents` can call it again. `compare` needs no decorator.

        Args:
            build: Takes the agents first, and returns a team.
        """

        @wraps(build)
        def remembering(agents: Any, *arguments: Any, **options: Any) -> Any:
            given = list(agents) if isinstance(agents, Iterable) else agents
            options = {name: list(value) if isinstance(value, Iterator) else value for name, value in options.items()}
            team = build(copy.copy(given), *arguments, **options)
            if isinstance(team, Team):
                team = copy.copy(team)
                team._given = [member for member in given if isinstance(member, Member)]
                team._rebuild = lambda members: remembering(members, *arguments, **options)
            return team

        return cast(Builder, remembering)

    @staticmethod
    def compare_defaults(**options: Any) -> Callable[[Builder], Builder]:
        """Decorate an architecture's function with the options that `compare` gives it, unless the user sets them.

        Args:
            **options: Those whose own defaults would lose it a comparison, such as a reply that is not one answer.
        """

        def declare(build: Builder) -> Builder:
            try:
                inspect.signature(build).bind_partial(**options)
            except TypeError as error:
                raise InputError(f"compare_defaults takes the options of {build.__name__}, but {error}.") from None
            vars(build)["compare_defaults"] = options
            return build

        return declare

    @property
    def agents(self) -> dict[str, Agent]:
        """Every agent by name, at any depth: those that it was given, merged or not, and those that were added."""
        return _agents_in([self])

    def can_change(self, agent: str, argument: str) -> bool:
        """Whether `with_agents` can give the `agent` of this name another value for an `argument`, such as `"model"`.

        Agents that were merged keep their instructions, and the agent that they became has the model.
        """
        parts = list(self.walk())
        playing = {part.name for part in parts if isinstance(part, Agent)}
        if argument == "model":
            return agent in playing
        if argument == "name" or agent not in self.agents or argument not in self.agents[agent].arguments():
            return False
        for inner in (part for member in self._given for part in member.walk()):
            if isinstance(inner, Team) and agent in inner.agents:
                return inner.can_change(agent, argument)
        leads = {part.lead.name for part in parts if isinstance(part, Team) and part.lead}
        if agent in leads or agent in _agents_in(self._given):
            return True
        return argument != "description" and playing == set(self.agents)  # Descriptions are read as a team is built.

    def with_agents(self, changes: Changes) -> "Team":
        """A copy of the team in which some of its `agents` are changed, as if it had been built that way.

        Args:
            changes: By an agent's name, arguments of `Agent.replace`, as in `{"planner": {"model": "local"}}`.
                Namesakes in nested teams all change.
        """
        known, checked = self.agents, {}
        for name, arguments in changes.items():
            if name not in known:
                raise InputError.unknown(f"agent of {self.name}", str(name), known)
            if not isinstance(arguments, Mapping):
                raise InputError(f'The changes to {name!r} must be a mapping, such as {{"instructions": "..."}}.')
            for argument in (argument for argument in arguments if not self.can_change(name, argument)):
                if argument not in (allowed := [key for key in known[name].arguments() if key != "name"]):
                    raise InputError.unknown("argument to change", argument, allowed)
                others = ", ".join(other for other in known if self.can_change(other, argument))
                fix = f"Change that of: {others}." if others else "Decorate its function with @Team.builder."
                raise InputError(f"In {self.name}, the {argument} of {name!r} would have no effect. {fix}")
            new = known[name].replace(**arguments)
            checked[name] = {argument: getattr(new, argument) for argument in arguments}
        if self._rebuild is None:
            return self._playing_with(checked)
        team: Team = self._rebuild([_changed(member, checked, rebuild=True) for member in self._given])
        team.guards += self.guards
        team.unsuited, given, lead = self.unsuited, _agents_in(self._given), team.lead and team.lead.name
        added = {name: arguments for name, arguments in checked.items() if name not in given or name == lead}
        return team._playing_with(_combined(self._changes, added))

    def _playing_with(self, changes: Changes) -> Self:
        """`play` holds the agents that it was built with, so these changes are made as each takes its turn."""
        team = copy.copy(self)
        team._changes = _combined(self._changes, changes)
        team.members = tuple(_changed(member, changes, rebuild=False) for member in self.members)
        team.lead = self.lead and _changed(self.lead, changes, rebuild=False)
        return team

    def not_made_for(self, **reasons: str) -> Self:
        """A copy that declares kinds of task it cannot do. `check_architecture` skips them, and `compare` says so.

        Args:
            **reasons: Why, for any of `one_step`, `two_domains`, `dependent_steps`, `answer_rule` and `typed_answer`.
        """
        for kind, reason in reasons.items():
            if kind not in TASK_KINDS:
                raise InputError.unknown("kind of task", kind, TASK_KINDS)
            if not (isinstance(reason, str) and reason.strip()):
                raise InputError(f'Say why, as in {kind}="each agent gets one turn".')
        team = copy.copy(self)
        team.unsuited = {**self.unsuited, **reasons}
        return team

    def guarded(self, *, input: Iterable[Guard] = (), output: Iterable[Guard] = (), refusal: str | None = None) -> Self:
        """A copy of the team with guards, which are written like `final_answer_checks`, after any that it has.

        Args:
            input: Functions of each message's text. They run before any of the team's models reads it.
            output: Functions of the team's answer. Nothing of the turn is streamed until they have passed.
            refusal: What to answer when a guard fails. Without one, the run ends with the status `rejected`.
        """
        team = copy.copy(self)
        team.guards = self.guards + Guards.of(input, output, refusal)
        return team

    def details(self) -> list[str]:
        return self.guards.details()

    def outline(self) -> tuple[str, list[Member | Tool]]:
        if self.lead is None:
            return self.kind, list(self.members)
        called_as_tools = {tool.member.name for tool in self.lead.outline()[1] if isinstance(tool, Delegation)}
        return self.kind, [self.lead, *(member for member in self.members if member.name not in called_as_tools)]

    async def take_turn(self, turn: TurnContext) -> Outcome:
        model = self.model or turn.model or next((member.model for member in self.walk() if member.model), None)
        if self._changes:
            changes = _combined(turn.conversation.agent_changes, self._changes)
            turn = replace(turn, conversation=dataclasses.replace(turn.conversation, agent_changes=changes))
        turn = turn if model is turn.model else replace(turn, model=model)
        return await (self.guards.around(self._play, self, turn) if self.guards else self._play(turn))


def _agents_in(members: Iterable[Member]) -> dict[str, Agent]:
    """Where an architecture has altered an agent, this is the one that it was given."""
    found: dict[str, Agent] = {}
    seen: set[Member] = set()

    def visit(member: Member) -> None:
        for part in () if member in seen else member.walk():
            if isinstance(part, Agent):
                found.setdefault(part.name, part)
            elif isinstance(part, Team) and part not in seen:
                seen.add(part)
                for given in part._given:
                    visit(given)

    for member in members:
        visit(member)
    return found


def _combined(earlier: Changes, later: Changes) -> Changes:
    return {name: {**earlier.get(name, {}), **later.get(name, {})} for name in {**earlier, **later}}


def _changed(member: Member, changes: Changes, *, rebuild: bool) -> Member:
    """The member with the changes made to it and to all the agents inside it."""
    own = {name: changes[name] for name in _agents_in([member]) if name in changes}
    if own and isinstance(member, Team):
        return member.with_agents(own) if rebuild else member._playing_with(own)
    if not (own and isinstance(member, Agent)):
        return member

    def calling_changed(tool: Tool) -> Tool:
        if not (isinstance(tool, Delegation) and isinstance(tool.member, Member)):
            return tool
        new = copy.copy(tool)
        new.member = _changed(tool.member, own, rebuild=rebuild)
        if tool.member.description in (tool.description, ""):
            new.description = new.member.description or tool.description
        return new

    agent = member.changed(own)
    managed = [_changed(inner, own, rebuild=rebuild) for inner in agent.managed_agents]
    return agent.replace(tools=map(calling_changed, agent.tools), managed_agents=managed)


def _speakers(members: Iterable[Member]) -> Iterator[Member]:
    for member in members:
        yield from _speakers(member.members) if isinstance(member, Team) else [member]


def shared_output_type(members: Sequence[Member]) -> Any:
    kinds = {getattr(member, "output_type", None) for member in _speakers(members)}
    return kinds.pop() if len(kinds) == 1 else None


def missing_checks(lead: Agent, members: Sequence[Member]) -> list[Callable[..., Any]]:
    """Those that every member has and the lead lacks, unless they are written for another type of answer."""
    each = [getattr(member, "final_answer_checks", ()) for member in _speakers(members)]
    if not each or shared_output_type(members) not in (None, lead.output_type):
        return []
    return [check for check in each[0] if all(check in own for own in each) and check not in lead.final_answer_checks]
