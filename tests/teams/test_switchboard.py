import json

import pytest

from scrimmage import Agent, Limits, RunError, ScriptedModel, teams
from scrimmage.agents.code.agent import as_code
from scrimmage.core.log import replies_to_user
from scrimmage.suites.distractors.agents import with_distractors
from scrimmage.toolkit.foreign.member import foreign_agent
from scrimmage.util.errors import InputError
from tests.support.sandboxes import py
from tests.support.scripts import assert_every_call_answered_once, assert_valid, call, everything_in, shop, travel

LOOK_UP = call("order_status", order_id="17")
HAND_BACK = call("hand_back")


def route(name):
    return json.dumps({"agent": name})


def choices(request):
    return request.prompt.output_schema["properties"]["agent"]["enum"]


async def converse(script, *messages, agents=(shop, travel), **options):
    """The requests and the log of a conversation that uses the whole script."""
    model = ScriptedModel(script)
    async with teams.switchboard(agents, model=model, **options).chat() as chat:
        for message in messages:
            await chat.send(message)
    assert model.unused == []
    assert_every_call_answered_once(chat.events)
    for request in model.requests:
        assert_valid(request)
    return model.requests, chat.events


async def test_one_call_that_sees_only_descriptions_picks_a_specialist_who_stays():
    requests, events = await converse([route("shop"), "Which?", LOOK_UP, "Shipped."], "My order?", "17")
    routing, *work = requests
    assert (choices(routing), routing.tool_names) == (["shop", "travel", "none"], [])
    assert "- shop: Orders and returns\n- travel: Flights" in routing.instructions
    assert shop.instructions not in routing.instructions
    assert {(r.instructions, *r.tool_names) for r in work} == {(shop.instructions, "order_status", "hand_back")}
    assert replies_to_user(events) == ["Which?", "Shipped."]


async def test_the_specialists_request_does_not_grow_with_the_team():
    small, _ = await converse([route("shop"), "Hi."], "My order?")
    large, _ = await converse([route("shop"), "Hi."], "My order?", agents=with_distractors([shop], 100, 0, None))
    assert (large[1].prompt, large[1].messages) == (small[1].prompt, small[1].messages)
    assert len(choices(large[0])) == 102


async def test_a_wrong_choice_leaves_no_trace_for_the_user_or_the_right_specialist():
    excuse = ["Not my desk.", call("hand_back", done="This is not about flights.")]
    requests, events = await converse([route("travel"), excuse, route("shop"), "Shipped."], "Order 17?")
    assert replies_to_user(events) == ["Shipped."]
    assert choices(requests[2]) == ["shop", "none"]
    assert requests[2].instructions == requests[0].instructions
    assert [message.text for message in requests[3].messages] == ["Order 17?"]


async def test_a_vague_opening_gets_a_question_and_the_answer_is_routed():
    script = [route("none"), "What about?", route("shop"), "Which order?"]
    requests, events = await converse(script, "I have a problem.", "An order.")
    assert replies_to_user(events) == ["What about?", "Which order?"]
    assert all(words in everything_in(requests[3]) for words in ("I have a problem.", "What about?", "An order."))


async def test_a_request_that_everyone_refuses_gets_a_plain_answer():
    script = [route("shop"), HAND_BACK, route("travel"), HAND_BACK, "We do not do that.", route("shop"), "Shipped."]
    _, events = await converse(script, "A pizza.", "Order 17, then?")
    assert replies_to_user(events) == ["We do not do that.", "Shipped."]


async def test_a_large_team_gives_up_after_three_refusals():
    agents = [Agent(f"desk{number}") for number in range(20)]
    script = [step for number in range(3) for step in (route(f"desk{number}"), HAND_BACK)]
    _, events = await converse([*script, "Nobody does that."], "A pizza.", agents=agents)
    assert replies_to_user(events) == ["Nobody does that."]


async def test_an_unreadable_choice_is_asked_for_again_and_then_the_user_is():
    _, events = await converse(["the shop", route("shop"), "Shipped."], "Order 17?")
    assert replies_to_user(events) == ["Shipped."]
    _, events = await converse([route("bakery"), "{}", "What about?"], "Order 17?")
    assert replies_to_user(events) == ["What about?"]


