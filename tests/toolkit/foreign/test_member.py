import asyncio
import subprocess
import sys
import threading
from functools import partial

import pytest

from scrimmage import Agent, Context, Hub, Limits, RunError, ScriptedModel, Task, compare, get_model, teams, tool
from scrimmage.teams.retrieval import retrieval
from scrimmage.teams.skills import skills
from scrimmage.teams.switchboard import switchboard
from scrimmage.teams.testing.stand_in import StandIn, stand_in_agents
from scrimmage.toolkit import foreign_agent
from scrimmage.util.errors import InputError
from tests.support.clock import LIMIT
from tests.support.scripts import call, everything_in
from tests.support.server import failure


async def shout(text):
    """Repeats things loudly.

    And more."""
    return text.upper()


async def test_a_function_takes_the_text_and_its_usage_is_unknown():
    agent = foreign_agent(shout)
    result = await agent.run("hi")
    assert (result.output, result.usage.model_calls, result.usage.tokens, result.usage.cost) == ("HI", 1, None, None)
    assert agent.visualize() == "shout (function): Repeats things loudly."


async def test_a_function_may_take_the_history_and_the_context_and_report_its_usage():
    def count(messages, context: Context, report_usage):
        report_usage(10, 2, cost=0.5)
        report_usage(30, 4)
        return {
            "who": context.state,
            "said": [f"{m['role']}: {m['content']}" for m in messages][:1],
            "n": len(messages),
        }

    chat = foreign_agent(count, price=(1e6, 0)).chat(context="Ada")
    await chat.send("one")
    result = await chat.send("two")
    assert result.output == {"who": "Ada", "said": ["user: one"], "n": 3}
    assert (result.usage.model_calls, result.usage.tokens, result.usage.cost) == (2, 46, 30.5)


async def test_unknown_usage_makes_the_teams_unknown_and_cannot_meet_a_cost_limit():
    def team():
        model = ScriptedModel([call("transfer_to_shout"), "Done."], price=(1, 1))
        return teams.supervisor([foreign_agent(shout)], model=model), model

    first, model = team()
    result = await first.run("hi")
    assert "shout answered: HI" in everything_in(model.requests[-1])
    assert result.usage.tokens is None and result.usage_by_agent["supervisor"].tokens > 0
    with pytest.raises(RunError, match="did not report its usage"):
        await team()[0].run("hi", limits=Limits(cost=1))


async def test_each_turn_counts_against_the_call_limit():
    chat = foreign_agent(shout).chat(limits=Limits(model_calls=2))
    await chat.send("one")
    await chat.send("two")
    with pytest.raises(RunError, match="limit of 2"):
        await chat.send("three")


async def test_a_time_limit_cancels_it(let_time_pass):
    cancelled = threading.Event()

    async def hang(text):
        try:
            await let_time_pass()
            await asyncio.Event().wait()
        finally:
            cancelled.set()

    with pytest.raises(RunError, match="time limit") as caught:
        await foreign_agent(hang).run("hi", limits=Limits(seconds=LIMIT))
    assert await asyncio.to_thread(cancelled.wait, 60) and caught.value.result.usage.tokens is None


def test_an_outage_is_not_scored_and_a_crash_is_a_zero(tmp_path):
    async def flaky(text):
        if text == "down":
            raise RuntimeError("no luck") from ConnectionRefusedError()
        return {"right": "yes", "empty": None}[text]

    tasks = [Task(text, input=text, expected="yes") for text in ("right", "down", "crash", "empty")]
    comparison = compare(tasks, teams=[flaky], model=ScriptedModel([]), out=tmp_path, progress=False)
    assert {episode.task: (episode.score, episode.reason) for episode in comparison.episodes} == {
        "right": (1, ""),
        "down": (None, "no_reply"),
        "crash": (0, "crash"),
        "empty": (0, "empty_reply"),
    }


