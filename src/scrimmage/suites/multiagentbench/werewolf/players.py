"""Agents at the table. A secret is a message with a small audience."""

import dataclasses
import re
from collections.abc import Sequence
from typing import Literal

from msgspec.structs import replace

from scrimmage.agents.member import Member
from scrimmage.agents.messaging import tell
from scrimmage.agents.turn import Answer, Outcome, OutOfSteps
from scrimmage.core import notes
from scrimmage.core.addresses import SYSTEM, address_of
from scrimmage.core.conversation import TurnContext
from scrimmage.core.errors import AgentError, ProviderError
from scrimmage.core.events import Data, Message, NoteKind
from scrimmage.core.model import Model
from scrimmage.core.tools.tool import Tool
from scrimmage.suites.multiagentbench.werewolf.table import FORFEITED, ILLEGAL_MOVE
from scrimmage.teams.base.hub import Hub

Talk = Literal["in turn", "sealed", "none"]

TRIES = 3
CHOOSE = "{question} Answer with one of: {options}."
ILLEGAL = "That is not a legal move. Your last line must hold just one of: {options}."
FORFEIT = "You made no legal move, so your choice is {choice}."
_NEGATION = re.compile(r"\b(not|never)\b|n['\u2019]t\b", re.IGNORECASE)


@dataclasses.dataclass(eq=False)
class Player(Member):
    """An agent, and the move that it is asked for: one of `options`, or without any, a speech."""

    agent: Member
    is_wolf: bool
    own_model: Model | None
    options: Sequence[str] = ()

    def __post_init__(self) -> None:
        self.name, self.description, self.model = self.agent.name, self.agent.description, self.agent.model

    def outline(self) -> tuple[str, list[Member | Tool]]:
        return "player", [self.agent]

    async def take_turn(self, turn: TurnContext) -> Outcome:
        """The output is None when it made no legal move."""
        if self.is_wolf:  # The village is the team under test, so the wolves are counted apart, as a user is.
            turn = replace(turn, role="user")
        if self.own_model:
            conversation = dataclasses.replace(
                turn.conversation, model=self.own_model, replace_models=True, kept_models=()
            )
            turn = replace(turn, conversation=conversation)
        for tries_left in reversed(range(TRIES)):
            answer = await self._reply(turn)
            if answer is None:
                break
            if not self.options:
                return answer
            if choice := read_choice(answer.message.text, self.options):
                return Answer(answer.message, choice)
            turn.log.append(ILLEGAL_MOVE.note(turn.address, {"agent": self.name}))
            if tries_left:
                tell(turn, ILLEGAL.format(options=", ".join(self.options)))
        turn.log.append(FORFEITED.note(turn.address, {"agent": self.name}))
        if self.options:
            tell(turn, FORFEIT.format(choice=self.options[-1]))
        return Answer(Message(sender=turn.address, audience=(), text=""), None)

    async def _reply(self, turn: TurnContext) -> Answer | None:
        try:
            answer = await self.agent.take_turn(turn)
        except (AgentError, OutOfSteps) as error:
            if error.reason != "context_overflow":
                data = notes.Failure(status=error.status, reason=error.reason, detail=str(error))
                turn.log.append(notes.FAILURE.note(turn.address, data))
                return None
            # It would never move again, and a village must not win by that.
            raise (ProviderError("wolf_context_overflow", str(error)) if self.is_wolf else error) from None
        assert isinstance(answer, Answer), "no handoff is offered"
        return answer


def read_choice(reply: str, options: Sequence[str]) -> str | None:
    """The one option that the last line names. A line that negates is not guessed at."""
    line = reply.strip().rpartition("\n")[2].rpartition(":")[2]
    named = [option for option in options if re.search(rf"(?<![^\W_]){re.escape(option)}(?![^\W_])", line, re.I)]
    named = [option for option in named if not any(option != other and option in other for other in named)]
    return named[0] if len(named) == 1 and (named == ["no"] or not _NEGATION.search(line)) else None


class HubTable:
    def __init__(self, hub: Hub, turn: TurnContext, players: Sequence[Player], talk: Talk) -> None:
        self._hub, self._turn, self._talk = hub, turn, talk
        self._players = {player.name: player for player in players}
        self.takes_turns = talk == "in turn"
        self.legal_moves = 0

    def tell(self, text: str, to: Sequence[str] | None = None) -> None:
        self._hub.broadcast(text, to=to)

    def note(self, kind: NoteKind[Data], data: Data, by: str = "") -> None:
        self._turn.log.append(kind.note(self._address(by) if by else SYSTEM, data))

    async def choose(self, players: Sequence[str], question: str, options: Sequence[str]) -> dict[str, str]:
        if not players:
            return {}
        asked = [dataclasses.replace(self._players[name], options=options) for name in players]
        prompt = CHOOSE.format(question=question, options=", ".join(options))
        choices = await self._hub.speak_at_once(asked, prompt, reveal=False)
        self.legal_moves += sum(choice is not None for choice in choices.values())
        return {name: choice or options[-1] for name, choice in choices.items()}

    async def speak(self, players: Sequence[str], prompt: str, to: Sequence[str]) -> None:
        if self._talk == "in turn":
            for name in players:
                await self._hub.speak(self._players[name], prompt, to=to)
        elif self._talk == "sealed" and players:
            speakers = [self._players[name] for name in players]
            for name, text in (await self._hub.speak_at_once(speakers, prompt, reveal=False)).items():
                if text is not None:
                    author, others = self._address(name), tuple(self._address(each) for each in to if each != name)
                    self._turn.log.append(Message(sender=author, audience=others, text=text, forwarded_from=author))

    def _address(self, name: str) -> str:
        return address_of(name, self._turn.address)
