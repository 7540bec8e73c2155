import asyncio
import random
import resource
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from aiohttp import web

from scrimmage.harness.store import Store
from tests.support.players import helpdesk_player, helpdesk_task
from tests.support.processes import wait_until
from tests.support.server import cut_short, failure

pytestmark = pytest.mark.usefixtures("quick_retries")
COMPARE = ("compare", "--model", "openai:gpt-4o", "--json")
AGENTS = '''
from scrimmage import Agent

def total(order: str):
    """Add up an order."""
    return 12

agents = [Agent("shop", "Orders", "Be kind.", [total]), Agent("bank")]
'''


def scores(folder):
    with Store(folder) as store:
        return {episode.key: episode.score for episode in store.summaries()}


def start(*arguments, **options):
    command = [sys.executable, "-m", "scrimmage", *COMPARE, *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, **options)


def test_a_finished_sweep_is_not_played_again_and_can_be_extended(cli, openai_server):
    server = openai_server(helpdesk_player)
    first = cli(*COMPARE, "--tasks", 2, "--teams", "single")
    requests = len(server.bodies)
    assert cli(*COMPARE, "--tasks", 2, "--teams", "single").json == first.json
    assert len(server.bodies) == requests
    more = cli(*COMPARE, "--tasks", 3, "--teams", "single,swarm", "--trials", 2, "--distractors", "0,1").json
    assert (more["folder"], [cell["attempted"] for cell in more["cells"]]) == (first.json["folder"], [6] * 4)
    assert sum(cell["model_calls"] for cell in more["cells"]) == len(server.bodies)
    fewer = cli(*COMPARE, "--tasks", 2, "--teams", "single").json
    assert fewer["cells"] == first.json["cells"]
    assert "more episodes than these" in fewer["notes"][0]


def test_only_provider_errors_are_played_again(cli, openai_server):
    failing = {1}
    server = openai_server(lambda body: failure(500) if helpdesk_task(body).id in failing else helpdesk_player(body))
    assert cli(*COMPARE, "--tasks", 3, "--teams", "single").json["cells"][0]["errors"] == 1
    failing.clear()
    server.bodies.clear()
    cell = cli(*COMPARE, "--tasks", 3, "--teams", "single").json["cells"][0]
    assert (cell["attempted"], cell["errors"], {helpdesk_task(body).id for body in server.bodies}) == (3, 0, {1})


@pytest.mark.parametrize(
    ("file", "old", "new", "flags", "named"),
    [
        ("agents.py", "Be kind.", "Be rude.", (), "Changed: the instructions of shop."),
        ("agents.py", "Add up an", "Sum an", (), "Changed: the tool total of shop."),
        ("agents.py", "return 12", "return 13", (), "Changed: the tool total of shop."),
        ("agents.py", "[total]", "[]", (), "the tools of shop"),
        ("tasks.csv", "12", "13", (), "Changed: task 0."),
        ("tasks.csv", "", "", ("--model", "openai:gpt-4.1"), "the model (was openai:gpt-4o, now openai:gpt-4.1)"),
        ("tasks.csv", "", "", ("--seed", 1), "the seed (was 0, now 1)"),
        ("tasks.csv", "", "", ("--max-episode-calls", 5), "the limits"),
        ("agents.py", "return 12", "return 12  # Always.", (), None),
    ],
)
def test_changed_terms_are_refused_by_name(cli, openai_server, file, old, new, flags, named):
    openai_server(lambda _: "It is 12.")
    Path("agents.py").write_text(AGENTS)
    Path("tasks.csv").write_text("input,expected\nHow much?,12\n")
    command = (*COMPARE, "tasks.csv", "--agents", "agents.py", "--out", "out")
    assert cli(*command).code == 0
    before = scores("out")
    Path(file).write_text(Path(file).read_text().replace(old, new))
    again = cli(*command, *flags)
    assert (again.code, scores("out")) == (2 if named else 0, before)
    assert (named or "0 episodes are left") in again.err


def test_chaos_ends_with_exactly_the_scores_of_a_clean_run(cli, openai_server):
    flags = ("--tasks", 40, "--concurrency", 30)
    openai_server(helpdesk_player)
    clean = cli(*COMPARE, *flags, "--out", "clean").json
    draw = random.Random(7)
    faults = [
        lambda: failure(500),
        lambda: failure(429, headers={"Retry-After": "0"}),
        lambda: cut_short,
        lambda: web.Response(status=502, text="<html>"),
        lambda: {"choices": []},
    ]
    server = openai_server(lambda body: draw.choice(faults)() if draw.random() < 0.2 else helpdesk_player(body))
    kept = {}
    for _ in range(3):
        target = len(server.bodies) + 130
        with start(*flags, "--out", "chaos") as process:
            wait_until(lambda target=target: len(server.bodies) >= target)
            process.kill()
        assert scores("chaos").items() >= kept.items()
        kept = scores("chaos")
    assert 0 < len(kept) < 120
    assert cli(*COMPARE, *flags, "--out", "chaos").json["cells"][0]["input_tokens"] == clean["cells"][0]["input_tokens"]
    assert scores("chaos") == scores("clean")
    assert set(scores("clean").values()) == {0, 1}


def test_ctrl_c_keeps_what_is_finished_and_a_second_process_is_turned_away(cli, openai_server):

    server = openai_server(
        lambda body: asyncio.Event().wait() if helpdesk_task(body).id == 2 else helpdesk_player(body)
    )
    flags = ("--tasks", 4, "--teams", "single", "--concurrency", 1, "--out", "out")
    with start(*flags, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as process:
        wait_until(lambda: server.bodies and helpdesk_task(server.bodies[-1]).id == 2)
        second = cli(*COMPARE, *flags)
        process.send_signal(signal.SIGINT)
        told = process.stderr.read()
    assert (second.code, "Another sweep is writing" in second.err) == (2, True)
    assert (process.returncode, "same command resumes" in told, "Traceback" in told) == (130, True, False)
    assert len(scores("out")) == 2


def test_a_full_disk_stops_the_sweep_and_loses_nothing(cli, openai_server):
    openai_server(helpdesk_player)
    flags = ("--tasks", 20, "--out", "out")
    with start(*flags, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (400_000, 400_000))) as process:
        told = process.stderr.read()
    kept = scores("out")
    assert (process.returncode, "disk is full" in told, "Traceback" in told) == (1, True, False)
    assert 0 < len(kept) < 60
    assert cli(*COMPARE, *flags).code == 0
    assert len(scores("out")) == 60
    assert scores("out").items() >= kept.items()


def test_a_newer_format_or_a_damaged_file_is_refused_and_left_alone(cli, openai_server):
    openai_server(helpdesk_player)
    command = (*COMPARE, "--tasks", 1, "--out", "out")
    cli(*command)
    with closing(sqlite3.connect("out/runs.sqlite")) as database:
        database.execute("PRAGMA user_version = 99")
    for refused in (cli(*command), cli("report", "out")):
        assert (refused.code, "Upgrade scrimmage" in refused.err) == (2, True)
    Path("out/runs.sqlite").write_text("Not a database. " * 99)
    assert "damaged" in cli(*command).err
    assert Path("out/runs.sqlite").read_text() == "Not a database. " * 99
