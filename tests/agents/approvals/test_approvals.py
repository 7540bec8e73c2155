import asyncio
import itertools
import pkgutil
import random
import re
import subprocess
import sys
from collections import Counter

import pytest

from scrimmage import Agent, CodeAgent, Context, Hub, Limits, RunError, ScriptedModel, Task, compare, teams, tool
from scrimmage.agents.call_model import call_model
from scrimmage.agents.member import Member
from scrimmage.agents.memory.context_window import rebuild
from scrimmage.agents.turn import Answer
from scrimmage.core.errors import ProviderError
from scrimmage.core.events import ModelCall
from scrimmage.core.prompt import Prompt
from scrimmage.core.tools.tool import Tool
from scrimmage.teams.base import say
from scrimmage.teams.base.catalog import ARCHITECTURES
from scrimmage.teams.testing.stand_in import StandIn
from scrimmage.util.errors import InputError
from tests.support.sandboxes import py
from tests.support.scripts import assert_every_call_answered_once, assert_valid, call, everything_in, results


@pytest.fixture(autouse=True)
def ledger(tmp_path, monkeypatch):
    monkeypatch.setenv("SCRIMMAGE_APPROVALS", str(tmp_path / "ledger"))


class Bank:
    def __init__(self, approval=True, **options):
        self.paid, self.looked = [], []

        async def pay(amount: int) -> dict:
            self.paid.append(amount)
            await asyncio.sleep(0)
            return {"paid": amount}

        async def look() -> str:
            self.looked.append(1)
            return "Plenty"

        self.tools = [tool(pay, approval=approval, **options), look]

    def clerk(self, *script, name="clerk", **options):
        return Agent(name, tools=self.tools, model=ScriptedModel(script), **options)


def echo(request):
    return request.messages[-1].text


async def test_a_call_waits_and_then_runs():
    bank = Bank()
    paused = await bank.clerk(call("look"), call("pay", amount=5), echo).run("Pay")
    (approval,) = paused.approvals
    assert (paused.status, paused.output, bank.paid) == ("paused", None, [])
    assert (approval.agent, approval.tool, approval.arguments) == ("clerk", "pay", {"amount": 5})
    done = await paused.chat.resume(True)
    assert (done.status, done.output, bank.paid, bank.looked) == ("ok", '{"paid":5}', [5], [1])
    assert [paused.usage.model_calls, done.usage.model_calls, paused.chat.usage.model_calls] == [2, 1, 3]
    assert [result.tool for result in results(done.events)] == ["pay"]
    with pytest.raises(InputError, match="not paused"):
        await paused.chat.resume(True)


async def test_a_refusal_reaches_an_agent_two_tools_deep():
    bank = Bank()
    middle = Agent(
        "middle",
        tools=[bank.clerk(call("pay", amount=5), echo).as_tool()],
        model=ScriptedModel([call("clerk", task="Pay"), echo]),
    )
    chat = Agent("top", managed_agents=[middle], model=ScriptedModel([call("middle", task="Pay"), echo])).chat()
    assert (await chat.send("Go")).approvals[0].agent == "clerk"
    assert "refused, so it did not run. Too much." in (await chat.resume(False, reason="Too much.")).output
    assert bank.paid == []
    assert_every_call_answered_once(chat.events)


async def test_parallel_calls_finish_and_are_decided_one_by_one():
    bank = Bank(approval=lambda arguments: arguments["amount"] > 10)
    clerk = bank.clerk([*(call("pay", amount=n) for n in (20, 1, 30, "lots")), call("look")], "Done")
    chat = clerk.chat()
    paused = await chat.send("Pay")
    assert ([a.arguments["amount"] for a in paused.approvals], bank.paid) == ([20, 30], [1])
    streamed = [event async for event in chat.resume_stream(paused.approvals[1:])]
    assert (bank.paid, bank.looked, len(results(streamed))) == ([1, 30], [1], 2)
    assert [m.failed for m in clerk.model.requests[-1].messages[2:]] == [True, False, False, True, False]


def guarded_agents(counts, approval):
    def look_up(name):
        async def run() -> str:
            counts[name] += 1
            return "The record is in order."

        return Tool(run, name=f"look_up_{name}", approval=approval)

    return [Agent(name, f"Knows {name}.", f"You handle {name}.", [look_up(name)]) for name in ("a", "b", "c")]


