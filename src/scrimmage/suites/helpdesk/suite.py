"""The helpdesk as a suite, scored by its final state alone."""

import copy

from scrimmage.core.limits import Limits
from scrimmage.harness.scoring.score import Episode, Score
from scrimmage.harness.scoring.state_diff import compare_state
from scrimmage.harness.stop_condition import StopCondition
from scrimmage.harness.suite import Suite
from scrimmage.harness.task import Task
from scrimmage.suites.helpdesk.desks import AGENTS, Records
from scrimmage.suites.helpdesk.linked import make_linked_tasks
from scrimmage.suites.helpdesk.tasks import make_tasks
from scrimmage.util.errors import InputError

SPLITS = {"test": make_tasks, "linked": make_linked_tasks}


def helpdesk(split: str = "test") -> Suite:
    if split not in SPLITS:
        raise InputError.unknown("helpdesk split", split, SPLITS)
    return Suite(
        name="helpdesk" if split == "test" else f"helpdesk ({split})",
        tasks=SPLITS[split](),
        agents=AGENTS,
        environment=_fresh_records,
        scorers=[_final_state],
        snapshot=lambda records: records,
        solution=lambda task: (task.data.solution, "Done."),
        limits=Limits(model_calls=60),
        temperature=0,
        stop_condition=StopCondition,
    )


async def _fresh_records(task: Task) -> Records:
    records: Records = copy.deepcopy(task.data.records)
    return records


async def _final_state(episode: Episode) -> Score:
    return compare_state(episode.task.data.expected, episode.state)
