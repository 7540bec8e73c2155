"""skills and retrieval."""

import pytest

from scrimmage import Agent, ScriptedModel, teams, tool
from scrimmage.agents.code.agent import as_code
from scrimmage.suites.distractors.agents import with_distractors
from scrimmage.suites.helpdesk.desks import AGENTS
from scrimmage.teams.base.keywords import matching
from scrimmage.toolkit.foreign.member import foreign_agent
from scrimmage.util.errors import InputError
from tests.support.sandboxes import py
from tests.support.scripts import assert_valid, call, results, shop, travel

LOOK_UP = call("order_status", order_id="17")
SHOP, TRAVEL = (call("load_skill", name=name) for name in ("shop", "travel"))
ORDERS, FLIGHTS = (call("search_tools", query=query) for query in ("my orders", "flights"))
both = pytest.mark.parametrize(
    ("build", "first", "second"), [(teams.skills, SHOP, TRAVEL), (teams.retrieval, ORDERS, FLIGHTS)]
)


@both
async def test_rules_and_tools_arrive_when_asked_for_and_stay_for_one_conversation(build, first, second):
    model = ScriptedModel([first, LOOK_UP, "Shipped.", second, "On time.", "Hello."])
    team = build([shop, travel], model=model)
    chat = team.chat()
    assert [(await chat.send(text)).output for text in ("Order 17?", "My flight?")] == ["Shipped.", "On time."]
    await team.run("Hi.")
    held = [[agent.name for agent in (shop, travel) if agent.instructions in r.instructions] for r in model.requests]
    assert held == [[], ["shop"], ["shop"], ["shop"], ["shop", "travel"], []]
    assert [len(request.tool_names) for request in model.requests] == [1, 2, 2, 2, 3, 1]
    assert [(result.routing, result.failed) for result in results(chat.events)][:2] == [(True, False), (False, False)]
    for request in model.requests:
        assert_valid(request)


@both
async def test_one_reply_can_load_twice(build, first, second):
    model = ScriptedModel([[first, second], "Ready."])
    result = await build([shop, travel], model=model).run("Both.")
    assert model.requests[1].tool_names == ["order_status", "flight_status", first.name]
    assert not any("Not taken" in each.text for each in results(result.events))


@both
async def test_code_agents_load_from_their_code_and_keep_their_variables(build, first, second):
    script = [py(f"n = '17'\n{first.name}(**{first.arguments})"), py("final_answer(order_status(n)['status'])")]
    assert (await build(as_code([shop, travel]), model=ScriptedModel(script)).run("Go.")).output == "shipped"


@both
async def test_nested_it_can_pass_the_conversation_on(build, first, second):
    model = ScriptedModel([first, call("transfer_to_travel"), "Booked."])
    team = teams.swarm([build([shop], name="inner"), travel], start="inner", model=model)
    assert (await team.run("Go.")).output == "Booked."


@both
async def test_managed_agents_are_loaded_like_tools(build, first, second):
    boss = Agent("shop", managed_agents=[Agent("clerk", "Knows the orders.")])
    model = ScriptedModel([first, call("clerk", task="Look."), "Found.", "Done."])
    result = await build([boss], model=model).run("Go.")
    assert (model.requests[0].tool_names, results(result.events)[-1].text) == ([first.name], "Found.")


@pytest.mark.parametrize("build", [teams.skills, teams.retrieval])
def test_a_foreign_agent_is_refused_when_the_team_is_built(build):
    with pytest.raises(InputError, match=f"{build.__name__} needs the instructions and tools of 'weather'"):
        build([shop, teams.supervisor([foreign_agent(lambda text: "Sunny.", "weather")])])


@pytest.mark.parametrize(
    ("build", "miss", "advice"),
    [
        (teams.skills, call("load_skill", name="pizza"), "not one of: shop, travel"),
        (teams.skills, call("load_skill"), "not one of: shop, travel"),
        (teams.retrieval, call("search_tools", query="pizza"), "other words"),
    ],
)
async def test_a_miss_loads_nothing_and_says_what_to_do(build, miss, advice):
    model = ScriptedModel([miss, "Sorry."])
    await build([shop, travel], model=model).run("Go.")
    assert advice in model.requests[1].messages[-1].text
    assert model.requests[1].prompt == model.requests[0].prompt


@both
async def test_namesakes_stay_apart(build, first, second):
    def desk(name, about):
        return Agent(name, tools=[tool(lambda: name, name="whoami", description=about)])

    model = ScriptedModel([first, second, [call("shop_whoami"), call("travel_whoami")], "Done."])
    result = await build([desk("shop", "Orders."), desk("travel", "Flights.")], model=model).run("Go.")
    assert [each.text for each in results(result.events)][2:] == ["shop", "travel"]


async def test_retrieval_starts_the_same_at_any_size_and_keeps_agents_without_tools():
    model, manners = ScriptedModel(["Hi."] * 2), Agent("manners", instructions="Be kind.")
    for count in (0, 100):
        await teams.retrieval(with_distractors([shop, manners], count, 0, None), model=model).run("Go.")
    assert model.requests[0].prompt == model.requests[1].prompt
    assert "Be kind." in model.requests[0].instructions


async def test_retrieval_finds_a_desks_tools_among_those_of_a_hundred_distractors():
    wanted = {"freeze a lost card": "freeze_card", "cancelling orders": "cancel_order", "breakfast": "add_breakfast"}
    model = ScriptedModel([step for query in wanted for step in (call("search_tools", query=query), "Found.")])
    team = teams.retrieval(with_distractors(AGENTS, 100, 0, None), model=model, results=1)
    for name in wanted.values():
        await team.run("Go.")
        assert model.requests[-1].tool_names == [name, "search_tools"]


@pytest.mark.parametrize("query", ["cancelled bookings", "Cancellation", "book", "cancel_booking"])
def test_words_match_in_any_form(query):
    assert matching(query, ["the price of it", "cancelBooking"], 5) == [1]


async def test_a_stray_match_is_named_but_brings_no_instructions():
    model = ScriptedModel([call("search_tools", query="order status"), "Found."])
    await teams.retrieval([shop, travel], model=model).run("Go.")
    request = model.requests[1]
    assert (request.tool_names, travel.instructions in request.instructions) == (
        ["order_status", "search_tools"],
        False,
    )
    assert request.messages[-1].text.endswith("search for one of: flight_status (travel).")
