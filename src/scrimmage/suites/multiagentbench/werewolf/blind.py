"""A game in which every move is drawn by lot, for the floor."""

import random
from collections.abc import Sequence

from scrimmage.agents.member import Member
from scrimmage.agents.turn import Answer, Outcome
from scrimmage.core import notes
from scrimmage.core.addresses import SYSTEM
from scrimmage.core.conversation import TurnContext
from scrimmage.core.events import Message
from scrimmage.core.tools.tool import Tool
from scrimmage.harness.blind_policy import BlindPolicy
from scrimmage.suites.multiagentbench.werewolf.day import day
from scrimmage.suites.multiagentbench.werewolf.moderator import Terms, open_goals, outcome_of
from scrimmage.suites.multiagentbench.werewolf.night import night
from scrimmage.suites.multiagentbench.werewolf.positions import Dice, saved_position
from scrimmage.suites.multiagentbench.werewolf.table import OUTCOME


class RandomGame(Member):
    """It asks no agent, which would take far longer, and so it never calls the wolves' own model."""

    name, description, model = "nobody", "A game of random moves", None

    def __init__(self, agents: Sequence[Member]) -> None:
        self._names = [agent.name for agent in agents]

    def outline(self) -> tuple[str, list[Member | Tool]]:
        return "game", []

    async def take_turn(self, turn: TurnContext) -> Outcome:
        terms: Terms = turn.conversation.state
        game, _ = await saved_position(self._names, terms.seed, terms.played)
        game.resume(Dice(random.Random(turn.conversation.trial)), terms.win_rule)
        goals, ending = open_goals(game), ""
        while not ending:
            await day(game, await night(game))
            ending = terms.ending(game)
        turn.log.append(notes.SIDES.note(SYSTEM, {name: game.side(name) for name in game.roles}))
        turn.log.append(OUTCOME.note(SYSTEM, outcome_of(game, ending, goals)))
        return Answer(turn.log.append(Message(sender=SYSTEM, audience=turn.reply_to, text=ending)), ending)


RANDOM_VOTES = BlindPolicy("vote at random, against random wolves", "", team=RandomGame)
