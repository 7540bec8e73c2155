from scrimmage import Agent, ScriptedModel, teams, tool
from tests.support.scripts import call, order_status, results, shop, travel


async def test_a_lone_agent_is_sent_exactly_its_own_prompt():
    model = ScriptedModel(lambda _: "Hi.")
    await teams.single([shop], model=model).run("go")
    await shop.replace(model=model).run("go")
    assert model.requests[0].prompt == model.requests[1].prompt


async def test_it_holds_every_members_instructions_and_tools_in_order():
    model = ScriptedModel(["Hi."])
    await teams.single([teams.swarm([shop, travel]), Agent("more", tools=[order_status])], model=model).run("go")
    (request,) = model.requests
    assert request.instructions == "# shop\n\nYou run the shop.\n\n# travel\n\nYou run the travel desk."
    assert request.tool_names == ["order_status", "flight_status"]


async def test_namesakes_stay_apart_and_are_logged_by_their_own_name():
    agents = [Agent(name, tools=[tool(lambda name=name: name, name="find")]) for name in ("bank", "hotel")]
    model = ScriptedModel([call("hotel_find"), "Done."])
    (result,) = results((await teams.single(agents, model=model).run("go")).events)
    assert model.requests[0].tool_names == ["bank_find", "hotel_find"]
    assert (result.tool, result.text) == ("find", "hotel")


async def test_a_model_that_all_members_share_wins_over_the_teams():
    own = ScriptedModel(["Own."], name="own")
    team = teams.single([shop.replace(model=own), travel.replace(model=own)], model=ScriptedModel([]))
    assert (await team.run("go")).output == "Own."
