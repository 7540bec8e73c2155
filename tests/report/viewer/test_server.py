import http.client
import json
import os
import shutil
import signal
import socket
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from urllib.parse import urlencode, urlsplit

import msgspec
import pytest

from scrimmage import Agent, ScriptedModel, Task, compare
from scrimmage.core.events import Message, Note, ToolResult
from scrimmage.core.messages import ToolCall
from scrimmage.harness.record import Record, Summary
from scrimmage.harness.store import Store
from scrimmage.report.viewer.lanes import in_lanes
from scrimmage.report.viewer.server import Viewer
from tests.support import viewing
from tests.support.scripts import call, shop, travel
from tests.support.viewing import says, uses


def fetch(url, path, host=None, **query):
    connection = http.client.HTTPConnection(urlsplit(url).netloc)
    connection.request("GET", f"{path}?{urlencode(query)}", headers={"Host": host} if host else {})
    response = connection.getresponse()
    body = response.read().decode()
    return response.status, json.loads(body) if "json" in response.headers["Content-Type"] else body


def save(folder, task, score=1.0, status="ok", **fields):
    summary = Summary(team="a/b", distractors=0, task=task, trial=0, status=status, score=score, **fields)
    with Store(folder, write=True) as store:
        store.save(Record(summary, [], {}))


@pytest.mark.parametrize(
    "team", ["single", "swarm", "supervisor", "supervisor-naive", "as-tools", "star", "group-chat"]
)
def test_every_call_is_shown_as_it_was_sent_or_said_to_be_lost(viewer, tmp_path, team):
    def answer(request):
        if request.messages[-1].role == "user" and request.tool_names and len(model.requests) % 4:
            name = request.tool_names[0]
            return call(name, **({"order_id": "17"} if name == "order_status" else {"task": "Find it."}))
        return f"Réponse {len(model.requests)}"

    model, judge = ScriptedModel(answer), ScriptedModel(['{"reason": "", "verdict": "pass"}'])
    user = ScriptedModel(["Order 17?", "", "And then?", "###STOP###"])
    planner = Agent("planner", "Plans", planning_interval=1)
    task = Task(0, instruction="Ask about order 17.", rubric="Polite")
    models = {"model": model, "user_model": user, "judge_model": judge}
    compare([task], agents=[shop, travel, planner], teams=team, **models, out=tmp_path, progress=False, floor=False)
    url, name = viewer(tmp_path), f"{team}/0/0/0"
    calls = [event for event in fetch(url, "/api/episode", id=name)[1]["events"] if event["type"] == "ModelCall"]
    shown = [fetch(url, "/api/call", id=name, event=each["index"])[1] for each in calls]
    sent = [
        [request.instructions, request.prompt.tools, request.messages] for request in model.requests + user.requests
    ]
    sent.append([judge.requests[0].instructions, [], judge.requests[0].messages])
    parts = [[each["instructions"], each["tools"], each["messages"]] for each in shown]
    assert sorted(map(msgspec.json.encode, parts)) == sorted(map(msgspec.json.encode, sent))


def test_who_heard_follows_teams_threads_and_hidden_results():
    said = [
        Message(sender="@user", audience=("team",), text="To all."),
        Message(sender="team/a", audience=("team/a/b#1",), text="A task.", is_task=True),
        Message(sender="team/a/b#1", audience=("team/a/b#1",), text="Alone."),
        Message(sender="team/b", audience=("team",), text="", calls=(ToolCall("1", "look", "{}"),)),
        ToolResult(sender="team/b", audience=("team/b",), call_id="1", tool="look", text="Secret."),
        Message(sender="team/b", audience=("team/quiet", "@user"), text="Done."),
    ]
    drawn = in_lanes(said)
    assert drawn["lanes"] == ["user", "a", "team/a/b", "team/b"]
    heard = [["a", "team/b", "quiet"], ["team/a/b"], [], [], [], ["user", "quiet"]]
    assert [event["heard"] for event in drawn["events"]] == heard


def test_any_task_id_can_be_opened_and_only_a_fault_is_an_error(viewer, tmp_path):
    save(tmp_path, -7)
    save(tmp_path, "007", 0.5)
    save(tmp_path, "a/b%20 #é?", 0.0)
    save(tmp_path, "9" * 30, None)
    save(tmp_path, "x", None, reason="suite_error")
    save(tmp_path, "y", None, "provider_error")
    url = viewer(tmp_path)
    episodes = fetch(url, "/api/sweep")[1]["episodes"]
    assert [each["outcome"] for each in episodes] == ["passed", "partial", "failed", "unscored", "error", "error"]
    for each in episodes:
        assert fetch(url, "/api/episode", id=each["id"])[1]["task"] == each["task"]
        assert fetch(url, "/api/coordination", id=each["id"])[0] == 200


def test_a_replaced_episode_is_a_new_revision(viewer, tmp_path):
    save(tmp_path, 0, 0.0)
    url = viewer(tmp_path)
    revision = fetch(url, "/api/sweep")[1]["revision"]
    assert fetch(url, "/api/sweep", revision=revision) == (200, None)
    save(tmp_path, 0, 1.0)
    assert fetch(url, "/api/sweep", revision=revision)[1]["episodes"][0]["score"] == 1


