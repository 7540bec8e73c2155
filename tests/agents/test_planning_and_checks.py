import io

import PIL.Image
import pytest

from scrimmage import Agent, RunError, ScriptedModel
from scrimmage.agents.code.agent import CodeAgent
from scrimmage.agents.model_check import model_check
from scrimmage.agents.planning import PLANNING
from scrimmage.agents.view import view
from scrimmage.core.errors import ProviderError
from scrimmage.core.events import ModelCall
from scrimmage.core.log import replies_to_user
from scrimmage.core.messages import Image
from scrimmage.util.errors import InputError
from tests.support.sandboxes import coder, last_seen, py
from tests.support.scripts import assert_valid, call, everything_in, order_status


class Plain:
    agent, work = Agent, call("order_status", order_id="1")
    answer = staticmethod(str)


class Code:
    agent, work = CodeAgent, py("print(order_status('1'))")
    answer = staticmethod(lambda text: py(f"final_answer({text!r})"))


@pytest.fixture(params=[Plain, Code])
def kind(request):
    return request.param


def build(kind, script, **options):
    return kind.agent("a", tools=[order_status], model=ScriptedModel(script), **options)


def assert_requests_are_valid_and_on_record(events, model):
    calls = [event for event in events if isinstance(event, ModelCall)]
    assert [view(events[: c.seen], c.sender) for c in calls] == [request.messages for request in model.requests]
    for request in model.requests:
        assert_valid(request)


async def test_plans_come_before_the_first_step_and_every_nth_and_are_not_steps(kind):
    script = ["Plan A", kind.work, kind.work, "Plan B", kind.answer("Done")]
    agent = build(kind, script, planning_interval=2, max_steps=3)
    result = await agent.run("go")
    requests = agent.model.requests
    assert (result.output, result.reason, replies_to_user(result.events)) == ("Done", "", ["Done"])
    assert [PLANNING in request.instructions for request in requests] == [True, False, False, True, False]
    assert "order_status(order_id" in requests[0].instructions
    assert requests[0].tool_names == []
    assert ["Steps left: 3." in last_seen(agent, 0), "Steps left: 1." in last_seen(agent, 3)] == [True, True]
    assert "shipped" in everything_in(requests[3])
    assert all(plan in everything_in(requests[4]) for plan in ("Plan A", "Plan B"))
    assert_requests_are_valid_and_on_record(result.events, agent.model)


async def test_the_plan_for_a_second_message_sees_the_first(kind):
    agent = build(kind, ["Plan", kind.answer("Paris"), "Plan", kind.answer("Rome")], planning_interval=5)
    async with agent.chat() as chat:
        await chat.send("The capital of France?")
        await chat.send("And Italy?")
    assert all(text in everything_in(agent.model.requests[2]) for text in ("capital of France", "Paris", "And Italy?"))


async def test_nothing_in_a_plan_is_run(kind):
    result = await build(kind, [kind.work, kind.answer("Done")], planning_interval=5).run("go")
    assert "shipped" not in str(result.events)


async def test_a_false_result_or_an_exception_goes_back_with_the_checks_name(kind):
    def is_loud(answer):
        return answer.isupper()

    async def is_short(answer):
        if len(answer) > 3:
            raise ValueError("three letters at most")
        return True

    agent = build(kind, map(kind.answer, ["quiet", "LOUD", "OK"]), final_answer_checks=[is_loud, is_short])
    result = await agent.run("go")
    assert replies_to_user(result.events) == ["OK"]
    assert "It failed is_loud." in last_seen(agent, 1)
    assert "It failed is_short: ValueError: three letters at most" in last_seen(agent, 2)
    assert_requests_are_valid_and_on_record(result.events, agent.model)


async def test_a_check_takes_only_what_it_wants(kind):
    checks = [
        lambda answer: answer == "x",
        lambda answer, agent_memory: agent_memory[0].text == "go",
        lambda answer, memory, agent: agent.name == "a",
        lambda answer, steps, *, agent=None: agent.name == "a" and steps,
        lambda answer, context, files, limit=3, **rest: (context.state, files, limit) == ("mine", {}, 3),
    ]
    assert (await build(kind, [kind.answer("x")], final_answer_checks=checks).run("go", context="mine")).output == "x"


