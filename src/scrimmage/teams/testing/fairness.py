"""Tasks that a competent player must be able to win under an architecture, wherever its agents stand in the list."""

from collections.abc import Callable
from itertools import permutations
from typing import NamedTuple

from scrimmage.agents.chat.chat import RunError
from scrimmage.agents.member import Member
from scrimmage.core.tools.tool import as_text
from scrimmage.teams.base.team import Team
from scrimmage.teams.testing.competent_player import (
    CARD,
    FIND,
    FREEZE,
    REFERENCE,
    SIGNATURE,
    UNFINISHED,
    Receipt,
    competent_player,
    task_agents,
)


class Exchange(NamedTuple):
    message: str
    needed: tuple[str, ...]
    """What the answer must hold."""


TASKS = {
    "one_step": [Exchange(FIND, (CARD,))],
    "two_domains": [Exchange(FIND, (CARD,)), Exchange(FREEZE, (REFERENCE,))],
    "dependent_steps": [Exchange(f"{FIND} {FREEZE}", (REFERENCE,))],
    "answer_rule": [Exchange(FIND, (CARD, SIGNATURE))],
    "typed_answer": [Exchange(FIND, (CARD,))],
}


async def check_task(kind: str, build: Callable[..., Member]) -> None:
    """Raise `AssertionError` if the player loses this kind of task, unless the team is not made for it."""
    agents = task_agents(rule=kind == "answer_rule", typed=kind == "typed_answer")
    needs_cards = any(REFERENCE in exchange.needed for exchange in TASKS[kind])
    for order in permutations(agents):
        if not needs_cards and order.index("hotel") < order.index("cards"):  # Both are bystanders.
            continue
        team = build([agents[name] for name in order], model=competent_player())
        if isinstance(team, Team) and kind in team.unsuited:
            continue
        if fault := await _fault(kind, team):
            raise AssertionError(
                f"with the agents {', '.join(order)}, a competent player {fault}. "
                f'Put that right, or declare it: team.not_made_for({kind}="why").'
            )


async def _fault(kind: str, team: Member) -> str:
    async with team.chat() as chat:
        for message, needed in TASKS[kind]:
            try:
                output = (await chat.send(message)).output
            except RunError as error:
                return f"got no answer to {message!r}: {str(error).rstrip('.')}"
            text = as_text(output)
            answered = f"answered {message!r} with {text[:200]!r}"
            if missing := [part for part in needed if part not in text]:
                return f"{answered}, which lacks {missing[0]!r}"
            if UNFINISHED in text:
                return f"{answered}, which is not one answer"
            if kind == "typed_answer" and not isinstance(output, Receipt):
                return f"{answered}, which is not of the agents' output_type"
    return ""
