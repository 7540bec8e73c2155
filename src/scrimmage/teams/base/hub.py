"""The hub: a conversation in which your own code decides who speaks."""

from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from contextvars import ContextVar
from typing import Any, Self

import msgspec
from msgspec.structs import replace

from scrimmage.agents import workspace as code_workspace
from scrimmage.agents.chat.chat import Result
from scrimmage.agents.member import Member
from scrimmage.agents.turn import Answer
from scrimmage.core import notes
from scrimmage.core.addresses import SYSTEM, USER, Audience, address_of
from scrimmage.core.conversation import Conversation, TurnContext
from scrimmage.core.events import Event, Handoff, Note, NoteKind, Round
from scrimmage.core.limits import DEFAULT_LIMITS, Budget, Limits
from scrimmage.core.log import team_usage
from scrimmage.core.model import Model
from scrimmage.core.usage import Usage
from scrimmage.models.registry import get_model
from scrimmage.teams.base.attempts import Scorer, best_of
from scrimmage.teams.base.handoffs import handoff_tool
from scrimmage.teams.base.hub_state import HubState
from scrimmage.teams.base.members import check_count, find, refuse_foreign, roster
from scrimmage.teams.base.parallel import together
from scrimmage.teams.base.turns import addresses, passed_on, reply_of, say, turn_for
from scrimmage.util.errors import InputError

Who = Member | str
Several = Who | Iterable[Who]

_innermost: ContextVar["Hub | None"] = ContextVar("hub", default=None)


