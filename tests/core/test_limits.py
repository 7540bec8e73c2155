import asyncio

import pytest

from scrimmage import Agent, Limits, RunError, ScriptedModel, teams
from scrimmage.core.model import Reply
from scrimmage.core.usage import UNREPORTED, Usage, total
from tests.support.clock import LIMIT
from tests.support.scripts import call, order_status


def busy_agent(**options):
    return Agent(
        "a", tools=[order_status], model=ScriptedModel(lambda _: call("order_status", order_id="1"), **options)
    )


@pytest.mark.parametrize(
    ("limits", "reason"),
    [
        (None, "model_calls"),
        (Limits(model_calls=3), "model_calls"),
        (Limits(tokens=500), "tokens"),
        (Limits(cost=0.001), "cost"),
    ],
)
async def test_a_limit_ends_the_run_and_keeps_the_trace(limits, reason):
    with pytest.raises(RunError) as caught:
        await busy_agent(price=(2, 10)).run("go", limits=limits)
    result = caught.value.result
    assert (result.status, result.reason, result.output) == ("limit", reason, None)
    assert result.usage.cost > 0
    if reason == "model_calls":
        assert result.usage.model_calls == (3 if limits else 100)


async def test_a_cost_limit_refuses_an_unknown_price():
    agent = busy_agent()
    with pytest.raises(ValueError, match="needs the price"):
        await agent.run("go", limits=Limits(cost=1))
    assert not agent.model.requests


async def test_unreported_usage_does_not_lift_a_token_limit():
    model = ScriptedModel(lambda _: Reply(calls=(call("order_status", order_id="1"),)))
    with pytest.raises(RunError, match="tokens") as caught:
        await Agent("a", tools=[order_status], model=model).run("go", limits=Limits(tokens=300))
    assert caught.value.result.usage.input_tokens is None


async def test_a_chats_limits_cover_all_its_turns():
    chat = Agent("a", model=ScriptedModel(lambda _: "hi")).chat(limits=Limits(model_calls=2))
    await chat.send("1")
    await chat.send("2", limits=Limits(model_calls=9))
    with pytest.raises(RunError, match="2 model calls"):
        await chat.send("3")


async def test_the_time_limit_stops_a_call_that_never_ends():
    agent = Agent("a", model=ScriptedModel(lambda _: asyncio.Event().wait()))
    with pytest.raises(RunError) as caught:
        await agent.run("go", limits=Limits(seconds=0.01))
    assert caught.value.result.reason == "seconds"


async def test_waiting_on_a_provider_is_not_counted(let_time_pass):
    async def rate_limited(request):
        with request.watcher.waiting():
            await let_time_pass()
        return "late"

    assert (
        await Agent("a", model=ScriptedModel(rate_limited)).run("go", limits=Limits(seconds=LIMIT))
    ).output == "late"


async def test_other_time_is_counted(let_time_pass):
    with pytest.raises(RunError, match="time limit"):
        await Agent("a", model=ScriptedModel(lambda _: let_time_pass())).run("go", limits=Limits(seconds=LIMIT))


def test_nonsense_limits_are_refused():
    with pytest.raises(ValueError, match="model_calls=-1"):
        Limits(model_calls=-1)


def test_an_unknown_part_makes_the_total_unknown():
    known = Usage(model_calls=1, input_tokens=5, output_tokens=2, cost=0.5)
    assert total([known, known]) == Usage(model_calls=2, input_tokens=10, output_tokens=4, cost=1.0)
    assert total([known, UNREPORTED]) == Usage(model_calls=2, input_tokens=None, output_tokens=None, cost=None)


async def test_the_clock_runs_while_any_call_gets_on_though_another_waits():
    async def answer(request):
        if request.instructions == "queued":
            with request.watcher.waiting():
                await asyncio.Event().wait()
        await asyncio.Event().wait()

    team = teams.fanout([Agent("a", instructions="queued"), Agent("b")], model=ScriptedModel(answer))
    with pytest.raises(RunError, match="time limit"):
        await asyncio.wait_for(team.run("go", limits=Limits(seconds=0.05)), 30)
