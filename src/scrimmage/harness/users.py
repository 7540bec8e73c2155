"""Who the team talks to: a script, or a model playing a part."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from scrimmage.agents.actions import run_calls
from scrimmage.agents.call_model import call_model
from scrimmage.agents.messaging import say
from scrimmage.core.addresses import USER, USER_TOOLS
from scrimmage.core.conversation import Conversation, TurnContext
from scrimmage.core.errors import AgentError, LimitReached, ProviderError
from scrimmage.core.events import Event, Message, Role, ToolResult
from scrimmage.core.messages import ChatMessage
from scrimmage.core.model import Model, Reply
from scrimmage.core.prompt import Prompt, ToolSchema
from scrimmage.core.tools.tool import Tool
from scrimmage.util.errors import InputError

STOP = "###STOP###"
GREETING = "Hi! How can I help you today?"
MAX_USER_TURNS = 40
MAX_TOOL_ROUNDS = 100
"""In one turn of a simulated user."""

USER_PROMPT = f"""\
Play a customer who is writing to a company's support agent. This is your situation:

{{instruction}}

Write only the customer's next message, briefly and in your own words, staying in character.
Let details out one at a time, as the agent asks for them or the conversation needs them.
Your situation is all that you know. If you are asked for something that it lacks, say that you do not remember.
When everything you came for has been done, or cannot be, answer with {STOP} and nothing else.
Agreeing to an action is not the same as it having been done, so wait to hear that it was."""

_AGREES = re.compile(r"\b(yes|yeah|yep|confirm|proceed|go ahead|please do|do it|i agree|let's do)\b", re.IGNORECASE)
_ASKS_CONSENT = re.compile(
    r"confirm|proceed|go ahead|yes\s*(/|or)\s*no|(shall|should) i|would you like me to", re.IGNORECASE
)


@dataclass(frozen=True)
class UserRules:
    """When a simulated user's conversation is over."""

    stop_words: tuple[str, ...] = (STOP,)
    """A message of the user's that contains one of these is its last. Letter case counts."""
    may_stop_at_once: bool = False
    """Whether a stop word counts in the opening message."""
    max_turns: int = MAX_USER_TURNS
    """The most messages that the user may send. An episode that needs more scores 0."""

    def __post_init__(self) -> None:
        if isinstance(self.stop_words, str) or not (self.stop_words and all(self.stop_words)):
            raise InputError(f'stop_words takes a tuple of texts, such as ("{STOP}",), not {self.stop_words!r}.')

    def stops(self, text: str) -> bool:
        return any(word in text for word in self.stop_words)

    def without_stop_words(self, text: str) -> str:
        return re.sub("|".join(map(re.escape, self.stop_words)), "", text).strip()


class User(ABC):
    @abstractmethod
    async def answer(self, reply: str | None) -> tuple[str, bool]:
        """The next message, and whether it ends the conversation. With no reply yet, the opening message."""


class ScriptedUser(User):
    def __init__(self, messages: Sequence[str]) -> None:
        self._messages = iter(messages)

    async def answer(self, reply: str | None) -> tuple[str, bool]:
        message = next(self._messages, "")
        return message, not message


class SimulatedUser(User):
    """Sees its instruction, the team's replies with the roles mirrored, and its own tools' results. Nothing else."""

    def __init__(
        self, model: Model, prompt: str, conversation: Conversation, tools: Sequence[Tool], rules: UserRules
    ) -> None:
        self._model, self._conversation, self._rules = model, conversation, rules
        self._tools = {item.name: item for item in tools}
        self._prompt = Prompt(prompt, tuple(ToolSchema(item.name, item.description, item.parameters) for item in tools))
        self._history: list[ChatMessage] = []
        self._turns = 0

    async def answer(self, reply: str | None) -> tuple[str, bool]:
        if self._turns >= self._rules.max_turns:
            raise LimitReached("turn_limit", f"The conversation did not end within {self._rules.max_turns} turns.")
        self._turns += 1
        self._history.append(ChatMessage("user", GREETING if reply is None else reply))
        for _ in range(MAX_TOOL_ROUNDS):
            said = await self._next()
            if not (said.calls and self._tools):
                self._history.append(ChatMessage("assistant", said.text))
                return said.text, (reply is not None or self._rules.may_stop_at_once) and self._rules.stops(said.text)
            await self._use_tools(said)
        raise ProviderError(
            "simulator_loop", f"{self._model.name}, playing the user, called tools {MAX_TOOL_ROUNDS} times in a row."
        )

    async def _next(self) -> Reply:
        for _ in range(3):
            said = await call_outsider(self._model, self._conversation, USER, "user", self._prompt, self._history[:])
            if said.text.strip() or (said.calls and self._tools):
                return said
        raise ProviderError("simulator_silent", f"{self._model.name}, playing the user, gave only empty replies.")

    async def _use_tools(self, said: Reply) -> None:
        """Text beside the calls is logged, and not delivered."""
        turn = TurnContext(conversation=self._conversation, address=USER_TOOLS, reply_to=(), role="user")
        calls, start = tuple(map(turn.log.with_unique_id, said.calls)), len(turn.log.events)
        say(turn, said, (), calls)
        await run_calls(turn, self._tools, calls)
        self._history += tool_use(turn.log.events[start:])


def tool_use(events: Iterable[Event]) -> Iterator[ChatMessage]:
    """The user's own calls and their results, as its model is shown them."""
    for event in events:
        if isinstance(event, Message) and event.sender == USER_TOOLS:
            yield ChatMessage("assistant", event.text, event.calls, private=event.private, origin=event.origin)
        elif isinstance(event, ToolResult) and event.by_user:
            yield ChatMessage("tool", event.text, call_id=event.call_id, failed=event.failed)


async def call_outsider(
    model: Model, conversation: Conversation, address: str, role: Role, prompt: Prompt, messages: list[ChatMessage]
) -> Reply:
    """A call by the user or a judge: counted apart, and never the team's fault."""
    try:
        turn = TurnContext(conversation=conversation, address=address, reply_to=(), role=role)
        return await call_model(model, turn, prompt, messages)
    except AgentError as error:
        raise ProviderError(f"{role}_{error.reason}", str(error)) from None


def stopped_too_soon(reply: str, last_words: str) -> bool:
    """The user agreed to an action and left in the same breath, so the team never got to act."""
    return bool(_ASKS_CONSENT.search(reply) and _AGREES.search(last_words))
