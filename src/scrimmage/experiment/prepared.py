"""An experiment made ready to play: its suite, tasks, models and teams."""

import copy
import logging
import pickle
import random
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Any, Self

from msgspec import structs

from scrimmage.agents.agent import Agent
from scrimmage.agents.member import Member
from scrimmage.analysis.coordination.episode import with_findings
from scrimmage.core.model import Model
from scrimmage.experiment.fairness import with_same_first
from scrimmage.experiment.selection import select_tasks
from scrimmage.experiment.settings import Experiment
from scrimmage.experiment.suite_choice import load_suite
from scrimmage.experiment.team_models import chosen_models, models_of, on_model
from scrimmage.experiment.team_specs import TeamSpec, find_team_specs, models_in, with_team_guards
from scrimmage.experiment.user_code import UserCode, is_reference
from scrimmage.harness.episode import EpisodeConfig, play
from scrimmage.harness.executors import Job, PlayJob, WorkerSetup
from scrimmage.harness.expectation import expectation_of
from scrimmage.harness.record import Key, Record
from scrimmage.harness.suite import Suite, tools_of
from scrimmage.harness.sweep import DEFAULT_CONCURRENCY
from scrimmage.harness.task import Task
from scrimmage.models.cache import ReplyCache
from scrimmage.models.policy import POLICY, CallPolicy
from scrimmage.models.prices import Price
from scrimmage.suites.catalog import SUITES
from scrimmage.suites.distractors.agents import with_distractors
from scrimmage.tracing.exporter import traced_in_a_worker
from scrimmage.util.errors import InputError
from scrimmage.util.paths import cache_folder

DEMO_TASKS = 9
"""How much of the helpdesk the embedded model plays unless told otherwise: a few minutes' worth."""


