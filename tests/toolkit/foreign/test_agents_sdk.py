import asyncio

import pydantic
import pytest

from scrimmage import Limits, RunError
from scrimmage.core.events import Handoff
from scrimmage.experiment.user_code import as_member
from scrimmage.toolkit import foreign_agent
from scrimmage.util.errors import InputError
from tests.support.peers import clerk
from tests.support.scripts import assert_every_call_answered_once, results
from tests.support.server import completion, failure

pytestmark = pytest.mark.xdist_group("agents_sdk")


def order_status(order_id: str) -> str:
    """Look up an order."""
    if order_id == "0":
        raise KeyError("no such order")
    return f"<{order_id}>"


@pytest.fixture
def sdk(serve):
    import agents
    from openai import AsyncOpenAI

    def make(name, reply, tools=(order_status,), **options):
        client = AsyncOpenAI(base_url=serve(reply, validate=False).url, api_key="sk-the-secret", max_retries=0)
        tools = [agents.function_tool(item) if callable(item) else item for item in tools]
        return agents.Agent(name, model=agents.OpenAIChatCompletionsModel("m", client), tools=tools, **options)

    return make


async def test_each_chat_keeps_its_active_agent_and_its_results(sdk):
    shop = sdk("shop", lambda body: clerk(body | {"messages": body["messages"][:1] + body["messages"][3:]}))
    triage = sdk("triage", lambda body: completion(None, ("transfer_to_shop", {}, "first")), (), handoffs=[shop])
    agent = foreign_agent(triage, "theirs", price=(1, 2))

    async def talk(number):
        chat = agent.chat()
        return await chat.send(f"Order a{number}"), await chat.send(f"Order b{number}")

    ended = await asyncio.gather(*map(talk, range(4)))
    assert [second.output for _, second in ended] == [f"<a{n}> <b{n}>" for n in range(4)]
    first, second = ended[0]
    assert {name: usage.input_tokens for name, usage in first.usage_by_agent.items()} == {"triage": 100, "shop": 200}
    assert list(second.usage_by_agent) == ["shop"]
    assert [(r.tool, r.routing) for r in results(first.events)] == [("transfer_to_shop", True), ("order_status", False)]
    assert [event.to for event in first.events if isinstance(event, Handoff)] == ["theirs/shop"]
    assert_every_call_answered_once(first.events)


def test_a_raw_agent_runs_on_one_event_loop_after_another(sdk):
    agent = as_member(sdk("shop", lambda body: completion("Hi.", usage=None)), "file.py:shop")
    ended = [agent.run_sync("Hi") for _ in range(3)]
    assert [(result.output, result.usage.model_calls, result.usage.tokens) for result in ended] == [
        ("Hi.", 1, None)
    ] * 3


async def test_an_agent_called_as_a_tool_is_counted(sdk):
    worker = sdk("shop", clerk).as_tool("shop", "Orders.")
    boss = sdk("boss", [completion(None, ("shop", {"input": "Order 1"})), "Done."], [worker])
    result = await foreign_agent(boss, price=(0, 0)).run("Go")
    assert {name: usage.input_tokens for name, usage in result.usage_by_agent.items()} == {"boss": 200, "shop": 200}


async def test_typed_output_and_a_failed_tool(sdk):
    class Status(pydantic.BaseModel):
        found: bool

    replies = [completion(None, ("order_status", {"order_id": "0"})), '{"found": false}']
    result = await foreign_agent(sdk("shop", replies, output_type=Status), price=(0, 0)).run("Go")
    assert (result.output, [r.failed for r in results(result.events)]) == (Status(found=False), [True])


@pytest.mark.parametrize(
    ("reply", "options", "ending"),
    [
        (lambda body: failure(429, "Slow down, sk-the-secret."), {}, ("provider_error", "rate_limited", 0)),
        (lambda body: failure(400, "Over the maximum context length."), {}, ("agent_error", "context_overflow", 0)),
        (None, {}, ("limit", "model_calls", 12)),
        (None, {"max_turns": 2}, ("limit", "max_steps", 2)),
    ],
)
def test_how_a_run_fails(sdk, reply, options, ending):
    def again(body):
        return completion(None, ("order_status", {"order_id": "1"}, f"call_{len(body['messages'])}"))

    with pytest.raises(RunError) as caught:
        foreign_agent(sdk("shop", reply or again), price=(0, 0), **options).run_sync(
            "Go", limits=Limits(model_calls=12)
        )
    result = caught.value.result
    assert (result.status, result.reason, result.usage.model_calls) == ending
    assert "sk-the-secret" not in str(caught.value)


@pytest.mark.parametrize("option", ["max_turn", "hooks"])
def test_a_wrong_option_is_refused_before_it_can_score_zero(sdk, option):
    with pytest.raises(InputError, match=option):
        foreign_agent(sdk("shop", clerk), **{option: 3})
