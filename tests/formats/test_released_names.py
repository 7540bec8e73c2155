"""Programs as they were written against the release."""

import dataclasses

import pytest

from scrimmage import Agent, CodeAgent, ScriptedModel, Suite, Task, compare
from scrimmage.harness.referee import Referee
from tests.support.scripts import call, order_status

TASKS = [Task(1, ["Order 1?", "Thanks."], expected="ok")]
AGENTS = [Agent("shop", tools=[order_status])]


def played(suite, folder):
    model = ScriptedModel([call("order_status", order_id="1"), "ok", "ok"])
    return compare(suite, teams="single", model=model, out=folder, progress=False).episodes[0]


@pytest.mark.parametrize("base", [Agent, CodeAgent])
def test_replace_passes_on_the_keywords_of_a_subclass(base):
    class Regional(base):
        def __init__(self, name, *, region="north", **options):
            self.region = region
            super().__init__(name, **options)

    moved = Regional("shop", max_steps=3).replace(region="south", instructions="Be brief.")
    assert (type(moved), moved.region, moved.instructions, moved.max_steps) == (Regional, "south", "Be brief.", 3)
    assert moved.replace(name="desk").region == "south"
    with pytest.raises(TypeError, match="regoin"):
        moved.replace(regoin="east")


def test_a_suite_takes_a_referee(tmp_path):
    suite = Suite("s", TASKS, AGENTS, referee=lambda: Referee(max_steps=1))
    assert suite.referee is suite.stop_condition
    assert played(suite, tmp_path).reason == "step_limit"
    assert dataclasses.replace(suite, name="t").referee is suite.referee
    assert dataclasses.replace(suite, referee=None).stop_condition is None
    assert dataclasses.replace(suite, stop_condition=Referee).referee is Referee


def test_a_referee_of_ones_own_sees_each_step(tmp_path):
    steps = []

    class Counting:
        def after_call(self, result):
            steps.append(result.tool)

        def count_step(self):
            steps.append("reply")

    assert played(Suite("s", TASKS, AGENTS, referee=Counting), tmp_path).score == 1
    assert steps == ["reply", "order_status", "reply"]  # First comes the agent that does nothing.


def test_seated_can_be_called_and_overridden(tmp_path):
    asked = []

    class Own(Suite):
        def seated(self, team, task):
            asked.append(task.id)
            return super().seated(team, task)

    assert Suite("s", TASKS, AGENTS).seated(AGENTS[0], TASKS[0]) is AGENTS[0]
    assert played(Own("s", TASKS, AGENTS), tmp_path).score == 1
    assert set(asked) == {1}
