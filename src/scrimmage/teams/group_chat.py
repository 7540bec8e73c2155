"""One conversation that every agent hears."""

from collections.abc import Awaitable, Callable, Iterable, Sequence
from itertools import takewhile
from typing import Any, Literal

from scrimmage import InputError, Model, Team
from scrimmage.events import Round
from scrimmage.teams.base import (
    SYSTEM,
    AgentGraph,
    Answer,
    Member,
    Outcome,
    TurnContext,
    addresses,
    awaited,
    check_count,
    conclude,
    coordinator,
    decide,
    find,
    free_name,
    listed,
    named,
    one_of,
    passed_on,
    roster,
    say,
    try_turn,
    turn_for,
)

Transcript = list[tuple[str, str]]
"""Who said what since the user's message, passes included."""
Speaker = Literal["round_robin", "model"] | Callable[[Transcript], Member | str | Awaitable[Member | str | None] | None]
Until = str | Callable[[Transcript], object] | None

PASS = "PASS"
WELCOME = f"You are {{name}}, in a group chat with {{others}}. If you have nothing to add, reply {PASS}."
WHO_NEXT = 'Who should speak next on the latest request? The agents:\n{agents}\nAnswer in JSON, with "next".'
OR_NOBODY = ' If the request is answered, or needs a reply from the user, "next" is "{nobody}".'


@Team.builder
def group_chat(
    agents: Iterable[Member],
    *,
    model: Model | str | None = None,
    speaker: Speaker = "round_robin",
    until: Until = None,
    rounds: int | None = None,
    summarise: bool = True,
    name: str = "group_chat",
    description: str = "",
) -> Team:
    """Build a team with one conversation that every agent hears.

    The chat ends on `until`, after `rounds`, when nobody is chosen, or when every agent has passed in a row.

    Args:
        agents: The members, which may be agents or other teams.
        model: The model for every agent that has none of its own.
        speaker: Who speaks next: each in order, a moderator's choice, or that of a function of the transcript.
        until: A text that ends the chat when someone says it, or a function of the transcript.
        rounds: The most rounds, each of as many turns as agents: by default two, and one for more than five agents.
        summarise: The moderator answers the user. Otherwise the last thing said is the answer.
        name: What reports and other teams call this team.
        description: What the team is for. A router in an outer team chooses by this.
    """
    members = roster(agents)
    if not callable(speaker) and speaker not in ("round_robin", "model"):
        raise InputError(f'speaker={speaker!r} is unknown. Give "round_robin", "model" or a function.')
    if not (until is None or callable(until) or (isinstance(until, str) and until)):
        raise InputError(f"until={until!r} is no condition. Give a text to wait for, or a function.")
    last_round = (2 if len(members) <= 5 else 1) if rounds is None else check_count("rounds", rounds)
    turns = last_round * len(members)
    lead = coordinator("moderator", members)
    links = AgentGraph(members, ())

    async def choose(transcript: Transcript, team: TurnContext) -> Member | None:
        in_order = members[len(transcript) % len(members)]
        if callable(speaker):
            chosen = await awaited(speaker(transcript[:]))
            return None if chosen is None else find(chosen, members, "speaker")
        return await _moderate(lead, members, team, in_order, bool(transcript)) if speaker == "model" else in_order

    async def play(turn: TurnContext) -> Outcome:
        if links.log_once("group_chat", turn):
            _welcome(members, turn)
        transcript: Transcript = []
        last: Answer | None = None
        answers: dict[Member, Answer | None] = dict.fromkeys(members)
        while len(transcript) < turns and (member := await choose(transcript, turn)):
            if len(transcript) % len(members) == 0:
                turn.log.append(Round(sender=turn.address, number=len(transcript) // len(members) + 1))
            answer = await try_turn(member, turn_for(member, turn, reply_to=(turn.address,)))
            said = answer if isinstance(answer, Answer) and not _is_pass(answer.message.text) else None
            transcript.append((member.name, said.message.text if said else PASS))
            last, answers[member] = said or last, said or answers[member]
            if await _is_over(transcript, until, len(members)):
                break
        if summarise or last is None:
            return await conclude(lead, turn, answers=answers)
        return passed_on(last, addresses([lead], turn)[0], turn.reply_to, turn)

    team = Team("group_chat", members, play, lead=lead, name=name, description=description, model=model)
    if last_round == 1 and speaker == "round_robin":
        return team.not_made_for(dependent_steps="each agent speaks once, in the order of the list")
    return team


async def _moderate(
    lead: Member, members: Sequence[Member], team: TurnContext, in_order: Member, may_end: bool
) -> Member | None:
    def read(data: dict[str, Any]) -> list[Member | None]:
        name = data.get("next", "")
        return [None if name is None or str(name).lower() == nobody else named(name, members)]

    nobody = free_name("nobody", members)
    question = WHO_NEXT.format(agents=listed(members)) + (OR_NOBODY.format(nobody=nobody) if may_end else "")
    fields = {"next": one_of(members, nobody) if may_end else one_of(members)}
    choice = await decide(lead, turn_for(lead, team, reply_to=(), role="coordinator"), question, fields, read)
    return choice[0] if choice else in_order


def _welcome(members: Sequence[Member], team: TurnContext) -> None:
    for member in members:
        others = ", ".join(["the user", *(other.name for other in members if other is not member)])
        say(team, SYSTEM, addresses([member], team), WELCOME.format(name=member.name, others=others))


def _is_pass(text: str) -> bool:
    return text.strip(" \n.!*[]()\"'").upper() == PASS


async def _is_over(transcript: Transcript, until: Until, size: int) -> bool:
    silent = {name for name, _ in takewhile(lambda turn: turn[1] == PASS, reversed(transcript))}
    if len(silent) == size:
        return True
    return until in transcript[-1][1] if isinstance(until, str) else bool(until and await awaited(until(transcript[:])))