class PreparedExperiment:
    def __init__(self, experiment: Experiment, sources: dict[str, str] | None = None) -> None:
        self.experiment, self.code = experiment, UserCode(sources)
        self.suite = suite = load_suite(experiment, self.code)
        teams = experiment.teams if experiment.teams is not None else list(experiment.variants) or suite.teams
        self.team_specs = find_team_specs(teams, experiment.variants, self.code, suite)
        self.levels = experiment.levels
        ready_made = [spec.architecture for spec in self.team_specs if isinstance(spec.architecture, Member)]
        self.agents = suite.lineup_for(suite.tasks[0]).agents
        """The first task's, where each task brings its own."""
        self._check_agents(ready_made)

        named = experiment.model or default_model(self.agents, self.team_specs)
        self.model = self.code.model(named, **experiment.model_settings)
        self.user_model = self.code.model(experiment.user_model or self.model)
        self.judge_model = self.code.model(experiment.judge_model or self.model)
        self.policy = CallPolicy(
            {name: Price.of(price) for name, price in experiment.prices.items()},
            ReplyCache(cache_folder() / "replies.sqlite") if experiment.cache else None,
            experiment.retries,
        )
        self.configs: dict[tuple[str, int], EpisodeConfig] = {}
        for level in self.levels:
            self.configs |= {
                (spec.label, level): self.build_config(spec, level, suite.tasks[0]) for spec in self.team_specs
            }

        is_local = self.model.name == "local" and not all(_is_all_foreign(s.architecture) for s in self.team_specs)
        self.is_demo = suite.name == "helpdesk" and is_local and not (experiment.tasks or experiment.sample)
        self.tasks = select_tasks(suite, experiment)[: DEMO_TASKS if self.is_demo else None]
        self._check_forbidden_calls(ready_made)
        if experiment.stop_early:  # The stopping rule holds only if the order says nothing about the tasks.
            random.Random(experiment.seed).shuffle(self.tasks)
        self._tasks_by_id = {task.id: task for task in self.tasks}

    def with_tasks(self, tasks: Sequence[Task], **settings: Any) -> Self:
        """A copy for other tasks of the suite, to which teams are added apart. No `settings` may bear on a team."""
        other = copy.copy(self)
        other.experiment, other.tasks = replace(self.experiment, **settings), list(tasks)
        other.team_specs, other.configs = list(self.team_specs), dict(self.configs)
        other._tasks_by_id = {task.id: task for task in tasks}
        return other

    def add_team(self, spec: TeamSpec) -> None:
        """Does nothing for a label that is known."""
        if (spec.label, self.levels[0]) not in self.configs:
            self._build_configs(spec)
            self.team_specs.append(spec)

    def keep_first_release_options(self, labels: Collection[str]) -> None:
        """For the teams whose stored episodes version 0.1 played, so that a label never stands for two set-ups."""
        self.team_specs = [spec.as_first_released() if spec.label in labels else spec for spec in self.team_specs]
        for spec in (spec for spec in self.team_specs if spec.kept_options):
            self._build_configs(spec)

    def _build_configs(self, spec: TeamSpec) -> None:
        self.configs |= {(spec.label, n): self.build_config(spec, n, self.suite.tasks[0]) for n in self.levels}

    def episodes(self) -> Iterator[Key]:
        """Task by task, so that a sweep which is cut short is still paired."""
        for task in self.tasks:
            for trial in range(self.experiment.trials):
                for team, level in self.configs:
                    yield Key(team, level, task.id, trial)

    def includes(self, key: Key) -> bool:
        in_cell = (key.team, key.distractors) in self.configs
        return in_cell and key.task in self._tasks_by_id and key.trial < self.experiment.trials

    async def play(self, key: Key) -> Record:
        POLICY.set(self.policy)
        task = self.task(key)
        record = await play(self.suite, self.config(key), task, key)
        try:
            record.events.append(expectation_of(self.suite, task))
            return with_findings(record)
        except Exception:  # The episode has been paid for, and its score stands without its analysis.
            summary = structs.replace(record.summary, flags=(*record.summary.flags, "not_analysed"))
            return structs.replace(record, summary=summary)

    def task(self, key: Key) -> Task:
        return self._tasks_by_id[key.task]

    def config(self, key: Key) -> EpisodeConfig:
        if not self.suite.lineup:
            return self.configs[key.team, key.distractors]
        spec = next(spec for spec in self.team_specs if spec.label == key.team)
        return self.build_config(spec, key.distractors, self.task(key))

    def models_in_use(self, only: tuple[str, int] | None = None) -> dict[str, list[Model]]:
        """By what they play. `only` is one team's label and level."""
        foreign = {spec.label for spec in self.team_specs if _is_all_foreign(spec.architecture)}
        ours = (config for key, config in self.configs.items() if key[0] not in foreign and only in (None, key))
        models = {"model": [model for config in ours for model in models_of(config)]}
        if any(task.instruction for task in self.tasks):
            models["user model"] = [self.user_model]
        if self.suite.needs_judge(self.tasks):
            models["judge model"] = [self.judge_model]
        models |= {role: [model] for role, model in self.suite.models.items()}
        return {role: list(dict.fromkeys(found)) for role, found in models.items()}

    @property
    def models(self) -> list[Model]:
        return list(dict.fromkeys(model for group in self.models_in_use().values() for model in group))

    @property
    def concurrency(self) -> int:
        """A server with one slot gains nothing from episodes that queue for it, and loses its warm prompt."""
        slots = [model.concurrency for model in self.models_in_use()["model"] if model.concurrency]
        return self.experiment.concurrency or min(slots, default=DEFAULT_CONCURRENCY * (self.experiment.workers or 1))

    def for_workers(self) -> WorkerSetup:
        """What prepares the same experiment elsewhere, where the user's files may not be."""
        # A model in the user's code is made again there, as it may hold a client that cannot be pickled.
        given = {role: getattr(self.experiment, role) for role in ("model", "user_model", "judge_model")}
        made = {role: getattr(self, role) for role, name in given.items() if name and not is_reference(name)}
        experiment = replace(self.experiment, model_settings={}, **made)
        experiment = replace(experiment, tasks=None, sample=None, failed_in=None)  # That folder may not be there.
        if not isinstance(experiment.suite, str) or (experiment.suite not in SUITES and ":" not in experiment.suite):
            travels = isinstance(experiment.suite, Suite) or callable(experiment.suite)
            experiment = experiment if travels else replace(experiment, suite=self.suite.tasks)
        own = len(self.team_specs)

        @cache
        def added(label: str) -> bytes:
            return next((_pickled(spec) for spec in self.team_specs[own:] if spec.label == label), b"")

        kept = [spec.label for spec in self.team_specs if spec.kept_options]
        player = _pickled(partial(_player, experiment, self.code.sources, kept))
        return WorkerSetup(player, lambda key: Job(key, added(key.team)))

    def _check_agents(self, ready_made: list[Member]) -> None:
        if ready_made and self.levels != [0]:
            raise InputError(f"Distractors cannot join {ready_made[0].name}, which is built. Name a function instead.")
        if self.suite.single and self.levels != [0]:
            raise InputError(f"Distractors cannot join the sides of {self.suite.name}. Leave out --distractors.")
        if self.suite.games and self.levels != [0]:
            raise InputError(f"Distractors cannot join the game of {self.suite.name}. Leave out --distractors.")
        if not self.agents and len(ready_made) < len(self.team_specs):
            raise InputError(f"{self.suite.name} has no agents. Name a file that lists them: --agents FILE.py")
        names = {inner.name: None for member in (*self.agents, *ready_made) for inner in member.walk()}
        is_built_in = isinstance(self.experiment.suite, str) and self.experiment.suite in SUITES
        for task in () if is_built_in or self.suite.lineup else self.suite.tasks:
            if task.agent and task.agent not in names:
                raise InputError(f"Task {task.id!r}: {InputError.unknown('agent', task.agent, names)}")

    def _check_forbidden_calls(self, ready_made: list[Member]) -> None:
        """A misspelt name would make a check that cannot fail."""
        members = [*self.agents, *ready_made]
        if self.suite.lineup or any(inner.opaque for member in members for inner in member.walk()):
            return
        known = {item.name for item in tools_of([*members, *(config.team for config in self.configs.values())])}
        for name in sorted({call.name for task in self.tasks for call in task.forbidden} - known):
            logging.getLogger(__name__).warning("forbidden_calls names %r, but no agent has such a tool.", name)

    def build_config(self, spec: TeamSpec, level: int, task: Task) -> EpisodeConfig:
        experiment, suite = self.experiment, self.suite
        model = spec.model or self.model
        lineup = suite.lineup_for(task)
        agents = with_distractors(lineup.agents, level, experiment.seed, suite.hand_to_human)
        settings = {
            "temperature": suite.temperature if experiment.temperature is None else experiment.temperature,
            "user_temperature": experiment.temperature,
            "seed": experiment.seed or None,
        }
        replaces = bool(spec.model or experiment.model) and not experiment.keep_models
        given = [on_model(agent, model) for agent in agents] if replaces else agents
        team = with_same_first(lambda members: spec.build(replace(lineup, agents=members), model), given, lineup)
        team = with_team_guards(team, suite.team_guards)
        built = [spec.architecture] if isinstance(spec.architecture, Member) else []
        suite.playing_team(team, task)  # Refuses a team that the suite cannot take.
        return EpisodeConfig(
            team=team,
            model=model,
            replace_models=replaces,
            kept_models={*models_in(spec.changes), *chosen_models(team, [*given, *built], agents)} if replaces else (),
            user_model=self.user_model,
            judge_model=self.judge_model,
            limits=replace(
                suite.limits,
                model_calls=experiment.max_episode_calls or suite.limits.model_calls,
                tokens=experiment.max_episode_tokens or suite.limits.tokens,
                seconds=experiment.max_episode_seconds or suite.limits.seconds,
            ),
            settings={name: value for name, value in settings.items() if value is not None},
            last_turn=experiment.last_turn,
        )


