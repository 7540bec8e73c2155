"""Playing recordings through the real architectures, and counting."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from scrimmage.agents.agent import Agent
from scrimmage.agents.chat.chat import Chat, RunError
from scrimmage.agents.instructions import fixed_text
from scrimmage.agents.member import Member
from scrimmage.analysis.stats.intervals import Interval, mean_interval
from scrimmage.core.conversation import Context, Conversation
from scrimmage.core.limits import Limits
from scrimmage.core.model import Model, Watcher
from scrimmage.core.tools.tool import Tool
from scrimmage.core.usage import Usage, total
from scrimmage.experiment.forecast.model import ForecastModel, Unplayable
from scrimmage.experiment.forecast.recordings import Recording
from scrimmage.experiment.forecast.sources import Source, read_source
from scrimmage.experiment.forecast.tokens import CHARACTERS_PER_TOKEN, ENCODING, TokenCounter
from scrimmage.experiment.settings import Experiment
from scrimmage.experiment.team_specs import TeamSpec, find_team_specs
from scrimmage.experiment.user_code import UserCode
from scrimmage.harness.suite import Lineup
from scrimmage.harness.task import TaskId
from scrimmage.models.custom import with_policy
from scrimmage.models.prices import Price
from scrimmage.models.registry import get_model
from scrimmage.suites.distractors.agents import with_distractors
from scrimmage.util.errors import InputError

DEFAULT_TEAMS = ("single", "swarm", "supervisor")
CALLS_PER_STEP = 10

ASSUMPTIONS = (
    "Every team makes the recorded tool calls and gives the recorded answers, so nothing here is a score.",
    "Routing is perfect: one call reaches the right agent, and an answer is forwarded or repeated word for word.",
    "Tool schemas are counted as JSON, no input is cached, and the simulated user is left out.",
)


@dataclass(frozen=True, kw_only=True)
class ForecastCell:
    """Totals over all the conversations."""

    team: str
    distractors: int
    conversations: int
    model_calls: int
    input_tokens: int | None
    output_tokens: int | None
    cost: float | None
    tokens_per_conversation: Interval
    lower_bound: bool
    """Its workers would have had to look things up again, which no recording holds."""


@dataclass(frozen=True)
class Forecast:
    cells: list[ForecastCell]
    source: str
    estimated: bool
    """There was no tokenizer vocabulary."""
    assumptions: list[str]

    def to_json(self) -> dict[str, Any]:
        cells = [vars(c) | {"tokens_per_conversation": c.tokens_per_conversation._asdict()} for c in self.cells]
        return vars(self) | {"cells": cells}


async def forecast(path: Path, experiment: Experiment, from_team: str | None = None) -> Forecast:
    code = UserCode()
    source = read_source(path, experiment, from_team, code)
    teams = experiment.teams if experiment.teams is not None else list(experiment.variants) or DEFAULT_TEAMS
    team_specs = find_team_specs(teams, experiment.variants, code, source.suite)
    lineups = {level: _lineup(source, level, experiment.seed) for level in experiment.levels}
    counter, given = TokenCounter(), experiment.model or _only(experiment) or _priceable(source.model)
    named = code.model(given) if given else None
    prices = {spec.label: await _price(spec.model or named, experiment) for spec in team_specs}
    cells = [
        await _cell(spec, level, agents, source.recordings, counter, prices[spec.label])
        for level, agents in lineups.items()
        for spec in team_specs
    ]
    notes = [*ASSUMPTIONS, _counting(counter)]
    if varying := [a.name for a in source.agents if isinstance(a, Agent) and callable(a.instructions)]:
        notes.append(f"Too low by the instructions that a function makes, which are left out: {', '.join(varying)}.")
    if None in prices.values():
        notes.append("A cost needs a price: name a model, as in --model openai:gpt-6.2-sol, or give one with --price.")
    elif named:
        notes.append(f"Costs are at the price of {named.name}.")
    if bounded := dict.fromkeys(cell.team for cell in cells if cell.lower_bound):
        notes.append(f"A lower bound, as workers forget their lookups and would repeat them: {', '.join(bounded)}.")
    return Forecast(cells, source.description, counter.is_estimate, notes)


async def _cell(
    spec: TeamSpec,
    level: int,
    agents: list[Agent],
    recordings: Sequence[Recording],
    counter: TokenCounter,
    price: Price | None,
) -> ForecastCell:
    if isinstance(spec.architecture, Member):
        raise InputError(f"{spec.label} is built, so its tools would really run. Name a function that builds it.")
    by_name = {agent.name: agent for agent in agents}
    team = spec.build(Lineup(agents), ForecastModel(by_name, counter, price))
    by_task: dict[TaskId, list[Usage]] = {}
    forgot = False
    for recording in recordings:
        model = ForecastModel(by_name, counter, price)
        try:
            by_task.setdefault(recording.task, []).append(await _play(team, recording, model))
        except (Unplayable, RunError):
            raise InputError(
                f"{spec.label} cannot be forecast: it asks its agents for more than a recording holds. "
                "Measure it with compare."
            ) from None
        forgot |= model.forgot
        await asyncio.sleep(0)  # Nothing else here waits, and Ctrl-C needs the loop to have a turn.
    usage = total(used for trials in by_task.values() for used in trials)
    return ForecastCell(
        team=spec.label,
        distractors=level,
        conversations=len(recordings),
        model_calls=usage.model_calls,
        input_tokens=usage.input_tokens,
        output_tokens=usage.output_tokens,
        cost=usage.cost,
        tokens_per_conversation=mean_interval([[used.tokens or 0 for used in trials] for trials in by_task.values()]),
        lower_bound=forgot,
    )


async def _play(team: Member, recording: Recording, model: ForecastModel) -> Usage:
    async with Chat(team, Conversation(state=model, model=model, replace_models=True)) as chat:
        for turn in recording.turns:
            model.begin(turn)
            try:
                await chat.send(turn.message, limits=Limits(model_calls=CALLS_PER_STEP * len(turn.steps)))
            except RunError as error:
                if error.result.status != "ok":
                    raise
        return chat.usage


def _lineup(source: Source, level: int, seed: int) -> list[Agent]:
    """The agents among their distractors, with tools that run nothing and return what was recorded."""
    doubles: dict[int, Callable[..., Any]] = {}

    def double(tool: Tool) -> Tool:
        async def recorded(_context: Context[ForecastModel], **arguments: Any) -> str:
            return _context.state.results.popleft()

        # One double for one function, so that a tool which agents share is still offered once.
        function = doubles.setdefault(id(tool.function), recorded)
        return Tool(function, name=tool.name, description=tool.description, parameters=tool.parameters)

    members = with_distractors(source.agents, level, seed, source.suite.hand_to_human)
    agents = (member for member in members if isinstance(member, Agent))
    return [Agent(a.name, a.description, fixed_text(a.instructions), map(double, a.tools)) for a in agents]


async def _price(model: Model | None, experiment: Experiment) -> Price | None:
    if model is None:
        return None
    if model.name in experiment.prices:
        return Price.of(experiment.prices[model.name])
    return await with_policy(model).current_price(Watcher())


def _only(experiment: Experiment) -> str | None:
    return next(iter(experiment.prices)) if len(experiment.prices) == 1 else None


def _priceable(name: str) -> Model | None:
    try:
        return get_model(name)
    except InputError:
        return None


def _counting(counter: TokenCounter) -> str:
    if not counter.is_estimate:
        return f"Tokens are counted with OpenAI's {ENCODING}. Other providers' counts differ."
    estimate = f"Tokens are an estimate, at {CHARACTERS_PER_TOKEN} characters each"
    download = f"python -c \"import tiktoken; tiktoken.get_encoding('{ENCODING}')\""
    if not find_spec("tiktoken"):
        return f"{estimate}, as tiktoken is missing. To count them: pip install 'scrimmage[tiktoken]', then {download}"
    return f"{estimate}, as no tokenizer vocabulary is on disk. To download one: {download}"
