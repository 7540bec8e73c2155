import asyncio
import dataclasses
import gc
import weakref

import pytest

from scrimmage import Agent, Context, Model, Reply, RunError, ScriptedModel, teams
from scrimmage.agents.view import view
from scrimmage.core.errors import ProviderError
from scrimmage.core.events import ModelCall
from tests.support.scripts import call, shop, travel


async def test_a_chat_remembers_and_each_result_counts_its_own_turn():
    model = ScriptedModel(["Hello Al.", "Al."])
    chat = Agent("a", model=model).chat()
    first, second = await chat.send("I am Al."), await chat.send("Who am I?")
    assert [m.text for m in model.requests[1].messages] == ["I am Al.", "Hello Al.", "Who am I?"]
    assert first.usage + second.usage == chat.usage
    assert first.events + second.events == chat.events


async def test_one_definition_serves_many_conversations_at_once():
    def remember(context: Context, word: str):
        context.state.setdefault("words", []).append(word)
        return " ".join(context.state["words"])

    def script(request):
        last = request.messages[-1]
        return last.text if last.role == "tool" else call("remember", word=last.text)

    agent = Agent("a", tools=[remember], model=ScriptedModel(script))
    outputs = [result.output for result in await asyncio.gather(*(agent.run(str(n)) for n in range(50)))]
    assert outputs == [str(n) for n in range(50)]


async def test_stream_yields_the_log_and_the_text_as_it_comes():
    agent = shop.replace(model=ScriptedModel([call("order_status", order_id="1"), "Shipped."]))
    kinds = [type(event).__name__ async for event in agent.stream("go")]
    assert kinds == ["Message", "ModelCall", "Message", "ToolResult", "TextDelta", "ModelCall", "Message", "RunEnded"]


async def test_stream_raises_after_its_last_event():
    seen = []
    with pytest.raises(RunError) as caught:
        async for event in Agent("a", model=ScriptedModel([ProviderError("down", "Down.")])).stream("go"):
            seen.append(event)
    assert seen == caught.value.result.events
    assert caught.value.result.status == "provider_error"


async def test_leaving_a_stream_cancels_the_run():
    chat = Agent("a", model=ScriptedModel(lambda _: asyncio.Event().wait())).chat()
    stream = chat.stream("go")
    await anext(stream)
    await stream.aclose()
    assert chat.events[-1].status == "cancelled"


async def test_run_sync_works_inside_a_running_loop():
    assert Agent("a", model=ScriptedModel(["Hi."])).run_sync("go").output == "Hi."


def test_send_sync_keeps_the_conversation():
    chat = Agent("a", model=ScriptedModel(lambda request: str(len(request.messages)))).chat()
    assert [chat.send_sync("go").output for _ in range(2)] == ["1", "3"]


async def test_every_request_can_be_rebuilt_from_the_log():
    model = ScriptedModel([call("transfer_to_shop"), call("order_status", order_id="1"), "Shipped.", "It shipped."])
    events = (await teams.supervisor([shop, travel], model=model).run("go")).events
    calls = [event for event in events if isinstance(event, ModelCall)]
    assert [view(events[: c.seen], c.sender, c.tools_since) for c in calls] == [r.messages for r in model.requests]


def test_an_agent_is_frozen_and_needs_a_model_only_to_run():
    agent = Agent("a")
    with pytest.raises(dataclasses.FrozenInstanceError):
        agent.name = "b"
    with pytest.raises(ValueError, match="'a' has no model"):
        agent.run_sync("go")


def test_a_script_that_runs_out_says_so():
    with pytest.raises(ValueError, match="no reply for request 1"):
        Agent("a", model=ScriptedModel([])).run_sync("go")


def test_visualize_draws_the_tree():
    team = teams.supervisor([teams.swarm([shop], name="sales", start=shop), travel], model="openai:gpt-4o")
    drawn = team.visualize()
    assert drawn.startswith("supervisor (supervisor, openai:gpt-4o)")
    assert "├── sales (swarm): Orders and returns\n│   └── shop (agent)" in drawn
    assert "flight_status(number): Look up a flight." in drawn


async def test_a_blank_message_or_task_is_never_sent_as_empty_content():
    model = ScriptedModel([call("worker", task=""), "What?", "Nothing."])
    await Agent("a", managed_agents=[Agent("worker")], model=model).run("")
    assert [request.messages[0].text for request in model.requests] == ["[user]: "] * 3


async def test_one_image_needs_no_list():
    model = ScriptedModel(["A cat."])
    await Agent("a", model=model).run("What is it?", images=b"GIF89a")
    assert len(model.requests[0].messages[0].images) == 1


@pytest.mark.parametrize(
    ("built", "run", "message"),
    [({}, {"limits": 5}, "takes a Limits"), ({}, {"images": [7]}, "not as int"), ({"memory": True}, {}, "Bounded")],
)
async def test_options_of_the_wrong_type_are_named(built, run, message):
    with pytest.raises(ValueError, match=message):
        await Agent("a", model=ScriptedModel([]), **built).run("Hi", **run)


@pytest.mark.parametrize("build", [teams.single, teams.swarm, teams.supervisor])
async def test_a_chat_that_is_dropped_is_freed_without_the_garbage_collector(build):
    class State:
        pass

    class Unrecording(Model):
        name = "unrecording"

        async def complete(self, request):
            return Reply(text="Hello.")

    state = State()
    chat, alive = build([shop, travel], model=Unrecording()).chat(context=state), weakref.ref(state)
    gc.disable()
    try:
        await chat.send("Hi.")
        del chat, state
        assert alive() is None
    finally:
        gc.enable()
