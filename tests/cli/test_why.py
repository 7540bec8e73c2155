import json
import shlex
from collections import Counter

import pytest

from scrimmage import compare
from tests.support.players import RecordedTau2Runs

MODELS = """
from scrimmage import ScriptedModel

call = ScriptedModel.call


def team(misreports):
    def reply(request):
        last, tools = request.messages[-1], request.tool_names
        card = "C955" if any("C955" in message.text for message in request.messages) else "C853"
        asked = sum(message.role == "user" for message in request.messages)
        if "transfer_to_orders" in tools:
            desk = "cards" if asked == 2 else "orders"
            return last.text.partition(": ")[2] if last.role == "tool" else call(f"transfer_to_{desk}")
        if last.role != "tool":
            if "freeze_card" in tools:
                return call("freeze_card", card_id=card)
            return call("cancel_order" if "Now cancel" in last.text else "get_order", order_id="W157")
        return f"It was paid with {'C955' if misreports else 'C853'}." if "paid_with" in last.text else "Done."

    return ScriptedModel(reply, price=(1, 4))


careless, careful = team(True), team(False)
"""


@pytest.fixture
def run(cli, tmp_path):
    (tmp_path / "models.py").write_text(MODELS)
    flags = "--split linked --tasks 1 --teams supervisor --model models.py:careless --out run"
    assert cli("compare", "helpdesk", *flags.split()).code == 0


def test_it_names_who_misreported_and_how_to_go_on(cli, run):
    lines = cli("why", "run").out.splitlines()
    assert lines[0] == "1 of 1 scored episode failed."
    assert any("orders stated C955, which was in nothing it received. Then cards called" in line for line in lines)
    assert lines[-1] == "Next, rewrite what the team is told: scrimmage improve run/winner.toml"
    opening = next(line for line in lines if "Open:" in line).partition("scrimmage")[2]
    assert "8  orders: It was paid with C955." in cli(*shlex.split(opening)).out


def test_the_analysis_does_not_praise_the_wrong_call(cli, run):
    (episode,) = cli("analyze", "run", "--json").json["episodes"]
    assert [episode["roles"][name]["role"] for name in ("orders", "cards")] == ["detractor", "neutral"]


def test_replay_confirms_it_and_the_folder_keeps_the_finding(cli, run):
    def blamed(result):
        (episode,) = result.json["episodes"]
        return [episode[name] for name in ("team", "task", "trial", "agent", "step", "confirmed")]

    assert blamed(cli("why", "run", "--json")) == ["supervisor", 0, 0, "orders", 8, False]
    result = cli("why", "run", "--replay", "--model", "models.py:careful", "--json")
    assert (result.code, blamed(result)) == (0, ["supervisor", 0, 0, "orders", 8, True])
    assert "supervisor, task 0: lost by orders at step 8." in cli("why", "run").out
    # Both models are named "scripted", yet the other's reruns are not used again.
    result = cli("why", "run", "--replay", "--model", "models.py:careless", "--json")
    assert blamed(result) == ["supervisor", 0, 0, None, None, False]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--max-cost 1", "Add --replay"),
        ("--task 7", "No such episode has task '7'"),
        ("--replay --tools maybe", "Give live or recorded"),
        ("--replay --tools recorded --model models.py:careful", "is scored on an environment"),
    ],
)
def test_a_mistake_is_named(cli, run, flags, message):
    result = cli("why", "run", *flags.split())
    assert result.code == 2 and message in result.err


def test_every_recorded_tau_bench_failure_has_a_cause(cli, oracle_folder):
    found = cli("why", oracle_folder / "retail-recorded.json", "--json").json
    by_task = {each["task"]: (each["cause"], each["subject"]) for each in found["episodes"]}
    assert len(by_task) == sum(group["count"] for group in found["groups"]) == 39
    assert "unexplained" not in {group["cause"] for group in found["groups"]}
    assert by_task[0] == ("wrong_argument", "new_item_ids in exchange_delivered_order_items")
    assert by_task[2][0] == "missing_text"  # Its items are in another order than the gold action's, which is harmless.
    assert by_task[90] == ("wrong_tool", "modify_pending_order_items in place of cancel_pending_order")


def test_tau2_logs_get_their_gold_actions_from_the_suite(cli, oracle_folder):
    path = oracle_folder.with_name("tau2-bench") / "airline-recorded.json"
    groups = cli("why", path, "--suite", "tau2-airline", "--json").json["groups"]
    assert [(g["cause"], g["count"]) for g in groups] == [
        ("unexpected_call", 4),
        ("wrong_argument", 2),
        ("handed_to_human", 1),
    ]


def test_a_played_telecom_failure_counts_the_users_own_calls(cli, openai_server, oracle_folder):
    recorded = json.loads((oracle_folder.with_name("tau2-bench") / "telecom-recorded.json").read_bytes())
    player = RecordedTau2Runs([run for run in recorded if not run["reward"]], "telecom")
    openai_server(player)
    result = compare(player.suite, teams="single", model="openai:gpt-4o", out="out", progress=False, floor=False)
    found = Counter((each.diagnosis.cause, each.diagnosis.subject) for each in result.episodes)
    assert found.total() == 7 and "unexplained" not in {cause for cause, _ in found}
    assert found["wrong_tool", "enable_roaming in place of toggle_roaming"] == 1
    assert found["handed_to_human", "before toggle_roaming"] == 2
    assert found["missing_call", "transfer_to_human_agents"] == 1
