"""Files as each released format version wrote them. They are never written again: a new version adds its own."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from scrimmage import Agent, ScriptedModel, Task, compare, teams, tool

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


def sweep(folder, trials):
    agents, model = [Agent("shop", "Orders", tools=[order_status])], ScriptedModel(clerk, price=(1, 2))
    return compare(TASKS, agents=agents, teams="single,swarm", model=model, trials=trials, out=folder)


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
