import asyncio
import json
import re
import threading

import pytest

import tests.support.peers  # noqa: F401
from scrimmage import Agent, Limits, RunError, ScriptedModel
from scrimmage.toolkit import foreign_agent
from scrimmage.util.errors import InputError
from tests.support.scripts import assert_every_call_answered_once, call, results
from tests.support.server import completion, failure

pytestmark = pytest.mark.xdist_group("smolagents")


def order_status(order_id: str, verbose: bool = False) -> str:
    """Look up an order.

    Args:
        order_id: Its id.
        verbose: Say more.
    """
    return f"<{order_id}>"


@pytest.fixture
def smol(serve):
    """Makes a real agent. Its requests are in its own style, which the strict server would refuse."""
    import smolagents

    def make(reply, kind="ToolCallingAgent", tools=(order_status,), **options):
        server = serve(reply, validate=False)
        model = smolagents.OpenAIServerModel("m", server.url, "sk-the-secret", client_kwargs={"max_retries": 0})
        tools = [smolagents.tool(item) for item in tools]
        return getattr(smolagents, kind)(tools, model, verbosity_level=-1, **options), server

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("tests.support.server._check_openai", lambda body: None)
        yield make


def clerk(body):
    last = json.dumps(body["messages"][-1])
    if wanted := re.search(r"Order (\w+)", last):
        return completion(None, ("order_status", {"order_id": wanted[1]}))
    found = re.findall(r"<\w\d>", json.dumps(body["messages"][1:]))
    return completion(None, ("final_answer", {"answer": " ".join(dict.fromkeys(found))}))


async def test_concurrent_chats_stay_apart_and_leave_the_original_untouched(smol):
    original, _ = smol(clerk, name="shop", description="Orders.")
    agent = foreign_agent(original, price=(1, 2))

    async def talk(number):
        chat = agent.chat()
        await chat.send(f"Order a{number}")
        return await chat.send(f"Order b{number}")

    ended = await asyncio.gather(*map(talk, range(4)))
    assert [result.output for result in ended] == [f"<a{n}> <b{n}>" for n in range(4)]
    assert (ended[0].usage.model_calls, ended[0].usage.input_tokens) == (2, 200)
    assert [(r.tool, r.text) for r in results(ended[0].events)] == [("order_status", "<b0>")]
    assert (agent.name, agent.description) == ("shop", "Orders.")
    assert (original.memory.steps, original.monitor.total_input_token_count) == ([], 0)


async def test_a_code_agents_variables_last_for_one_conversation(smol):
    def reply(body):
        asked = re.search(r"Run: ([^\"\\]*)", json.dumps(body["messages"][-1]))
        return f"<code>{asked[1]}</code>" if asked else "<code>final_answer('failed')</code>"

    agent = foreign_agent(smol(reply, "CodeAgent")[0], price=(0, 0))
    chat = agent.chat()
    first = await chat.send("Run: kept = order_status('7'); final_answer(1)")
    assert (first.output, [r.text for r in results(first.events)]) == (1, ["<7>"])
    assert (await chat.send("Run: final_answer(kept)")).output == "<7>"
    assert (await agent.run("Run: final_answer(kept)")).output == "failed"


async def test_a_managed_agent_is_counted_and_its_outage_is_not_hidden(smol):
    def manage(body):
        is_back = "Observation" in json.dumps(body["messages"][-1])
        return completion(None, ("final_answer", {"answer": "Done."}) if is_back else ("shop", {"task": "Order a1"}))

    def team(reply):
        worker, _ = smol(reply, name="shop", description="Orders.")
        return foreign_agent(smol(manage, managed_agents=[worker])[0], "boss", price=(0, 0))

    result = await team(clerk).run("Go")
    assert {name: usage.model_calls for name, usage in result.usage_by_agent.items()} == {"boss": 2, "shop": 2}
    assert [(r.tool, r.routing) for r in results(result.events)] == [("order_status", False), ("shop", True)]
    with pytest.raises(RunError) as caught:
        await team(lambda body: failure(500, "Down for sk-the-secret.")).run("Go")
    assert caught.value.result.status == "provider_error"
    assert "sk-the-secret" not in str(caught.value)
    assert_every_call_answered_once(caught.value.result.events)


async def test_the_call_limit_stops_its_thread(smol):
    original, server = smol(lambda body: completion(None, ("order_status", {"order_id": "1"})))
    with pytest.raises(RunError, match="limit of 2"):
        await foreign_agent(original, price=(0, 0)).run("Go", limits=Limits(model_calls=2))
    assert len(server.bodies) == 2


async def test_after_cancellation_it_makes_no_further_call(smol):
    entered, release, stepped = threading.Event(), threading.Event(), threading.Event()

    def wait() -> str:
        """Wait."""
        entered.set()
        release.wait()
        return "Waited."

    callbacks = [lambda step: stepped.set()]
    original, server = smol(lambda body: completion(None, ("wait", {})), tools=[wait], step_callbacks=callbacks)
    chat = foreign_agent(original, price=(0, 0)).chat()
    task = asyncio.create_task(chat.send("Go"))
    await asyncio.to_thread(entered.wait)
    task.cancel()
    await asyncio.wait([task])
    events = chat.events
    release.set()
    await asyncio.to_thread(stepped.wait)
    await asyncio.sleep(0.2)
    assert (events[-1].status, chat.events, len(server.bodies)) == ("cancelled", events, 1)
    assert_every_call_answered_once(events)


async def test_smolagents_tools_work_as_they_are():
    import smolagents

    class Echo(smolagents.Tool):
        name, description, output_type = "echo", "Echo.", "any"
        inputs = {"value": {"type": "any", "description": "Anything."}}  # noqa: RUF012

        def setup(self):
            self.mark, self.is_initialized = "!", True

        def forward(self, value):
            return f"{value}{self.mark}"

    model = ScriptedModel([[call("order_status", order_id="7"), call("echo", value=3), call("echo")], "Done."])
    result = await Agent("a", tools=[smolagents.tool(order_status), Echo()], model=model).run("Go")
    assert [(r.text[:6], r.failed) for r in results(result.events)] == [("<7>", False), ("3!", False), ("Error:", True)]
    status, echo = (schema.parameters for schema in model.requests[0].prompt.tools)
    assert (status["required"], echo["properties"]) == (["order_id"], {"value": {"description": "Anything."}})


def test_a_wrong_option_is_refused_before_it_can_score_zero(smol):
    with pytest.raises(InputError, match="max_step"):
        foreign_agent(smol(clerk)[0], max_step=3)
