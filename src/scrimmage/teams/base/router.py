"""Choosing the member that should answer, from names and descriptions alone."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from scrimmage.agents.agent import Agent
from scrimmage.agents.instructions import fixed_text
from scrimmage.agents.member import Member
from scrimmage.agents.memory.base import Memory
from scrimmage.agents.memory.context_window import ContextWindow
from scrimmage.agents.view import heard_in
from scrimmage.core.addresses import SYSTEM, is_within
from scrimmage.core.conversation import TurnContext
from scrimmage.core.model import Model
from scrimmage.core.tools.tool import call_function
from scrimmage.teams.base.decisions import decide, named, one_of
from scrimmage.teams.base.keywords import keywords, matching
from scrimmage.teams.base.members import check_count, find, free_name, listed
from scrimmage.teams.base.turns import turn_for
from scrimmage.util.errors import InputError

MESSAGES_SHOWN = 6
LONGEST_MESSAGE = 2000
WIDENING = 4
LONGEST_LIST = 200
RIVALS_SHOWN = 3

CLASSIFY = """\
Classify the user's latest message by the service that it is about. The services:
{agents}
- {none}: anything else, or too vague to tell
Reply with JSON: {{"agent": its name}}."""
# Small models choose by position and by name, and hardly read the descriptions. Large ones can overrule this.
SUGGESTION = "A keyword search suggests {answer}. Confirm or correct that."
NO_SUGGESTION = "Which service is it?"


class _Latest(Memory):
    """Only the end of the conversation, so that routing costs the same however long that grows."""

    async def window(self, model: Model, turn: TurnContext, reserved: int = 0) -> ContextWindow:
        heard, _ = heard_in(turn.log, turn.address)
        return ContextWindow(start=max(0, len(heard) - MESSAGES_SHOWN), longest=LONGEST_MESSAGE)


@dataclass
class Router:
    """Chooses the member that should answer the latest message, as in `switchboard`.

    Args:
        members: Those to choose from.
        agent: Whose model is asked. It is shown only the end of the conversation.
        function: Chooses in place of the model, from the message and the members on offer.
        shortlist: Offer only this many members at first, those whose descriptions best match the message.
    """

    members: Sequence[Member]
    agent: Agent
    function: Callable[[str, Sequence[Member]], object] | None = None
    shortlist: int | None = None

    def __post_init__(self) -> None:
        self.agent = self.agent.replace(memory=_Latest())
        if self.function is not None and not callable(self.function):
            raise InputError(f"router= takes a function of a message and a list of agents, not {self.function!r}.")
        if self.shortlist is not None:
            check_count("shortlist", self.shortlist)

    async def choose(self, team: TurnContext, refused: Sequence[Member] = ()) -> Member | None:
        """The member for the latest message to the `team`, other than the `refused`. None if nobody fits."""
        turn = turn_for(self.agent, team, reply_to=(), role="coordinator")
        message = _latest_request(team)
        for shown in _shortlists(message, self.members, self.shortlist) if self.shortlist else [self.members]:
            if not (offered := [member for member in shown if member not in refused]):
                continue
            if self.function:
                choice = await call_function(self.function, message, offered)
            else:
                choice = await self._ask(turn, message, shown, offered)
            if choice is not None:
                return find(choice, offered, "choice of the router")
        return None

    async def reconsider(self, team: TurnContext, active: Agent) -> Member:
        """The member for the latest message to the `team`, while the user is talking to `active`.

        Nobody is asked unless the message's words point to other members, and the model is shown only the likeliest.
        """
        message = _latest_request(team)
        if not (rivals := _rivals(message, active, self.members)):
            return active
        if self.function:
            return await self.choose(team) or active
        shown = [*_best(message, rivals)[:RIVALS_SHOWN], active]
        turn = turn_for(self.agent, team, reply_to=(), role="coordinator")
        return await self._ask(turn, message, shown, shown) or active

    async def _ask(
        self, turn: TurnContext, message: str, shown: Sequence[Member], offered: Sequence[Member]
    ) -> Member | None:
        """Those who refused leave the schema but stay in the list, so that the provider's cache still hits."""
        none, refused = free_name("none", shown), ", ".join(member.name for member in shown if member not in offered)
        answers = (json.dumps({"agent": member.name}, ensure_ascii=False) for member in _best(message, offered))
        question = next((SUGGESTION.format(answer=answer) for answer in answers), NO_SUGGESTION)
        return await decide(
            self.agent,
            turn,
            (refused and f"It is not for: {refused}. ") + question,
            {"agent": one_of(offered, none)},
            lambda data: None if str(data.get("agent", "")).lower() == none else named(data.get("agent"), offered),
            CLASSIFY.format(agents=listed(shown), none=none),
        )


def _best(message: str, members: Sequence[Member]) -> list[Member]:
    """Those whose name or description shares a word with the message, best first."""
    return [members[index] for index in matching(message, [_about(member) for member in members], len(members))]


def _rivals(message: str, active: Agent, members: Sequence[Member]) -> list[Member]:
    """Those described in more of the message's words than `active` is, one of which is nowhere in its own prompt."""
    words = keywords(message[:LONGEST_MESSAGE])
    instructions = fixed_text(active.instructions)
    prompt = (_about(active), instructions, *(f"{tool.name} {tool.description}" for tool in active.tools))
    unfamiliar = words.difference(*map(keywords, prompt))
    shared = {member: words & keywords(_about(member)) for member in members}
    return [member for member in members if len(shared[member]) > len(shared[active]) and shared[member] & unfamiliar]


def _about(member: Member) -> str:
    return f"{member.name} {member.description}"


def _shortlists(message: str, members: Sequence[Member], size: int) -> Iterator[Sequence[Member]]:
    """The best matches, then ever longer lists of the next best, until everyone has been offered."""
    ranked = list(dict.fromkeys([*_best(message, members), *members]))
    while ranked:
        yield ranked[:size]
        ranked, size = ranked[size:], max(size, min(size * WIDENING, LONGEST_LIST))


def _latest_request(team: TurnContext) -> str:
    """The last thing that the team was told from outside."""
    heard = reversed(heard_in(team.log, team.address)[0].values())
    outside = (m for m in heard if not m.calls and m.sender != SYSTEM and not is_within(m.sender, team.address))
    return next((message.text for message in outside), "")
