import json
import shutil
from dataclasses import replace
from functools import partial
from pathlib import Path

import pytest

from scrimmage import Agent, ScriptedModel, Suite, Task, compare, tool
from scrimmage.core.errors import ProviderError
from scrimmage.experiment.rejudge import rejudge
from scrimmage.harness.scoring.coordination import Milestone, coordination
from scrimmage.harness.store import Store
from scrimmage.util.errors import InputError
from tests.support.judging import babbler, filled, judge
from tests.support.server import completion


@pytest.fixture(autouse=True)
def no_reports(monkeypatch):
    for module in ("compare", "rejudge"):
        monkeypatch.setattr(f"scrimmage.experiment.{module}.write_report", lambda comparison: None)


def own_suite(**changes):
    parts = {
        "environment": lambda task: {"share": 0.5},
        "scorers": [lambda episode: episode.state["share"]],
        "metrics": [coordination(lambda episode: [Milestone(str(episode.state["share"]), ["a"])])],
    }
    return Suite("own", [Task(0, "Go.", rubric="Is kind.")], [Agent("a")], **parts | changes)


def first_run(suite, judge_model, out):
    model = ScriptedModel(lambda _: "Done.")
    return compare(suite, teams="single", model=model, judge_model=judge_model, out=out, progress=False)


@pytest.mark.parametrize("first", [babbler, lambda: ScriptedModel(lambda _: ProviderError("server_error", "Down."))])
def test_another_judge_scores_stored_episodes_and_what_rules_found_stands(tmp_path, first):
    old, new = tmp_path / "old", tmp_path / "new"
    (before,) = first_run(own_suite(), first(), old).episodes
    (after,) = rejudge(old, judge_model=judge(), out=new, suite=own_suite()).episodes
    assert (before.score, after.score, after.status, "judge_unreadable" in after.flags) == (None, 0.5, "ok", False)
    assert (after.usage, after.judge_usage.model_calls) == (before.usage, 1)


def test_rules_are_not_run_again_and_the_original_is_kept(tmp_path):
    old, new = tmp_path / "old", tmp_path / "new"
    (before,) = first_run(own_suite(), judge(2), old).episodes
    second = judge(5, "second")
    for _ in range(2):  # The second time there is nothing left to do.
        result = rejudge(old, judge_model=second, out=new, suite=own_suite())
    (after,) = result.episodes
    assert [(e.metrics["planning"], e.metrics["kpi"], e.score) for e in (before, after)] == [(2, 1, 0.5), (5, 1, 0.5)]
    assert (after.usage, len(second.requests), result.plan.setup["judge model"]) == (before.usage, 2, "second")
    with Store(old) as original, Store(new) as copy:
        assert original.summaries() == [before]
        assert len(copy.events(after.key)) == len(original.events(before.key))
    again = rejudge(new, judge_model=judge(3), out=tmp_path / "third", suite=own_suite())
    assert again.episodes[0].metrics["planning"] == 3

    for settings, message in [
        ({"out": old}, "the folder itself"),
        ({"judge_model": judge(3, "third")}, "another judge's"),
        ({"suite": None}, "Name it with --suite"),
        ({"suite": own_suite(scorers=[])}, "Changed: the scorers"),
    ]:
        with pytest.raises(InputError, match=message):
            rejudge(old, **{"judge_model": second, "out": new, "suite": own_suite()} | settings)


def test_a_folder_that_no_judge_saw_is_refused(tmp_path):
    suite = Suite("own", [Task(0, "Go.")], [Agent("a")], scorers=[lambda episode: True])
    first_run(suite, judge(), tmp_path / "old")
    with pytest.raises(InputError, match="nothing to judge again"):
        rejudge(tmp_path / "old", judge_model=judge(), out=tmp_path / "new", suite=suite)
    assert not (tmp_path / "new").exists()


def test_the_command_on_a_task_file(cli, openai_server):
    def reply(body):
        schema = body.get("response_format", {}).get("json_schema", {}).get("schema")
        return completion(json.dumps(filled(schema)) if schema and body["model"] == "sharp" else "Hello.")

    openai_server(reply)
    Path("tasks.csv").write_text("input,rubric,expected\nHi,Is kind,Hello\nBye,Is kind,Farewell\n")
    Path("agents.py").write_text("from scrimmage import Agent\nagents = [Agent('a')]\n")
    flags = ("--agents", "agents.py", "--teams", "single", "--model", "openai:dull", "--coordination")
    (cell,) = cli("compare", "tasks.csv", *flags, "--out", "old", "--json").json["cells"]
    assert (cell["scored"], cell["errors"], cell["score"]) == (1, 1, 0)
    Path("agents.py").unlink()
    done = cli("rejudge", "old", "--judge-model", "openai:sharp", "--out", "new", "--json")
    (cell,) = done.json["cells"]
    assert (done.code, cell["scored"], cell["score"], cell["metrics"]["planning"]["mean"]) == (0, 2, 0.5, 4)
    assert "changed in 1 of the 2" in done.err


def cancel(order: int) -> str:
    """Cancel an order."""
    return "Cancelled."


def with_task(task, **parts):
    return Suite("own", [task], [Agent("a")], **parts)