def default_model(agents: Sequence[Member], specs: Sequence[TeamSpec]) -> Model | str:
    """Where none is named: the first that an agent or a built team has, or else a variant."""
    ready_made = [spec.architecture for spec in specs if isinstance(spec.architecture, Member)]
    own = (inner.model for member in (*agents, *ready_made) for inner in member.walk())
    of_agents = (model for spec in specs for _, model in models_in(spec.changes))
    return next(filter(None, (*own, *(spec.model for spec in specs), *of_agents)), "local")


def _is_all_foreign(team: object) -> bool:
    members = list(team.walk()) if isinstance(team, Member) else []
    return any(member.opaque for member in members) and not any(isinstance(member, Agent) for member in members)


def _pickled(value: object) -> bytes:
    import cloudpickle

    try:
        return bytes(cloudpickle.dumps(value))
    except Exception as error:
        raise InputError(f"The agents cannot be sent to workers ({error}). Name their file with agents=.") from None


def _player(experiment: Experiment, sources: dict[str, str], first_release_teams: list[str]) -> PlayJob:
    prepared = PreparedExperiment(experiment, sources)
    prepared.keep_first_release_options(first_release_teams)

    async def play_job(job: Job) -> Record:
        if job.team and not prepared.includes(job.key):
            prepared.add_team(pickle.loads(job.team))
        return await prepared.play(job.key)

    return traced_in_a_worker(play_job)
