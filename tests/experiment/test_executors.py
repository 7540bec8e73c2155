import asyncio
import json
import os
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import psutil
import pytest

from scrimmage import Agent, ScriptedModel, Suite, Task, compare
from scrimmage.harness.store import Store
from tests.support.players import counted, helpdesk_player
from tests.support.processes import assert_ends, wait_until

AGENTS = '''
import os
from scrimmage import Agent

def double(number: int):
    """Double a number."""
    print("A tool may print.")
    return f"{2 * number} from process {os.getpid()}"

agents = [Agent("doubler", tools=[double])]
'''
OWN = ("compare", "tasks.csv", "--agents", "agents.py", "--teams", "single", "--model", "openai:gpt-4o", "--json")
LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


class Doubling:
    """Answers with the tool's result, notes the process it came from, and can kill one part of the way through."""

    def __init__(self, kill_at=None):
        self.processes, self._kill_at = [], kill_at

    async def __call__(self, body):
        last = body["messages"][-1]
        if last["role"] == "user":
            await asyncio.sleep(0.05)
            return counted(body, None, ("double", {"number": int(last["content"])}))
        answer, *_, process = last["content"].split()
        self.processes.append(int(process))
        if len(self.processes) == self._kill_at:
            assert psutil.Process(int(process)) in psutil.Process().children(recursive=True)
            os.kill(int(process), signal.SIGKILL)
        return counted(body, answer)


@pytest.fixture
def local_run(cli, openai_server):
    Path("agents.py").write_text(AGENTS)
    Path("tasks.csv").write_text("input,expected\n" + "".join(f"{n},{2 * n + (n % 3 == 0)}\n" for n in range(60)))
    openai_server(Doubling())
    assert cli(*OWN, "--out", "local").json["cells"][0]["score"] == pytest.approx(2 / 3)
    return outcomes("local")


def outcomes(folder):
    with Store(folder) as store:
        return sorted((e.task, e.status, e.score, e.usage.model_calls) for e in store.summaries())


def test_worker_processes_give_the_local_results_though_one_is_killed(cli, openai_server, local_run):
    openai_server(player := Doubling(kill_at=20))
    assert cli(*OWN, "--out", "spread", "--workers", 2).code == 0
    assert outcomes("spread") == local_run
    assert len(set(player.processes)) >= 2
    assert not any(psutil.pid_exists(process) for process in player.processes)


def test_workers_end_with_a_killed_parent(cli, openai_server):
    server = openai_server(lambda _: asyncio.Event().wait())
    command = [sys.executable, "-m", "scrimmage", "compare", "--model", "openai:x", "--workers", "2"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as parent:
        wait_until(lambda: len(server.bodies) == 16)
        workers = psutil.Process(parent.pid).children()
        parent.kill()
    assert len(workers) == 2
    for worker in workers:
        assert_ends(worker)


def test_python_objects_reach_the_workers(tmp_path):
    tasks = [Task(n, str(n), expected=f"got {n}") for n in range(4)]
    model = ScriptedModel(lambda request: f"got {request.messages[0].text}")
    result = compare(tasks, agents=[Agent("a")], teams="single", model=model, workers=2, out=tmp_path, progress=False)
    assert (result.cells[0].score, model.requests) == (1, [])


def test_a_suite_object_is_judged_for_coordination_on_the_workers(tmp_path):
    suite = Suite("s", [Task(0, "go", expected="done")], [Agent("a"), Agent("b")])
    settings = {
        "teams": "sequential",
        "model": ScriptedModel(lambda _: "done"),
        "coordination": True,
        "progress": False,
    }
    (here,), (there,) = (compare(suite, workers=n, out=tmp_path / str(n), **settings).episodes for n in (None, 1))
    assert there.judge_usage.model_calls == here.judge_usage.model_calls > 0
    assert there.metrics == here.metrics


def test_a_dask_cluster_gives_the_local_results_though_a_worker_is_killed(
    cli, openai_server, local_run, tmp_path_factory
):
    elsewhere = tmp_path_factory.mktemp("cluster")
    file = elsewhere / "scheduler.json"
    with ExitStack() as processes:

        def start(*arguments):
            command = [sys.executable, "-m", "dask", *arguments, *LOOPBACK]
            environment = {name: value for name, value in os.environ.items() if not name.startswith("OPENAI")}
            process = subprocess.Popen(command, cwd=elsewhere, env=environment, stderr=subprocess.DEVNULL)
            processes.enter_context(process)
            processes.callback(process.kill)

        start("scheduler", "--port", "0", "--scheduler-file", str(file))
        wait_until(lambda: file.exists() and file.read_text().endswith("}"))
        address = json.loads(file.read_text())["address"]
        for _ in range(2):
            start("worker", address, "--no-nanny", "--nthreads", "1")
        from distributed import Client

        with Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
        openai_server(player := Doubling(kill_at=30))
        assert cli(*OWN, "--out", "spread", "--cluster", address).code == 0
        assert len(set(player.processes)) == 2
        assert outcomes("spread") == local_run

        openai_server(helpdesk_player)
        helpdesk = ("compare", "--model", "openai:gpt-4o", "--tasks", 3, "--distractors", 1, "--json")
        cli(*helpdesk, "--out", "here")
        cli(*helpdesk, "--out", "there", "--cluster", address)
        assert outcomes("there") == outcomes("here")


def test_a_missing_scheduler_is_explained(cli, openai_server, monkeypatch):
    monkeypatch.setattr("scrimmage.harness.executors.cluster.CONNECT_SECONDS", 0.2)
    openai_server([])
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        done = cli("compare", "--model", "openai:x", "--cluster", f"tcp://127.0.0.1:{unused.getsockname()[1]}")
    assert (done.code, "No Dask scheduler answers" in done.err) == (2, True)
