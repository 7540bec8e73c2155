"""Playing an episode again, with stored replies up to a step and live models after it."""

from collections import defaultdict, deque
from collections.abc import Iterable
from contextvars import ContextVar
from dataclasses import dataclass, field, replace

from scrimmage.agents.agent import Agent
from scrimmage.agents.ask import Recorder
from scrimmage.agents.member import Member
from scrimmage.core.addresses import name_of
from scrimmage.core.conversation import Seat
from scrimmage.core.errors import AgentError, InputError
from scrimmage.core.model import Model, Reply, Request
from scrimmage.core.usage import Usage
from scrimmage.experiment.arena import Arena
from scrimmage.experiment.suite_choice import load_suite
from scrimmage.experiment.whatif_tape import Take, speaker_of
from scrimmage.harness.episode import play
from scrimmage.harness.record import Key, Record
from scrimmage.harness.task import Task
from scrimmage.models.policy import POLICY
from scrimmage.models.registry import get_model

SILENCE = "…"
"""What a muted agent says. An empty reply would count as a fault, and end the whole run."""
CODED_SILENCE = f'```python\nfinal_answer("{SILENCE}")\n```'


@dataclass(frozen=True)
class Branch:
    """One way for the episode to go."""

    task: Task
    takes: list[Take]
    muted: str | None = None


@dataclass
class _Rerun:
    muted: str | None
    team: Member
    takes: defaultdict[str, deque[Take]] = field(default_factory=lambda: defaultdict(deque))

    def reply(self, seat: Seat, request: Request) -> Reply | None:
        """None when it is for a live model to answer."""
        if takes := self.takes[speaker_of(seat.address, seat.log.events)]:
            take = takes.popleft()
            if isinstance(take.reply, AgentError):
                raise AgentError(take.reply.reason, str(take.reply))
            if take.prompt != request.prompt.digest:
                raise departure(take, "is given other instructions or tools")
            return take.reply
        if self.muted in names_in(seat.address):
            codes = getattr(self._path(seat.address)[-1], "writes_code", False)
            return Reply(text=CODED_SILENCE if codes else SILENCE, usage=Usage(model_calls=1, cost=0), replayed=True)
        return None

    def own_model(self, address: str) -> Model | None:
        """The member's own, or else that of the nearest team around it."""
        *around, itself = self._path(address)
        teams = [member for member in reversed(around) if not isinstance(member, Agent)]
        return next((member.model for member in (itself, *teams) if member and member.model), None)

    def _path(self, address: str) -> list[Member | None]:
        """The members from the team down to the address. One that was made during the run is None."""
        path: list[Member | None] = [self.team]
        for name in map(name_of, address.split("/")[1:]):
            inside = path[-1].walk() if path[-1] else ()
            path.append(next((member for member in inside if member.name == name and member is not path[-1]), None))
        return path


_RERUN: ContextVar[_Rerun] = ContextVar("rerun")


class _Replaying(Model):
    def __init__(self, live: Model, *, keeps_own: bool = False) -> None:
        self.name, self._live, self._keeps_own = live.name, live, keeps_own

    async def is_priced(self) -> bool:
        return await self._live.is_priced()

    async def complete(self, request: Request) -> Reply:
        assert isinstance(request.watcher, Recorder), "only its recorder knows whose request it is"
        rerun, seat = _RERUN.get(), request.watcher.seat
        own = rerun.own_model(seat.address) if self._keeps_own else None
        return rerun.reply(seat, request) or await (own or self._live).complete(request)


class Replayer:
    def __init__(self, arena: Arena, key: Key) -> None:
        self._key, self._policy = key, replace(arena.policy, cache=None)  # A cache would make every trial the same.
        contender = arena.contender(key)
        self.team = arena.suite.seated(contender.team, arena.task(key))
        self._contender = replace(
            contender,
            model=_Replaying(contender.model, keeps_own=not contender.replace_models),
            replace_models=True,
            user_model=_Replaying(contender.user_model),
        )
        options, suite = arena.experiment.options, arena.suite
        if own := {name: _Replaying(get_model(options[name])) for name in options if name[-6:] in ("_model", "-model")}:
            suite = load_suite(replace(arena.experiment, options={**options, **own}), arena.code)
        self._suite = replace(suite, metrics=())

    async def play(self, branch: Branch) -> Record:
        rerun = _Rerun(branch.muted, self.team)
        for take in branch.takes:
            rerun.takes[take.speaker].append(take)
        _RERUN.set(rerun)
        POLICY.set(self._policy)
        record = await play(self._suite, self._contender, branch.task, self._key)
        unused = [takes[0] for takes in rerun.takes.values() if takes]
        # An outage or a limit can end one agent's work while another's, beside it, is still being replayed.
        if unused and record.summary.status == "ok" and record.summary.score is not None:
            raise departure(min(unused, key=lambda take: take.call), "is not asked again")
        return record


def names_in(address: str) -> list[str]:
    """Without the whole team's, which a supervisor may share."""
    segments = address.split("/")
    return [name_of(segment) for segment in segments[1:] or segments]


def speakers(takes: Iterable[Take]) -> list[str]:
    """The agents, and the teams inside the team."""
    paths = (names_in(take.speaker) for take in takes if not take.speaker.startswith("@"))
    return list(dict.fromkeys(name for path in paths for name in path))


def departure(take: Take, how: str) -> InputError:
    return InputError(
        f"The episode cannot be replayed: at step {take.step}, {name_of(take.speaker)} {how}. "
        "Its code or tools do not behave as they did. Give an earlier --step."
    )
