from collections import Counter
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scrimmage import Agent, InputError, ScriptedModel, Suite, Task, compare
from scrimmage.core.errors import ProviderError
from scrimmage.experiment.forecast.sources import read_source
from scrimmage.experiment.selection import select_tasks
from scrimmage.experiment.settings import Experiment
from scrimmage.experiment.user_code import UserCode

TASKS = [
    Task(n, f"{n}", expected="ok", tags=["even" if n % 2 == 0 else "odd"], split="train" if n < 6 else "test")
    for n in range(10)
]


@pytest.fixture(autouse=True)
def no_reports(monkeypatch):
    monkeypatch.setattr("scrimmage.experiment.compare.write_report", lambda comparison: None)


def chosen(rows=TASKS, **settings):
    return [task.id for task in select_tasks(Suite("s", rows, [Agent("a")]), Experiment(**settings))]


def played(model, suite=TASKS, **settings):
    return compare(suite, agents=[Agent("a")], teams="single", model=model, progress=False, **settings)


def test_filters_combine_before_the_first_tasks_are_taken():
    assert chosen(split="Test.") == [6, 7, 8, 9]
    assert chosen(tag="odd", split="train", tasks=2) == [1, 3]
    assert chosen(tag=["odd,even"]) == list(range(10))
    assert sorted(chosen(tag="odd", sample=99)) == [1, 3, 5, 7, 9]


@given(st.integers(0, 10**6), st.integers(1, 9), st.permutations(TASKS))
def test_a_sample_grows_without_redrawing_whatever_the_order_of_rows(seed, size, shuffled):
    assert chosen(shuffled, seed=seed, sample=size + 1)[:size] == chosen(seed=seed, sample=size)


def test_every_task_is_as_likely_to_be_drawn():
    counts = Counter(task for seed in range(500) for task in chosen(seed=seed, sample=2))
    assert len(counts) == 10
    assert all(70 < count < 130 for count in counts.values())


@pytest.mark.parametrize(
    ("settings", "message"),
    [({"tag": "od"}, "odd"), ({"split": "dev"}, "train"), ({"tasks": 1, "sample": 1}, "Give one of them")],
)
def test_a_choice_that_cannot_be_met_is_refused(settings, message):
    with pytest.raises(InputError, match=message):
        chosen(**settings)


def test_a_larger_sample_resumes_the_smaller(tmp_path):
    model = ScriptedModel(lambda _: "ok")
    counts = [len(played(model, sample=size, out=tmp_path).episodes) for size in (3, 5)]
    assert (counts, len(model.requests)) == ([3, 5], 5)


def test_failed_in_takes_failures_and_not_outages(tmp_path):
    replies = {"2": "no", "5": "no", "7": ProviderError("server_error", "Down.")}
    played(ScriptedModel(lambda request: replies.get(request.messages[-1].text, "ok")), out=tmp_path)
    assert chosen(failed_in=tmp_path) == [2, 5]
    with pytest.raises(InputError, match="None of these tasks failed"):
        chosen(failed_in=tmp_path, split="test")


def test_the_flags_choose_from_a_task_file_and_replace_an_experiment_files_count(cli):
    Path("t.csv").write_text("input,expected,tags,split\na,…,x,train\nb,…,x,test\nc,…,y,test\nd,…,x,test\n")
    Path("e.toml").write_text('suite = "t.csv"\ntasks = 1\n')
    found = cli("audit", "e.toml", "--split", "test", "--tag", "x", "--sample", "3", "--json").json
    assert sorted(found["do_nothing_passes"]) == [1, 3]
    Path("e.toml").write_text("# Nothing yet.\n")
    assert "e.toml is empty" in cli("compare", "e.toml").err


def test_a_forbidden_tool_that_no_agent_has_is_named(tmp_path, caplog):
    played(ScriptedModel(["ok"]), [Task(0, "Go.", forbidden_calls=["cancle"])], out=tmp_path)
    assert "forbidden_calls names 'cancle'" in caplog.text


def test_a_forecast_draws_the_same_sample(tmp_path):
    played(ScriptedModel(lambda _: "ok"), out=tmp_path)
    source = read_source(tmp_path, Experiment(suite=TASKS, agents=[Agent("a")], sample=3), None, UserCode())
    assert {recording.task for recording in source.recordings} == set(chosen(sample=3))
