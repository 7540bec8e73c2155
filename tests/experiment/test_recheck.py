import asyncio

import pytest
from msgspec.structs import replace

from scrimmage import Agent, Score, ScriptedModel, Suite, Task, compare
from scrimmage.core.errors import ProviderError
from scrimmage.experiment.recheck import redo_rule_checks
from scrimmage.harness.assessment import KEPT
from scrimmage.harness.reassessment import judge_again
from scrimmage.harness.record import Record
from scrimmage.harness.store import Store
from tests.support.judging import judge


@pytest.fixture(autouse=True)
def no_reports(monkeypatch):
    monkeypatch.setattr("scrimmage.experiment.compare.write_report", lambda comparison: None)


def look():
    """Look it up."""
    raise KeyError(1)


def suite(*expected, rubric="", **parts):
    tasks = [Task(n, f"Go {n}", expected=text, rubric=rubric) for n, text in enumerate(expected)]
    return Suite("own", tasks, [Agent("a", tools=[look])], **parts)


def play(played, folder, script):
    model = ScriptedModel(script, price=(1, 2))
    compare(played, teams="single", model=model, judge_model=judge(), out=folder, progress=False, concurrency=1)


def redo(folder, corrected):
    with Store(folder, write=True) as store:
        spent = store.spent(), [summary.spent for summary in store.summaries()]
        changed = [asyncio.run(redo_rule_checks(store, corrected, corrected.tasks)) for _ in range(2)]
        assert (store.spent(), [summary.spent for summary in store.summaries()]) == spent
        return changed, [(summary.score, summary.reason) for summary in store.summaries()]


def test_scores_change_once_in_place_and_an_outage_stays_unscored(tmp_path):
    crash = ScriptedModel.call("look")
    script = ["It is invalid.", "12.5", crash, "Sorry.", ProviderError("server_error", "Down.")]
    play(suite("contains: valid", "contains: 12.50", "Srory", "x"), tmp_path, script)
    assert redo(tmp_path, suite("valid", "12.50", "Sorry", "y")) == (
        [3, 0],
        [(0, "missing_text"), (1, ""), (1, ""), (None, "server_error")],
    )


def test_a_scorers_own_failure_stands_though_it_has_the_reason_of_a_rule(tmp_path):
    played = suite("", environment=lambda task: {"ok": 0}, scorers=[lambda e: Score(e.state["ok"], "missing_text")])
    play(played, tmp_path, ["Done."])
    assert redo(tmp_path, played) == ([0, 0], [(0, "missing_text")])


def test_findings_as_the_first_release_numbered_them_go_to_the_right_scorer(tmp_path):
    played = suite("Done", rubric="Is kind.", environment=lambda task: [0.5], scorers=[lambda e: e.state[0]])
    play(played, tmp_path, ["Done."])
    with Store(tmp_path) as store:
        (summary,) = store.summaries()
        events = store.events(summary.key)
    findings = {"scorer 0": [1.0, "missing_text", "", {}], "scorer 1": [0.25, "lambda", "", {}]}
    events = [replace(e, data=e.data | {"findings": findings}) if KEPT.matches(e) else e for e in events]
    assert asyncio.run(judge_again(played, played.tasks[0], Record(summary, events, {}), judge())).summary.score == 0.25
