import json
from pathlib import Path

import pytest

from benchmarks.coordination_mafia import measure
from scrimmage.harness.store import Store
from tests.support.players import helpdesk_player
from tests.support.server import completion


def calling(name, tool):
    return {"role": "assistant", "name": name, "content": None, "tool_calls": [{"id": "1", "function": {"name": tool}}]}


CHAT = [
    {"role": "system", "content": "Be kind."},
    {"role": "user", "content": [{"type": "text", "text": "Refund W123 \x1b[2J \ud83d"}]},
    calling("boss", "transfer_to_shop"),
    {"role": "tool", "tool_call_id": "1", "content": "Transferred"},
    calling("shop", "refund"),
    {"role": "tool", "tool_call_id": "1", "content": "ok"},
    {"role": "assistant", "name": "shop", "content": "W123 is refunded: $45.20."},
    {"role": "assistant", "name": "boss", "content": "W123 is refunded: $54.20 \x9b."},
]


def write(name, *values):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text("\n".join(map(json.dumps, values)))
    return name


def test_a_sweep_is_analysed_and_its_report_counts_the_same_flags(cli, openai_server):
    openai_server(helpdesk_player)
    done = cli("compare", "--model", "openai:m", "--tasks", 8, "--teams", "single,swarm", "--out", "out", "--json").json
    found = cli("analyze", "out", "--json").json
    assert {"team", "distractors", "task", "trial", "timeline", "roles", "flags"} <= found["episodes"][0].keys()
    stopped = [episode for episode in found["episodes"] if episode["flags"]]
    assert stopped and stopped == [episode for episode in found["episodes"] if episode["score"] == 0]
    counts = {team["team"]: team["flags"]["early_stop"] for team in found["teams"]}
    assert counts == {cell["team"]: cell["flags"].get("early_stop", 0) for cell in done["cells"]}
    assert found["relations"][0]["correlation"]["mean"] == pytest.approx(done["relations"][0]["correlation"]["mean"])
    assert all(cell["metrics"] == {} for cell in done["cells"])
    assert "Does coordination go with success?" in Path("out/report.html").read_text()
    assert "early_stop: " in cli("analyze", "out", "--team", stopped[0]["team"], "--task", stopped[0]["task"]).out
    assert "Did you mean 'swarm'" in cli("analyze", "out", "--team", "swram").err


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


def test_imported_logs_can_be_kept_and_are_not_scored_rather_than_errors(cli):
    write("logs/MANIFEST.json", {"files": []})
    shown = cli("analyze", Path(write("logs/a.json", CHAT)).parent, "--out", "kept").out
    assert "wrote 54.20, which no one had said" in shown
    (cell,) = (report := cli("report", "kept", "--json").json)["cells"]
    assert (cell["errors"], cell["input_tokens"], cell["flags"]) == (0, None, {"relay_loss": 1})
    assert "not scored" in report["summary"] and "fault" not in str(report["notes"])
    assert "already holds" in cli("analyze", write("other.json", CHAT), "--out", "kept").err


def test_a_judge_adds_modes_and_blame_once_and_cannot_name_what_is_not_there(cli, openai_server):
    def judge(body):
        step = 999 if "Other" in str(body) else 7
        failure = {"reason": "Changed it.", "mode": "ignored_colleague", "step": step}
        return completion(json.dumps({"failures": [failure], "reason": "So.", "agent": "boss", "step": step}))

    server = openai_server(judge)
    chats = [
        {"messages": CHAT, "score": 0},
        {"messages": CHAT, "score": 1},
        [{"role": "assistant", "content": "Other"}],
    ]
    cli("analyze", write("log.json", *chats), "--out", "kept")
    done = cli("analyze", "kept", "--judge-model", "openai:j", "--json")
    assert (done.code, done.json["judge"]["asked"], done.json["judge"]["unanswered"]) == (1, 2, 1)
    judged = [[(f["kind"], f["event"]) for f in e["flags"] if f["source"] == "judge"] for e in done.json["episodes"]]
    assert judged == [[("ignored_colleague", 7), ("blame", 7)], [], []]
    asked = len(server.requests)
    again = cli("analyze", "kept", "--task", "log:1", "--judge-model", "openai:j")
    assert (again.code, len(server.requests)) == (0, asked) and "blame: So." in again.out


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{}", "holds no conversation"),
        ('{"messages": []}\n{oops', "not JSON on line 2"),
        ('[{"role": 7}]', "role"),
        ("[" * 100_000, "nested too deeply"),
        ('{"history": 3}', "history"),
    ],
    ids=range(5),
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
