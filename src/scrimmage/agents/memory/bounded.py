"""A memory that keeps requests inside a budget: a recent window, a summary of the rest, and retrieval from it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from scrimmage.agents.call_model import call_model
from scrimmage.agents.memory.base import Memory
from scrimmage.agents.memory.context_window import WHOLE, ContextWindow, history_in, joined, shortened
from scrimmage.agents.view import heard_in
from scrimmage.core.addresses import USER, known_as
from scrimmage.core.conversation import TurnContext
from scrimmage.core.events import Message, ToolResult
from scrimmage.core.model import Model
from scrimmage.core.notes import SUMMARY
from scrimmage.core.prompt import Prompt
from scrimmage.util.errors import InputError
from scrimmage.util.ranking import best_matches

CHARACTERS_PER_TOKEN = 4
FEWEST_TOKENS = 300
OWN_WORDS = 320
"""Room for the headings below, and for what the view adds."""

LEFT_OUT = "[system]: {count} earlier messages are left out."
SUMMARY_HEADING = "Your summary of them:\n"
FOUND_HEADING = "Some of them, word for word:\n"
NOTE_TAKER = Prompt("You keep the notes of a long conversation. You take no part in it.")
SUMMARISE = (
    "[system]: Summarise all of the above in at most {words} words. Keep what was asked, what was decided and done, "
    "what is still open, and every name, id and amount."
)


@dataclass(frozen=True)
class BoundedMemory(Memory):
    """A memory that keeps the history in each request within `tokens`, counted at four characters each.

    Args:
        tokens: The budget. Instructions, tool schemas and images come on top of it.
        summarise: Have the agent's model summarise what leaves the window. Each summary is a model call.
        retrieve: How many of the messages that left the window to bring back, by the words of the latest one.
    """

    tokens: int = 4000
    summarise: bool = True
    retrieve: int = 3

    def __post_init__(self) -> None:
        if not isinstance(self.tokens, int) or self.tokens < FEWEST_TOKENS:
            raise InputError(f"A memory of {self.tokens!r} tokens holds nothing. Give {FEWEST_TOKENS} or more.")
        if not isinstance(self.retrieve, int) or self.retrieve < 0:
            raise InputError(f"retrieve={self.retrieve!r} is not a number of messages. Give 0 or more.")

    async def window(self, model: Model, turn: TurnContext, reserved: int = 0) -> ContextWindow:
        heard, results = heard_in(turn.log, turn.address)
        messages = list(heard.values())
        sizes = [_size(message, results, turn.address) for message in messages]
        whole = self.tokens * CHARACTERS_PER_TOKEN - OWN_WORDS
        room = max(whole - reserved, whole // 4)
        start, summary = (SUMMARY.read(turn.log.events, turn.address) or [(0, "")])[-1]
        if not start and sum(sizes) <= room:
            return WHOLE
        share = room // 5
        window = room - share * (1 + self.summarise)
        if sum(sizes[start:]) > window:
            # Emptying half of the window at a time keeps summaries rare, and the start of the request cacheable.
            keep_from = len(sizes) - _fitting(sizes[::-1], window // 2)
            while start < keep_from:
                stop = min(keep_from, start + _fitting(sizes[start:], window))
                if self.summarise:
                    part = ContextWindow(start, stop, _longest(messages[start], sizes[start], window))
                    summary = await _summarised(model, turn, part, shortened(summary, share), share)
                turn.log.append(SUMMARY.note(turn.address, [start := stop, summary]))
        found = self._found(messages, start, results, turn.address, share)
        before = joined(
            LEFT_OUT.format(count=start) if start else "",
            summary and SUMMARY_HEADING + shortened(summary, share),
            found and FOUND_HEADING + found,
        )
        return ContextWindow(start, longest=_longest(messages[-1], sizes[-1], window), before=before)

    def _found(
        self, messages: list[Message], start: int, results: Mapping[str, ToolResult], address: str, room: int
    ) -> str:
        """The request being worked on, if that has left the window, and the best matches for the latest message."""
        requests = [i for i, message in enumerate(messages) if message.sender == USER or message.is_task][-1:]
        lines = [_line(message, results, address) for message in messages[:start]]
        matches = best_matches(_content(messages[-1], results), lines, self.retrieve) if self.retrieve else []
        chosen = sorted({*(i for i in requests if i < start), *matches})[-max(1, room // 60) :]
        return "\n".join(shortened(lines[i], room // len(chosen) - 1) for i in chosen)


async def _summarised(model: Model, turn: TurnContext, part: ContextWindow, so_far: str, characters: int) -> str:
    before = so_far and f"[system]: The summary so far:\n{so_far}"
    window = replace(part, before=before, after=SUMMARISE.format(words=characters // 8))
    reply = await call_model(model, turn, NOTE_TAKER, history_in(turn, window), purpose="memory")
    return reply.text.strip() or so_far


def _fitting(sizes: Sequence[int], room: int) -> int:
    """How many from the start fit, and at least one."""
    for count, size in enumerate(sizes):
        room -= size
        if room < 0:
            return max(1, count)
    return len(sizes)


def _longest(message: Message, size: int, window: int) -> int | None:
    """For a message that overflows the window alone, how much of each of its texts there is room for."""
    if size <= window:
        return None
    uncut = sum(len(call.name) + len(call.arguments) for call in message.calls)
    return max(60, (window - uncut) // (1 + len(message.calls)))


def _content(message: Message, results: Mapping[str, ToolResult]) -> str:
    calls = (
        f" {call.name}({call.arguments}) gave {results[call.id].text}" for call in message.calls if call.id in results
    )
    return message.text + "".join(calls)


def _line(message: Message, results: Mapping[str, ToolResult], address: str) -> str:
    return f"[{known_as(message.sender, address)}]: {_content(message, results)}"


def _size(message: Message, results: Mapping[str, ToolResult], address: str) -> int:
    return len(_line(message, results, address)) + len("\n\n")
