"""A room in which your own code decides who speaks."""

from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from contextvars import ContextVar
from typing import Any, Self

from msgspec.structs import replace

from scrimmage.agents import workspace as code_workspace
from scrimmage.agents.chat.chat import Result
from scrimmage.agents.member import Member
from scrimmage.agents.turn import Answer
from scrimmage.core.addresses import SYSTEM, USER, Audience, address_of
from scrimmage.core.conversation import Conversation, TurnContext
from scrimmage.core.events import Event, Round
from scrimmage.core.limits import Budget, Limits
from scrimmage.core.log import team_usage
from scrimmage.core.model import Model
from scrimmage.core.usage import Usage
from scrimmage.models.registry import get_model
from scrimmage.teams.base.hub_state import HubState
from scrimmage.teams.base.parallel import together
from scrimmage.teams.base.team import addresses, find, passed_on, reply_of, roster, say, turn_for
from scrimmage.util.errors import InputError

Who = Member | str
Several = Who | Iterable[Who]

_innermost: ContextVar["Hub | None"] = ContextVar("hub", default=None)


class Hub:
    """Use it with `async with`. Participants are known by name, and hear only what is said while they are in.

    A hub opened inside another shares its log: members remember both, and what is said inside stays inside.

    Args:
        announcement: A text, or several, that everyone hears as the hub opens.
        auto_broadcast: Every participant hears every reply. It can be switched at any time.
        model: For participants that have none. An inner hub falls back on the outer one's.
        limits: For all that is said here and in inner hubs. Without any, each speech has the default limits.
        context: What tools find in `Context.state`. Inner hubs share the outermost one's.
    """

    def __init__(
        self,
        participants: Iterable[Member] = (),
        announcement: str | Iterable[str] | None = None,
        *,
        auto_broadcast: bool = True,
        model: Model | str | None = None,
        limits: Limits | None = None,
        context: Any = None,
    ) -> None:
        self.auto_broadcast = auto_broadcast
        self._members: tuple[Member, ...] = ()
        self.add(participants)
        self._announcements = [] if announcement is None else [_text(text) for text in _several(announcement)]
        self._model = None if model is None else get_model(model)
        self._budgets = [Budget(limits)] if limits else []
        self._context = context
        self._conversation = Conversation(state={} if context is None else context)
        """Its own, which stays empty if it joins another's."""
        self._floor = HubState(
            TurnContext(conversation=self._conversation, address="hub", reply_to=()), is_in_a_run=False
        )
        self._outer: Hub | None = None
        self._state = "new"

    @classmethod
    def in_turn(cls, participants: Iterable[Member], turn: TurnContext) -> Self:
        """A hub for one turn of a team, with that conversation's log, limits, state and model."""
        hub = cls(participants, model=turn.model)
        hub._floor = HubState(turn, is_in_a_run=True)
        return hub

    async def __aenter__(self) -> Self:
        if self._state != "new":
            raise InputError("A hub can be opened only once. Make a new one.")
        outer = self._outer = _innermost.get()
        if outer and outer._state == "open" and not self._floor.is_in_a_run:
            if self._context is not None or (self._budgets and outer._floor.is_in_a_run):
                raise InputError("An inner hub shares the context of the outer one, and in a team its limits too.")
            self._floor, self._model = outer._floor, self._model or outer._model
            self._budgets += outer._budgets
        self._state = "open"
        _innermost.set(self)
        for text in self._announcements:
            self.broadcast(text)
        return self

    async def __aexit__(self, *exception: object) -> None:
        self._state = "closed"
        _innermost.set(self._outer)
        await code_workspace.close(self._conversation)

    @property
    def participants(self) -> list[Member]:
        return list(self._members)

    @property
    def events(self) -> list[Event]:
        """The whole log, that of outer and inner hubs included."""
        return self._floor.turn.log.events[:]

    @property
    def usage(self) -> Usage:
        return team_usage(self._floor.turn.log.events)

    def add(self, agents: Member | Iterable[Member]) -> None:
        """A newcomer gets neither the announcement nor what was said before."""
        everyone = {id(member): member for member in (*self._members, *_several(agents))}
        self._members = roster(everyone.values()) if everyone else ()

    def remove(self, agents: Several) -> None:
        """From now on they neither hear nor are heard. They keep what they have heard."""
        leaving = self._find(agents)
        self._members = tuple(member for member in self._members if member not in leaving)

    def broadcast(self, text: str, *, to: Several | None = None, sender: Who | None = None) -> None:
        """Say something to everyone, or only `to` some, as the user or in a participant's name."""
        turn = self._turn()
        audience = addresses(self._members if to is None else self._find(to), turn)
        host = SYSTEM if self._floor.is_in_a_run else USER  # A team must not put words in its user's mouth.
        author = () if sender is None else addresses(self._find([sender]), turn)
        say(turn, author[0] if author else host, tuple(dict.fromkeys(author + audience)), _text(text))

    def next_round(self) -> None:
        """Mark the start of a round in the log, for the viewer and for analysis."""
        turn = self._turn()
        self._floor.rounds += 1
        turn.log.append(Round(sender=turn.address, number=self._floor.rounds))

    async def speak(self, agent: Who, prompt: str | None = None, *, to: Several | None = None) -> Result:
        """Give a participant a turn. It alone hears `prompt`. With `to`, only those named hear the reply."""
        async with self._speaking(1) as start:
            turn, speaker = self._turn(), self._speaker(agent)
            listeners = self._find(to) if to is not None else self._members if self.auto_broadcast else ()
            if prompt is not None:
                self.broadcast(prompt, to=speaker)
            place = turn_for(speaker, turn, reply_to=_others(listeners, speaker, turn))
            answer = await reply_of(speaker, place)
            kept = await code_workspace.collect(turn.conversation, place.address, answer.message.sender)
            return Result(answer.output, "ok", turn.log.events[start:], "max_steps" if answer.forced else "", *kept)

    async def speak_at_once(
        self, agents: Several | None = None, prompt: str | None = None, *, reveal: bool | None = None
    ) -> dict[str, Any]:
        """Everyone, or those named, answer without hearing each other. Returns the answers by name, in order.

        Args:
            reveal: Let all hear the answers once the last is in. By default, as `auto_broadcast`.
        """

        async def answer_alone(speaker: Member, turn: TurnContext) -> Answer:
            return await reply_of(speaker, turn_for(speaker, turn, reply_to=()))

        chosen = self._members if agents is None else [self._speaker(agent) for agent in _several(agents)]
        speakers = list({speaker.name: speaker for speaker in chosen}.values())
        async with self._speaking(len(speakers)):
            turn = self._turn()
            if prompt is not None:
                self.broadcast(prompt, to=speakers)
            answers = await together(turn, speakers, answer_alone)
            if self.auto_broadcast if reveal is None else reveal:
                for speaker, answer in zip(speakers, answers, strict=True):
                    passed_on(
                        answer, address_of(speaker.name, turn.address), _others(self._members, speaker, turn), turn
                    )
        return {speaker.name: answer.output for speaker, answer in zip(speakers, answers, strict=True)}

    @asynccontextmanager
    async def _speaking(self, speeches: int) -> AsyncIterator[int]:
        default = Limits(model_calls=speeches * (Limits().model_calls or 0))
        async with self._floor.taken(self._budgets or [Budget(default)]) as start:
            token = _innermost.set(None)  # A hub that a speaker's tool opens is that tool's own business.
            try:
                yield start
            finally:
                _innermost.reset(token)

    def _turn(self) -> TurnContext:
        if self._state != "open":
            raise InputError("This hub is not open. Use it inside `async with Hub(...) as hub:`.")
        return replace(self._floor.turn, model=self._model)

    def _speaker(self, agent: Who) -> Member:
        """A variant of a participant, such as one with an `output_type` for a ballot, speaks in its place."""
        (participant,) = self._find([agent])
        return agent if isinstance(agent, Member) else participant

    def _find(self, agents: Several) -> list[Member]:
        return [find(agent, self._members, "participant") for agent in _several(agents)]


def _several(items: Any) -> list[Any]:
    return list(items) if isinstance(items, Iterable) and not isinstance(items, str) else [items]


def _others(listeners: Iterable[Member], speaker: Member, turn: TurnContext) -> Audience:
    return addresses((member for member in listeners if member.name != speaker.name), turn)


def _text(text: object) -> str:
    if not isinstance(text, str) or not text.strip():
        raise InputError(f"A message must be text, and not empty: got {text!r}.")
    return text
