"""Signs in a log that something outside the team held it back."""

from collections.abc import Callable, Sequence

from scrimmage.core.events import Event, Message, ModelCall, ToolResult
from scrimmage.core.finish import FLAGS

CHARACTERS_PER_TOKEN_AT_MOST = 8
"""Prose and JSON run at 3 to 5. Beyond this the server cannot have read all that it was sent."""
WINDOWS = tuple(2**power for power in range(11, 18))
"""The context sizes that servers are usually given. Ollama's default is 4,096."""


def unmet_outage(events: Sequence[Event]) -> ToolResult | None:
    """The first call that a tool's service failed, and that did not succeed when it was made again."""
    return unmet_failure(events, lambda result: result.outage)


def unmet_failure(events: Sequence[Event], counts: Callable[[ToolResult], bool]) -> ToolResult | None:
    """The first result that `counts`, unless the same call succeeded later."""
    if not any(isinstance(event, ToolResult) and counts(event) for event in events):
        return None
    calls = {call.id: call for event in events if isinstance(event, Message) for call in event.calls}
    unmet: dict[tuple[str, str], ToolResult] = {}
    for event in events:
        if isinstance(event, ToolResult) and event.call_id in calls:
            asked = event.tool, calls[event.call_id].arguments
            if counts(event):
                unmet.setdefault(asked, event)
            elif not event.failed:
                unmet.pop(asked, None)
    return next(iter(unmet.values()), None)


def prompt_was_cut(calls: Sequence[ModelCall]) -> bool:
    """Some servers cut a prompt that is over their context and answer anyway. Only their token count shows it."""
    threads: dict[tuple[str, str], list[tuple[int, int]]] = {}
    for call in calls:
        if not (tokens := call.usage.input_tokens):
            continue
        sent, is_ollama = call.characters, call.model.startswith("ollama:")
        if sent > max(2000, tokens * CHARACTERS_PER_TOKEN_AT_MOST):
            return True
        if is_ollama and (tokens in WINDOWS or tokens + 1 in WINDOWS) and sent > 3 * tokens:
            return True  # One message that is too long is cut to fill the window exactly.
        # A count that stands still while the prompt grows has met a ceiling. Ollama drops whole messages from the
        # front, so there the count hovers below the window, and only older calls show that it has stopped growing.
        earlier = threads.setdefault((call.sender, call.prompt), [])
        hovers = is_ollama or any(0.85 * window <= tokens <= window for window in WINDOWS)
        compared, growth = (earlier, 400) if hovers else (earlier[-1:], 1000)
        if any(sent > then_sent + growth and 1000 < tokens <= then_tokens for then_sent, then_tokens in compared):
            return True
        earlier.append((sent, tokens))
    return False


def reply_flags(calls: Sequence[ModelCall]) -> list[str]:
    """The ways in which replies stopped early, and the user's settings that were not sent."""
    stopped = {FLAGS[call.finish] for call in calls if call.finish in FLAGS}
    return sorted(stopped | {f"{name}_dropped" for call in calls if call.reply for name in call.reply.dropped})
