"""Requests that differ from the plain view. The difference is logged, so that each can be rebuilt."""

from collections.abc import Sequence

import msgspec
from msgspec.structs import replace

from scrimmage.agents.view import Heard, compose, enclosed, heard_among, heard_in, view, view_in
from scrimmage.core import notes
from scrimmage.core.conversation import TurnContext
from scrimmage.core.events import Event, ModelCall, RunEnded
from scrimmage.core.messages import ChatMessage


class ContextWindow(msgspec.Struct, frozen=True, omit_defaults=True):
    """Which of the messages that an agent heard go into one request, and what is put around them."""

    start: int = 0
    stop: int | None = None
    longest: int | None = None
    """The most characters shown of any one text."""
    before: str = ""
    after: str = ""

    def ending_with(self, text: str) -> "ContextWindow":
        return replace(self, after=joined(self.after, text))


WHOLE = ContextWindow()


def history_in(turn: TurnContext, window: ContextWindow) -> list[ChatMessage]:
    """The history for the request that the agent is about to make."""
    if window == WHOLE:
        return view_in(turn.log, turn.address, turn.tools_since)
    turn.log.append(notes.FRAME.note(turn.address, msgspec.to_builtins(window)))
    return _history(heard_in(turn.log, turn.address), turn.address, turn.tools_since, window)


def rebuild(events: Sequence[Event], call: ModelCall) -> list[ChatMessage]:
    """The history that was sent with a logged call."""
    earlier = events[: call.seen]
    # A window is logged just before its request. One that is followed by anything else was never answered.
    last = next((e for e in reversed(earlier) if e.sender == call.sender or isinstance(e, RunEnded)), None)
    if notes.FRAME.matches(last):
        return _history(heard_among(earlier, call.sender), call.sender, call.tools_since, ContextWindow(**last.data))
    return view(earlier, call.sender, call.tools_since)


def joined(*paragraphs: str) -> str:
    return "\n\n".join(filter(None, paragraphs))


def shortened(text: str, longest: int) -> str:
    """Both ends of a text that is too long, and a word on what is missing."""
    if len(text) <= longest:
        return text
    end = max(0, longest - len(_gap(len(text)))) // 2
    return text[:end] + _gap(len(text) - 2 * end) + text[len(text) - end :]


def _gap(characters: int) -> str:
    return f" [{characters} characters left out] "


def _history(heard: Heard, address: str, tools_since: int, window: ContextWindow) -> list[ChatMessage]:
    messages, results = heard
    chosen = list(messages.items())[window.start : window.stop]
    shown = [message for position, message in chosen if not message.calls or position >= tools_since]
    if longest := window.longest:
        shown = [replace(message, text=shortened(message.text, longest)) for message in shown]
        results = {key: replace(result, text=shortened(result.text, longest)) for key, result in results.items()}
    history = compose(shown, results, address)
    if window.before:
        first = history.pop(0) if history and history[0].role == "user" else ChatMessage("user", "")
        history.insert(0, replace(first, text=joined(window.before, first.text)))
    if window.after:
        last = history.pop() if history and history[-1].role == "user" else ChatMessage("user", "")
        text = joined(last.text, window.after)
        history.append(replace(last, text=text, postscript=len(text) - len(last.text)))
    return enclosed(history)
