"""What a folder keeps of a search besides its episodes: the teams that it could play, and those that it did."""

from collections.abc import Iterable, Iterator
from statistics import fmean

from msgspec import Struct, convert

from scrimmage.analysis.search.beliefs import Goal, Played
from scrimmage.analysis.search.space import Config, Space
from scrimmage.harness.record import Key, Summary
from scrimmage.harness.store import Store
from scrimmage.harness.task import TaskId

SETTING = "search"
ARCHITECTURE = "the team"
"""The first factor. Each of the others is an agent's name."""
_FREE = 1e-3
"""A free model counts as this share of the dearest one's price, so that it has a logarithm."""


class Candidate(Struct, frozen=True):
    """One team of a search: an architecture or variant, and by agent the name of its model."""

    architecture: str
    models: dict[str, str]


class SearchPlan(Struct, kw_only=True):
    budget: float
    models: list[str]
    architectures: dict[str, dict[str, str | None]]
    """Each one's agents, with the model that is fixed for it, or None where the search chooses."""
    prices: dict[str, float]
    """By model, dollars for a million tokens of a usual mix. A first guess at which teams are dear."""
    tasks: list[TaskId]
    """In the random order in which every team takes them."""
    trials: int
    distractors: int
    teams: dict[str, Candidate] = {}
    """By label, those that were played."""

    @classmethod
    def read(cls, store: Store) -> "SearchPlan | None":
        stored = store.setting(SETTING)
        return convert(stored, cls) if stored else None

    def save(self, store: Store) -> None:
        store.save_settings({SETTING: self})

    def open_agents(self, architecture: str) -> list[str]:
        return [agent for agent, fixed in self.architectures[architecture].items() if fixed is None]


class TeamSpace:
    """Translates between a plan's teams and episodes, and the configurations and turns that the engine knows."""

    def __init__(
        self, plan: SearchPlan, margin: float, max_task_cost: float | None, max_task_seconds: float | None
    ) -> None:
        self.plan = plan
        agents = dict.fromkeys(agent for each in plan.architectures for agent in plan.open_agents(each))
        unused = {each: agents.keys() - plan.open_agents(each) for each in plan.architectures}
        self._space = Space({ARCHITECTURE: list(plan.architectures), **dict.fromkeys(agents, plan.models)}, unused)
        self._prices: dict[Config, float] = {}
        self.goal = Goal(self._space, len(plan.tasks), plan.trials, margin, max_task_cost, max_task_seconds, self.price)
        self._turns = {task: turn for turn, task in enumerate(plan.tasks)}

    def candidate(self, config: Config) -> Candidate:
        named = self._space.named(config)
        agents = self.plan.architectures[named[ARCHITECTURE]]
        return Candidate(named[ARCHITECTURE], {agent: fixed or named[agent] for agent, fixed in agents.items()})

    def label(self, config: Config) -> str:
        """Such as `swarm (a+b=small; c=large)`. It has no comma, so that it can stand in a list of teams."""
        models, agents = self._space.named(config), dict[str, list[str]]()
        architecture = str(models.pop(ARCHITECTURE))
        for agent, model in sorted(models.items()):
            agents.setdefault(model, []).append(agent)
        parts = [f"{'+'.join(names)}={model}" for model, names in agents.items()] if len(agents) > 1 else [*agents]
        return f"{architecture} ({'; '.join(parts)})" if parts else architecture

    def price(self, config: Config) -> float:
        if config not in self._prices:
            prices = self.plan.prices
            dearest = max(prices.values(), default=0) or 1
            own = [prices.get(model, dearest) for model in self.candidate(config).models.values()]
            self._prices[config] = max(fmean(own or [dearest]), _FREE * dearest)
        return self._prices[config]

    def configs(self) -> dict[str, Config]:
        """By label, the teams played that are in the space. An earlier run may have had other architectures."""
        found = {}
        for label, team in self.plan.teams.items():
            if team.architecture in self.plan.architectures:
                models = {agent: team.models.get(agent) for agent in self.plan.open_agents(team.architecture)}
                if (config := self._space.config({ARCHITECTURE: team.architecture, **models})) is not None:
                    found[label] = config
        return found

    def key(self, config: Config, turn: int) -> Key:
        trial, task = divmod(turn, len(self.plan.tasks))
        return Key(self.label(config), self.plan.distractors, self.plan.tasks[task], trial)

    def played(self, config: Config, episode: Summary) -> Played:
        """A score whose cost is unknown cannot be weighed, and is taken as no result."""
        turn, cost = episode.trial * len(self.plan.tasks) + self._turns[episode.task], episode.usage.cost
        return Played(config, turn, None if cost is None else episode.score, cost, episode.seconds, episode.spent or 0)

    def within(self, episodes: Iterable[Summary]) -> Iterator[tuple[Config, Summary]]:
        """The episodes that this plan could have asked for."""
        configs, plan = self.configs(), self.plan
        for each in episodes:
            is_asked = each.task in self._turns and each.trial < plan.trials and each.distractors == plan.distractors
            if is_asked and each.team in configs:
                yield configs[each.team], each
