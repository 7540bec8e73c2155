import asyncio
import inspect

import pytest

from scrimmage import Agent, InputError, ScriptedModel, Suite, Task, acompare, compare, load, teams
from scrimmage.experiment.prepared import PreparedExperiment
from scrimmage.experiment.runner import Runner
from scrimmage.experiment.settings import Experiment
from scrimmage.experiment.team_specs import TeamSpec
from scrimmage.harness.record import Key
from scrimmage.models.policy import POLICY

TASKS = [Task(n, "Is it open?", expected="yes") for n in range(4)]


def saying(text):
    return ScriptedModel(lambda _: text, name=text, price=(1, 1))


@pytest.fixture
def settings(tmp_path, monkeypatch):
    monkeypatch.setattr("scrimmage.experiment.compare.write_report", lambda _: None)
    return {"agents": [Agent("shop")], "teams": "single", "model": saying("no"), "out": tmp_path, "progress": False}


@pytest.mark.parametrize("workers", [None, 1])
async def test_teams_are_added_as_the_run_goes_and_a_label_keeps_its_meaning(settings, workers):
    async def scores(answer):
        async with Runner(PreparedExperiment(Experiment(TASKS, **settings, workers=workers))) as runner:
            sweep = await runner.start(total=2, remaining=2)
            found = await sweep.results([Key("single", 0, 0, 0)])
            await runner.add_team(TeamSpec("later", teams.single, model=saying(answer)))
            return [summary.score for summary in found + await sweep.results([Key("later", 0, 0, 0)])]

    assert await scores("yes") == await scores("yes") == [0, 1]
    assert load(settings["out"]).plan.teams == ["single", "later"]
    with pytest.raises(InputError, match="the models of later"):
        await scores("maybe")


async def test_acompare_plays_on_the_callers_loop_and_load_reads_the_same(settings):
    loops, policy = set(), POLICY.get()

    async def scorer(episode):
        loops.add(asyncio.get_running_loop())
        return True

    found = await acompare(Suite("s", TASKS, scorers=[scorer]), **settings | {"model": saying("yes")})
    assert (loops, POLICY.get()) == ({asyncio.get_running_loop()}, policy)
    assert found.notes.pop().startswith("No winner.toml was written")
    assert (found.cells[0].score, load(found.folder)) == (1, found)
    with pytest.raises(InputError, match=r"no runs\.sqlite"):
        load(found.folder / "missing")


async def test_cancelling_acompare_keeps_what_has_ended(settings):
    async def environment(task):
        if task.id == 2 and not running.cancelling():
            running.cancel()
            await asyncio.Event().wait()

    suite, settings = Suite("s", TASKS, environment=environment), settings | {"concurrency": 1, "floor": False}
    running = asyncio.create_task(acompare(suite, **settings))
    with pytest.raises(asyncio.CancelledError):
        await running
    assert len(load(settings["out"]).episodes) == 2
    assert (len((await acompare(suite, **settings)).episodes), len(settings["model"].requests)) == (4, 4)


def test_a_comparison_reads_as_a_table_and_names_stay_text(settings):
    found = compare(TASKS, **settings | {"teams": {"<i>one</i>": "single"}, "max_cost": 1e-9})
    header, row = repr(found).splitlines()[:2]
    assert (header.split()[:3], row.split()[:3]) == (["team", "distractors", "score"], ["<i>one</i>", "0", "0%"])
    for shown in repr(found), found._repr_html_():
        assert "Episodes left: 3 of" in shown
    assert "<th>&lt;i&gt;one&lt;/i&gt;</th>" in found._repr_html_()
    assert "<i>" not in found._repr_html_()


@pytest.mark.parametrize("function", [compare, acompare])
def test_each_setting_is_a_described_keyword(function):
    parameters = inspect.signature(function).parameters
    assert parameters["trials"].annotation is int
    assert [name for name in parameters if f"\n    {name}: " not in function.__doc__] == []