@pytest.mark.parametrize(
    ("typed", "tasks"),
    [
        ("REFUND", "01"),
        ("refun café", "0"),
        ("cafe", "0"),
        ('"refund was"', "1"),
        ("“was refund”", ""),
        ('"refun"', ""),
        ('"sent thanks"', ""),
        ("#W12-3", "0"),
        ("cancel_order", "2"),
        ("مرحبا", "2"),
        ("second", "2"),
        ("注文", "1"),
        ("文注", ""),
        ("policy", ""),
        ("exchange", ""),
        ("refund OR cancel", ""),
        ('refund* ) ^ : "', "01"),
        ("\0refund", "01"),
        ("???", ""),
    ],
)
def test_what_is_typed_is_found_as_words_and_is_never_syntax(viewer, tmp_path, typed, tasks):
    instructions = Message(sender="@system", audience=("team",), text="The policy.")
    expected = Note(sender="@system", kind="expected", data={"agent": "a", "calls": ["exchange"]})
    logs = [
        [instructions, expected, says("a", "Refund #W12-3 for the Café.")],
        [says("a", "ご注文の refund was sent"), says("b", "Thanks")],
        uses("a", "cancel_order", json.dumps({"why": "مرحبا \ud83d"}), json.dumps(["first\nsecond"])),
    ]
    for task, log in enumerate(logs):
        viewing.save(tmp_path, log, task=task)
    url = viewer(tmp_path)
    ids = searched(url, search=typed)["ids"]
    assert ids == [f"team/0/{task}/0" for task in tasks]
    assert all(fetch(url, "/api/hits", id=each, search=typed)[1][0]["excerpt"][1] for each in ids)


def searched(url, **query):
    while (found := fetch(url, "/api/search", **query)[1])["unread"]:
        pass
    return found


def test_the_index_says_how_far_it_has_read_and_follows_the_folder(viewer, tmp_path, monkeypatch):
    monkeypatch.setattr("scrimmage.report.viewer.search_index.SECONDS_A_REQUEST", 0)
    for task in range(3):
        viewing.save(tmp_path, [says("a", "Old words.")], task=task)
    with closing(sqlite3.connect(tmp_path / "runs.sqlite")) as db, db:
        db.execute("UPDATE logs SET events = x'00' WHERE episode = 3")
    url = viewer(tmp_path)
    first = fetch(url, "/api/search", search="old")[1]
    assert (first["ids"], first["read"], first["unread"]) == (["team/0/0/0"], 1, 2)
    assert searched(url, search="old")["damaged"] == 1
    viewing.save(tmp_path, [says("a", "New words.")], task=0, seconds=1)
    assert [searched(url, search=word)["ids"] for word in ("old", "new")] == [["team/0/1/0"], ["team/0/0/0"]]
    assert "up to 32 words" in fetch(url, "/api/search", search="a " * 33)[1]


def test_a_released_folder_that_cannot_be_written_is_searched_and_left_alone(viewer, tmp_path, monkeypatch):
    shutil.copy(Path(__file__).parents[2] / "formats/store-1.sqlite", tmp_path / "runs.sqlite")
    before = (tmp_path / "runs.sqlite").read_bytes()
    may = os.access  # The tests may run as root, whom no mode stops.
    monkeypatch.setattr(os, "access", lambda path, mode, **more: path != tmp_path and may(path, mode, **more))
    url = viewer(tmp_path)
    found = searched(url, search="18", tool="order_status", cause="missing_text")
    assert sorted(found["ids"]) == ["single/0/b/0", "swarm/0/b/0"]
    episode = fetch(url, "/api/episode", id="single/0/b/0")[1]
    first = next(event["index"] for event in episode["events"] if event["type"] == "ModelCall")
    shown = fetch(url, "/api/call", id="single/0/b/0", event=first)[1]
    assert (shown["answer"]["calls"][0]["name"], shown["is_answer_exact"]) == ("order_status", False)
    assert [(file.name, file.read_bytes()) for file in tmp_path.iterdir()] == [("runs.sqlite", before)]


def test_it_answers_only_its_own_names_and_pages(viewer, tmp_path):
    save(tmp_path, 0)
    url = viewer(tmp_path)
    for host, status in [("localhost:9000", 200), ("example.test", 403), ("127.0.0.1.example.test", 403)]:
        assert [fetch(url, path, host)[0] for path in ("/", "/api/sweep")] == [status, status]
    for path in ("/runs.sqlite", "/../api.py", "/api/episode"):
        assert fetch(url, path)[0] == 404
    assert fetch(url, "/api/call", id="a%2Fb/0/0/0", event="-1") == (404, "This episode has no such model call.")


def test_a_busy_default_port_is_passed_over_and_a_chosen_one_is_refused(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("SCRIMMAGE_CACHE", str(tmp_path / "cache"))
    assert "no runs.sqlite" in cli("view", tmp_path).err
    save(tmp_path, 0)
    with socket.create_server(("127.0.0.1", 0)) as busy:
        port = busy.getsockname()[1]
        monkeypatch.setattr("scrimmage.report.viewer.server.DEFAULT_PORT", port)
        with (other := Viewer(tmp_path)).socket:
            assert other.socket.getsockname()[0] == "127.0.0.1" and f":{port}/" not in other.url
        done = cli("view", tmp_path, "--port", port)
    assert done.code == 2 and "another --port" in done.err


def test_the_command_prints_its_address_and_stops_on_ctrl_c(tmp_path):
    save(tmp_path, 0)
    command = [sys.executable, "-m", "scrimmage", "view", tmp_path, "--port", "0"]
    # A shell's background job hands down a SIGINT that is ignored.
    heed = {"preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **heed) as process:
        try:
            assert fetch(process.stdout.readline().strip(), "/api/sweep")[1]["name"] == tmp_path.name
        finally:
            process.send_signal(signal.SIGINT)
    assert process.returncode == 0
