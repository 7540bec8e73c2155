import asyncio
import os
import shutil
import signal
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from scrimmage import Agent, InputError, ProviderError, ScriptedModel, Task, compare, load

TASKS = [Task(n, f"Question {n}", expected="done") for n in range(6)]


def sweep(folder, at_third=lambda: None, **settings):
    async def reply(request):
        if len(model.requests) == 3 and at_third() == "wait":
            await asyncio.Event().wait()
        return "done"

    model = ScriptedModel(reply, price=(0, 500_000))  # A dollar a call.
    return compare(TASKS, agents=[Agent("a")], teams="single", model=model, out=folder, concurrency=1, **settings)


def state(folder):
    found = load(folder).to_json()
    assert found["remaining"] == found["sweep"]["remaining"]
    return tuple(found["sweep"][name] for name in ("state", "planned", "remaining", "spent"))


def test_a_report_shows_that_the_cap_stopped_a_sweep_until_it_is_finished(cli, tmp_path):
    sweep(tmp_path, max_cost=2)
    assert (state(tmp_path), cli("report", tmp_path, "--json").json["remaining"]) == (("capped", 6, 4, 2), 4)
    assert "Episodes left: 4 of 6." in cli("report", tmp_path).out
    assert "Episodes left: 4 of 6." in (tmp_path / "report.html").read_text()
    sweep(tmp_path)
    assert state(tmp_path) == ("finished", 6, 0, 6)
    assert "Episodes left" not in (tmp_path / "report.html").read_text()


def test_a_sweep_is_running_while_it_holds_its_folder_and_killed_once_it_does_not(tmp_path):
    seen = []

    def look():
        seen.append(state(tmp_path / "live"))
        shutil.copytree(tmp_path / "live", tmp_path / "left")  # As a kill would leave it.

    sweep(tmp_path / "live", look)
    assert [*seen, state(tmp_path / "left")] == [("running", 6, 4, 2), ("killed", 6, 4, 2)]


def test_a_refused_key_leaves_it_failed(tmp_path):
    def refuse():
        raise ProviderError("key_refused", "No such key.")

    with pytest.raises(InputError):
        sweep(tmp_path, refuse)
    assert (state(tmp_path), load(tmp_path).stopped) == (("failed", 6, 4, 2), "The sweep failed: No such key.")


def test_sigterm_stops_a_sweep_as_ctrl_c_does(tmp_path):
    with pytest.raises(KeyboardInterrupt):
        sweep(tmp_path, lambda: os.kill(os.getpid(), signal.SIGTERM) or "wait")
    assert (state(tmp_path), signal.getsignal(signal.SIGTERM)) == (("interrupted", 6, 4, 2), signal.SIG_DFL)


def test_a_notebooks_stop_button_stops_a_sweep(tmp_path):
    async def cell():
        with pytest.raises(KeyboardInterrupt):
            sweep(tmp_path, lambda: os.kill(os.getpid(), signal.SIGINT) or "wait")

    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with closing(asyncio.new_event_loop()) as loop:
            loop.run_until_complete(cell())
    finally:
        signal.signal(signal.SIGINT, before)
    assert state(tmp_path) == ("interrupted", 6, 4, 2)


def test_mixed_versions_are_pointed_out(tmp_path):
    sweep(tmp_path)
    assert not load(tmp_path).notes
    with closing(sqlite3.connect(tmp_path / "runs.sqlite")) as database, database:
        database.execute("UPDATE episodes SET summary = json_set(summary, '$.version', '0.0.9') WHERE task < 2")
    assert "different versions of scrimmage: 2 by 0.0.9, 4 by " in load(tmp_path).notes[0]


def test_replies_from_the_cache_give_no_time(cli, openai_server):
    openai_server(lambda _: "done")
    Path("tasks.csv").write_text("input,expected\nWell?,done\n")
    Path("agents.py").write_text("from scrimmage import Agent\nagents = [Agent('a')]\n")
    command = ("compare", "tasks.csv", "--agents", "agents.py", "--teams", "single", "--model", "openai:gpt-4o")
    first, second = (cli(*command, "--cache", "--json", "--out", out).json for out in "ab")
    assert first["cells"][0]["median_seconds"] > 0
    assert second["cells"][0]["median_seconds"] is None
    assert "replies from the cache: single 1 of 1" in second["notes"][0]
