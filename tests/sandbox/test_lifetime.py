import asyncio
import gc
import subprocess
import sys
import time
from pathlib import Path

import pytest

from scrimmage import Limits, RunError, ScriptedModel
from scrimmage.agents.code.agent import CodeAgent
from scrimmage.core.events import Note
from scrimmage.sandbox.settings import Sandbox
from scrimmage.util.errors import InputError
from tests.support.clock import LIMIT
from tests.support.sandboxes import BACKENDS, Footprints, coder, last_seen, py, track_workers


@pytest.fixture
def footprints(monkeypatch):
    return track_workers(monkeypatch)


def wait_until_none_remain(footprints):
    """For processes that are not our children, whose end cannot be waited for."""
    for _ in range(1000):
        if not footprints.processes():
            break
        time.sleep(0.01)
    assert footprints.processes() == []


@pytest.mark.parametrize("backend", BACKENDS)
async def test_fifty_at_once_keep_apart_and_leave_nothing(backend, footprints):
    model = ScriptedModel(lambda r: py(f"n = {r.messages[0].text}" if len(r.messages) == 1 else "final_answer(n)"))
    agent = CodeAgent("a", model=model, sandbox=Sandbox(backend))
    results = await asyncio.gather(*(agent.run(str(n)) for n in range(50)))
    assert [result.output for result in results] == list(range(50))
    footprints.assert_gone()


@pytest.mark.parametrize("moment", ["starting", "running"])
async def test_fifty_cancelled_leave_nothing(moment, footprints):
    arrived = []

    async def here() -> None:
        arrived.append(1)

    code = "import subprocess; child = subprocess.Popen(['sleep', '600']); here(); child.wait()"
    agent = CodeAgent("a", tools=[here], model=ScriptedModel(lambda _: py(code)), additional_authorized_imports=["*"])
    tasks = [asyncio.create_task(agent.replace(timeout=600).run("go")) for _ in range(50)]
    while len(footprints.groups if moment == "starting" else arrived) < 50:
        assert not any(task.done() for task in tasks)
        await asyncio.sleep(0.01)
    for task in tasks:
        task.cancel()
    await asyncio.wait(tasks)
    assert all(task.cancelled() for task in tasks)
    footprints.assert_gone()


@pytest.mark.parametrize("backend", BACKENDS)
async def test_children_end_with_their_worker(backend, footprints):
    code = "import os; os.system('sleep 600 &'); final_answer(1)"
    await coder(code, additional_authorized_imports=["os"], sandbox=Sandbox(backend)).run("go")
    wait_until_none_remain(footprints)


async def test_a_stream_that_is_left_early_ends_its_worker(footprints):
    stream = coder("x = 1", "while True: pass").stream("go")
    async for event in stream:
        if isinstance(event, Note) and event.kind == "snippet_output":
            break
    await stream.aclose()
    footprints.assert_gone()


async def test_a_failed_run_keeps_its_files_and_ends_its_worker(footprints):
    with pytest.raises(RunError) as caught:
        await coder("x = open('draft', 'w').write('half')").run("go", limits=Limits(model_calls=1))
    assert (caught.value.result.files, caught.value.result.variables) == ({"draft": b"half"}, {"x": 4})
    footprints.assert_gone()


async def test_a_chat_keeps_its_worker_until_it_is_closed(footprints):
    async with coder("x = 20; final_answer('set')", "final_answer(x + y)").chat() as chat:
        await chat.send("one")
        assert footprints.processes()
        assert (await chat.send("two", variables={"y": 1})).output == 21
    footprints.assert_gone()
    with pytest.raises(InputError, match="closed"):
        await chat.send("three")


async def test_a_chat_that_was_interrupted_goes_on_and_the_model_is_told_what_was_lost(let_time_pass):
    async def dawdle() -> None:
        """Take too long."""
        await let_time_pass()

    agent = coder("x = 1; final_answer(x)", "dawdle()", "print('back')", "final_answer(2)", tools=[dawdle])
    async with agent.chat() as chat:
        await chat.send("one")
        with pytest.raises(RunError, match="time limit"):
            await chat.send("two", limits=Limits(seconds=LIMIT))
        await chat.send("three")
    assert "lost (x)" in last_seen(agent)


def converse_in_sync(backend):
    chat = coder("x = 20; final_answer('set')", "final_answer(x + 1)", sandbox=Sandbox(backend)).chat()
    assert [chat.send_sync(text).output for text in ("one", "two")] == ["set", 21]
    chat.close()


@pytest.mark.parametrize("backend", BACKENDS)
def test_send_sync_keeps_variables(backend, footprints):
    converse_in_sync(backend)
    footprints.assert_gone()


@pytest.mark.parametrize("backend", BACKENDS)
async def test_send_sync_keeps_variables_in_a_notebook_where_each_turn_has_its_own_thread(backend, footprints):
    converse_in_sync(backend)
    footprints.assert_gone()


def test_a_forgotten_chat_ends_its_worker(footprints):
    coder("final_answer(1)").chat().send_sync("go")
    gc.collect()
    footprints.assert_gone()


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("ending", ["pass", "os._exit(0)"])
def test_a_program_can_exit_or_crash_with_a_chat_open(backend, ending, tmp_path):
    program = f"""
import os, pytest
from scrimmage.sandbox.settings import Sandbox
from tests.support.sandboxes import coder, track_workers
footprints = track_workers(pytest.MonkeyPatch())
chat = coder("final_answer(1)", sandbox=Sandbox({backend!r})).chat()
chat.send_sync("go")
print(*footprints.groups, flush=True)
{ending}
"""
    root, environment = Path(__file__).parents[2], {"TMPDIR": str(tmp_path), "PATH": "/usr/bin:/bin"}
    done = subprocess.run([sys.executable, "-c", program], cwd=root, env=environment, capture_output=True, check=True)
    footprints = Footprints()
    footprints.groups = [int(done.stdout)]
    wait_until_none_remain(footprints)
    assert ending != "pass" or list(tmp_path.iterdir()) == []


def test_a_plain_agent_loads_nothing_of_the_sandbox():
    program = (
        "import sys, scrimmage; scrimmage.Agent('a', model=scrimmage.ScriptedModel('Hi')).run_sync('go');"
        "print([name for name in sys.modules if 'sandbox' in name])"
    )
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout == "[]\n"