async def test_a_change_of_specialist_carries_words_but_no_tool_traffic():
    script = [route("shop"), LOOK_UP, "It left on Monday.", HAND_BACK, route("travel"), "Booked."]
    script += [HAND_BACK, route("shop"), "Returned."]
    requests, _ = await converse(script, "Order 17?", "Fly me there.", "Return the order.")
    seen_by_travel, seen_on_return = everything_in(requests[5]), everything_in(requests[8])
    assert all(words in seen_by_travel for words in ("Order 17?", "It left on Monday.", "Fly me there."))
    assert not any(words in seen_by_travel for words in ("order_status", "shipped", "hand_back"))
    assert "shipped" in seen_on_return
    assert "hand_back" not in seen_on_return


@pytest.mark.parametrize("parting", [call("hand_back", done="It is in Oslo."), ["It is in Oslo.", HAND_BACK]])
async def test_results_pass_between_specialists_within_one_message(parting):
    script = [route("travel"), HAND_BACK, route("shop"), LOOK_UP, parting, route("travel"), "Booked to Oslo."]
    requests, events = await converse(script, "Fly me to where order 17 is.")
    assert "[shop]: Not yet told to the user: It is in Oslo." in everything_in(requests[-1])
    assert replies_to_user(events) == ["Booked to Oslo."]


async def test_specialists_that_pass_work_back_and_forth_for_ever_are_named():
    there = [route("shop"), LOOK_UP, call("hand_back", done="Yours.")]
    back = [route("travel"), call("flight_status", number="1"), call("hand_back", done="No, yours.")]
    with pytest.raises(RunError, match="in a loop") as caught:
        await teams.switchboard([shop, travel], model=ScriptedModel((there + back) * 9)).run(
            "Hi.", limits=Limits(model_calls=30)
        )
    assert caught.value.result.reason == "handoff_loop"


async def test_routing_reads_only_the_end_of_a_long_conversation():
    script = [route("shop"), *["Noted."] * 9, HAND_BACK, route("travel"), "Booked."]
    requests, _ = await converse(script, "The first.", *["x" * 50_000] * 8, "Fly me there.")
    assert requests[-2].characters < 8000
    assert "Fly me there." in everything_in(requests[-2])
    assert "The first." in everything_in(requests[-1])


async def test_none_widens_a_shortlist_until_everyone_has_been_offered():
    agents = with_distractors([shop, travel], 30, 0, None)
    requests, _ = await converse([route("none")] * 3 + ["What about?"], "Book a flight.", agents=agents, shortlist=3)
    lists = [choices(request) for request in requests[:3]]
    assert [len(names) - 1 for names in lists] == [3, 12, 17]
    assert (lists[0][0], {names[-1] for names in lists}) == ("travel", {"none"})
    assert {name for names in lists for name in names[:-1]} == {agent.name for agent in agents}
    assert requests[0].instructions.count("\n- ") <= 4


async def test_a_function_can_route():
    asked = []

    def router(message, offered):
        asked.append((message, [member.name for member in offered]))
        return offered[-1] if message != "Hello." else None

    _, events = await converse(["What about?", HAND_BACK, "Shipped."], "Hello.", "Order 17?", router=router)
    assert asked[1:] == [("Order 17?", ["shop", "travel"]), ("Order 17?", ["shop"])]
    assert replies_to_user(events) == ["What about?", "Shipped."]
    with pytest.raises(InputError, match="Did you mean 'shop'"):
        await converse([], "Hi.", router=lambda message, offered: "shops")


async def test_another_model_can_route():
    small = ScriptedModel([route("shop")])
    requests, _ = await converse(["Shipped."], "Order 17?", router_model=small)
    assert (len(requests), len(small.requests)) == (1, 1)


async def test_a_message_that_points_elsewhere_is_routed_again_though_the_specialist_never_hands_back():
    script = [route("shop"), "Shipped.", route("travel"), "On time."]
    requests, events = await converse(script, "Order 17?", "And my flight?", sticky="auto")
    assert choices(requests[2]) == ["travel", "shop", "none"]
    assert requests[3].instructions == travel.instructions
    assert replies_to_user(events) == ["Shipped.", "On time."]


@pytest.mark.parametrize("choice", ["shop", "none"])
async def test_the_model_can_overrule_the_words_of_a_message(choice):
    script = [route("shop"), "Shipped.", route(choice), "It will."]
    requests, _ = await converse(script, "Order 17?", "Will it come before my flight?", sticky="auto")
    assert requests[3].instructions == shop.instructions


