import pytest

from scrimmage import Agent, ScriptedModel, teams
from scrimmage.suites.distractors.agents import with_distractors
from scrimmage.suites.distractors.domains import load
from scrimmage.suites.tau.suite import retail
from tests.support.scripts import call, results, shop


async def test_the_single_agent_stays_under_128_tools(data_folder):
    suite, model = retail(), ScriptedModel(["Hi."])
    agents = with_distractors(suite.agents, 6, 0, suite.hand_to_human)
    await teams.single(agents, model=model).run("go")
    assert sorted(len(agent.tools) for agent in agents) == [16] + [19] * 6
    assert len(model.requests[0].tool_names) == 16 + 6 * 18
    assert {tool.name for tool in suite.agents[0].tools} <= set(model.requests[0].tool_names)


def test_the_seed_places_the_real_domain():
    def position(seed):
        return with_distractors([shop], 6, seed, None).index(shop)

    assert {position(seed) for seed in range(60)} == set(range(7))
    assert position(3) == position(3)


async def test_its_tools_work_and_check_their_arguments():
    agents = {agent.name: agent for agent in with_distractors([], 6, 0, None)}
    agent, domain = agents["restaurant"], load("restaurant")
    operation = next(tool for tool in domain.tools if tool.effect.action == "get")
    (parameter,) = operation.parameters["required"]
    known = domain.new_state()[operation.effect.table]["rows"][0][parameter]
    script = [[call(operation.name, **{parameter: known}), call(operation.name)], "Done."]
    found, refused = results((await agent.replace(model=ScriptedModel(script)).run("go")).events)
    assert (found.failed, refused.failed) == (False, True)


def test_too_many_are_refused():
    with pytest.raises(ValueError, match="from 0 to 100"):
        with_distractors([shop], 101, 0, None)


def test_more_distractors_leave_the_others_in_their_order():
    own = [Agent("first"), Agent("second")]
    fewer, more = (with_distractors(own, count, 3, None) for count in (2, 9))
    assert [member for member in more if member in fewer] == fewer
