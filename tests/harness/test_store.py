import os

from scrimmage import Agent, ScriptedModel, Task, compare
from scrimmage.agents.view import view
from scrimmage.core.events import ModelCall
from scrimmage.harness.store import Store
from tests.support.scripts import call, shop


def sweep(folder, tasks, agent, script):
    model = ScriptedModel(script)
    compare(tasks, agents=[agent], teams="single", model=model, out=folder, progress=False, concurrency=1)
    return model


def test_every_request_can_be_read_back(tmp_path):
    model = sweep(tmp_path, [Task("007", "go", expected="x")], shop, [call("order_status", order_id="1"), "Done."])
    with Store(tmp_path) as store:
        (summary,) = store.summaries()
        events = store.events(summary.key)
        calls = [event for event in events if isinstance(event, ModelCall)]
        assert summary.task == "007"
        assert [store.prompt(each.prompt) for each in calls] == [request.prompt for request in model.requests]
        assert [view(events[: each.seen], each.sender) for each in calls] == [r.messages for r in model.requests]


def test_each_message_and_prompt_is_stored_once(tmp_path):
    def noise(_=None):
        return os.urandom(5000).hex()

    tasks = [Task(n, ["go"] * 20, expected="x") for n in range(5)]
    sweep(tmp_path, tasks, Agent("a", instructions=noise() * 10), noise)
    assert (tmp_path / "runs.sqlite").stat().st_size < 5 * 20 * 10_000 + 100_000
