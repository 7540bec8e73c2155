import pytest

from scrimmage import Agent, ScriptedModel, teams
from scrimmage.agents.code.agent import CodeAgent, as_code
from scrimmage.sandbox.settings import Sandbox
from scrimmage.teams.code import code
from scrimmage.util.errors import InputError
from tests.support.sandboxes import coder, last_seen, py
from tests.support.scripts import (
    assert_every_call_answered_once,
    assert_valid,
    call,
    everything_in,
    results,
    shop,
    travel,
)


async def test_code_is_single_with_its_tools_as_functions():
    model = ScriptedModel([py("final_answer(order_status('1')['status'] + ', ' + flight_status('AB1'))")])
    assert (await code([shop, travel], model=model).run("go")).output == "shipped, AB1 is on time"
    assert model.requests[0].instructions.startswith("# shop\n\nYou run the shop.\n\n# travel")


def test_single_merges_what_code_agents_are_allowed():
    one = CodeAgent("one", additional_authorized_imports=["os"], timeout=5, final_answer_checks=[bool, len])
    two = CodeAgent("two", additional_authorized_imports=["xml"], final_answer_checks=[bool], managed_agents=[shop])
    (merged,) = teams.single([one, two.replace(planning_interval=3, max_steps=30)]).members
    assert (type(merged), merged.additional_authorized_imports, merged.timeout) == (CodeAgent, ("os", "xml"), 30)
    assert (merged.max_steps, merged.planning_interval, merged.final_answer_checks) == (30, 3, (bool,))
    assert [tool.name for tool in merged.all_tools] == ["shop"]
    with pytest.raises(InputError, match="same sandbox"):
        teams.single([one, two.replace(sandbox=Sandbox("none"))])


def test_only_agents_can_be_turned_into_code_agents():
    with pytest.raises(InputError, match="Only agents"):
        as_code([teams.swarm([shop])])


async def test_a_code_agent_hands_off_in_a_swarm_and_keeps_its_variables_for_its_return():
    first = coder(
        "x = 5\ntry: transfer_to_travel()\nexcept BaseException: final_answer('swallowed')", "final_answer(x)"
    )
    second = travel.replace(model=ScriptedModel(["On time.", call("transfer_to_coder")]))
    async with teams.swarm([first, second], start=first).chat() as chat:
        assert [(await chat.send(text)).output for text in ("one", "two")] == ["On time.", 5]
    assert "[system]: Transferred" in last_seen(second, 0)
    assert_every_call_answered_once(chat.events)
    for request in first.model.requests + second.model.requests:
        assert_valid(request)


async def test_a_supervisor_forwards_a_code_workers_value_and_does_not_see_its_code():
    model = ScriptedModel([call("transfer_to_coder"), call("forward_message", from_agent="coder")])
    result = await teams.supervisor([coder("hidden = n + 1", "final_answer([hidden])")], model=model).run(
        "go", variables={"n": 1}
    )
    assert (result.output, result.variables["hidden"]) == ([2], 2)
    assert "hidden" not in everything_in(model.requests[-1])


async def test_a_code_agent_talks_to_a_neighbour_in_a_graph_and_hears_the_reply():
    asker = coder("talk_to('other', 'The word?')", *["final_answer('done')"] * 5)
    model = ScriptedModel(lambda _: "Swordfish")
    result = await teams.graph([asker, Agent("other")], model=model, rounds=1).run("go")
    assert "talk_to" in [r.tool for r in results(result.events)]
    assert "Swordfish" in everything_in(asker.model.requests[1])
    assert_every_call_answered_once(result.events)
    assert_valid(asker.model.requests[1])


@pytest.mark.parametrize("name", ["sequential", "fanout", "group_chat", "star", "tree", "graph", "chain"])
async def test_code_agents_are_members_of_any_team(name):
    model = ScriptedModel(lambda r: py("final_answer(6 * 7)") if "final_answer" in r.instructions else "It is 42.")
    result = await getattr(teams, name)(as_code([shop, travel]), model=model).run("go")
    assert "42" in str(result.output)
    assert any("42" in everything_in(request) for request in model.requests) or name == "fanout"
    for request in model.requests:
        assert_valid(request)
