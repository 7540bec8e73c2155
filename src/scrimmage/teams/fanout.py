"""Every agent answers the same message at the same time, and the answers are put together."""

from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any, Literal

from scrimmage import InputError, Model, Team
from scrimmage.teams.base import (
    Answer,
    Member,
    Outcome,
    TurnContext,
    addresses,
    as_text,
    awaited,
    conclude,
    coordinator,
    free_name,
    roster,
    say,
    together,
    try_turn,
    turn_for,
)

Reducer = Literal["vote", "synthesis"] | Member | Callable[[dict[str, Any]], Any]


@Team.compare_defaults(reducer="synthesis")
@Team.builder
def fanout(
    agents: Iterable[Member],
    *,
    model: Model | str | None = None,
    reducer: Reducer | None = None,
    name: str = "fanout",
    description: str = "",
) -> Team:
    """Build a team whose agents all answer at the same time.

    No agent hears another. One that fails is reported and left out, and the run fails only if all do.

    Args:
        agents: The members, which may be agents or other teams.
        model: The model for every agent that has none of its own.
        reducer: `"vote"` for the commonest answer, `"synthesis"` or an agent to write one from all, or a function
            of the answers by agent's name. Without one, the answers are listed in the agents' order.
            `compare` needs one answer, so there the default is `"synthesis"`.
        name: What reports and other teams call this team.
        description: What the team is for. A router in an outer team chooses by this.
    """
    members = roster(agents)
    method = coordinator("reducer", members) if reducer == "synthesis" else reducer
    method = _commonest if method == "vote" else method
    if isinstance(method, Member):
        roster([*members, method])
    elif not (method is None or callable(method)):
        raise InputError(f'reducer={reducer!r} is unknown. Give "vote", "synthesis", an agent or a function.')
    lead = method if isinstance(method, Member) else None
    collector = lead.name if lead else free_name("reducer", members)

    async def attempt(member: Member, team: TurnContext) -> Outcome | Exception:
        return await try_turn(
            member, turn_for(member, team, reply_to=addresses([collector], team)), survive_outages=True
        )

    async def play(turn: TurnContext) -> Outcome:
        outcomes = dict(zip(members, await together(turn, members, attempt), strict=True))
        answers = {member.name: outcome.output for member, outcome in outcomes.items() if isinstance(outcome, Answer)}
        if not answers:
            raise next(outcome for outcome in outcomes.values() if isinstance(outcome, Exception))
        if isinstance(method, Member):
            return await conclude(method, turn, answers=outcomes if reducer == "synthesis" else {})
        output = await awaited(method(answers)) if callable(method) else _listing(outcomes)
        return Answer(say(turn, addresses([collector], turn)[0], turn.reply_to, as_text(output)), output)

    team = Team("fanout", members, play, lead=lead, name=name, description=description, model=model)
    return team.not_made_for(**_unsuited(reducer)) if len(members) > 1 else team


def _unsuited(reducer: Reducer | None) -> dict[str, str]:
    reasons = {"dependent_steps": "no agent hears another"}
    if reducer is None or reducer == "vote":
        why = "an agent who alone knows the answer is outvoted" if reducer else "it lists every agent's answer"
        return reasons | dict.fromkeys(["one_step", "two_domains", "answer_rule", "typed_answer"], why)
    if isinstance(reducer, Member):
        return reasons | dict.fromkeys(["answer_rule", "typed_answer"], f"{reducer.name} writes the answer")
    return reasons


def _listing(outcomes: dict[Member, Outcome | Exception]) -> str:
    return "\n\n".join(
        f"{member.name}: {outcome.message.text}" if isinstance(outcome, Answer) else f"{member.name} failed: {outcome}"
        for member, outcome in outcomes.items()
    )


def _commonest(answers: dict[str, Any]) -> Any:
    """Case, spacing and a closing full stop do not count. A tie goes to the agent listed first."""
    ballots = [(" ".join(as_text(answer).casefold().split()).rstrip(".!"), answer) for answer in answers.values()]
    votes = Counter(ballot for ballot, _ in ballots)
    return max(ballots, key=lambda pair: votes[pair[0]])[1]
