"""A log as tau2-bench would have recorded it, with the whole team as one agent."""

from collections.abc import Container, Sequence
from dataclasses import replace

from scrimmage.core.addresses import USER
from scrimmage.core.events import Event, Message, ToolResult
from scrimmage.harness.users import GREETING
from scrimmage.importers.tau_results import TauCall, TauMessage


def trajectory(events: Sequence[Event], tools: Container[str]) -> list[TauMessage]:
    """The greeting, what the user and the team told each other, and both sides' calls to the environment.

    `tools` are the names of the domain's tools for the agent.
    """
    asked = {call.id: (event, call) for event in events if isinstance(event, Message) for call in event.calls}
    messages = [TauMessage("assistant", GREETING)]
    asking: Message | None = None
    for event in events:
        if isinstance(event, Message) and (event.sender == USER or event.to_user):
            messages.append(TauMessage("user" if event.sender == USER else "assistant", event.text))
        elif isinstance(event, ToolResult) and _replays(event, tools):
            message, call = asked[event.call_id]
            if (arguments := call.parsed()) is None:
                continue
            if message is not asking or messages[-1].role != "tool":
                asking, position = message, len(messages)
                messages.append(TauMessage("user" if event.by_user else "assistant", message.text))
            calls = (*messages[position].calls, TauCall(event.tool, arguments))
            messages[position] = replace(messages[position], calls=calls)
            messages.append(TauMessage("tool", event.text))
    return messages


def _replays(result: ToolResult, tools: Container[str]) -> bool:
    """Whether upstream, given the call, would do as was done here. A name that it does not know is an error there."""
    if result.routing:
        return False
    return result.by_user or (not result.unknown_tool if result.tool in tools else result.failed)
