import itertools

import pytest

from scrimmage import Limits, RunError, ScriptedModel, teams
from scrimmage.core.events import Message
from scrimmage.core.log import replies_to_user
from scrimmage.teams.supervisor import naive_supervisor
from tests.support.scripts import (
    assert_every_call_answered_once,
    assert_valid,
    call,
    everything_in,
    order_status,
    results,
    shop,
    travel,
)

TO_SHOP, FORWARD = call("transfer_to_shop"), call("forward_message", from_agent="Shop")
LOOK_UP = call("order_status", order_id="17")


async def two_turns(build=teams.supervisor, relay=FORWARD, **options):
    model = ScriptedModel([TO_SHOP, LOOK_UP, "It is on its way.", relay, TO_SHOP, "Friday.", relay])
    chat = build([shop, travel], model=model, **options).chat()
    await chat.send("Where is 17?")
    await chat.send("When?")
    return model.requests, chat.events


async def test_by_default_a_worker_sees_what_it_would_see_alone():
    requests, events = await two_turns()
    alone = ScriptedModel([LOOK_UP, "It is on its way.", "Friday."])
    chat = shop.replace(model=alone).chat()
    await chat.send("Where is 17?")
    await chat.send("When?")
    assert everything_in(requests[5]) == everything_in(alone.requests[2])
    assert requests[5].prompt == alone.requests[2].prompt
    assert replies_to_user(events) == ["It is on its way.", "Friday."]
    assert "shipped" not in everything_in(requests[6])


async def test_the_trace_keeps_the_workers_words_apart_from_what_the_user_received():
    _, events = await two_turns(relay="Anything else?")
    assert replies_to_user(events) == ["Anything else?"] * 2
    assert "Friday." in [event.text for event in events if isinstance(event, Message) and event.agent == "shop"]


async def test_the_naive_preset_shows_everything_and_cannot_forward():
    requests, _ = await two_turns(naive_supervisor, relay="Relayed.")
    assert "forward_message" not in requests[0].tool_names
    for seen in (everything_in(requests[5]), everything_in(requests[6])):
        assert all(part in seen for part in ("transfer_to_shop", "transfer_back_to_supervisor", "shipped"))


async def test_a_worker_can_be_made_to_forget_its_tool_results():
    requests, _ = await two_turns(worker_memory=False)
    assert "shipped" in everything_in(requests[2])
    assert "shipped" not in everything_in(requests[5])


async def test_the_prefix_is_an_option():
    model = ScriptedModel(["Hi."])
    await teams.supervisor([shop, travel], model=model, handoff_prefix="delegate_to_").run("go")
    assert model.requests[0].tool_names == ["delegate_to_shop", "delegate_to_travel", "forward_message"]


@pytest.mark.parametrize(
    ("handoff_messages", "forward_message", "history", "worker_memory"),
    list(itertools.product([True, False], [True, False], ["last_message", "full_history"], [True, False])),
)
async def test_every_combination_of_options_makes_valid_requests(
    handoff_messages, forward_message, history, worker_memory
):
    requests, events = await two_turns(
        relay=FORWARD if forward_message else "Relayed.",
        handoff_messages=handoff_messages,
        forward_message=forward_message,
        history=history,
        worker_memory=worker_memory,
    )
    for request in requests:
        assert_valid(request)
    assert_every_call_answered_once(events)
    assert ("transfer_to_shop" in everything_in(requests[1])) == handoff_messages
    assert ("shipped" in everything_in(requests[3])) == (history == "full_history")


async def test_two_handoffs_both_run_and_a_tool_beside_them_is_kept():
    mixed = [TO_SHOP, LOOK_UP, call("transfer_to_travel"), TO_SHOP]
    model = ScriptedModel([mixed, "Shop here.", "Travel here.", "Both."])
    result = await teams.supervisor([shop, travel], tools=[order_status], model=model).run("go")
    assert_every_call_answered_once(result.events)
    assert all(part in everything_in(model.requests[3]) for part in ("Shop here.", "Travel here.", "shipped"))
    assert_valid(model.requests[3])


