"""From the settings of `scrimmage improve` to a prepared experiment, its split, its texts and its writer."""

import logging
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from scrimmage.analysis.comparison import WINNER
from scrimmage.analysis.improvement import TextId
from scrimmage.experiment.experiment_file import with_file
from scrimmage.experiment.improve.split import TaskSplit
from scrimmage.experiment.improve.texts import texts_of
from scrimmage.experiment.improve.writer import Writer
from scrimmage.experiment.prepared import PreparedExperiment
from scrimmage.experiment.selection import select_tasks
from scrimmage.experiment.settings import Experiment
from scrimmage.experiment.team_specs import as_team
from scrimmage.harness.wording import brief
from scrimmage.util.errors import InputError
from scrimmage.util.text import named

MOST_EPISODES = 1_000_000
MOST_NAMED = 12
_log = logging.getLogger(__name__)


class ImproveSetup:
    """`settings` are those of `compare`, with `writer_model` and `max_episodes`."""

    def __init__(self, settings: Mapping[str, Any]) -> None:
        suite = settings.get("suite")
        is_folder = isinstance(suite, str | Path) and (Path(suite) / WINNER).is_file()
        given = with_file({**settings, "suite": Path(str(suite)) / WINNER if is_folder else suite})
        writer, episodes = given.pop("writer_model", None), given.pop("max_episodes", None)
        if given.get("gate") or given.get("stop_early"):
            _log.warning("improve applies no gate and does not stop early: it makes one comparison, in full.")
        given = {name: value for name, value in given.items() if not name.startswith(("gate", "stop_early"))}
        self.prepared = prepared = PreparedExperiment(Experiment.of(given))
        _check_one_team(prepared)
        experiment, self.spec = prepared.experiment, prepared.team_specs[0]
        self._team = as_team(prepared.configs[self.spec.label, prepared.levels[0]].team)
        self.texts = texts_of(self._team)
        if not self.texts:
            raise InputError(f"{self.spec.label} has no text to rewrite. Another library's agents keep their own.")
        if coded := [name for name, agent in self._team.agents.items() if callable(agent.instructions)]:
            _log.warning("The instructions of %s are a function, so they are not rewritten.", named(coded))
        self.split = TaskSplit.of(select_tasks(prepared.suite, experiment), experiment.seed, experiment.trials)
        self.max_episodes = _max_episodes(episodes, self.split)
        model = prepared.model if writer in (None, experiment.model) else prepared.code.model(writer)
        self.writer = Writer(model, prepared.policy)
        if all(each.name != model.name for each in prepared.models):  # A sweep refuses a price that it has no use for.
            prices = {name: price for name, price in prepared.policy.prices.items() if name != model.name}
            prepared.policy = replace(prepared.policy, prices=prices)

    def setting_of(self, target: TextId) -> str:
        """What the writer must know of the team to rewrite this text."""
        agents, name = self._team.agents, target.agents[0]
        tools = [tool for tool in agents[name].tools if not tool.routing]
        if target.tool:
            parameters = next(tool for tool in tools if tool.name == target.tool).parameters.get("properties", {})
            return f"Its arguments: {', '.join(parameters) or 'none'}.\n"
        others = [f"{other} ({brief(each.description)})" for other, each in agents.items() if other != name]
        lists = {
            "Its tools": [tool.name for tool in tools],
            "The other agents": [o.removesuffix(" ()") for o in others],
        }
        return "".join(f"{title}: {', '.join(items[:MOST_NAMED])}.\n" for title, items in lists.items() if items)


def _check_one_team(prepared: PreparedExperiment) -> None:
    suite, labels = prepared.suite, [spec.label for spec in prepared.team_specs]
    if suite.lineup or suite.games or suite.single:
        raise InputError(f"The agents of {suite.name} belong to its tasks, so there is no one team to rewrite.")
    if len(labels) > 1:
        raise InputError(f"improve rewrites one team, not {named(labels)}. Give --teams {labels[0]}, or a {WINNER}.")
    if len(prepared.levels) > 1:
        raise InputError(f"improve works at one level of distractors. Give --distractors {prepared.levels[-1]}.")


def _max_episodes(given: object, split: TaskSplit) -> int:
    if given is None:
        return split.usual_episodes
    if not (type(given) is int and 0 <= given <= MOST_EPISODES):
        raise InputError(f"--max-episodes cannot be {given!r}. Give a whole number up to {MOST_EPISODES:,}.")
    if given < split.least_episodes:
        raise InputError(
            f"--max-episodes {given} is too few to prove anything, as it covers the final comparison too. "
            f"Give at least {split.least_episodes}. These tasks call for about {split.usual_episodes:,}."
        )
    return given