def nested(agents, model):
    return teams.as_tools([teams.fanout([teams.as_tools(agents[:1]), teams.star(agents[1:])])], model=model)


@pytest.mark.parametrize("name", [*(name for name in ARCHITECTURES if name != "code"), "nested"])
async def test_pausing_and_restoring_changes_nothing_that_a_model_sees(name):
    async def converse(approval):
        counts, model, pauses = Counter(), StandIn(seed=approval), 0
        build = nested if name == "nested" else pkgutil.resolve_name(ARCHITECTURES[name])
        team = build(guarded_agents(counts, approval), model=model)
        chat, outputs, calls = team.chat(), [], 0
        for text in ("First", "Second"):
            result = await chat.send(text)
            while result.status == "paused":
                pauses, calls, chat = pauses + 1, calls + result.usage.model_calls, team.restore(chat.save())
                result = await chat.resume(True)
            outputs.append(result.output)
            calls += result.usage.model_calls
        assert bool(pauses) == (approval and bool(counts))
        assert calls == chat.usage.model_calls == len(model.requests)
        assert_every_call_answered_once(chat.events)
        seen = sorted(everything_in(request) for request in model.requests)
        rebuilt = [rebuild(chat.events, event) for event in chat.events if isinstance(event, ModelCall)]
        assert sorted(m[-1].text for m in rebuilt) == sorted(r.messages[-1].text for r in model.requests)
        return outputs, counts, seen

    assert await converse(True) == await converse(False)


@pytest.mark.parametrize(("first", "second"), [(True, True), (True, False), (False, True)])
async def test_the_first_decision_on_a_saved_pause_stands(first, second):
    bank = Bank()
    clerk = bank.clerk(call("pay", amount=5), echo, echo)
    saved = (await clerk.run("Pay")).chat.save()
    one, other = await asyncio.gather(clerk.restore(saved).resume(first), clerk.restore(saved).resume(second))
    assert bank.paid == [5] * first
    assert one.output == other.output


PROGRAM = """
import os, sys
from scrimmage import Agent, ScriptedModel, tool

@tool(approval=True)
def pay() -> str:
    print("paying", flush=True)
    os._exit(9)

clerk = Agent("clerk", tools=[pay], model=ScriptedModel(["Unreached"]))
clerk.restore(sys.argv[1]).resume_sync(True)
"""


async def test_a_call_that_its_process_died_in_is_not_made_again(tmp_path):
    paid = []
    pay = tool(lambda: paid.append(1), name="pay", approval=True)
    clerk = Agent("clerk", tools=[pay], model=ScriptedModel([call("pay"), echo]))
    (await clerk.run("Pay")).chat.save(tmp_path / "chat.json")
    died = subprocess.run([sys.executable, "-c", PROGRAM, tmp_path / "chat.json"], capture_output=True, text=True)
    assert (died.returncode, died.stdout) == (9, "paying\n")
    assert "may or may not" in (await clerk.restore(tmp_path / "chat.json").resume(True)).output
    assert paid == []


