import asyncio

import pydantic
import pytest

from scrimmage import Agent, RunError, ScriptedModel
from scrimmage.core.messages import ToolCall
from tests.support.scripts import assert_every_call_answered_once, assert_valid, call, order_status, results, shop


async def test_an_agent_uses_a_tool_and_answers():
    model = ScriptedModel([["Let me look.", call("order_status", order_id="17")], "It has shipped."])
    result = await shop.replace(model=model).run("Where is order 17?")
    assert (result.output, result.status) == ("It has shipped.", "ok")
    assert model.requests[0].instructions == "You run the shop."
    assert [(m.role, m.text) for m in model.requests[1].messages] == [
        ("user", "Where is order 17?"),
        ("assistant", "Let me look."),
        ("tool", '{"order":"17","status":"shipped"}'),
    ]
    assert result.usage_by_agent == {"shop": result.usage}
    assert (result.usage.model_calls, result.usage.cost) == (2, None)


async def test_calls_of_one_reply_run_together_and_are_answered_in_order():
    second_ran = asyncio.Event()

    async def first():
        await second_ran.wait()
        return "one"

    async def second():
        second_ran.set()
        return "two"

    agent = Agent("a", tools=[first, second], model=ScriptedModel([[call("first"), call("second")], "done"]))
    assert [r.text for r in results((await agent.run("go")).events)] == ["one", "two"]


async def test_repeated_and_empty_ids_are_made_unique():
    def lookups(*ids):
        return [ToolCall(call_id, "order_status", f'{{"order_id": "{n}"}}') for n, call_id in enumerate(ids)]

    model = ScriptedModel([lookups("call_0", "call_0", ""), lookups("call_0", "call_s0002"), "done"])
    result = await shop.replace(model=model).run("go")
    assert_every_call_answered_once(result.events)
    assert len(results(result.events)) == 5
    assert_valid(model.requests[-1])


@pytest.mark.parametrize("arguments", ['{"order_id": "1', "", "[]", '{"order_id": "1"}{"order_id": "2"}', "[" * 9999])
async def test_a_tool_never_runs_on_guessed_arguments(arguments):
    model = ScriptedModel([ToolCall("c", "order_status", arguments), "done"])
    (result,) = results((await shop.replace(model=model).run("go")).events)
    assert "did not run" in result.text


async def test_an_unknown_tool_is_answered_with_the_real_ones_and_repeats_are_bounded():
    model = ScriptedModel(lambda _: call("transfer_back_to_supervisor"))
    with pytest.raises(RunError) as caught:
        await shop.replace(model=model).run("go")
    assert (caught.value.result.status, caught.value.result.reason) == ("agent_error", "unknown_tool")
    assert len(model.requests) == 5
    assert "Your tools are: order_status." in model.requests[1].messages[-1].text


async def test_an_empty_reply_is_never_an_answer():
    model = ScriptedModel(["", " \n", "Here."])
    result = await Agent("a", model=model).run("go")
    assert (result.output, result.usage.model_calls) == ("Here.", 3)
    assert model.requests[0].messages == model.requests[1].messages
    assert "was empty" in model.requests[2].messages[-1].text
    with pytest.raises(RunError, match="empty reply"):
        await Agent("a", model=ScriptedModel(lambda _: "")).run("go")


async def test_a_typed_answer_is_validated_and_asked_for_again():
    class Total(pydantic.BaseModel):
        dollars: int

    model = ScriptedModel(['{"dollars": "lots"}', '```json\n{"dollars": 7}\n```'])
    result = await Agent("a", model=model, output_type=Total).run("go")
    assert result.output == Total(dollars=7)
    assert "dollars: Input should be" in model.requests[1].messages[-1].text


async def test_after_cancellation_every_call_has_a_result_and_the_chat_goes_on():
    started = asyncio.Event()

    async def hang():
        await asyncio.sleep(0)
        started.set()
        await asyncio.Event().wait()

    async def quick():
        return "finished"

    model = ScriptedModel([[call("hang"), call("quick")], "Back."])
    chat = Agent("a", tools=[hang, quick, order_status], model=model).chat()
    task = asyncio.create_task(chat.send("go"))
    await started.wait()
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task
    assert chat.events[-1].status == "cancelled"
    interrupted, finished = results(chat.events)
    assert "may or may not" in interrupted.text
    assert finished.text == "finished"
    assert (await chat.send("again")).output == "Back."
    assert_valid(model.requests[-1])
