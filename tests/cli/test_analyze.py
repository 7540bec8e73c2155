import json
from pathlib import Path

import pytest

from tests.support.logs import CHAT, write
from tests.support.players import helpdesk_player
from tests.support.server import completion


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
