import json
import threading

import pytest

from scrimmage import Agent, CodeAgent, Context, Limits, RunError, Sandbox, ScriptedModel, teams
from scrimmage.toolkit import shell
from scrimmage.util.errors import InputError
from tests.support.sandboxes import coder, last_seen
from tests.support.scripts import assert_valid, call, everything_in, shop, travel

VERSION_1 = b"""{"format": "scrimmage.chat", "version": 1, "team": "a", "members": ["a"], "events": [
{"type": "Message", "sender": "@user", "audience": ["a"], "text": "I am Ann"},
{"type": "Message", "sender": "a", "audience": ["a", "@user"], "text": "Hello"},
{"type": "RunEnded", "sender": "a", "status": "ok"}]}"""


async def test_a_swarm_comes_back_with_its_active_agent_and_tool_results(tmp_path):
    first = ScriptedModel([call("transfer_to_shop"), call("order_status", order_id="7"), "Shipped"])
    chat = teams.swarm([shop, travel], model=first).chat()
    await chat.send("Where is 7?")
    chat.save(tmp_path / "chat.json")
    model = ScriptedModel([call("order_status", order_id="8"), "That too"])
    restored = teams.swarm([shop, travel], model=model).restore(tmp_path / "chat.json")
    assert (restored.events, restored.lost) == (chat.events, [])
    await restored.send("And 8?")
    assert model.requests[0].instructions == shop.instructions
    assert '"order":"7"' in everything_in(model.requests[0])
    assert_valid(model.requests[-1])


async def test_the_first_format_stays_readable():
    assert (await Agent("a", model=ScriptedModel(everything_in)).restore(VERSION_1).send("Who?")).output[
        :8
    ] == "I am Ann"


def counter():
    def count(context: Context) -> int:
        context.state.setdefault("seen", []).append(1)
        return len(context.state["seen"])

    model = ScriptedModel(lambda r: r.messages[-1].text if r.messages[-1].role == "tool" else call("count"))
    return Agent("a", tools=[count], model=model)


async def test_forks_go_their_own_ways_with_what_is_left_of_the_limits():
    chat = counter().chat(limits=Limits(model_calls=4))
    await chat.send("One")
    for copy in (chat.fork(), counter().restore(chat.save()), chat):
        assert (await copy.send("Two")).output == "2"
        with pytest.raises(RunError, match="4 model calls"):
            await copy.send("Three")


async def test_a_given_context_is_never_saved():
    context = {"key": "sk-secret"}
    chat = counter().chat(context=context)
    await chat.send("One")
    assert b"sk-secret" not in chat.save()
    with pytest.warns(UserWarning, match="Give it again"):
        counter().restore(chat.save())
    assert (await counter().restore(chat.save(), context=context).send("Two")).output == "2"
    assert (await chat.fork().send("Three")).output == "3"


async def test_what_cannot_come_back_is_named():
    def keep(context: Context) -> None:
        context.state.update(lock=threading.Lock(), pair=(1, 2), plain=1)

    keeper = Agent("a", tools=[keep], model=ScriptedModel([call("keep"), "Kept"]))
    chat = teams.swarm([keeper, shop], start="a").chat()
    await chat.send("Go")
    with pytest.warns(UserWarning):
        lost = teams.swarm([keeper], start="a").restore(chat.save()).lost
    assert [loss.split()[0] for loss in lost] == ["shop", "Context.state['lock']", "Context.state['pair']"]


async def test_a_sandbox_is_rebuilt_without_calling_tools():
    calls = []

    def rows() -> list:
        calls.append(1)
        return [1, 2]

    agent = coder(
        "data = rows()\ndef twice(): return data * 2\nopen('f', 'a').write('x')\nfinal_answer(0)\ndata = None",
        "final_answer([twice(), open('f').read()])",
        tools=[rows],
    )
    async with agent.chat() as chat:
        await chat.send("Load")
        saved = chat.save()
    async with agent.restore(saved) as chat:
        assert ((await chat.send("Use")).output, calls, chat.lost) == ([[1, 2, 1, 2], "x"], [1], [])


@pytest.mark.parametrize(
    ("isolation", "said"), [("auto", ["may differ", "other contents"]), ("none", ["not isolated", "is gone"])]
)
async def test_a_sandbox_that_cannot_be_rebuilt_is_said_to_be(isolation, said):
    code = "import random\nn = random.random()\nprint(n, file=open('f', 'w'), flush=True)\nprint(n)\nfinal_answer(0)"
    agent = coder(code, "final_answer(1)", sandbox=Sandbox(isolation=isolation))
    async with agent.chat() as chat:
        await chat.send("Roll")
        copy = chat.fork()
    async with copy:
        await copy.send("Again")
    assert all(words in loss for words, loss in zip(said, copy.lost, strict=True))
    assert "was restored" in last_seen(agent)


async def test_files_that_commands_wrote_come_back():
    script = [call("shell", command="echo hi > f"), "Done", call("shell", command="cat f"), everything_in]
    agent = Agent("a", tools=[shell()], model=ScriptedModel(script))
    async with agent.chat() as chat:
        await chat.send("Write")
        saved = chat.save()
    async with agent.restore(saved) as chat:
        assert ((await chat.send("Read")).output.split()[-1], chat.lost) == ("hi", [])


@pytest.mark.parametrize(
    ("saved", "words"),
    [
        (VERSION_1.replace(b'"version": 1', b'"version": 2'), "Upgrade"),
        (VERSION_1[:-9], "damaged"),
        (VERSION_1.replace(b'"ok"', b'"paused"'), "damaged"),
        (VERSION_1.replace(b'"team": "a"', b'"team": "b"'), "was with 'b'"),
        (json.dumps({"messages": []}).encode(), "not a saved chat"),
        ("no-such-file.json", "Cannot read"),
        (None, "bytes of chat.save"),
    ],
)
def test_a_bad_save_is_refused(saved, words):
    with pytest.raises(InputError, match=words):
        CodeAgent("a").restore(saved)


async def test_code_that_handed_off_is_rebuilt_up_to_the_handoff():
    first = coder("seen = order_status('7')\ntransfer_to_b()\nseen = None", "final_answer(seen)", tools=shop.tools)
    team = teams.swarm([first, coder("final_answer(0)", "transfer_to_coder()", name="b")], start="coder")
    async with team.chat() as chat:
        await chat.send("One")
        copy = chat.fork()
    async with copy:
        assert ((await copy.send("Two")).output, copy.lost) == ({"order": "7", "status": "shipped"}, [])
