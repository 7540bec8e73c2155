"""What a suite may bring besides tasks: agents for each task, games, options and metrics."""

import pytest

from scrimmage import Agent, Score, ScriptedModel, Suite, Task, compare, teams
from scrimmage.core.events import Round
from scrimmage.harness.suite import Lineup
from scrimmage.util.errors import InputError
from tests.support.judging import notes, played

TASKS = [Task(0, "ab", expected="Done"), Task(1, "abc", expected="Done")]


def model():
    return ScriptedModel(lambda request: '{"done": false}' if request.prompt.output_schema else "Done.")


def lineup(task):
    return Lineup([Agent(name) for name in task.input], [("a", name, "knows") for name in task.input[1:]], rounds=3)


async def test_a_task_brings_its_agents_edges_and_rounds():
    suite = Suite("own", TASKS[1:], lineup=lineup)
    record = await played(suite, "graph", model())
    assert notes(record, "graph")[0]["edges"] == [["a", "b", "knows"], ["a", "c", "knows"]]
    assert sum(isinstance(event, Round) for event in record.events) == 3
    tree = await played(suite, "tree", model())
    assert notes(tree, "graph")[0]["edges"] == [["a", "b", "supervises"], ["a", "c", "supervises"]]


def test_each_task_has_its_own_lineup_and_metrics_reach_the_cells_and_the_report(tmp_path):
    suite = Suite(
        "own",
        TASKS,
        lineup=lineup,
        scorers=[lambda episode: Score(1.0, metrics={"from_scorer": 7})],
        metrics=[lambda episode: {"team_size": len(episode.agents), "undefined": float("nan")}],
    )
    result = compare(suite, teams="graph", model=model(), out=tmp_path, progress=False)
    means = {name: metric["mean"] for name, metric in result.to_json()["cells"][0]["metrics"].items()}
    assert means == {"from_scorer": 7, "team_size": 2.5, "undefined": None}
    assert "team_size" in (tmp_path / "report.html").read_text()


async def test_a_suite_with_games_takes_no_other_team():
    suite = Suite("own", TASKS, [Agent("a")], games={"relay": teams.sequential})
    assert (await played(suite, "relay", model())).summary.score == 1
    with pytest.raises(InputError, match=r"cannot be played by swarm.*relay"):
        await played(suite, "swarm", model())


async def test_options_reach_the_factory_in_their_types():
    def factory(word_count: int = 1):
        return Suite("own", [Task(0, "Go.", expected="Done" * word_count)], [Agent("a")])

    scores = [(await played(factory, "single", model(), options={"word-count": n})).summary.score for n in "12"]
    assert scores == [1, 0]
    with pytest.raises(InputError, match="word_count cannot be 'many'"):
        await played(factory, "single", model(), options={"word_count": "many"})
    with pytest.raises(InputError, match="Its options: word_count"):
        await played(factory, "single", model(), options={"size": "2"})
