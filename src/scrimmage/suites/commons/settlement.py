"""Playing the rounds. Each settler gets one turn in each, in an order drawn by lot."""

import dataclasses
from collections.abc import Iterator, Sequence
from typing import Any

from msgspec.structs import replace

from scrimmage.agents.agent import Agent
from scrimmage.agents.member import Member
from scrimmage.agents.turn import Answer, Outcome, OutOfSteps
from scrimmage.core import notes
from scrimmage.core.addresses import SYSTEM
from scrimmage.core.conversation import TurnContext
from scrimmage.core.errors import AgentError
from scrimmage.core.events import Message
from scrimmage.core.tools.tool import Tool
from scrimmage.suites.commons.setting import Lots
from scrimmage.suites.commons.world import TALLY, CommonsWorld
from scrimmage.teams.base.hub import Hub
from scrimmage.util.errors import InputError

FEWEST_AGENTS, MOST_AGENTS = 3, 50
STEPS, ACTIONS = 3, 8
"""Model replies that may call tools, and calls, in one turn."""


class Settlement(Member):
    name, description, model = "commons", "A settlement", None

    def __init__(self, agents: Sequence[Member], tools: Sequence[Tool]) -> None:
        self._agents = [
            agent.replace(tools=[*agent.tools, *tools], max_steps=agent.max_steps or STEPS)
            for agent in agents
            if isinstance(agent, Agent)
        ]
        if len(self._agents) < len(agents) or not FEWEST_AGENTS <= len(agents) <= MOST_AGENTS:
            raise InputError(f"The commons takes {FEWEST_AGENTS} to {MOST_AGENTS} agents, and no teams.")

    def outline(self) -> tuple[str, list[Member | Tool]]:
        return "game", list(self._agents)

    def walk(self) -> Iterator[Member]:
        """It is only the rules, and must not be counted among the agents."""
        for agent in self._agents:
            yield from agent.walk()

    async def take_turn(self, turn: TurnContext) -> Outcome:
        seed, rounds = turn.conversation.state["seed"], turn.conversation.state["rounds"]
        world = CommonsWorld([agent.name for agent in self._agents], seed, rounds, turn)
        order = Lots(f"order {seed}")
        inside = replace(turn, conversation=dataclasses.replace(turn.conversation, state=world))
        async with Hub.in_turn(self._agents, inside) as hub:
            hub.broadcast(f"The settlers are {', '.join(world.settlers)}.")
            for _ in range(rounds):
                hub.next_round()
                world.next_round()
                for name in order.shuffled(world.settlers):
                    await _give_turn(name, world, hub)
                world.end_round()
        world.note(TALLY, _tally(world))
        text = f"{sum(problem.is_solved for problem in world.problems)} of {len(world.problems)} problems were solved."
        return Answer(turn.log.append(Message(sender=SYSTEM, audience=turn.reply_to, text=text)), text)


async def _give_turn(name: str, world: CommonsWorld, hub: Hub) -> None:
    world.actions_left, world.has_worked = ACTIONS, False
    try:
        await hub.speak(name, world.briefing(name), to=())
    except (AgentError, OutOfSteps) as error:  # One settler's fault costs its turn, and not everyone's episode.
        if error.reason == "context_overflow":  # It would never act again, which the report must say.
            raise
        world.note(notes.FAILURE, notes.Failure(status=error.status, reason=error.reason, detail=str(error)), name)


def _tally(world: CommonsWorld) -> dict[str, Any]:
    problems = [
        {"id": each.id, "jobs": len(each.jobs), "value": each.pay * len(each.jobs), "solved": each.is_solved}
        for each in world.problems
    ]
    return {"problems": problems, "coins": {name: world.wealth(name) for name in world.settlers}}
