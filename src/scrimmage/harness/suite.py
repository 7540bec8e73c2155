"""A suite: tasks, agents, an environment and scorers. It knows no architecture."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

from scrimmage.agents.agent import Agent
from scrimmage.agents.member import Member
from scrimmage.core.limits import Limits
from scrimmage.core.model import Model
from scrimmage.core.tools.foreign import tool_of
from scrimmage.core.tools.tool import Tool
from scrimmage.harness.blind_policy import BlindPolicy, checked_policies
from scrimmage.harness.referee import also_takes_referee
from scrimmage.harness.scoring.coordination import Coordination
from scrimmage.harness.scoring.score import Measure, Scorer
from scrimmage.harness.stop_condition import StopCondition
from scrimmage.harness.task import Task
from scrimmage.harness.users import USER_PROMPT, UserRules
from scrimmage.util.errors import InputError

DEFAULT_LIMITS = Limits(model_calls=200)


def tools_of(members: Sequence[Member]) -> list[Tool]:
    return [item for member in members for agent in member.walk() if isinstance(agent, Agent) for item in agent.tools]


@dataclass(frozen=True)
class Lineup:
    """The agents of one task, for a suite whose tasks each bring their own."""

    agents: Sequence[Member]
    """The members of the team for this task."""
    edges: Sequence[tuple[str, str, str]] | None = None
    """Links as `(source, target, label)`. An architecture that takes `edges` is given them, where they fit it."""
    rounds: int | None = None
    """The most rounds, for an architecture that takes `rounds`."""


@also_takes_referee
@dataclass(frozen=True)
class Suite:
    """A benchmark: tasks, the agents that attempt them, an environment and scorers. Any architecture can play it."""

    name: str
    """What reports call it."""
    tasks: Sequence[Task]
    """At least one, each with its own id."""
    agents: Sequence[Member] = ()
    """The agents that each architecture forms a team from."""
    _: KW_ONLY
    environment: Callable[[Task], Any] | None = None
    """Makes a fresh state for each episode, which tools find in `Context.state` and scorers in `episode.state`.
    It may be async, and may yield once or return a context manager, which is then left after scoring."""
    scorers: Sequence[Scorer] = ()
    """Functions of an `Episode`, sync or async. Their scores are multiplied, with those of the task's own checks."""
    scoring_version: int = 1
    """Raise it when the same episode would score differently. A folder of another version is then never resumed."""
    metrics: Sequence[Measure] = ()
    """Functions of an `Episode` that return figures by name. They are reported beside the score, and do not move it."""
    judged: bool = False
    """Whether its scorers or metrics call the judge model."""
    lineup: Callable[[Task], Lineup] | None = None
    """For tasks that bring their own agents, in place of `agents`."""
    games: Mapping[str, Callable[..., Member]] = field(default_factory=dict)
    """For a game, whose rules say who speaks when: the only teams that it takes, each a function of the agents."""
    single: Callable[[Task], Member] | None = None
    """For agents with secrets from each other: what plays as `single`. Other teams that merge them are refused."""
    snapshot: Callable[[Any], Any] | None = None
    """Turns the final state into JSON values for the log."""
    solution: Callable[[Task], tuple[Sequence[tuple[str, Mapping[str, Any]]], str]] | None = None
    """The tool calls and the reply that solve a task, for `audit`. By default, what the task expects."""
    blind_policies: Sequence[BlindPolicy] | Callable[[Sequence[Task]], Sequence[BlindPolicy]] = ()
    """More ways to score without trying, for the floor. Or a function that gives them for the tasks being played."""
    teams: Sequence[str] = ("single", "swarm", "supervisor")
    """The teams to compare when the caller names none."""
    limits: Limits = DEFAULT_LIMITS
    """For one episode, all its turns together."""
    temperature: float | None = None
    """The sampling temperature when the caller gives none."""
    simulator_temperature: float | None = None
    """The sampling temperature of the simulated user and the judge. By default, the provider's."""
    user_prompt: str = USER_PROMPT
    """For the model that plays the user. `{instruction}` stands for the task's."""
    user_tools: Sequence[Tool | Callable[..., Any]] = ()
    """The simulated user's own tools. They share `Context.state` with the team's, but the team never sees them used."""
    user_rules: UserRules = field(default_factory=UserRules)
    """The words with which the simulated user ends the conversation, and how many turns it may take."""
    stop_condition: Callable[[], StopCondition] | None = None
    """Makes a condition for each episode that can end it early, as at a limit on steps."""
    unknown_tool_error: str = ""
    """What a model reads when it calls a tool that it lacks, with `{name}` for that tool. By default it is shown its
    tools, and five such replies in a row end the episode. With this, only the suite's own limits do."""
    team_guards: Mapping[str, Any] = field(default_factory=dict)
    """The keywords of `Team.guarded`, for every team that plays it."""
    hand_to_human: Tool | None = None
    """The tool for passing a customer to a human, which distractors share with the suite's own agents."""
    models: Mapping[str, Model] = field(default_factory=dict)
    """The suite's own models by role, such as an opponent's. They are checked and priced with the others."""
    notes: Mapping[str, str] = field(default_factory=dict)
    """Facts about the set-up that readers of the results should know."""
    recorded_tools: bool = False
    """Answer tool calls from each task's `recorded` conversation, and run none. `--tools recorded` sets it."""

    def lineup_for(self, task: Task) -> Lineup:
        return self.lineup(task) if self.lineup else Lineup(self.agents)

    def blind_policies_for(self, tasks: Sequence[Task]) -> list[BlindPolicy]:
        given = self.blind_policies
        return checked_policies(given(tasks) if callable(given) else given)

    @property
    def tools_for_user(self) -> list[Tool]:
        return list(map(tool_of, self.user_tools))

    @property
    def simulator_settings(self) -> dict[str, float]:
        return {} if self.simulator_temperature is None else {"temperature": self.simulator_temperature}

    def writing_tools(self, task: Task, team: Member | None = None) -> list[str]:
        """The names of the tools that are marked as writing, among those of the task's agents and of the team."""
        members = [*self.lineup_for(task).agents, *([team] if team else [])]
        return sorted({item.name for item in tools_of(members) if item.writes})

    def compares_replies(self, task: Task) -> bool:
        """Whether the task is judged against its recorded replies, as nothing else says what the team must do."""
        is_checked = self.scorers or task.phrases or task.calls or task.rubric
        return not is_checked and any(step.assistant for step in task.steps)

    def needs_judge(self, tasks: Sequence[Task]) -> bool:
        return self.judged or any(task.rubric or self.compares_replies(task) for task in tasks)

    def playing_team(self, team: Member, task: Task) -> Member:
        """The team that plays the task: `team`, or the suite's replacement for `single`."""
        if self.recorded_tools and (foreign := next((member for member in team.walk() if member.opaque), None)):
            raise InputError(
                f"--tools recorded cannot keep {foreign.name} from running its tools, as it is another library's "
                "agent or runs elsewhere. Leave it out, or give its tools to an Agent."
            )
        if not self.single:
            return team
        if getattr(team, "kind", "") == "single":
            return self.single(task)
        if not {agent.name for agent in self.lineup_for(task).agents} <= {member.name for member in team.walk()}:
            raise InputError(
                f"{self.name} cannot be played by {team.name}, which merges or leaves out agents that have secrets "
                f"from each other. Choose a team that keeps them apart, such as {', '.join(self.teams)}."
            )
        return team

    seated = playing_team
    """Another name for `playing_team`."""

    @property
    def referee(self) -> Callable[[], StopCondition] | None:
        """Another name for `stop_condition`, also as an argument."""
        return self.stop_condition

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if "seated" in vars(cls) and "playing_team" not in vars(cls):
            cls.playing_team = cls.seated  # type: ignore[method-assign]

    def __post_init__(self) -> None:
        if not isinstance(self.user_tools, list | tuple):
            raise InputError(f"user_tools takes a list of tools, not {self.user_tools!r:.80}.")
        object.__setattr__(self, "user_tools", tuple(self.tools_for_user))  # Each signature is read once.
        for name, count in Counter(item.name for item in self.tools_for_user).most_common(1):
            if count > 1:
                raise InputError(f"{count} of the user's tools are named {name!r}. Give each its own name.")
        if not callable(self.blind_policies):
            checked_policies(self.blind_policies)
        if any(isinstance(metric, Coordination) for metric in self.metrics):
            object.__setattr__(self, "judged", True)
        if not self.tasks or not all(isinstance(task, Task) for task in self.tasks):
            raise InputError(f"The suite {self.name!r} needs a list of at least one Task.")
        task_id, uses = Counter(str(task.id) for task in self.tasks).most_common(1)[0]
        if uses > 1:
            raise InputError(f"{uses} tasks of {self.name!r} have the id {task_id!r}. Give each its own.")
        for task in self.tasks:
            if not (
                self.scorers
                or task.phrases
                or task.calls
                or task.forbidden
                or task.rubric
                or self.compares_replies(task)
            ):
                raise InputError(
                    f"Nothing would score task {task.id!r}. Give it expected text, expected calls or a rubric."
                )
