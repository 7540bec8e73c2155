import json
from pathlib import Path

import pytest

from scrimmage import Agent, ScriptedModel, Suite, Task, compare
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
    first_run(Suite("own", [Task(0, "Go.", expected="Done")], [Agent("a")]), judge(), tmp_path / "old")
    with pytest.raises(InputError, match="nothing to judge again"):
        rejudge(tmp_path / "old", judge_model=judge(), out=tmp_path / "new")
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