@pytest.mark.parametrize("name", ["shop", "nobody", 3])
async def test_a_stale_or_unknown_answer_is_not_forwarded(name):
    model = ScriptedModel([TO_SHOP, "Old.", FORWARD, call("forward_message", from_agent=name), "Own words."])
    chat = teams.supervisor([shop, travel], model=model).chat()
    await chat.send("1")
    result = await chat.send("2")
    assert result.output == "Own words."
    assert "shop, travel" in results(result.events)[0].text
    assert model.requests[-1].messages[-1].role == "tool"


async def test_delegating_for_ever_is_a_named_loop_of_valid_requests():
    model = ScriptedModel(lambda request: TO_SHOP if "forward_message" in request.tool_names else "Not mine.")
    with pytest.raises(RunError, match="supervisor -> shop -> supervisor") as caught:
        await teams.supervisor([shop], model=model).run("go", limits=Limits(model_calls=7))
    assert_every_call_answered_once(caught.value.result.events)
    for request in model.requests:
        assert_valid(request)


async def test_supervisors_nest_and_forward_through_every_level():
    sales = teams.supervisor([shop], name="sales")
    script = [
        call("transfer_to_sales"),
        TO_SHOP,
        LOOK_UP,
        "Shipped.",
        FORWARD,
        call("forward_message", from_agent="sales"),
    ]
    model = ScriptedModel(script * 2)
    chat = teams.supervisor([sales, travel], model=model).chat()
    result = await chat.send("go")
    assert result.output == "Shipped."
    assert {name: usage.model_calls for name, usage in result.usage_by_agent.items()} == {
        "supervisor": 2,
        "sales": 2,
        "shop": 2,
    }
    assert "sales answered: Shipped." in everything_in(model.requests[5])
    await chat.send("again")
    assert everything_in(model.requests[8]).count("Shipped.") == 1


async def test_a_swarm_under_a_supervisor_stays_with_its_active_agent():
    to_swarm, forward = call("transfer_to_swarm"), call("forward_message", from_agent="swarm")
    model = ScriptedModel([to_swarm, TO_SHOP, "Which?", forward, to_swarm, "Shipped.", forward])
    chat = teams.supervisor([teams.swarm([shop, travel])], model=model).chat()
    await chat.send("My order?")
    assert list((await chat.send("17")).usage_by_agent) == ["supervisor", "shop"]


async def test_a_supervisor_inside_a_swarm_keeps_its_own_rules_and_can_hand_off():
    model = ScriptedModel([TO_SHOP, LOOK_UP, "On its way.", call("transfer_to_travel"), "On time."])
    team = teams.swarm([teams.supervisor([shop]), travel], start="supervisor", model=model)
    assert (await team.run("go")).output == "On time."
    assert "shipped" not in everything_in(model.requests[3])
    assert "shipped" in everything_in(model.requests[4])


async def test_a_worker_stuck_on_its_tools_is_not_called_a_handoff_loop():
    model = ScriptedModel([TO_SHOP, "Which order?", TO_SHOP, *[LOOK_UP] * 9])
    with pytest.raises(RunError) as caught:
        await teams.supervisor([shop], model=model).run("Where is it?", limits=Limits(model_calls=10))
    assert caught.value.result.reason == "model_calls"


async def test_only_the_worker_is_told_that_it_is_its_turn():
    model = ScriptedModel([TO_SHOP, "It has shipped.", "Shipped."])
    await naive_supervisor([shop], model=model).run("Where is order 17?")
    worker, supervisor = map(everything_in, model.requests[1:])
    assert "You are shop, and it is your turn." in worker
    assert "Transferred to shop." in supervisor
    assert "You are shop" not in supervisor and "not been handled" not in supervisor
