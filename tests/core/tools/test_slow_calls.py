import threading

import pytest

from scrimmage import Agent, ScriptedModel, Suite, Task, compare
from scrimmage.core.tools import slow_calls
from tests.support.scripts import call


@pytest.mark.parametrize("blocks_the_loop", [False, True])
def test_a_sweep_says_which_tool_it_waits_for(tmp_path, monkeypatch, caplog, blocks_the_loop):
    monkeypatch.setattr(slow_calls, "LONG_SECONDS", 0)
    said = threading.Event()
    monkeypatch.setattr(caplog.handler, "emit", lambda record: (caplog.records.append(record), said.set()))

    def stuck() -> bool:
        return said.wait(30)

    async def stuck_on_the_loop() -> bool:
        return stuck()

    function = stuck_on_the_loop if blocks_the_loop else stuck
    suite = Suite("s", [Task("late", "Go", expected="ok")], [Agent("a", tools=[function])])
    model = ScriptedModel([call(function.__name__), "ok"])
    compare(suite, teams="single", model=model, out=tmp_path, progress=False)
    (notice,) = caplog.messages
    assert f"the tool {function.__name__} after" in notice and "single, task late" in notice
