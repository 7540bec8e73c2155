"""Guards: checks on what a whole team is told, and on what it answers."""

import dataclasses
from collections.abc import Awaitable, Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Literal, Self, TypedDict

import pydantic
from msgspec.structs import replace

from scrimmage.agents.approvals.journal import once, unnumbered
from scrimmage.agents.checks import Check, Rejected, objection
from scrimmage.agents.messaging import tell
from scrimmage.agents.turn import Answer, Outcome
from scrimmage.core.addresses import GUARD, SYSTEM, USER, address_of, is_within
from scrimmage.core.conversation import TurnContext
from scrimmage.core.events import Message, NoteKind, TextDelta
from scrimmage.core.messages import encodable
from scrimmage.core.prompt import digest
from scrimmage.util.errors import InputError
from scrimmage.util.json_reply import json_text

Guard = Callable[..., Any]
Stage = Literal["input", "output"]
NOT_SENT = "That answer was stopped, and nobody outside the team has read it. {reason}"


class GuardVerdict(TypedDict):
    """What a team's guards made of its input or its output. `reason` is empty if it passed."""

    stage: Stage
    reason: str


GUARD_VERDICT = NoteKind[GuardVerdict]("guard")


@dataclass(frozen=True)
class Guards:
    input: tuple[Guard, ...] = ()
    output: tuple[Guard, ...] = ()
    refusal: str | None = None
    """What the team answers when a guard fails. Without one, the run ends."""

    def __bool__(self) -> bool:
        return bool(self.input or self.output)

    @classmethod
    def of(cls, input: Iterable[Guard] = (), output: Iterable[Guard] = (), refusal: str | None = None) -> Self:
        for stage, given in (("input", input), ("output", output)):
            if isinstance(given, str) or not isinstance(given, Iterable):
                raise InputError(f"The {stage} guards must be a list of functions: write {stage}=[...].")
        if not (refusal is None or (isinstance(refusal, str) and refusal.strip())):
            raise InputError(f"refusal= takes the text to answer when a guard fails, not {refusal!r:.80}.")
        guards = cls(tuple(input), tuple(output), refusal and encodable(refusal))
        for function in (*guards.input, *guards.output):
            Check(function, None)  # Refuses what cannot be called as one.
        return guards

    def __add__(self, other: "Guards") -> "Guards":
        def both(first: tuple[Guard, ...], second: tuple[Guard, ...]) -> tuple[Guard, ...]:
            return (*first, *(guard for guard in second if guard not in first))

        return Guards(both(self.input, other.input), both(self.output, other.output), other.refusal or self.refusal)

    def details(self) -> list[str]:
        named = {"input": self.input, "output": self.output}
        return [f"{k} guards: {', '.join(Check(g, None).name for g in found)}" for k, found in named.items() if found]

    async def around(
        self, play: Callable[[TurnContext], Awaitable[Outcome]], team: object, turn: TurnContext
    ) -> Outcome:
        """One turn of the team, between its guards."""
        if self.input:
            checks = [Check(guard, team) for guard in self.input]
            if reason := await once(turn, "its input guards", lambda: _check_input(checks, turn), str):
                return self._refuse(turn, "input", reason)
        if not self.output:
            return await play(turn)
        start = len(turn.log.events)
        with _not_streaming(turn):
            outcome = await play(replace(turn, reply_to=(_inbox(turn),)))
            drafts = _drafts(turn, start, outcome)
            reason = await _check_output([Check(guard, team) for guard in self.output], drafts, turn)
            if reason:
                tell(turn, NOT_SENT.format(reason=reason))
        return self._refuse(turn, "output", reason) if reason else _release(turn, start, drafts, outcome)

    def _refuse(self, turn: TurnContext, stage: Stage, reason: str) -> Answer:
        if self.refusal is None:
            stopped = "message to" if stage == "input" else "answer of"
            raise Rejected(f"{stage}_guard", f"A guard stopped the {stopped} {turn.address}. {reason}")
        message = Message(sender=address_of("guard", turn.address), audience=turn.reply_to, text=self.refusal)
        return Answer(_send(turn, message), self.refusal)