def test_a_corrected_task_file_is_checked_again_with_no_model(cli):
    Path("tasks.csv").write_text("question,answer\nA?,Dnoe\nB?,Done\nC?,done\n")
    model = ScriptedModel(lambda _: "Done.", price=(1, 2))
    again = partial(compare, "tasks.csv", agents=[Agent("a")], teams="single", model=model, progress=False)
    before = again(out="old").episodes
    Path("tasks.csv").write_text("question,answer\nA?,Done\nB?,equals: Done\nC?,not-contains: sorry\n")
    done = cli("rejudge", "old", "--out", "new", "--json")
    assert (done.code, "changed in 2 of the 3" in done.err) == (0, True)
    after = again(out="new")  # The copy resumes under the corrected file.
    assert [[e.score for e in episodes] for episodes in (before, after.episodes)] == [[0, 1, 1], [1, 0, 1]]
    assert (after.episodes[1].detail, len(model.requests)) == ("Not met: equals: Done", 3)
    assert after.plan.do_nothing == {"0": 0, "1": 0, "2": 1}
    assert after.plan.blind["give the commonest answer"] == {"0": 1, "1": 1, "2": 1}
    Path("tasks.csv").write_text("question,answer\nA?,x\nB?,y\nC?,z\n")
    assert "other checks" in cli("rejudge", "old", "--out", "new").err


@pytest.mark.parametrize("change", [{"input": "Stop."}, {"rubric": "Is kind."}, {"data": {"user": 2}}])
def test_a_change_beyond_the_rule_checks_is_refused(tmp_path, change):
    task = Task(0, "Go.", expected="Done")
    first_run(with_task(task), judge(), tmp_path / "old")
    with pytest.raises(InputError, match="Changed: the input, rubric or data of task 0"):
        rejudge(tmp_path / "old", out=tmp_path / "new", suite=with_task(replace(task, **change)))


def test_an_episode_that_now_passes_the_rules_waits_for_a_judge(tmp_path):
    first_run(with_task(Task(0, "Go.", expected="Dnoe", rubric="Is kind.")), judge(), tmp_path / "old")
    suite = with_task(Task(0, "Go.", expected="Done", rubric="Is kind."))
    waiting = rejudge(tmp_path / "old", out=tmp_path / "new", suite=suite)
    assert (waiting.episodes[0].score, "Give --judge-model" in waiting.notes[1]) == (None, True)
    for folder in ("old", "new"):
        (judged,) = rejudge(tmp_path / folder, judge_model=judge(), out=tmp_path / f"{folder}2", suite=suite).episodes
        assert (judged.score, judged.judge_usage.model_calls) == (1, 1)
    (kept,) = rejudge(tmp_path / "new2", out=tmp_path / "kept", suite=suite).episodes
    assert (kept.score, kept.judge_usage.model_calls) == (1, 1)


@pytest.mark.parametrize(
    ("scorer", "score"),
    [
        (lambda episode: 0.5 * (episode.output == "Done."), 0.5),
        (lambda episode: episode.state == {}, None),
        (lambda episode: isinstance(episode.state, dict), None),
        (lambda episode: bool(episode.state), None),
    ],
)
def test_a_scorer_that_never_ran_reads_the_log_or_leaves_no_score(tmp_path, scorer, score):
    first_run(with_task(Task(0, "Go.", expected="Dnoe"), scorers=[scorer]), judge(), tmp_path / "old")
    suite = with_task(Task(0, "Go.", expected="Done"), scorers=[scorer])
    (after,) = rejudge(tmp_path / "old", out=tmp_path / "new", suite=suite).episodes
    assert (after.score, after.reason == "needs_playing") == (score, score is None)


def test_a_tool_that_is_marked_later_fails_the_episodes_that_used_it(tmp_path):
    def suite(writes):
        return Suite("own", [Task(0, "Go.", expected="Done")], [Agent("a", tools=[tool(writes=writes)(cancel)])])

    model = ScriptedModel([ScriptedModel.call("cancel", order=1), "Done."])
    compare(suite(False), teams="single", model=model, out=tmp_path / "0", progress=False)
    found = [rejudge(tmp_path / f"{n}", out=tmp_path / f"{n + 1}", suite=suite(n == 0)).episodes[0] for n in (0, 1)]
    assert [(episode.score, episode.reason) for episode in found] == [(0, "unexpected_write"), (1, "")]


def test_a_released_folder_takes_corrected_checks_but_no_other_input(tmp_path):
    (tmp_path / "old").mkdir()
    shutil.copy(Path(__file__).parents[1] / "formats/store-1.sqlite", tmp_path / "old/runs.sqlite")
    tasks = [Task(1, "Where is order 17?", expected="ship"), Task("b", "And 18?", expected="shipped")]
    again = partial(rejudge, tmp_path / "old", out=tmp_path / "new", agents=[Agent("shop")])
    with pytest.raises(InputError, match="of task 'b'"):
        again(suite=[tasks[0], replace(tasks[1], input="And 19?")])
    found = again(suite=tasks)
    assert [episode.score for episode in found.episodes] == [0, 1, 0, 1]
    assert "cannot tell how" in found.notes[1]
