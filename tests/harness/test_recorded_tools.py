"""`--tools recorded`, and judging against the recorded replies."""

import json
from pathlib import Path

import pytest

from scrimmage import Agent, InputError, ScriptedModel, Task, ToolCall, compare, tool
from scrimmage.core.errors import ToolError
from scrimmage.harness.recorded_tools import RecordedTools
from scrimmage.harness.recording import read_steps
from tests.support.logs import assistant, used, user, write

AGENTS = '''
from pathlib import Path
from scrimmage import Agent, ScriptedModel, ToolCall, tool

@tool(writes=True)
def cancel(order: str):
    """Cancel an order."""
    Path("ran").touch()

def reply(request):
    last = request.messages[-1]
    if last.role == "user":
        return ToolCall("", "cancel", '{"order": "A1"}')
    return last.text

model = ScriptedModel(reply)
agents = [Agent("shop", "Orders", "Help.", [cancel], model=model)]
'''


def get_order(order: str, full: bool = False): ...


def cancel(order: str, note: str = ""): ...


TOOLS = {"get_order": tool(get_order), "cancel": tool(cancel)}
STEPS = [
    {"tool": "get_order", "arguments": {"order": "17"}, "result": "pending"},
    {"tool": "get_order", "arguments": {"order": "9"}, "result": "Error: no such order", "failed": True},
    {"tool": "cancel", "arguments": {"order": "17", "note": "Too late"}, "free_text": ["note"], "result": "done"},
    {"tool": "get_order", "arguments": {"order": "17"}, "result": "cancelled"},
]
GET, CANCEL = ("get_order", {"order": "17"}), ("cancel", {"order": "17", "note": "Slow"})


@pytest.mark.parametrize(
    ("writing", "calls", "answers"),
    [
        ([], [GET, CANCEL, GET, GET], ["pending", "done", "cancelled", "cancelled"]),
        (["cancel"], [GET, GET, CANCEL, GET], ["pending", "pending", "done", "cancelled"]),
        (["cancel"], [CANCEL, GET], ["done", "cancelled"]),
        ([], [("get_order", {"order": 17, "full": False}), ("cancel", {"order": "17"})], ["pending", "done"]),
        ([], [("get_order", {"order": "9"})], ["no such order"]),
        ([], [("get_order", {"order": "17", "full": True}), ("cancel", {"order": "9"})], ["no result was"] * 2),
    ],
)
async def test_a_call_gets_the_result_that_was_recorded_for_it(writing, calls, answers):
    recorded, given = RecordedTools(read_steps(STEPS), writing), []
    for name, arguments in calls:
        try:
            given.append(await recorded.run(TOOLS[name], arguments, None))
        except ToolError as error:
            given.append(str(error)[:13])
    assert (given, recorded.unrecorded) == (answers, answers.count("no result was"))


@pytest.fixture
def tasks(cli):
    Path("agents.py").write_text(AGENTS)
    log = [[user(f"Cancel {n}"), *used("cancel", {"order": n}, f"{n} is off"), assistant("Done")] for n in ("A1", "B2")]
    assert cli("task", write("log.jsonl", *log), "--all", "--to", "tasks.jsonl").code == 0
    return "compare", "tasks.jsonl", "--agents", "agents.py", "--teams", "single", "--out", "run"


def test_no_tool_runs_and_a_call_without_a_recording_is_flagged_counted_and_scored(cli, tasks):
    done = cli(*tasks, "--tools", "recorded")
    rows = [json.loads(line) for line in cli("export", "run", "--events").out.splitlines()]
    assert [(row["score"], row["reason"]) for row in rows] == [(1, ""), (0, "missing_call")]
    assert ["unrecorded_call" in row["flags"] for row in rows] == [False, True]
    assert [event["text"] for event in rows[0]["events"] if event["type"] == "ToolResult"] == ["A1 is off"]
    assert "had no recording" in " ".join(done.out.split()) and not Path("ran").exists()