async def _check_input(checks: list[Check], turn: TurnContext) -> str:
    """Why the team may not take its turn, or nothing.

    The outermost team takes what fails out of the conversation, so that only its latest message can stop it. Inside
    another team, other models have read the message and it stays. So it stops this team for as long as it is heard.
    """
    is_outermost = USER in turn.reply_to and "/" not in turn.address
    reason = ""
    for position, message in _unchecked(turn, is_outermost):
        reason = await objection(checks, message.text, turn.model, turn)
        if reason and not is_outermost:
            break
        if reason:
            turn.log.withhold(position)
    turn.log.append(GUARD_VERDICT.note(turn.address, {"stage": "input", "reason": reason}))
    return reason


def _unchecked(turn: TurnContext, is_outermost: bool) -> list[tuple[int, Message]]:
    """What the team has been told from outside since its guards last dealt with everything."""
    events = turn.log.events

    def is_settled(position: int) -> bool:
        note = events[position]
        if not (GUARD_VERDICT.matches(note) and note.sender == turn.address):
            return False
        return note.data["stage"] == "input" and (is_outermost or not note.data["reason"])

    def comes_in(message: Message) -> bool:
        is_foreign = message.sender != SYSTEM and not is_within(message.sender, turn.address)
        return not message.calls and (is_foreign or message.from_history)

    start = next(filter(is_settled, reversed(range(len(events)))), 0)
    heard = ((position, events[position]) for position in turn.log.reaching(turn.address, start))
    return [(position, event) for position, event in heard if isinstance(event, Message) and comes_in(event)]


def _inbox(turn: TurnContext) -> str:
    """What the team answers to in place of the outside. Nobody hears it, and each guarded team has its own."""
    return GUARD + digest(unnumbered(turn.address))[:8]


def _drafts(turn: TurnContext, start: int, outcome: Outcome) -> list[tuple[Message, object]]:
    """All that the team has addressed to the outside in this turn, each with the value that guards are given."""
    own = [event for event in turn.log.events[start:] if isinstance(event, Message) and _inbox(turn) in event.audience]
    if not isinstance(outcome, Answer):
        return [(message, message.text) for message in own]
    answer = outcome.message
    if isinstance(outcome.output, pydantic.BaseModel):  # No guard reads the words around the JSON.
        answer = replace(answer, text=json_text(answer.text))
    return [*((m, m.text) for m in own if m is not outcome.message), (answer, outcome.output)]


async def _check_output(checks: list[Check], drafts: list[tuple[Message, object]], turn: TurnContext) -> str:
    reason = ""
    for _, value in drafts:
        reason = reason or await objection(checks, value, turn.model, turn)
    turn.log.append(GUARD_VERDICT.note(turn.address, {"stage": "output", "reason": reason}))
    return reason


@contextmanager
def _not_streaming(turn: TurnContext) -> Iterator[None]:
    """Any event may quote the answer. A team that does not speak to the user may share its log with others at work."""
    log, listener = turn.log, turn.log.listener
    if USER not in turn.reply_to:
        yield
        return
    log.listener = None
    try:
        yield
    finally:
        log.listener = listener


def _release(turn: TurnContext, start: int, drafts: list[tuple[Message, object]], outcome: Outcome) -> Outcome:
    if USER in turn.reply_to and (listener := turn.log.listener):
        for event in turn.log.events[start:]:
            listener(event)
    for draft, _ in drafts:
        author = draft.forwarded_from or draft.sender
        sent = _send(turn, Message(sender=draft.sender, audience=turn.reply_to, text=draft.text, forwarded_from=author))
        outcome = dataclasses.replace(outcome, message=sent) if isinstance(outcome, Answer) else outcome
    return outcome


def _send(turn: TurnContext, message: Message) -> Message:
    if message.to_user and turn.log.listener:
        turn.log.listener(TextDelta(sender=message.sender, text=message.text, to_user=True))
    return turn.log.append(message)
