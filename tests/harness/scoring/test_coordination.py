import json

import pytest

from scrimmage import Agent, Context, ScriptedModel, Suite, Task
from scrimmage.core.errors import ProviderError
from scrimmage.core.events import ToolResult
from scrimmage.harness.scoring.coordination import Milestone, coordination
from scrimmage.harness.scoring.milestones import reach
from tests.support.judging import babbler, judge, notes, own_calls, played
from tests.support.scripts import call


def lay(context: Context, brick: str, undone: bool = False):
    reach(context.turn, brick, undone=undone)


def suite(rule=None):
    agents = [Agent(name, instructions=name, tools=[lay]) for name in ("ann", "bob", "cy")]
    return Suite("wall", [Task(0, "Build it.", expected="Done")], agents, metrics=[coordination(rule)])


def builders(**steps):
    def reply(request):
        todo = steps.get(request.instructions, [])[len(own_calls(request)) :]
        return '{"done": false}' if request.prompt.output_schema else todo[0] if todo else "Done."

    return ScriptedModel(reply)


def verdict(communication, planning, *milestones):
    found = [dict(zip(("text", "agents", "event"), milestone, strict=False)) for milestone in milestones]
    return json.dumps({"reason": "Why.", "communication": communication, "planning": planning, "milestones": found})


async def test_the_papers_figures_overall_and_by_round():
    first = verdict(2, 3, ("Footing", ["ann", "Bob", "ann", "nobody"], 9999))
    second = verdict(4, 5, ("Footing", ["cy"]), ("Wall", ["ann"]), ("Roof", ["ann", "coordinator"]))
    rater = ScriptedModel([first, second])
    record = await played(suite(), "graph", builders(), rater)
    assert record.summary.metrics == pytest.approx(
        {"coordination": 3.5, "communication": 3, "planning": 4, "milestones": 3}
        | {"kpi": 4 / 9, "kpi_ann": 1, "kpi_bob": 1 / 3, "kpi_cy": 0}
        | {"coordination_round_1": 2.5, "coordination_round_2": 4.5}
    )
    assert notes(record, "coordination")[1] == {"round": 2, "communication": 4, "planning": 5, "reason": "Why."}
    footing = {"round": 1, "text": "Footing", "agents": ["ann", "bob"], "event": None, "undone": False}
    assert notes(record, "milestone")[0] == footing
    assert all(text in rater.requests[1].messages[0].text for text in ("Footing", "Build it.", "cy to ann, bob"))
    assert record.summary.judge_usage.model_calls == 2


async def test_an_agent_alone_has_no_communication_to_rate():
    metrics = (await played(suite(), "single", builders())).summary.metrics
    assert (metrics["planning"], metrics["communication"], metrics["coordination"]) == (4, None, None)
    assert (metrics["milestones"], metrics["kpi"]) == (0, None)


async def test_one_unreadable_round_leaves_the_totals_missing_and_the_score_standing():
    rater = ScriptedModel([verdict(2, 3, ("Footing", ["ann"])), "?", "?"])
    summary = (await played(suite(), "graph", builders(), rater)).summary
    assert (summary.score, summary.flags) == (1, ("judge_unreadable",))
    assert {name: value for name, value in summary.metrics.items() if value is not None} == {
        "coordination_round_1": 2.5
    }


async def test_a_judges_outage_does_not_cost_the_score():
    rater = ScriptedModel([ProviderError("server_error", "Down.")])
    summary = (await played(suite(), "graph", builders(), rater)).summary
    assert (summary.score, summary.status, summary.metrics, summary.flags) == (1, "ok", {}, ("judge_failed",))


async def test_milestones_of_tools_and_rules_need_no_judge_and_lost_ones_do_not_count():
    def rule(episode):
        first = next(index for index, event in enumerate(episode.events) if isinstance(event, ToolResult))
        return [Milestone("Begun", ["cy"], first)]

    model = builders(ann=[call("lay", brick="a"), call("lay", brick="b")], bob=[call("lay", brick="b", undone=True)])
    record = await played(suite(rule), "graph", model, babbler())
    kpis = [record.summary.metrics[name] for name in ("milestones", "kpi_ann", "kpi_bob", "kpi_cy", "planning")]
    assert kpis == [2, 0.5, 0, 0.5, None]
    assert [note.get("round") for note in notes(record, "milestone")] == [None, None, None, 1]


async def test_the_switch_adds_it_to_any_suite_and_takes_it_away():
    plain = [Task(0, ["One.", "Two."], expected="Done")]
    added = await played(plain, "single", builders(), judge(), agents=[Agent("ann")], coordination=True)
    assert [note["round"] for note in notes(added, "coordination")] == [1, 2]
    removed = await played(suite(), "graph", builders(), coordination=False)
    assert (removed.summary.metrics, removed.summary.judge_usage.model_calls) == ({}, 0)
