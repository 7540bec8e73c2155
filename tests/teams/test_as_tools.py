import asyncio

import pytest

from scrimmage import Agent, Limits, RunError, ScriptedModel, teams
from tests.support.scripts import assert_every_call_answered_once, call, everything_in, results, shop, travel


async def test_a_worker_sees_only_its_task_and_the_master_only_its_answer():
    script = [call("shop", task="Find 17"), call("order_status", order_id="17"), "Found.", "Here."]
    model = ScriptedModel(script * 2)
    chat = teams.as_tools([shop, travel], model=model).chat()
    for _ in range(2):
        result = await chat.send("A private remark.")
    assert [(m.role, m.text) for m in model.requests[5].messages] == [("user", "Find 17")]
    assert "shipped" not in everything_in(model.requests[7])
    assert result.usage == result.usage_by_agent["master"] + result.usage_by_agent["shop"]


async def test_one_worker_called_twice_at_once_keeps_the_calls_apart():
    both = asyncio.Barrier(2)

    async def work(request):
        await both.wait()
        if len(request.messages) == 1:
            return call("order_status", order_id=request.messages[0].text)
        return everything_in(request)

    master = ScriptedModel([[call("shop", task="111"), call("shop", task="222")], "Done."])
    await teams.as_tools([shop.replace(model=ScriptedModel(work))], model=master).run("go")
    first, second = (message.text for message in master.requests[1].messages[2:])
    assert "111" in first and "222" not in first
    assert "222" in second and "111" not in second


async def test_a_limit_inside_a_worker_ends_the_whole_run():
    def script(request):
        return [call("shop", task="x")] * 2 if "shop" in request.tool_names else call("order_status", order_id="1")

    with pytest.raises(RunError) as caught:
        await teams.as_tools([shop], model=ScriptedModel(script)).run("go", limits=Limits(model_calls=6))
    assert caught.value.result.usage.model_calls == 6
    assert_every_call_answered_once(caught.value.result.events)


async def test_a_team_is_a_tool_too():
    model = ScriptedModel([call("swarm", task="Find 17"), call("transfer_to_shop"), "Found.", "Here."])
    await teams.as_tools([teams.swarm([shop, travel])], model=model).run("A private remark.")
    assert "private" not in everything_in(model.requests[2])
    assert model.requests[3].messages[-1].text == "Found."


async def test_as_tool_chooses_the_name_the_arguments_and_the_output():
    def brief(order_id: int, urgent: bool = False) -> str:
        return f"Find order {order_id}."

    finder = shop.as_tool("find", "Find an order.", arguments=brief, output=lambda r: [r.output, r.usage.model_calls])
    model = ScriptedModel([call("find", order_id=17), "Found.", "Here."])
    result = await Agent("boss", tools=[finder], model=model).run("go")
    assert list(finder.parameters["properties"]) == ["order_id", "urgent"]
    assert model.requests[1].messages[0].text == "Find order 17."
    assert results(result.events)[0].text == '["Found.",1]'
