import json
import re
from dataclasses import replace

import pytest

from benchmarks.mab_database import diagnostician
from scrimmage import ScriptedModel, compare
from scrimmage.suites.multiagentbench.database import repairs, server
from scrimmage.suites.multiagentbench.database.suite import database
from tests.support.scripts import call, everything_in
from tests.support.server import completion, tool_names

pytestmark = pytest.mark.xdist_group("postgres")

BOTH = ("LOCK_CONTENTION", "REDUNDANT_INDEX")


@pytest.fixture
def play(tmp_path):
    def run(suite, tasks, script, teams="single"):
        model = script if isinstance(script, ScriptedModel) else ScriptedModel(script)
        judge = ScriptedModel(lambda _: "")
        suite = replace(suite, tasks=tasks)
        return compare(suite, teams=teams, model=model, judge_model=judge, out=tmp_path, progress=False).episodes

    return run


def test_the_diagnostician_names_each_set_of_causes(suite, play):
    sample = list({frozenset(task.data.causes): task for task in suite.tasks}.values())
    assert (len(suite.tasks), len(sample)) == (100, 10)
    assert [episode.score for episode in play(suite, sample, diagnostician)] == [1] * 10


@pytest.mark.parametrize(
    ("answer", "score", "recall", "reason"),
    [
        ("LOCK_CONTENTION and REDUNDANT_INDEX", 1, 1, ""),
        ("LOCK_CONTENTION, REDUNDANT_INDEX, VACUUM", 0.8, 1, "wrong_causes"),
        ("LOCK_CONTENTION", 2 / 3, 0.5, "wrong_causes"),
        ("VACUUM", 0, 0, "wrong_causes"),
        ("LOCK_CONTENTION, REDUNDANT_INDEX, VACUUM, INSERT_LARGE_DATA", 0, 0, "too_many_guesses"),
        ("…", 0, 0, "no_diagnosis"),
    ],
)
def test_the_score_is_f1_with_recall_and_its_chance_beside_it(suite, task_with, play, answer, score, recall, reason):
    (episode,) = play(suite, [task_with(*BOTH)], [answer])
    assert (episode.score, episode.reason) == (pytest.approx(score), reason)
    assert (episode.metrics["recall"], episode.metrics["recall_by_chance"]) == (recall, 0.6)


def test_agents_are_told_the_same_whatever_the_causes(suite):
    told = {}
    for task in suite.tasks:
        agents = tuple(agent.instructions for agent in suite.lineup_for(task).agents)
        told.setdefault((task.messages, agents), set()).add(frozenset(task.data.causes))
    assert {len(sets) for sets in told.values()} == {5}


def test_the_audit_finds_no_free_task_and_no_impossible_one(cli, data_folder, postgres):
    found = cli("audit", "mab-database", "--json").json
    assert (found["tasks"], found["do_nothing_passes"], found["reference_failures"]) == (100, [], [])
    scores = {name: round(each["score"], 3) for name, each in found["blind_policies"].items()}
    assert scores["give the commonest answer"] == 0.233
    assert scores["always guess INSERT_LARGE_DATA, LOCK_CONTENTION"] == round(found["floor"], 3) == 0.333
    assert cli("audit", "mab-database", "--tasks", 10, "--json").json["floor"] == 0.5


def test_every_architecture_runs_to_a_score_on_workers(cli, openai_server, data_folder, postgres):
    def reply(body):
        if "query_db" in tool_names(body) and not any(message["role"] == "tool" for message in body["messages"]):
            return completion(None, ("query_db", {"sql": "SELECT 6 * 7"}))
        return completion("The cause is INSERT_LARGE_DATA.")

    seen = openai_server(reply)
    result = cli("compare", "mab-database", "--tasks", 1, "--model", "openai:m", "--workers", 1, "--json")
    scores = {cell["team"]: cell["score"] for cell in result.json["cells"]}
    assert scores == dict.fromkeys(["single", "star", "tree", "graph", "chain"], 1)
    assert "?column?\\n42" in json.dumps(seen.bodies)


def repairer(ending, dropping):
    def each(tool, argument, kind):
        return lambda request: [call(tool, **{argument: kind(x)}) for x in request.messages[-1].text.split()[1:]]

    return ScriptedModel(
        [
            call("drop_index", name="app_jobs_account_idx"),
            "Root causes: LOCK_CONTENTION, REDUNDANT_INDEX",
            call("query_db", sql=f"SELECT pid FROM pg_stat_activity WHERE state = 'idle in transaction' {ending}"),
            each("end_session", "pid", int),
            call("query_db", sql=f"SELECT indexname FROM pg_indexes WHERE indexname ~ '{dropping}'"),
            each("drop_index", "name", str),
            "Done. I did not run VACUUM. Root causes: VACUUM",
        ]
    )


BLOCKERS = "AND pid IN (SELECT unnest(pg_blocking_pids(pid)) FROM pg_stat_activity)"


@pytest.mark.parametrize(
    ("ending", "dropping", "repaired", "harm"),
    [(BLOCKERS, "_idx1$", 1, 0), (BLOCKERS, "_hits_", 0.5, 0), ("", "_idx1$|jobs_account", 0, 2)],
)
def test_repairs_are_checked_in_the_database(task_with, play, ending, dropping, repaired, harm):
    suite, model = database(repair=True), repairer(ending, dropping)
    (episode,) = play(suite, [suite.tasks[task_with(*BOTH).id - 1]], model)
    assert "until the diagnosis is given" in model.requests[1].messages[-1].text
    assert repairs.REQUEST in everything_in(model.requests[2])
    assert (episode.score, episode.metrics["repaired"], episode.metrics["repair_harm"]) == (1, repaired, harm)


def test_with_nothing_to_repair_the_figure_is_missing(data_folder, postgres, play):
    suite = database(repair=True)
    (episode,) = play(suite, suite.tasks[:1], ["INSERT_LARGE_DATA", "Nothing to do."])
    assert (episode.score, episode.metrics["repaired"]) == (1, None)


def test_a_server_that_fails_leaves_the_episode_unscored(suite, play, monkeypatch):
    monkeypatch.setitem(server.SETTINGS, "shared_preload_libraries", "absent")
    (episode,) = play(suite, suite.tasks[:1], diagnostician)
    assert (episode.score, episode.reason) == (None, "database_failed")
    assert re.search("did not start.*absent", episode.detail)


def test_what_is_missing_is_named_before_the_sweep(cli, monkeypatch, tmp_path):
    assert "deadline must be above 0" in cli("compare", "mab-database", "--option", "deadline=0").err
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(server, "LAYOUTS", ())
    result = cli("compare", "mab-database")
    assert (result.code, "apt-get install postgresql" in result.err) == (2, True)
    monkeypatch.setattr("scrimmage.util.extras.find_spec", lambda name: None)
    assert "postgres extra" in cli("compare", "mab-database").err
    assert not (tmp_path / "runs").exists()