def test_whatever_plays_the_folder_again_runs_no_tool_either(cli, tasks):
    cli(*tasks, "--tools", "recorded")
    assert "--tools" in cli(*tasks).err
    assert cli("compare", "run/winner.toml", "--out", "again").code == 0
    assert cli("whatif", "run", "--task", "log:1", "--agents", "agents.py", "--mute", "shop", "--step", 3).code == 0
    assert cli("audit", "tasks.jsonl", "--agents", "agents.py", "--tools", "recorded", "--json").json["reasons"] == {}
    assert not Path("ran").exists()
    assert cli(*tasks[:-1], "live").code == 0 and Path("ran").exists()


def test_a_misspelt_setting_never_runs_tools(cli, tasks):
    done = cli(*tasks, "--tools", "recordd")
    assert done.code == 2 and "recorded" in done.err and not Path("ran").exists()


def played(tmp_path, agent, task, **settings):
    settings = {"teams": ["single"], "tools": "recorded", "progress": False, "out": tmp_path / "run"} | settings
    return compare([task], agents=[agent], **settings).cells[0]


@pytest.mark.parametrize(("order", "score"), [("17", 1), ("9", 0)])
def test_only_a_write_that_production_also_tried_in_vain_is_excused(tmp_path, order, score):
    model = ScriptedModel([ToolCall("", "cancel", json.dumps({"order": order})), "Too late"])
    task = Task(1, "Cancel", expected="late", recorded=[STEPS[2] | {"failed": True}])
    assert played(tmp_path, Agent("shop", tools=[tool(cancel, writes=True)], model=model), task).score == score


def test_code_gets_a_recorded_result_as_a_value(tmp_path):
    from scrimmage import CodeAgent

    model = ScriptedModel(['```python\nfinal_answer(get_order("17")["status"])\n```'])
    task = Task(1, "17?", expected="sent", recorded=[STEPS[0] | {"result": '{"status": "sent"}'}])
    assert played(tmp_path, CodeAgent("shop", tools=[get_order], model=model), task).score == 1


def test_handoffs_and_distractors_tools_work_as_ever(tmp_path):
    def reply(request):
        return ToolCall("", request.prompt.tools[0].name, "{}") if request.messages[-1].role == "user" else "Done"

    agent, task = Agent("shop", "Orders"), Task(1, "Hi", expected="Done")
    for team in ("single", "swarm"):
        cell = played(tmp_path / team, agent, task, model=ScriptedModel(reply), teams=[team], distractors=[1])
        assert cell.score == 1 and "unrecorded_call" not in cell.flags


def test_an_agent_that_runs_its_own_tools_is_refused(tmp_path):
    from scrimmage.toolkit import foreign_agent

    with pytest.raises(InputError, match="cannot keep"):
        played(tmp_path, Agent("a"), Task(1, "Hi", expected="x"), teams=[foreign_agent(lambda text: text, name="f")])


def preferring(words):
    def judge(request):
        evidence = json.loads(request.messages[0].text)
        return next((side for side in ("first", "second") if words in str(evidence[side])), "tie")

    return judge


@pytest.mark.parametrize(
    ("choose", "score", "failures"),
    [
        (preferring("ours"), 1, {}),
        (preferring("neither"), 1, {}),
        (preferring("theirs"), 0, {"worse_than_recorded": 1}),
        (lambda _: "first", 0.5, {"worse_in_one_order": 1}),
        (lambda _: "unsure", None, {}),
    ],
)
def test_a_task_with_no_other_check_is_judged_against_its_reply_in_both_orders(tmp_path, choose, score, failures):
    judge = ScriptedModel(lambda request: json.dumps({"reason": "So.", "better": choose(request)}))
    task = Task(1, "Hi", recorded=[{"user": "Hi"}, {"assistant": "theirs"}])
    cell = played(tmp_path, Agent("a", model=ScriptedModel(["ours"])), task, judge_model=judge)
    assert (cell.score, cell.failures) == (score, failures)


def test_a_malformed_recording_is_named():
    with pytest.raises(InputError, match=r"in recorded, .*one of user, assistant and tool"):
        Task(1, "Hi", recorded=[{"result": "x"}])
