from functools import partial

import pytest

from scrimmage import Agent, Limits, RunError, ScriptedModel, teams
from scrimmage.core.messages import Private
from scrimmage.core.model import Reply
from tests.support.scripts import (
    assert_every_call_answered_once,
    assert_valid,
    call,
    everything_in,
    results,
    shop,
    travel,
)


async def test_triage_hands_off_and_the_specialist_stays_active():
    model = ScriptedModel([call("transfer_to_shop"), "Which order?", call("order_status", order_id="1"), "Shipped."])
    chat = teams.swarm([shop, travel], model=model).chat()
    assert (await chat.send("My order?")).output == "Which order?"
    second = await chat.send("1")
    assert list(second.usage_by_agent) == ["shop"]
    assert model.requests[0].tool_names == ["transfer_to_shop", "transfer_to_travel"]
    assert model.requests[1].tool_names == ["order_status", "transfer_to_travel"]


@pytest.mark.parametrize("start", [travel, "travel"])
async def test_start_takes_an_agent_or_its_name(start):
    result = await teams.swarm([shop, travel], start=start, model=ScriptedModel(["Hi."])).run("go")
    assert list(result.usage_by_agent) == ["travel"]


async def test_a_tool_beside_two_handoffs_runs_and_the_first_handoff_wins():
    bank = Agent("bank")
    mixed = [call("transfer_to_travel"), call("order_status", order_id="1"), call("transfer_to_bank")]
    model = ScriptedModel([mixed, "On time."])
    result = await teams.swarm([shop, travel, bank], start=shop, model=model).run("go")
    assert_every_call_answered_once(result.events)
    assert list(result.usage_by_agent) == ["shop", "travel"]
    assert results(result.events)[2].text.startswith("Not taken")
    assert "shipped" in everything_in(model.requests[1])
    assert_valid(model.requests[1])


async def test_a_handoff_loop_ends_with_the_cycle_and_the_cost():
    model = ScriptedModel(lambda request: call(request.tool_names[-1]), price=(1, 1))
    with pytest.raises(RunError, match=r"(shop -> travel -> shop|travel -> shop -> travel)") as caught:
        await teams.swarm([shop, travel], model=model).run("go", limits=Limits(model_calls=9))
    result = caught.value.result
    assert (result.status, result.reason, result.usage.model_calls) == ("limit", "handoff_loop", 9)
    assert result.usage.cost > 0


async def test_a_nested_swarm_remembers_who_was_active():
    inner = teams.swarm([shop, travel])
    script = [call("transfer_to_swarm"), call("transfer_to_travel"), "Which flight?", "On time."]
    model = ScriptedModel([*script, call("transfer_to_bank"), "Paid."])
    chat = teams.swarm([inner, Agent("bank")], model=model).chat()
    await chat.send("My flight?")
    assert list((await chat.send("AB1")).usage_by_agent) == ["travel"]
    assert list((await chat.send("Pay for it")).usage_by_agent) == ["travel", "bank"]
    for request in model.requests:
        assert_valid(request)


async def test_a_teammates_words_arrive_under_its_name():
    model = ScriptedModel(["It shipped.", call("transfer_to_travel"), "On time."])
    chat = teams.swarm([shop, travel], start=shop, model=model).chat()
    await chat.send("Order?")
    await chat.send("Flight?")
    assert model.requests[2].messages[0].text == "[user]: Order?\n\n[shop]: It shipped.\n\n[user]: Flight?"


async def test_reasoning_stays_with_its_author_and_in_the_trace():
    thinking = Reply(calls=(call("transfer_to_travel"),), private=Private("secret"))
    model = ScriptedModel([thinking, call("transfer_to_shop"), "Done."])
    result = await teams.swarm([shop, travel], start=shop, model=model).run("go")
    assert "secret" not in repr(model.requests[1].messages)
    assert "secret" in repr(model.requests[2].messages)
    assert "secret" in repr(result.events)


async def test_models_default_to_the_first_members_and_an_agents_own_wins():
    first, own = ScriptedModel([call("transfer_to_travel")]), ScriptedModel(["Mine."])
    team = teams.swarm([shop.replace(model=first), travel.replace(model=own)])
    assert (await team.run("go")).output == "Mine."
    assert not first.unused


@pytest.mark.parametrize("build", [teams.single, teams.swarm, teams.supervisor, teams.as_tools])
@pytest.mark.parametrize("names", [("Billing", "billing"), ("a b", "a-b"), ("a/b", "a b")])
def test_names_that_reduce_to_one_are_refused(build, names):
    with pytest.raises(ValueError, match=f"'{names[0]}' and '{names[1]}'"):
        build([Agent(name) for name in names])


async def test_agents_with_awkward_names_are_all_reachable():
    agents = [Agent(name) for name in ("销售", "支持", "triage", "user", "a/b#1")]
    for position, agent in enumerate(agents):
        model = ScriptedModel([lambda request, n=position: call(request.tool_names[n]), "Hi."])
        result = await teams.swarm(agents, model=model).run("go")
        assert list(result.usage_by_agent) == ["triage_lead", agent.name]


def test_bad_rosters_are_refused():
    with pytest.raises(ValueError, match="at least one"):
        teams.swarm([])
    with pytest.raises(ValueError, match="Did you mean 'shop'"):
        teams.swarm([shop], start="shpo")
    team = shop
    with pytest.raises(ValueError, match="at most 32 deep"):
        for _ in range(33):
            team = teams.swarm([team])


async def test_without_handoff_messages_the_specialist_sees_only_the_request():
    model = ScriptedModel([call("transfer_to_shop"), "Shipped."])
    await teams.swarm([shop, travel], model=model, handoff_messages=False).run("My order?")
    assert [(message.role, message.text) for message in model.requests[1].messages] == [("user", "My order?")]


async def test_without_handoff_messages_what_was_said_with_the_call_reaches_the_next_member():
    model = ScriptedModel([["Returns take 30 days.", call("transfer_to_travel")], "30 days, and on time."])
    await teams.swarm([shop, travel], start=shop, model=model, handoff_messages=False).run("Returns? My flight?")
    assert "[shop]: Returns take 30 days." in everything_in(model.requests[1])


async def test_without_handoff_messages_a_member_is_told_that_a_request_came_back():
    model = ScriptedModel([call("transfer_to_travel"), call("transfer_to_shop"), "Nobody sells that."])
    await teams.swarm([shop, travel], start=shop, model=model, handoff_messages=False).run("A pizza.")
    assert ["passed it back" in everything_in(request) for request in model.requests] == [False, False, True]


def test_the_fairness_checks_pass_without_handoff_messages():
    teams.check_architecture(partial(teams.swarm, handoff_messages=False))