async def test_nothing_runs_without_a_ledger(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("SCRIMMAGE_APPROVALS", str(tmp_path / "file" / "ledger"))
    bank = Bank()
    with pytest.raises(RunError, match="SCRIMMAGE_APPROVALS"):
        await (await bank.clerk(call("pay", amount=5)).run("Pay")).chat.resume(True)
    assert bank.paid == []


async def test_a_new_message_refuses_what_waits():
    bank = Bank()
    clerk = bank.clerk(call("pay", amount=5), echo)
    model = ScriptedModel([call("transfer_to_clerk"), "Not paid", "Fine"])
    team = teams.supervisor([clerk], model=model)
    chat = team.chat()
    await chat.send("Pay")
    copy = chat.fork()
    assert (await chat.send("No, wait")).output == "Not paid"
    assert chat.approvals == []
    assert_every_call_answered_once(chat.events)
    assert_valid(model.requests[-1])
    await copy.resume(True)
    assert bank.paid == []
    assert "sent another message" in everything_in(clerk.model.requests[-1])


async def test_a_team_that_changed_runs_nothing_and_stays_paused():
    bank = Bank()
    a, b = (bank.clerk(call("pay", amount=n), "Paid", name=name) for n, name in ((1, "a"), (2, "b")))
    saved = (await teams.fanout([a, b]).run("Pay")).chat.save()
    chat = teams.fanout([a, b.replace(planning_interval=1)]).restore(saved)
    with pytest.raises(InputError, match="goes another way"):
        await chat.resume(True)
    assert (bank.paid, len(chat.approvals)) == ([], 2)
    assert (await teams.fanout([a, b]).restore(chat.save()).resume(True)).output == "a: Paid\n\nb: Paid"


async def test_failures_checks_people_and_opaque_members_are_not_repeated():
    asked = Counter()

    class Remote(Member):
        opaque, name, description, model = True, "remote", "", None

        def outline(self):
            return "remote", []

        async def take_turn(self, turn):
            asked["remote"] += 1
            return Answer(say(turn, turn.address, turn.reply_to, "Far"), "Far")

    bank = Bank()
    members = [
        Agent("down", model=ScriptedModel([ProviderError("outage", "Down")])),
        Agent("checked", model=ScriptedModel(["Sure"]), final_answer_checks=[lambda a: not asked.update(["check"])]),
        teams.person("ann", ask=lambda text: asked.update(["ann"]) or "Here"),
        Remote(),
        bank.clerk(call("pay", amount=5), "Paid"),
    ]
    team = teams.fanout(members)
    done = await team.restore((await team.run("Go")).chat.save()).resume(True)
    assert done.output.split("\n\n") == [
        "down failed: Down",
        "checked: Sure",
        "ann: Here",
        "remote: Far",
        "clerk: Paid",
    ]
    assert asked == {"remote": 1, "check": 1, "ann": 1}


async def test_a_limit_in_one_branch_ends_a_run_that_another_paused():
    bank = Bank()
    chat = teams.fanout([bank.clerk(call("pay", amount=5)), bank.clerk(*[call("look")] * 5, name="busy")]).chat()
    with pytest.raises(RunError, match="limit"):
        await chat.send("Go", limits=Limits(model_calls=3))
    assert (chat.approvals, bank.paid) == ([], [])
    assert_every_call_answered_once(chat.events)


async def test_your_own_architecture_pauses_even_if_it_catches_everything():
    bank = Bank()

    async def play(hub):
        spoken = await asyncio.gather(hub.speak("clerk"), hub.speak("b"), return_exceptions=True)
        return str([getattr(speech, "output", None) for speech in spoken])

    team = teams.custom([bank.clerk(call("pay", amount=5), "Paid"), bank.clerk("Seen", name="b")], play)
    assert (await (await team.run("Go")).chat.resume(True)).output == "['Paid', 'Seen']"


async def test_code_goes_on_from_the_middle_of_a_snippet():
    bank = Bank()
    snippets = [
        "import math\ntotal = start\nfinal_answer(look())",
        "open('log', 'a').write('x')\nfor n in (1, 2):\n    total += pay(n)['paid']\n"
        "final_answer([math.sqrt(total), open('log').read(), clerk('Pay')])",
    ]
    model, clerk = ScriptedModel(map(py, snippets)), bank.clerk(call("pay", amount=9), "Paid")
    agent = CodeAgent("coder", tools=bank.tools, managed_agents=[clerk], model=model)
    async with agent.chat() as chat:
        await chat.send("Start", variables={"start": 6})
        await chat.send("Pay")
        await chat.resume(True)
        saved = chat.save()
    async with agent.restore(saved) as chat:
        assert (await chat.resume(True)).approvals[0].agent == "clerk"
        done = await chat.resume(True)
    assert (done.output, bank.paid, bank.looked, chat.lost) == ([3.0, "x", "Paid"], [1, 2, 9], [1], [])


async def test_a_decision_cannot_reach_other_arguments():
    bank = Bank()
    model = ScriptedModel([py("import random\npay(random.getrandbits(60))")])
    async with CodeAgent("coder", tools=bank.tools, model=model).chat() as chat:
        await chat.send("Pay")
        with pytest.raises(InputError, match="goes another way"):
            await chat.resume(True)
    assert bank.paid == []


@pytest.mark.parametrize("unattended", ["run", "refuse", None])
def test_a_comparison_does_what_the_tool_says(unattended, tmp_path):
    bank = Bank(unattended=unattended)
    model = ScriptedModel([call("pay", amount=5), "Done"])
    agents, tasks = [Agent("clerk", tools=bank.tools)], [Task(1, "Pay", expected_calls=["pay"])]
    settings = {"agents": agents, "teams": ["single"], "model": model, "out": tmp_path / "out"}
    if unattended:
        assert compare(tasks, **settings).cells[0].score == (unattended == "run")
    else:
        with pytest.raises(InputError, match="unattended="):
            compare(tasks, **settings)
    assert bank.paid == [5] * (unattended == "run")


async def test_a_hub_of_its_own_has_nobody_to_ask():
    async with Hub([Bank().clerk(call("pay", amount=5))]) as hub:
        with pytest.raises(InputError, match="unattended="):
            await hub.speak("clerk")


async def test_a_ready_made_tool_can_be_guarded():
    def note(context: Context) -> str:
        return context.state.setdefault("noted", "Noted")

    plain = tool(note)
    agent = Agent("a", tools=[tool(plain, approval=True)], model=ScriptedModel([call("note"), echo]))
    assert (await (await agent.run("Go")).chat.resume(True)).output == "Noted"
    assert not plain.approval


@pytest.mark.parametrize("decision", ["yes", 1, None, {"id": False}, ["no such id"]])
async def test_an_unclear_decision_decides_nothing(decision):
    chat = (await Bank().clerk(call("pay", amount=5)).run("Pay")).chat
    with pytest.raises(InputError):
        await chat.resume(decision)
    assert len(chat.approvals) == 1


@pytest.mark.parametrize("seed", range(5))
async def test_twin_threads_keep_their_own_answers_whichever_is_quicker(seed):
    bank, dice, amounts = Bank(), random.Random(seed), itertools.count(1)

    async def work(request):
        for _ in range(dice.randrange(20)):
            await asyncio.sleep(0)
        paid = [message.text for message in request.messages if message.role == "tool" and "paid" in message.text]
        return " ".join(paid) if len(paid) == 2 else [call("look"), call("pay", amount=next(amounts))]

    clerk = Agent("clerk", tools=bank.tools, model=ScriptedModel(work))
    model = ScriptedModel([[call("crew", task="Pay")] * 3, everything_in])
    team = teams.as_tools([teams.fanout([clerk, clerk.replace(name="twin")], name="crew")], model=model)
    chat = team.chat()
    runs = [await chat.send("Go")]
    while chat.approvals:
        assert len(chat.approvals) == 6
        chat = team.restore(chat.save())
        runs.append(await chat.resume(True))
    assert sorted(bank.paid) == sorted(map(int, re.findall(r'"paid":(\d+)', runs[-1].output))) == [*range(1, 13)]
    assert sum(run.usage.model_calls for run in runs) == chat.usage.model_calls == 20
    assert len(bank.looked) == 12


async def test_a_model_call_that_a_tool_made_stays_on_the_bill():
    async def consult(context: Context) -> str:
        return (await call_model(ScriptedModel(["Yes"]), context.turn, Prompt(), [])).text

    clerk = Bank().clerk(call("consult"), call("pay", amount=5), "Paid")
    chat = clerk.replace(tools=[*clerk.tools, consult]).chat()
    await chat.send("Go")
    assert ((await chat.resume(True)).usage.model_calls, chat.usage.model_calls) == (1, 4)


async def test_a_call_that_is_cancelled_is_not_made_again():
    started = asyncio.Event()

    async def pay() -> None:
        assert not started.is_set()
        started.set()
        await asyncio.Event().wait()

    chat = Agent("a", tools=[tool(pay, approval=True)], model=ScriptedModel([call("pay"), echo])).chat()
    await chat.send("Go")
    copy, resuming = chat.fork(), asyncio.create_task(chat.resume(True))
    await started.wait()
    resuming.cancel()
    assert "may or may not" in (await copy.resume(True)).output
    assert chat.events[-1].status == "cancelled"
