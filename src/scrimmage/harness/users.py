"""Who the team talks to: a script, or a model playing a part."""

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence

from scrimmage.agents.call_model import call_model
from scrimmage.core.addresses import USER
from scrimmage.core.conversation import Conversation, TurnContext
from scrimmage.core.errors import AgentError, LimitReached, ProviderError
from scrimmage.core.events import Role
from scrimmage.core.messages import ChatMessage
from scrimmage.core.model import Model
from scrimmage.core.prompt import Prompt

STOP = "###STOP###"
GREETING = "Hi! How can I help you today?"
MAX_USER_TURNS = 40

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
    """Sees its instruction and the team's replies, with the roles mirrored, and nothing else."""

    def __init__(self, model: Model, prompt: str, instruction: str, conversation: Conversation) -> None:
        self._model, self._conversation = model, conversation
        self._prompt = Prompt(prompt.replace("{instruction}", instruction))
        self._history: list[ChatMessage] = []

    async def answer(self, reply: str | None) -> tuple[str, bool]:
        if len(self._history) >= 2 * MAX_USER_TURNS:
            raise LimitReached("turn_limit", f"The conversation did not end within {MAX_USER_TURNS} turns.")
        self._history.append(ChatMessage("user", GREETING if reply is None else reply))
        for _ in range(3):
            text = await ask_outsider(self._model, self._conversation, USER, "user", self._prompt, self._history[:])
            if text.strip():
                self._history.append(ChatMessage("assistant", text))
                return text, reply is not None and STOP in text
        raise ProviderError("simulator_silent", f"{self._model.name}, playing the user, gave only empty replies.")


async def ask_outsider(
    model: Model, conversation: Conversation, address: str, role: Role, prompt: Prompt, messages: list[ChatMessage]
) -> str:
    """A call by the user or a judge: counted apart, and never the team's fault."""
    try:
        turn = TurnContext(conversation=conversation, address=address, reply_to=(), role=role)
        return (await call_model(model, turn, prompt, messages)).text
    except AgentError as error:
        raise ProviderError(f"{role}_{error.reason}", str(error)) from None


def stopped_too_soon(reply: str, last_words: str) -> bool:
    """The user agreed to an action and left in the same breath, so the team never got to act."""
    return bool(_ASKS_CONSENT.search(reply) and _AGREES.search(last_words))
