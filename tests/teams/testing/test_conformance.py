import asyncio
import itertools
import pkgutil
from functools import partial

import pytest

from scrimmage import Team, teams
from scrimmage.core.errors import LimitReached
from scrimmage.teams.base import conclude, turn_for
from scrimmage.teams.base.catalog import ARCHITECTURES


def relay(agents, *, model=None):
    async def play(hub):
        await hub.speak_at_once()
        return await hub.speak(hub.participants[0], "Sum up.")

    team = teams.custom(agents, play, model=model)
    return team.not_made_for(dependent_steps="they speak at once", answer_rule="the first agent sums up")


def thoughtful_star(agents, *, model):
    def mind(agent):
        if isinstance(agent, Team):
            return agent
        return teams.cognitive(agent.replace(memory=teams.BoundedMemory(300)), reasoning="react", neighbours=True)

    return teams.star([mind(agent) for agent in agents], model=model, rounds=1)


VARIANTS = {
    "cot": partial(teams.star, planner="cot"),
    "group-discussion": partial(teams.tree, planner="group_discussion"),
    "cognitive": partial(teams.star, planner="cognitive"),
    "vote": partial(teams.fanout, reducer="vote"),
    "synthesis": partial(teams.fanout, reducer="synthesis"),
    "moderated": partial(teams.group_chat, speaker="model", summarise=False),
    "shared-input": partial(teams.sequential, share_input=True),
    "custom": relay,
    "thoughtful": thoughtful_star,
}


@pytest.mark.parametrize("name", [*ARCHITECTURES, *VARIANTS])
def test_every_architecture_conforms(name):
    teams.check_architecture(VARIANTS.get(name) or pkgutil.resolve_name(ARCHITECTURES[name]))


def broken(play):
    def build(agents, *, model):
        return Team("broken", agents, partial(play, agents), name="broken", description="", model=model)

    return build


async def calls_the_model_behind_the_log(agents, turn):
    outcome = await conclude(agents[0], turn)
    await turn.model.complete(turn.model.requests[-1])
    return outcome


async def swallows_the_limit(agents, turn):
    outcome = await conclude(agents[0], turn)
    try:
        await agents[1].take_turn(turn_for(agents[1], turn, reply_to=()))
    except LimitReached:
        return outcome
    return outcome


async def leaves_work_running(agents, turn):
    return await asyncio.shield(conclude(agents[0], turn))


async def races(agents, turn):
    await asyncio.gather(*(agent.take_turn(turn_for(agent, turn, reply_to=())) for agent in agents))
    return await conclude(agents[0], turn)


async def always_answers_the_user(agents, turn):
    return await agents[0].take_turn(turn_for(agents[0], turn, reply_to=("@user",)))


async def mutes_the_stream(agents, turn):
    turn.log.listener = None
    return await conclude(agents[0], turn)


async def answers_nobody(agents, turn):
    return await agents[0].take_turn(turn_for(agents[0], turn, reply_to=()))


@pytest.mark.parametrize(
    ("play", "check"),
    [
        (answers_nobody, "requests"),
        (calls_the_model_behind_the_log, "usage"),
        (swallows_the_limit, "limits"),
        (leaves_work_running, "cancellation"),
        (always_answers_the_user, "nesting"),
        (mutes_the_stream, "streaming"),
        (races, "determinism"),
    ],
)
def test_each_check_catches_an_architecture_that_breaks_it(play, check):
    with pytest.raises(AssertionError, match=f"(?m)^{check}: "):
        teams.check_architecture(broken(play))


def test_state_kept_outside_the_log_is_caught():
    turns = itertools.count()

    async def play(hub):
        return await hub.speak(hub.participants[next(turns) % 3 // 2])

    with pytest.raises(AssertionError, match="determinism"):
        teams.check_architecture(partial(teams.custom, play=play))
