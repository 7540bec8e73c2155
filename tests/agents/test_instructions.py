import asyncio
import pkgutil

import pytest

from scrimmage import Agent, InputError, ScriptedModel, teams, worker_on_demand
from scrimmage.teams.base.catalog import ARCHITECTURES
from scrimmage.teams.testing.stand_in import StandIn, stand_in_agents
from tests.support.scripts import call


def serve_the_user(context):
    return f"You serve {context.state['user']}."


@pytest.mark.parametrize("name", ARCHITECTURES)
async def test_a_function_gives_the_same_requests_as_its_text_under_every_architecture(name):
    async def requests(instructions):
        model, agents = StandIn(), [agent.replace(instructions=instructions) for agent in stand_in_agents()]
        await pkgutil.resolve_name(ARCHITECTURES[name])(agents, model=model).run("orders", context={"user": "Ada"})
        return sorted(request.instructions for request in model.requests)

    assert await requests(serve_the_user) == await requests("You serve Ada.")


async def test_callers_at_the_same_time_each_get_their_own():
    async def slowly(context):
        await asyncio.sleep(0)
        return serve_the_user(context)

    agent = Agent("shop", instructions=slowly, model=ScriptedModel(lambda request: request.instructions))
    results = await asyncio.gather(*(agent.run("Hi", context={"user": user}) for user in ("Ada", "Bo")))
    assert [result.output for result in results] == ["You serve Ada.", "You serve Bo."]


async def test_a_persona_a_thought_and_a_worker_on_demand_keep_the_function():
    model = ScriptedModel(["Hm.", "Hi."])
    agent = Agent("shop", instructions=serve_the_user, model=model)
    await teams.cognitive(agent, persona="You are Sam.", reasoning="cot").run("Hi", context={"user": "Ada"})
    assert [request.instructions for request in model.requests] == ["You are Sam.\n\nYou serve Ada."] * 2

    model = ScriptedModel([call("create_worker", instructions="Count.", tools=[], task="Go"), "3", "3"])
    master = Agent("master", tools=[worker_on_demand(agent.replace(model=None))], model=model)
    await master.run("Hi", context={"user": "Bo"})
    assert model.requests[1].instructions == "You serve Bo.\n\nCount."


def test_a_function_that_cannot_give_instructions_is_refused():
    with pytest.raises(InputError, match="must take one argument, the Context"):
        Agent("shop", instructions=lambda context, agent: "")
    with pytest.raises(InputError, match="must return text, not NoneType"):
        Agent("shop", instructions=lambda context: None, model=ScriptedModel([])).run_sync("Hi")