@pytest.mark.parametrize("check", ["strict", lambda: True, lambda answer, memory, agent, weather: True])
def test_a_check_that_could_never_pass_is_refused_at_once(check):
    with pytest.raises(InputError, match="check"):
        Agent("a", final_answer_checks=[check])


async def test_when_steps_run_out_an_answer_is_forced_with_nothing_run_and_the_result_says_so(kind):
    agent = build(kind, [kind.work, kind.work, "My best guess."], max_steps=2)
    result = await agent.run("go")
    assert (result.output, result.status, result.reason) == ("My best guess.", "ok", "max_steps")
    assert agent.model.requests[-1].tool_names == []
    assert_requests_are_valid_and_on_record(result.events, agent.model)


async def test_a_model_that_will_not_stop_working_ends_as_a_limit(kind):
    with pytest.raises(RunError) as caught:
        await build(kind, lambda _: kind.work, max_steps=2).run("go")
    result = caught.value.result
    assert (result.status, result.reason, result.usage.model_calls) == ("limit", "max_steps", 3)


@pytest.mark.parametrize(("max_steps", "attempts"), [(2, 3), (None, 5)])
async def test_a_forced_answer_is_checked_too_and_never_passed_off_as_accepted(kind, max_steps, attempts):
    tried = []
    agent = build(kind, lambda _: kind.answer("bad"), max_steps=max_steps, final_answer_checks=[tried.append])
    with pytest.raises(RunError, match="It failed append") as caught:
        await agent.run("go")
    result = caught.value.result
    assert (result.status, result.output, replies_to_user(result.events)) == ("rejected", None, [])
    assert tried == ["bad"] * attempts


async def test_a_failure_of_the_last_call_is_not_taken_for_the_answer(kind):
    with pytest.raises(RunError) as caught:
        await build(kind, [kind.work, ProviderError("down", "It is down.")], max_steps=1).run("go")
    assert caught.value.result.status == "provider_error"


async def test_a_model_looks_at_the_saved_picture():
    picture = io.BytesIO()
    PIL.Image.new("RGB", (2, 2)).save(picture, "png")
    judge = ScriptedModel(["It would PASS with a legend.\nFAIL", "Good.\nIt has one. **Verdict: PASS**"])
    agent = coder(
        "final_answer('none yet')",
        "open('map.png', 'w').write('not a picture'); final_answer('broken')",
        "open('map.png', 'wb').write(png); final_answer('first')",
        "final_answer('second')",
        final_answer_checks=[model_check("It has a legend.", image="map.png", model=judge)],
    )
    result = await agent.run("Draw a map", variables={"png": picture.getvalue()})
    assert result.output == "second"
    assert "there is no file 'map.png'" in last_seen(agent, 1)
    assert "must be a PNG" in last_seen(agent, 2)
    assert "with a legend" in last_seen(agent, 3)
    (shown,) = judge.requests[0].messages
    assert shown.images == (Image.of(picture.getvalue()),)
    assert "Draw a map" in shown.text
    assert result.usage_by_agent["reviewer"].model_calls == 2


@pytest.mark.parametrize("verdict", ["Looks fine to me.", "It does not pass", ""])
async def test_a_review_without_a_clear_verdict_does_not_pass(verdict):
    model = ScriptedModel(["one", verdict, "two", "PASS"])
    result = await Agent("a", model=model, final_answer_checks=[model_check("It is right.")]).run("go")
    assert result.output == "two"
    assert_requests_are_valid_and_on_record(result.events, model)


async def test_a_reviewers_outage_is_not_the_agents_fault():
    check = model_check("It is right.", model=ScriptedModel([ProviderError("down", "It is down.")]))
    with pytest.raises(RunError) as caught:
        await Agent("a", model=ScriptedModel(["one"]), final_answer_checks=[check]).run("go")
    assert caught.value.result.status == "provider_error"
