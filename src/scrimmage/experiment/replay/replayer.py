"""Playing an episode again, with stored replies up to a step and live models after it."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field, replace

from msgspec import structs

from scrimmage.agents.agent import Agent
from scrimmage.agents.call_model import CallRecorder
from scrimmage.agents.member import Member
from scrimmage.core.addresses import name_of
from scrimmage.core.conversation import TurnContext
from scrimmage.core.errors import AgentError
from scrimmage.core.events import Event
from scrimmage.core.model import Model, Reply, Request
from scrimmage.core.usage import Usage
from scrimmage.experiment.prepared import PreparedExperiment
from scrimmage.experiment.replay.recorded_replies import RecordedReply, speaker_of, things_said
from scrimmage.experiment.suite_choice import load_suite
from scrimmage.harness.episode import EpisodeConfig, play
from scrimmage.harness.record import Key, Record
from scrimmage.harness.task import Task
from scrimmage.models.custom import CustomModel, with_policy
from scrimmage.models.policy import POLICY
from scrimmage.models.registry import get_model
from scrimmage.util.errors import InputError

SILENCE = "…"
"""What a muted agent says. An empty reply would count as a fault, and end the whole run."""
CODED_SILENCE = f'```python\nfinal_answer("{SILENCE}")\n```'


@dataclass(frozen=True)
class BranchPoint:
    """One way for the episode to go."""

    task: Task
    replies: list[RecordedReply]
    muted: str | None = None


@dataclass
class _Rerun:
    muted: str | None
    team: Member
    replies: defaultdict[str, deque[RecordedReply]] = field(default_factory=lambda: defaultdict(deque))

    def reply(self, turn: TurnContext, request: Request) -> Reply | None:
        """None when it is for a live model to answer."""
        if replies := self.replies[speaker_of(turn.address, turn.log.events)]:
            recorded = replies.popleft()
            if isinstance(recorded.reply, AgentError):
                raise AgentError(recorded.reply.reason, str(recorded.reply))
            if recorded.prompt != request.prompt.digest:
                raise Departure(recorded, "is given other instructions or tools")
            return recorded.reply
        if self.muted in names_in(turn.address):
            codes = getattr(self._path(turn.address)[-1], "writes_code", False)
            return Reply(text=CODED_SILENCE if codes else SILENCE, usage=Usage(model_calls=1, cost=0), replayed=True)
        return None

    def model_at(self, address: str, config: EpisodeConfig) -> Model | None:
        """The one that the member there played on: its own, or else that of the nearest team around it."""
        *around, itself = self._path(address)
        teams = [member for member in reversed(around) if member and not isinstance(member, Agent)]
        inherited = next((team.model for team in teams if team.model), None)
        name, own = (itself.name, itself.model) if itself else ("", None)
        return config.conversation().model_for(name, own, inherited)

    def _path(self, address: str) -> list[Member | None]:
        """The members from the team down to the address. One that was made during the run is None."""
        path: list[Member | None] = [self.team]
        for name in map(name_of, address.split("/")[1:]):
            inside = path[-1].walk() if path[-1] else ()
            path.append(next((member for member in inside if member.name == name and member is not path[-1]), None))
        return path


_RERUN: ContextVar[_Rerun] = ContextVar("rerun")


class _Replaying(CustomModel):
    """Adds no price or retry of its own, since the model that answers has both."""

    def __init__(self, live: Model, team: EpisodeConfig | None = None) -> None:
        super().__init__(live)
        self._team = team

    async def complete(self, request: Request) -> Reply:
        assert isinstance(request.watcher, CallRecorder), "only its recorder knows whose request it is"
        rerun, turn = _RERUN.get(), request.watcher.turn
        own = rerun.model_at(turn.address, self._team) if self._team else None
        return rerun.reply(turn, request) or await with_policy(own or self._model).complete(request)


class Replayer:
    def __init__(self, prepared: PreparedExperiment, key: Key, *, recorded_tools: bool = False) -> None:
        self._key, self._policy = key, replace(prepared.policy, cache=None)  # A cache would make every trial the same.
        config = prepared.config(key)
        self.team = prepared.suite.playing_team(config.team, prepared.task(key))
        self._config = replace(
            config,
            model=_Replaying(config.model, config),
            replace_models=True,
            kept_models=(),
            user_model=_Replaying(config.user_model),
        )
        options, suite = prepared.experiment.options, prepared.suite
        if own := {name: _Replaying(get_model(options[name])) for name in options if name[-6:] in ("_model", "-model")}:
            suite = load_suite(replace(prepared.experiment, options={**options, **own}), prepared.code)
        self._suite = replace(suite, metrics=(), recorded_tools=recorded_tools or prepared.suite.recorded_tools)

    def use_policy(self) -> None:
        """For the model calls of the current task: the experiment's prices and retries."""
        POLICY.set(self._policy)

    async def play(self, branch: BranchPoint, trial: int) -> Record:
        """Reruns with the same `trial` give a seeded model the same seed."""
        rerun = _Rerun(branch.muted, self.team)
        for recorded in branch.replies:
            rerun.replies[recorded.speaker].append(recorded)
        _RERUN.set(rerun)
        self.use_policy()
        record = await play(self._suite, self._config, branch.task, structs.replace(self._key, trial=trial))
        unused = [replies[0] for replies in rerun.replies.values() if replies]
        # An outage or a limit can end one agent's work while another's, beside it, is still being replayed.
        if unused and record.summary.status == "ok" and record.summary.score is not None:
            raise Departure(min(unused, key=lambda recorded: recorded.call), "is not asked again", record.summary.spent)
        return record


def names_in(address: str) -> list[str]:
    """Without the whole team's, which a supervisor may share."""
    segments = address.split("/")
    return [name_of(segment) for segment in segments[1:] or segments]


def speakers(replies: Iterable[RecordedReply]) -> list[str]:
    """The agents, and the teams inside the team."""
    paths = (names_in(recorded.speaker) for recorded in replies if not recorded.speaker.startswith("@"))
    return list(dict.fromkeys(name for path in paths for name in path))


class Departure(InputError):
    """The team did not ask for the stored replies as it did then."""

    def __init__(self, recorded: RecordedReply, what: str, spent: float | None = 0) -> None:
        self.spent = spent
        self.how = (
            f"The episode cannot be replayed: at step {recorded.step}, {name_of(recorded.speaker)} {what}. "
            "Its code or tools do not behave as they did."
        )
        super().__init__(f"{self.how} Give an earlier --step.")


def drift(events: Sequence[Event], cut: int, rerun: Record) -> list[str]:
    """A note, if the rerun differs from the stored log before `cut`."""
    again = Counter(said for _, said in things_said(rerun.events))
    for index, said in things_said(events, cut):
        again[said] -= 1
        if again[said] < 0:
            return [
                f"The replay differs from the stored episode, first at step {index} ({name_of(said[0])}): "
                "a tool or the environment answered otherwise. The replayed replies may not fit what came before them."
            ]
    return []