@pytest.mark.parametrize(
    ("first", "message"),
    [
        (shop, "Yes, please."),
        (shop, "Return the order for my flight."),
        (shop.replace(instructions="We sell flight socks."), "Flight socks, please."),
    ],
)
async def test_a_message_that_fits_the_specialist_costs_no_routing_call(first, message):
    script = [route("shop"), "Shipped.", "Done."]
    requests, _ = await converse(script, "Order 17?", message, agents=[first, travel], sticky="auto")
    assert requests[2].instructions == first.instructions


async def test_routing_again_lists_only_the_likeliest_members():
    desks = [Agent(f"desk{number}", "Flights") for number in range(20)]
    script = [route("shop"), "Shipped.", route("none"), "On time."]
    requests, _ = await converse(script, "Order 17?", "And my flight?", agents=[shop, *desks], sticky="auto")
    assert len(choices(requests[2])) == 5


async def test_a_sticky_specialist_keeps_a_message_that_points_elsewhere():
    requests, _ = await converse([route("shop"), "Shipped.", "No idea."], "Order 17?", "And my flight?")
    assert requests[2].instructions == shop.instructions


def test_an_unknown_value_of_sticky_is_refused():
    with pytest.raises(InputError, match='"auto", True or False'):
        teams.switchboard([shop], sticky="yes")


async def test_unsticky_routes_every_message_and_stays_put_when_unsure():
    script = [route("shop"), "Sure?", route("none"), "Done.", route("travel"), "Booked."]
    requests, _ = await converse(script, "Return it.", "Yes.", "Fly me there.", sticky=False)
    assert [request.instructions for request in requests[1::2]] == [a.instructions for a in (shop, shop, travel)]


async def test_a_foreign_member_cannot_keep_the_conversation():
    outsider = foreign_agent(lambda text: "Sunny.", "weather", "Forecasts")
    script = [route("weather"), route("none"), route("shop"), "Shipped.", "Welcome."]
    _, events = await converse(script, "Rain?", "And later?", "Order 17?", "Thanks.", agents=[shop, outsider])
    assert replies_to_user(events) == ["Sunny.", "Sunny.", "Shipped.", "Welcome."]


async def test_an_inner_switchboard_hands_back_what_none_of_its_members_takes():
    inner = teams.switchboard([shop], name="shops")
    script = [route("shops"), route("shop"), HAND_BACK, HAND_BACK, route("travel"), "Booked."]
    requests, events = await converse(script, "Fly me there.", agents=[inner, travel])
    assert requests[2].tool_names == ["order_status", "hand_back"]
    assert replies_to_user(events) == ["Booked."]


async def test_code_agents_hand_back_from_their_code():
    script = [route("shop"), py("hand_back(order_status('17')['status'])"), route("travel"), py("final_answer(7)")]
    requests, events = await converse(script, "Go.", agents=as_code([shop, travel]))
    assert replies_to_user(events) == ["7"]
    assert "to the user: shipped" in everything_in(requests[-1])
    assert "order_status" not in everything_in(requests[-1])


async def test_members_may_have_the_names_that_it_uses_itself():
    agents = [Agent("none", instructions="N"), Agent("reception", instructions="R")]
    requests, _ = await converse([route("none"), HAND_BACK, route("reception"), "Hi."], "Hi.", agents=agents)
    assert [request.instructions for request in requests[1::2]] == ["N", "R"]


@pytest.mark.parametrize(("options", "words"), [({"shortlist": 0}, "1 or more"), ({"router": "bm25"}, "function")])
def test_bad_options_are_refused(options, words):
    with pytest.raises(InputError, match=words):
        teams.switchboard([shop], **options)


@pytest.mark.parametrize(("message", "suggested"), [("Cancel my flights.", ["travel"]), ("Hello, I need help.", [])])
async def test_the_best_keyword_match_is_suggested_and_can_be_overruled(message, suggested):
    requests, _ = await converse([route("shop"), "Hi."], message)
    assert [name for name in ("shop", "travel") if route(name) in everything_in(requests[0])] == suggested
    assert requests[1].instructions == shop.instructions


def test_an_outer_coordinator_does_not_take_on_the_routers_short_memory():
    assert teams.star([teams.switchboard([shop, travel])]).lead.memory is None
