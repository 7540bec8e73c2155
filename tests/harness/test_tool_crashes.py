import asyncio
import sqlite3
import sys

import pytest

from scrimmage import Agent, Limits, RunError, ScriptedModel, Suite, Task, ToolError, compare, tool
from tests.support.scripts import call, results


async def result_of(function):
    made = tool(function, name="look")
    model = ScriptedModel([[call("look"), call("look")], "done"])
    return results((await Agent("a", tools=[made], model=model).run("go")).events)[1]


def played(tmp_path, look, replies):
    def reply(request):
        return replies[sum(message.role == "tool" for message in request.messages)]

    tasks = [Task(number, "Order 1?", expected_calls=[("look", {"key": "1"})]) for number in range(3)]
    suite = Suite("s", tasks, [Agent("shop", tools=[look])])
    return compare(suite, teams="single", model=ScriptedModel(reply), out=tmp_path, progress=False, concurrency=1)


@pytest.mark.parametrize("error", [KeyError("x"), SystemExit(3), asyncio.CancelledError(), TimeoutError()])
@pytest.mark.parametrize("is_async", [False, True])
async def test_an_exception_ends_its_call_and_is_logged_with_its_traceback(error, is_async):
    def broken():
        raise error

    async def async_broken():
        broken()

    result = await result_of(async_broken if is_async else broken)
    assert result.failed
    assert result.text.startswith(f"Error: {type(error).__name__}")
    assert result.crash.type == type(error).__name__
    assert "in broken\n    raise error" in result.crash.traceback


async def test_a_planned_error_is_no_crash():
    def refuse():
        raise ToolError("no stock")

    assert (await result_of(refuse)).crash is None


async def test_a_limit_still_cancels_a_tool():
    async def wait():
        await asyncio.sleep(60)

    with pytest.raises(RunError, match="time limit"):
        await Agent("a", tools=[wait], model=ScriptedModel([call("wait"), "no"])).run("go", limits=Limits(seconds=0.05))


@pytest.mark.parametrize(
    ("on_error", "text"),
    [
        ("Try later.", "Error: Try later."),
        (lambda error: f"a {type(error).__name__}", "Error: a OSError"),
        (lambda error: error.missing, "Error: OSError"),
    ],
)
async def test_the_author_chooses_what_the_model_reads(on_error, text):
    def leak():
        raise OSError("salary 90" + "000")

    result = await result_of(tool(leak, on_error=on_error))
    assert (result.text, result.crash.type, result.crash.message) == (text, "OSError", "")
    assert "salary 90000" in result.crash.traceback


async def test_keys_reach_neither_the_model_nor_the_log(monkeypatch):
    keys = ["from-the-environment", "hunter2hunter", "in-the-query"]
    monkeypatch.setenv("SHOP_TOKEN", keys[0])

    def leak():
        raise OSError("{} postgres://me:{}@db/shop http://shop/?town=Bergen&api_key={}".format(*keys))

    logged = repr(await result_of(leak))
    assert "town=Bergen" in logged
    assert not any(key in logged for key in keys)


def test_a_crash_is_the_reason_and_is_counted_by_tool_and_type(tmp_path):
    def look(key: str):
        return {}[key] if key == "1" else sys.exit(2)

    found = played(tmp_path, look, [call("look", key="1"), call("look", key="2"), "Sorry."])
    assert found.cells[0].failures == {"tool_crash": 3}
    assert found.to_json()["cells"][0]["tool_crashes"] == {"look": {"KeyError": 3, "SystemExit": 3}}
    assert found.episodes[0].detail == (
        "look raised KeyError: '1'\nThen: missing_call. "
        """Called, but it failed: look {"key": "1"}. Error: KeyError: '1'"""
    )
    assert "look KeyError (3), look SystemExit (3)" in (tmp_path / "report.html").read_text()


def test_a_crash_that_a_retry_mended_is_counted_but_is_not_the_reason(tmp_path):
    answers = iter([0, 1] * 3)

    def look(key: str):
        return 1 / next(answers)

    found = played(tmp_path, look, [call("look", key="2"), call("look", key="2"), "Sorry."])
    assert found.cells[0].failures == {"missing_call": 3}
    assert found.cells[0].tool_crashes == {"look": {"ZeroDivisionError": 3}}


def test_the_author_is_told_how_to_share_a_connection(tmp_path):
    database = sqlite3.connect(":memory:")

    def look(key: str):
        return database.execute("SELECT 1").fetchone()

    with pytest.warns(RuntimeWarning, match="check_same_thread=False"):
        found = played(tmp_path, look, [call("look", key="1"), "Sorry."])
    database.close()
    assert "check_same_thread=False" in found.notes[0]
