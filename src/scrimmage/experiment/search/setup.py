"""From the settings of `scrimmage search` to a prepared experiment and the space of teams to look through."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from random import Random
from typing import Any

from scrimmage.agents.agent import Agent
from scrimmage.analysis.search.plan import SearchPlan, TeamSpace
from scrimmage.analysis.search.space import Config
from scrimmage.core.model import Model, Watcher
from scrimmage.experiment.experiment_file import with_file
from scrimmage.experiment.prepared import PreparedExperiment
from scrimmage.experiment.search.engine import check_amount
from scrimmage.experiment.settings import Experiment, listed
from scrimmage.experiment.team_models import agent_models
from scrimmage.experiment.team_specs import TeamSpec
from scrimmage.models.custom import with_policy
from scrimmage.models.policy import POLICY
from scrimmage.models.scripted import ScriptedModel
from scrimmage.util.errors import InputError
from scrimmage.util.text import named

_OUTPUT_SHARE = 0.1
"""Of the tokens in a usual episode."""
_CHARACTERS_A_TOKEN = 4
_log = logging.getLogger(__name__)


class SearchSetup:
    """`settings` are those of `compare`, with `models` and `budget`."""

    def __init__(self, settings: Mapping[str, Any]) -> None:
        given = with_file(dict(settings))
        self.budget = _budget(given.pop("budget", None), given.get("max_cost"))
        names = _model_names(given)
        if given.get("gate"):
            _log.warning("A search applies no gate. Afterwards, run compare on its winner.toml with --gate.")
        given = {name: value for name, value in given.items() if not name.startswith("gate")}
        # A search always drops beaten teams, by a rule of its own.
        self.prepared = prepared = PreparedExperiment(
            Experiment.of(given | {"max_cost": self.budget, "stop_early": False})
        )
        if len(prepared.levels) > 1:
            raise InputError(f"A search chooses at one level of distractors. Give --distractors {prepared.levels[-1]}.")
        self.models = _by_name([prepared.model, *map(prepared.code.model, names[1:])]) if names else {}
        self._specs = {spec.label: spec for spec in prepared.team_specs}
        for helper in {prepared.user_model, prepared.judge_model} - {*prepared.models, *self.models.values()}:
            if helper.name not in self.models:
                _log.warning("%s plays no part: --models names the agents' models.", helper.name)
                prepared.policy = replace(
                    prepared.policy, prices={k: v for k, v in prepared.policy.prices.items() if k != helper.name}
                )

    async def space(self) -> TeamSpace:
        prepared, experiment = self.prepared, self.prepared.experiment
        plan = SearchPlan(
            budget=self.budget,
            models=list(self.models),
            architectures={label: self._agents(spec) for label, spec in self._specs.items()},
            prices=await self._prices(),
            tasks=[task.id for task in Random(experiment.seed).sample(prepared.tasks, len(prepared.tasks))],
            trials=experiment.trials,
            distractors=prepared.levels[0],
        )
        if self.models and not any(map(plan.open_agents, plan.architectures)):
            raise InputError(
                "--models has no agent to choose for: every model is fixed by a variant, a team's function, "
                "--keep-models or another library. Free one, or leave out --models to search the teams alone."
            )
        return TeamSpace(plan, experiment.margin, experiment.max_task_cost, experiment.max_task_seconds)

    def spec(self, space: TeamSpace, config: Config) -> TeamSpec:
        team = space.candidate(config)
        agents = space.plan.open_agents(team.architecture)
        changes = {agent: {"model": self.models[team.models[agent]]} for agent in agents}
        return self._specs[team.architecture].with_agents(space.label(config), changes)

    def prompt_tokens(self) -> list[float]:
        """About how long each agent's instructions and tools are."""
        parts = (part for config in self.prepared.configs.values() for part in config.team.walk())
        texts = (
            [str(agent.instructions), *(f"{tool.description}{tool.parameters}" for tool in agent.tools)]
            for agent in parts
            if isinstance(agent, Agent)
        )
        return [sum(map(len, each)) / _CHARACTERS_A_TOKEN for each in texts]

    def _agents(self, spec: TeamSpec) -> dict[str, str | None]:
        """Built on a stand-in model, the agents that play on it are those whose model nobody has fixed."""
        prepared, stand_in = self.prepared, ScriptedModel([])
        if self.models and not spec.model:
            spec = replace(spec, model=stand_in)
        tasks = prepared.tasks if prepared.suite.lineup else prepared.tasks[:1]
        first, *others = (agent_models(prepared.build_config(spec, 0, task)) for task in tasks)
        shared = {agent: model for agent, model in first.items() if all(agent in each for each in others)}
        if self.models and (rest := sorted({agent for each in (first, *others) for agent in each} - shared.keys())):
            _log.warning("Not every task has %s, so in %s their model is not searched.", named(rest), spec.label)
        return {agent: None if model is stand_in else model.name for agent, model in shared.items()}

    async def _prices(self) -> dict[str, float]:
        prices, policy = {}, POLICY.set(self.prepared.policy)
        try:
            for model in map(with_policy, dict.fromkeys([*self.models.values(), *self.prepared.models])):
                if not await model.is_priced():
                    raise InputError(
                        f"The budget cannot be kept, as the price of {model.name} is unknown. "
                        f"Give it in dollars per million tokens: --price {model.name}=INPUT,OUTPUT"
                    )
                if price := await model.current_price(Watcher()):
                    prices[model.name] = (1 - _OUTPUT_SHARE) * price.input + _OUTPUT_SHARE * price.output
        finally:
            POLICY.reset(policy)
        return prices


def _budget(budget: Any, max_cost: Any) -> float:
    amounts = {name: value for name, value in (("--budget", budget), ("--max-cost", max_cost)) if value is not None}
    if not amounts:
        raise InputError("Say how many dollars the search may spend, as in --budget 5.")
    for name, amount in amounts.items():
        check_amount(name, amount)
    if budget is not None and (least := min(amounts.values())) < budget:
        _log.warning("--max-cost %g is below --budget %g, so the search keeps to that.", least, budget)
    return float(min(amounts.values()))


def _model_names(settings: dict[str, Any]) -> list[Any]:
    """Takes `models` out of the settings, and makes the first the default. `model` is left the user and the judge."""
    if "models" not in settings:
        return []
    if not (names := listed(settings.pop("models"))):
        raise InputError("--models names no model. Write it like --models openai:gpt-6.2-sol,ollama:qwen3")
    if options := settings.pop("model_settings", None):
        if settings.get("model"):
            settings["model"] = _with_settings(settings["model"], options)
        else:
            names = [_with_settings(name, options) for name in names]
    if helper := settings.get("model"):
        settings.setdefault("user_model", helper)
        settings.setdefault("judge_model", helper)
    settings["model"] = names[0]
    return names


def _with_settings(model: Any, options: Any) -> dict[str, Any]:
    if not isinstance(options, Mapping):
        raise InputError(f"model_settings cannot be {options!r:.60}. Give a table, by name.")
    return {**options, **(model if isinstance(model, Mapping) else {"name": model})}


def _by_name(models: Sequence[Model]) -> dict[str, Model]:
    names = [model.name for model in models]
    if twice := [name for name in names if names.count(name) > 1]:
        raise InputError(f"--models has two models named {twice[0]}. Give each once, under a name of its own.")
    return dict(zip(names, models, strict=True))
