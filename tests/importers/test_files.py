import json
from pathlib import Path

import pytest

from benchmarks.coordination_mafia import measure
from scrimmage.harness.store import Store
from tests.support.logs import CHAT, write


@pytest.mark.parametrize(
    ("values", "count"),
    [([CHAT], 1), (CHAT, 1), ([{"messages": CHAT}], 1), ([CHAT, CHAT], 2), ([[{"messages": CHAT, "id": 7}] * 3], 3)],
)
def test_message_lists_are_read_in_every_wrapping(cli, values, count):
    done = cli("analyze", write("log.json", *values), "--json")
    assert [[(f["kind"], f["agent"]) for f in e["flags"]] for e in done.json["episodes"]] == [
        [("relay_loss", "boss")]
    ] * count
    assert done.out.isascii()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{}", "holds no conversation"),
        ('{"messages": []}\n{oops', "not JSON on line 2"),
        ('[{"role": 7}]', "role"),
        ('[\n {"role": "user"},\n oops\n]', "not JSON on line 3"),
        ("id,text\n1,Hello", "not JSON on line 1 of log.json (2 in all)"),
        ("[" * 100_000, "nested too deeply"),
        ('{"history": 3}', "history"),
    ],
    ids=range(7),
)
def test_bad_input_is_named(cli, text, message):
    Path("log.json").write_text(text)
    done = cli("analyze", "log.json", "--out", "kept")
    assert done.code == 2 and message in done.err and not Path("kept").exists()


def test_who_and_when_keeps_its_step_numbers(cli, data_folder):
    path = next((data_folder / "who-and-when/Hand-Crafted").iterdir())
    assert cli("analyze", path, "--out", "kept").code == 0
    with Store("kept") as store:
        events = store.events(store.summaries()[0].key)
    history = json.loads(path.read_text())["history"]
    assert [event.text for event in events[: len(history)]] == [step["content"] for step in history]


def test_tau_bench_runs_keep_their_rewards(cli, oracle_folder):
    runs = json.loads((oracle_folder / "airline-recorded.json").read_text())[:14]
    found = cli("analyze", write("runs.json", runs), "--json").json["episodes"]
    assert [(e["task"], e["score"]) for e in found] == [(run["task_id"], run["reward"]) for run in runs]
    assert [[flag["kind"] for flag in e["flags"]] for e in found[12:]] == [["simulator_fault"], ["repeated_step"]]


def test_mafia_games_have_days_sides_and_secret_nights(cli, data_folder):
    (game,) = cli("analyze", data_folder / "llmafia/games/0001", "--json").json["episodes"]
    assert (game["score"], len(game["timeline"]), len(game["milestones"])) == (0, 2, 4)
    assert {name for name, role in game["roles"].items() if role["side"] == "mafia"} == {"Angel", "Winter"}
    days, nights = (measure(data_folder / "llmafia/games/0001", with_nights) for with_nights in (False, True))
    assert (days["mafia allied"], nights["mafia allied"]) == (0, 1)
