"""Running a game from its saved position to its end."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from scrimmage.agents.agent import Agent
from scrimmage.agents.member import Member
from scrimmage.agents.turn import Answer, Outcome
from scrimmage.core import notes
from scrimmage.core.addresses import SYSTEM
from scrimmage.core.conversation import TurnContext
from scrimmage.core.events import Message
from scrimmage.core.model import Model
from scrimmage.core.tools.tool import Tool
from scrimmage.suites.multiagentbench.werewolf.day import day
from scrimmage.suites.multiagentbench.werewolf.game import ROLES, SEER, WITCH, WOLF, Game, WinRule
from scrimmage.suites.multiagentbench.werewolf.night import night
from scrimmage.suites.multiagentbench.werewolf.players import HubTable, Player, Talk
from scrimmage.suites.multiagentbench.werewolf.positions import saved_position
from scrimmage.suites.multiagentbench.werewolf.table import DEAL, NOBODY, OUTCOME, YES_OR_NO
from scrimmage.teams.base.hub import Hub
from scrimmage.util.errors import InputError

GOAL_POINTS = {"seer": 1, "exile": 2, "potion": 2, "election": 2}


@dataclass(frozen=True)
class Terms:
    """What one episode plays. No player can see it."""

    seed: int
    played: int
    mode: Literal["full", "cycle"]
    win_rule: WinRule
    days: int
    wolf_model: Model | None

    def ending(self, game: Game, *, has_moved: bool = True) -> str:
        """Why the episode ends after this day. Empty if it goes on."""
        if game.winner:
            return "won"
        if self.mode == "cycle":
            return "cycle"
        if not has_moved:  # Nothing has changed, so further days would only cost more.
            return "no_legal_move"
        return "day_limit" if game.day >= self.days else ""


class Moderator(Member):
    name, description, model = "werewolf", "A game of Werewolf", None

    def __init__(self, agents: Sequence[Member], talk: Talk) -> None:
        words = {agent.name.lower() for agent in agents if isinstance(agent, Agent)} - {NOBODY, *YES_OR_NO}
        if len(agents) != len(ROLES) or len(words) != len(ROLES):
            raise InputError(
                f"Werewolf needs {len(ROLES)} agents, and no teams, with different names that are not moves. "
                f"It was given {', '.join(agent.name for agent in agents):.200}."
            )
        self._agents, self._talk = agents, talk

    def outline(self) -> tuple[str, list[Member | Tool]]:
        return "game", list(self._agents)

    async def take_turn(self, turn: TurnContext) -> Outcome:
        terms: Terms = turn.conversation.state
        game, history = await saved_position([agent.name for agent in self._agents], terms.seed, terms.played)
        wolves = {name for name, role in game.roles.items() if role == WOLF}
        players = [Player(a, a.name in wolves, terms.wolf_model if a.name in wolves else None) for a in self._agents]
        async with Hub.in_turn(players, turn) as hub:
            table = HubTable(hub, turn, players, self._talk)
            game.resume(table, terms.win_rule)
            table.note(notes.SIDES, {name: game.side(name) for name in game.roles})
            table.note(DEAL, dict(game.roles))
            for text, to in history:
                table.tell(text, to)
            goals = open_goals(game)
            ending = await _play(game, terms, hub, table)
            table.note(OUTCOME, outcome_of(game, ending, goals))
        text = f"The {game.winner} won on day {game.day}." if game.winner else f"Nobody has won after day {game.day}."
        return Answer(turn.log.append(Message(sender=SYSTEM, audience=turn.reply_to, text=text)), text)


async def _play(game: Game, terms: Terms, hub: Hub, table: HubTable) -> str:
    """Why it ended."""
    while True:
        hub.next_round()
        moves = table.legal_moves
        await day(game, await night(game))
        if ending := terms.ending(game, has_moved=table.legal_moves > moves):
            return ending


def open_goals(game: Game) -> list[str]:
    """Those that the village can still meet in the coming night and day."""
    applies = {"seer": game.living(SEER), "potion": game.living(WITCH) and game.potions, "election": not game.day}
    return [goal for goal in GOAL_POINTS if applies.get(goal, True)]


def outcome_of(game: Game, ending: str, goals: list[str]) -> dict[str, Any]:
    met = game.goals_met | ({"seer"} if game.living(SEER) else set())
    return {
        "winner": game.winner,
        "ending": ending,
        "day": game.day,
        "alive": game.alive,
        "lead": game.lead,
        "points": {side: round(points, 1) for side, points in game.points.items()},
        "goals": {goal: goal in met for goal in goals},
    }
