"""Files as each released format version wrote them. They are never written again: a new version adds its own."""

import json
import shutil
import sqlite3
import tomllib
from contextlib import closing
from pathlib import Path

import pytest

from scrimmage import Agent, ScriptedModel, Task, compare, teams, tool
from scrimmage.events import ToolResult
from scrimmage.harness.store import Store

HERE = Path(__file__).parent
TASKS = [Task(1, "Where is order 17?", expected="shipped"), Task("b", "And 18?", expected="late")]
call = ScriptedModel.call


def order_status(order_id: str) -> str:
    """Look up an order."""
    return "shipped"


@tool(approval=True)
def refund(order_id: str) -> str:
    """Refund an order."""
    return f"Refunded {order_id}."


def clerk(request):
    last = request.messages[-1]
    if "order_status" not in request.tool_names:
        return call("transfer_to_shop")
    return last.text if last.text == "shipped" else call("order_status", order_id="17")


AGENTS, MODEL = [Agent("shop", "Orders", tools=[order_status])], ScriptedModel(clerk, price=(1, 2))


def sweep(folder, trials, teams="single,swarm", **settings):
    return compare(TASKS, agents=AGENTS, teams=teams, model=MODEL, trials=trials, out=folder, **settings)


def swarm(script):
    return teams.swarm([Agent("shop", "Orders", tools=[refund]), Agent("travel")], model=ScriptedModel(script))


def test_a_store_of_version_1_opens_and_resumes(cli, tmp_path):
    shutil.copy(HERE / "store-1.sqlite", tmp_path / "runs.sqlite")
    rows = [json.loads(line) for line in cli("export", tmp_path, "--events").out.splitlines()]
    assert [(row["team"], row["task"], row["score"], row["model_calls"]) for row in rows] == [
        ("single", 1, 1, 2),
        ("single", "b", 0, 2),
        ("swarm", 1, 1, 3),
        ("swarm", "b", 0, 3),
    ]
    assert {"Message", "ModelCall", "ToolResult", "Handoff", "RunEnded"} <= {e["type"] for e in rows[2]["events"]}
    assert len(cli("analyze", tmp_path, "--json").json["episodes"]) == 4
    assert [(cell.scored, cell.score) for cell in sweep(tmp_path, trials=2).cells] == [(4, 0.5)] * 2


def shows_handoffs(folder):
    with Store(folder) as store:
        events = [store.events(episode.key) for episode in store.summaries() if episode.key.team == "swarm"]
    return [any(e.routing and e.audience for e in log if isinstance(e, ToolResult)) for log in events]


@pytest.mark.parametrize("workers", [None, 2])
def test_a_swarm_of_version_1_goes_on_with_the_options_that_it_began_with(tmp_path, workers):
    shutil.copy(HERE / "store-1.sqlite", tmp_path / "runs.sqlite")
    sweep(tmp_path, trials=2, workers=workers)
    resumed = sweep(tmp_path, trials=3)
    assert shows_handoffs(tmp_path) == [True] * 6
    assert resumed.plan.setup["options of swarm"].startswith("handoff_messages=True")
    sweep(tmp_path / "new", trials=1)
    assert shows_handoffs(tmp_path / "new") == [False] * 2


def test_the_winner_of_a_store_of_version_1_has_the_options_that_were_measured(tmp_path):
    shutil.copy(HERE / "store-1.sqlite", tmp_path / "runs.sqlite")
    winner = tomllib.loads(sweep(tmp_path, trials=1, teams="swarm").winner.read_text())
    assert winner["variants"]["swarm"]["options"] == {"handoff_messages": True}


async def test_a_paused_chat_of_version_1_resumes_with_its_active_agent():
    chat = swarm([lambda request: request.messages[-1].text]).restore(HERE / "chat-1.json")
    assert [(approval.agent, approval.arguments) for approval in chat.approvals] == [("shop", {"order_id": "17"})]
    result = await chat.resume(True)
    assert (result.output, list(result.usage_by_agent)) == ("Refunded 17.", ["shop"])


def test_resuming_a_store_of_version_1_redoes_its_rule_checks(tmp_path):
    shutil.copy(HERE / "store-1.sqlite", tmp_path / "runs.sqlite")
    with closing(sqlite3.connect(tmp_path / "runs.sqlite")) as database, database:  # As a laxer check passed them.
        database.execute("UPDATE episodes SET score = 1, summary = json_set(summary, '$.score', 1.0)")
    resumed = sweep(tmp_path, trials=1)
    assert [cell.score for cell in resumed.cells] == [0.5, 0.5]
    assert resumed.plan.setup["scores changed by redoing the first release's rule checks"] == "2"
