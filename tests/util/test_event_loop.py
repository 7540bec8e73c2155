import asyncio
import sys

import pytest

from scrimmage import Agent, ScriptedModel, Suite, Task, compare
from scrimmage.util.event_loop import after_this_run, in_background, on_a_lasting_loop, run_to_end
from tests.support.scripts import call


async def running_loop():
    return asyncio.get_running_loop()


def test_short_runs_share_one_lasting_loop():
    assert run_to_end(on_a_lasting_loop(running_loop())) is in_background(running_loop()).result(30)


def test_code_that_blocks_the_loop_can_still_reach_a_connection():
    async def block():
        return in_background(asyncio.sleep(0, "answer"), reserved=True).result(30)

    assert in_background(block()).result(60) == "answer"


def test_an_exit_ends_only_its_own_work():
    async def leave():
        raise SystemExit(3)

    with pytest.raises(RuntimeError, match=r"sys.exit\(3\)"):
        run_to_end(on_a_lasting_loop(leave()))
    assert isinstance(in_background(leave()).exception(30), SystemExit)
    assert in_background(running_loop()).result(30).is_running()


def test_a_lock_and_a_connections_task_work_across_turns_and_comparisons(tmp_path):
    lock, asked, answered, readers = asyncio.Lock(), asyncio.Queue(), asyncio.Queue(), []

    async def read():
        while True:
            answered.put_nowait(await asked.get())

    async def ask() -> str:
        readers[:] = readers or [asyncio.create_task(read())]
        async with lock:
            asked.put_nowait("steady")
            return await answered.get()

    def reply(request):
        last = request.messages[-1]
        return last.text if last.role == "tool" else [ScriptedModel.call("ask")] * 2

    agent = Agent("a", tools=[ask], model=ScriptedModel(reply))
    suite = Suite("s", [Task(1, "Go", expected="steady")], [agent])
    for name in "ab":
        assert agent.run_sync("Go").output == "steady"
        assert compare(suite, teams="single", out=tmp_path / name, progress=False).episodes[0].score == 1
    readers[0].cancel()


async def test_a_notebook_keeps_its_loop_too():
    assert run_to_end(running_loop()) is run_to_end(running_loop())


@pytest.mark.parametrize("error", [KeyError, SystemExit, KeyboardInterrupt])
def test_our_own_tasks_end_with_the_call_however_it_ends(error):
    left, cleaned = [], []

    async def hang() -> None:
        await asyncio.sleep(60)

    async def work():
        after_this_run(lambda: cleaned.append(True))
        left.append(asyncio.create_task(Agent("a", tools=[hang], model=ScriptedModel([call("hang")])).run("Go")))
        await asyncio.sleep(0.01)
        raise error

    loop = run_to_end(running_loop())
    with pytest.raises(error):
        run_to_end(work())
    assert left[0].cancelled() and cleaned == [True]
    assert run_to_end(running_loop()) is loop


def test_an_exit_in_a_task_of_a_tool_ends_only_that_call():
    async def leave():
        sys.exit(3)

    async def look() -> None:
        await asyncio.gather(leave())

    model = ScriptedModel([call("look"), "Done."])
    assert Agent("a", tools=[look], model=model).run_sync("Go").output == "Done."
    assert "sys.exit(3)" in model.requests[-1].messages[-1].text