async def test_an_endpoint_gets_the_bare_history_and_is_not_replaced_by_the_teams_model(serve):
    server = serve(["One.", "Two.", failure(500)])
    remote = foreign_agent(get_model("openai:desk", base_url=server.url, retries=0, price=(1, 1)), "desk")
    chat = teams.sequential([remote], model=ScriptedModel([])).chat(limits=Limits(model_calls=3))
    await chat.send("a")
    result = await chat.send("b")
    assert (result.output, result.usage.model_calls, result.usage.tokens) == ("Two.", 1, 110)
    assert [message["content"] for message in server.bodies[1]["messages"]] == ["a", "One.", "b"]
    with pytest.raises(RunError) as caught:
        await chat.send("c")
    assert caught.value.result.status == "provider_error"


async def test_in_a_hub_it_hears_what_is_new_under_each_speakers_name():
    ann, loud = Agent("ann", model=ScriptedModel(["One.", "Two."])), foreign_agent(shout)
    async with Hub([ann, loud]) as hub:
        replies = [(await hub.speak(member)).output for member in (ann, loud, ann, loud)]
    assert replies[3] == "[ANN]: TWO."


async def test_its_turn_is_not_repeated_when_a_paused_run_resumes(tmp_path, monkeypatch):
    monkeypatch.setenv("SCRIMMAGE_APPROVALS", str(tmp_path))
    asked = []
    desk = foreign_agent(lambda text: asked.append(text) or "Refund it.", "desk")
    refund = tool(lambda: "Refunded.", name="refund", approval=True)
    model = ScriptedModel([call("transfer_to_desk"), call("refund"), "Done."])
    chat = teams.supervisor([desk], tools=[refund], model=model).chat()
    assert (await chat.send("Hi")).status == "paused"
    assert ((await chat.resume(True)).output, asked) == ("Done.", ["Hi"])


def crew():
    return [foreign_agent(shout), *stand_in_agents()]


@pytest.mark.parametrize(
    "build",
    [
        teams.supervisor,
        teams.as_tools,
        teams.sequential,
        teams.fanout,
        teams.group_chat,
        teams.star,
        switchboard,
        partial(teams.graph, talks=0),
        partial(teams.tree, edges=[("orders", "shout"), ("orders", "cards"), ("orders", "hotel")]),
    ],
)
async def test_architectures_that_need_only_its_reply_run_it(build):
    result = await build(crew(), model=StandIn()).run("hi")
    assert result.usage_by_agent["shout"].model_calls >= 1


@pytest.mark.parametrize(
    ("build", "need"),
    [
        (teams.single, "instructions and tools"),
        (teams.code, "instructions and tools"),
        (skills, "instructions and tools"),
        (retrieval, "instructions and tools"),
        (teams.swarm, "handoff tools"),
        (lambda agents: teams.swarm([teams.sequential(agents[::-1]), Agent("other")]), "handoff tools"),
        (teams.chain, "choose the next"),
        (teams.graph, "talks=0"),
        (teams.tree, "Make it a leaf"),
        (partial(teams.star, planner="group_discussion"), "another planner"),
    ],
)
def test_architectures_that_need_more_say_so_when_built(build, need):
    with pytest.raises(InputError, match=need) as caught:
        build(crew())
    assert "'shout'" in str(caught.value)


@pytest.mark.parametrize(
    ("source", "options", "words"),
    [
        (42, {}, "no agent that can be brought"),
        ("localhost:9000", {}, "no agent that can be brought"),
        (lambda: "", {}, "cannot be an agent"),
        (lambda a, b: "", {}, "cannot be an agent"),
        (lambda text: (yield text), {}, "return the whole answer"),
        (shout, {"config": {}}, "does not take"),
        (shout, {"name": " "}, "needs a name"),
    ],
)
def test_bad_input_is_refused(source, options, words):
    with pytest.raises(InputError, match=words):
        foreign_agent(source, **options)


def test_no_peer_is_imported_until_it_is_brought():
    code = (
        "import sys, scrimmage.experiment.compare, scrimmage.core.tools.foreign, scrimmage.tracing.exporter\n"
        "from scrimmage.toolkit import for_langchain, foreign_agent, mcp_tools\n"
        "print({'a2a', 'agents', 'langchain_core', 'mcp', 'opentelemetry', 'smolagents'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