class Hub:
    """A conversation among several agents, in which your code decides who speaks.

    Use it with `async with`. Participants are known by name, and hear only what is said while they are in.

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
        self._shared = HubState(
            TurnContext(conversation=self._conversation, address="hub", reply_to=()), is_in_a_run=False
        )
        self._outer: Hub | None = None
        self._state = "new"

    @classmethod
    def in_turn(cls, participants: Iterable[Member], turn: TurnContext) -> Self:
        """A hub for one turn of a team, with that conversation's log, limits, state and model."""
        hub = cls(participants, model=turn.model)
        hub._shared = HubState(turn, is_in_a_run=True)
        return hub

    async def __aenter__(self) -> Self:
        if self._state != "new":
            raise InputError("A hub can be opened only once. Make a new one.")
        outer = self._outer = _innermost.get()
        if outer and outer._state == "open" and not self._shared.is_in_a_run:
            if self._context is not None or (self._budgets and outer._shared.is_in_a_run):
                raise InputError("An inner hub shares the context of the outer one, and in a team its limits too.")
            self._shared, self._model = outer._shared, self._model or outer._model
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
        """Who is in the hub now."""
        return list(self._members)

    @property
    def events(self) -> list[Event]:
        """The whole log, that of outer and inner hubs included."""
        return self._shared.turn.log.events[:]

    @property
    def usage(self) -> Usage:
        """The calls, tokens and cost so far."""
        return team_usage(self._shared.turn.log.events)

    def add(self, agents: Member | Iterable[Member]) -> None:
        """Add participants. They hear neither the announcement nor what was said before."""
        everyone = {id(member): member for member in (*self._members, *_several(agents))}
        self._members = roster(everyone.values()) if everyone else ()

    def remove(self, agents: Several) -> None:
        """Remove participants. They no longer hear or speak, and keep what they have heard."""
        leaving = self._find(agents)
        self._members = tuple(member for member in self._members if member not in leaving)

    def broadcast(self, text: str, *, to: Several | None = None, sender: Who | None = None) -> None:
        """Say something to everyone, or only `to` some, as the user or in a participant's name."""
        turn = self._turn()
        audience = addresses(self._members if to is None else self._find(to), turn)
        host = SYSTEM if self._shared.is_in_a_run else USER  # A team must not put words in its user's mouth.
        author = () if sender is None else addresses(self._find([sender]), turn)
        say(turn, author[0] if author else host, tuple(dict.fromkeys(author + audience)), _text(text))

    def next_round(self) -> None:
        """Mark the start of a round in the log, for the viewer and for analysis."""
        turn = self._turn()
        self._shared.rounds += 1
        turn.log.append(Round(sender=turn.address, number=self._shared.rounds))

    def note(self, kind: str, data: object = None) -> None:
        """Log `data` as JSON values, in a `Note` of your own `kind`. No participant hears it."""
        turn = self._turn()
        if any(isinstance(known, NoteKind) and known.name == kind for known in vars(notes).values()):
            raise InputError(f"Reports read notes of the kind {kind!r} as scrimmage's own. Choose another name.")
        try:
            data = msgspec.to_builtins(data, str_keys=True)
        except TypeError as error:
            raise InputError(f"A note holds JSON values, such as text, numbers, lists and dicts. {error}.") from None
        turn.log.append(Note(sender=turn.address, kind=_text(kind), data=data))

    async def speak(
        self, agent: Who, prompt: str | None = None, *, to: Several | None = None, handoffs: Several = ()
    ) -> Result:
        """Give a participant a turn.

        Args:
            agent: Who speaks.
            prompt: A text that only the speaker hears.
            to: Only these hear the reply.
            handoffs: The speaker may pass the turn to one of these, who then gets the prompt and the same choice.
        """
        async with self._speaking(1) as start:
            speaker, prompted = self._speaker(agent), set[str]()
            targets = {handoff_tool(member, result="hidden"): member for member in self._find(handoffs)}
            while True:
                offered = tuple(handoff for handoff, member in targets.items() if member.name != speaker.name)
                if offered and not prompted:
                    refuse_foreign([speaker], "handoffs= gives the speaker tools", "Leave it out")
                turn = self._turn_of(speaker, None if speaker.name in prompted else prompt, to)
                prompted.add(speaker.name)
                outcome = await speaker.take_turn(replace(turn, handoffs=offered) if offered else turn)
                if isinstance(outcome, Answer):
                    return await _result(outcome, turn, start)
                speaker = targets[outcome[0].handoff]
                turn.log.append(Handoff(sender=turn.address, to=addresses([speaker], self._turn())[0]))

    async def best_of(
        self, agent: Who, n: int, score: Scorer, prompt: str | None = None, *, to: Several | None = None
    ) -> Result:
        """Like `speak`, with `n` attempts that share no state. `teams.base.best_of` describes them and `score`."""
        async with self._speaking(check_count("n", n)) as start:
            speaker = self._speaker(agent)
            turn = self._turn_of(speaker, prompt, to)
            return await _result(await best_of(speaker, turn, n, score), turn, start)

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
        default = Limits(model_calls=speeches * (DEFAULT_LIMITS.model_calls or 0))
        async with self._shared.speaking(self._budgets or [Budget(default)]) as start:
            token = _innermost.set(None)  # A hub that a speaker's tool opens is that tool's own business.
            try:
                yield start
            finally:
                _innermost.reset(token)

    def _turn(self) -> TurnContext:
        if self._state != "open":
            raise InputError("This hub is not open. Use it inside `async with Hub(...) as hub:`.")
        return replace(self._shared.turn, model=self._model)

    def _turn_of(self, speaker: Member, prompt: str | None, to: Several | None) -> TurnContext:
        turn = self._turn()
        listeners = self._find(to) if to is not None else self._members if self.auto_broadcast else ()
        if prompt is not None:
            self.broadcast(prompt, to=speaker)
        return turn_for(speaker, turn, reply_to=_others(listeners, speaker, turn))

    def _speaker(self, agent: Who) -> Member:
        """A variant of a participant, such as one with an `output_type` for a ballot, speaks in its place."""
        (participant,) = self._find([agent])
        return agent if isinstance(agent, Member) else participant

    def _find(self, agents: Several) -> list[Member]:
        return [find(agent, self._members, "participant") for agent in _several(agents)]


async def _result(answer: Answer, turn: TurnContext, start: int) -> Result:
    kept = await code_workspace.collect(turn.conversation, turn.address, answer.message.sender)
    return Result(answer.output, "ok", turn.log.events[start:], "max_steps" if answer.forced else "", *kept)


def _several(items: Any) -> list[Any]:
    return list(items) if isinstance(items, Iterable) and not isinstance(items, str) else [items]


def _others(listeners: Iterable[Member], speaker: Member, turn: TurnContext) -> Audience:
    return addresses((member for member in listeners if member.name != speaker.name), turn)


def _text(text: object) -> str:
    if not isinstance(text, str) or not text.strip():
        raise InputError(f"A message must be text, and not empty: got {text!r}.")
    return text
