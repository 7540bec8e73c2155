"""One run's events as a tree of spans, by OpenTelemetry's GenAI conventions."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from scrimmage.agents.memory.context_window import rebuild
from scrimmage.core import notes
from scrimmage.core.addresses import is_within, name_of
from scrimmage.core.events import Event, Handoff, Message, ModelCall, Retry, RunEnded, ToolResult
from scrimmage.core.log import Log
from scrimmage.core.messages import ChatMessage, ToolCall, encodable

PROVIDERS = {"azure": "azure.ai.openai", "gemini": "gcp.gemini", "mistral": "mistral_ai"}
"""Where the conventions' name is not ours."""


@dataclass
class Span:
    operation: str
    subject: str
    start: int
    end: int
    """Nanoseconds since 1970."""
    attributes: dict[str, Any] = field(default_factory=dict)
    error: str = ""
    events: list[tuple[str, dict[str, Any], int]] = field(default_factory=list)
    children: "list[Span]" = field(default_factory=list)


def spans_of(timed: Sequence[tuple[int, Event]], started: int, log: Log, *, content: bool) -> Span:
    """`timed` has each event with the time that it was logged, and ends with a `RunEnded`."""
    ended, ending = timed[-1]
    assert isinstance(ending, RunEnded)
    tree = _Tree(ending.sender, started, log, content)
    for now, event in timed:
        tree.add(event, now)
    root = tree.root
    root.end, root.error = ended, "" if ending.status in ("ok", "paused") else ending.reason or ending.status
    root.attributes["scrimmage.status"] = ending.status
    if content:
        messages = [event for _, event in timed if isinstance(event, Message)]
        asked = [ChatMessage("user", m.text) for m in messages[:1] if m.sender.startswith("@")]
        root.attributes["gen_ai.input.messages"] = _messages(asked)
        answers = [ChatMessage("assistant", m.text) for m in messages if m.to_user]
        root.attributes["gen_ai.output.messages"] = _messages(answers, finish_reason="stop")
    _finish(root)
    return root


class _Tree:
    def __init__(self, address: str, started: int, log: Log, content: bool) -> None:
        self._address, self._log, self._content = address, log, content
        self.root = Span("invoke_workflow", name_of(address), started, started)
        self._turns = {address: self.root}
        self._calls: dict[str, tuple[int, ToolCall]] = {}
        self._unanswered: dict[str, Span] = {}
        self._foreign: set[str] = set()

    def add(self, event: Event, now: int) -> None:
        if event.sender.startswith("@"):
            return
        if isinstance(event, ModelCall):
            self._unanswered[event.sender] = span = self._chat(event, now)
            self._act(event.sender, now).children.append(span)
        elif isinstance(event, ToolResult):
            self._act(event.sender, now).children.append(self._tool(event, now))
        elif isinstance(event, Message):
            self._said(event, now)
        elif isinstance(event, Retry):
            self._act(event.sender, now).events.append(("retry", {"scrimmage.delay": event.delay}, now))
        elif isinstance(event, Handoff):
            self._act(event.sender, now).events.append(("handoff", {"scrimmage.to": name_of(event.to)}, now))
            self._end_turn(event.sender)
        elif notes.FOREIGN.matches(event):
            self._foreign.add(event.sender)
            self._act(event.sender, now)

    def _turn(self, address: str, now: int) -> Span:
        if address not in self._turns:
            above = address.rpartition("/")[0]
            self._turns[address] = span = Span("invoke_workflow", name_of(address), now, now)
            (self._turn(above, now) if above else self.root).children.append(span)
        return self._turns[address]

    def _act(self, address: str, now: int) -> Span:
        """A team only holds others. Whoever acts is an agent."""
        span = self._turn(address, now)
        span.operation, span.end = "invoke_agent", now
        return span

    def _end_turn(self, address: str) -> None:
        if address != self._address:
            self._turns = {other: span for other, span in self._turns.items() if not is_within(other, address)}

    def _said(self, message: Message, now: int) -> None:
        self._calls |= {call.id: (now, call) for call in message.calls}
        if message.is_task or not (message.calls or message.sender in message.audience):
            return
        self._act(message.sender, now)
        chat = self._unanswered.pop(message.sender, None)
        if chat and "gen_ai.input.messages" in chat.attributes:
            reply = ChatMessage("assistant", message.text, message.calls)
            finish = chat.attributes["gen_ai.response.finish_reasons"][0]
            chat.attributes["gen_ai.output.messages"] = _messages([reply], finish_reason=finish)
        if not message.calls:
            self._end_turn(message.sender)

    def _chat(self, call: ModelCall, now: int) -> Span:
        provider, _, model = call.model.partition(":")
        usage = call.usage
        attributes = {
            "gen_ai.provider.name": PROVIDERS.get(provider, provider) if model or provider == "local" else "unknown",
            "gen_ai.request.model": model or provider,
            "gen_ai.agent.name": call.agent,
            "gen_ai.response.finish_reasons": [call.finish],
            "gen_ai.usage.input_tokens": usage.input_tokens,
            "gen_ai.usage.output_tokens": usage.output_tokens,
            "gen_ai.usage.cache_read.input_tokens": usage.cached_tokens or None,
            "gen_ai.usage.cache_creation.input_tokens": usage.cache_write_tokens or None,
            "gen_ai.usage.cache_write.input_tokens": usage.cache_write_tokens or None,  # The same, by its newer name.
            "scrimmage.cost": usage.cost,
            "scrimmage.replayed": call.replayed or None,
        }
        if self._content and not any(is_within(call.sender, address) for address in self._foreign):
            attributes["gen_ai.input.messages"] = _messages(rebuild(self._log.events, call))
            if instructions := self._log.prompts[call.prompt].instructions:
                attributes["gen_ai.system_instructions"] = _json([{"type": "text", "content": instructions}])
        return Span("chat", model or provider, now - int(call.seconds * 1e9), now, attributes)

    def _tool(self, result: ToolResult, now: int) -> Span:
        started, call = self._calls.get(result.call_id, (now, None))
        attributes = {
            "gen_ai.tool.name": result.tool,
            "gen_ai.tool.call.id": result.call_id,
            "gen_ai.tool.type": "function",
            "gen_ai.agent.name": result.agent,
        }
        if self._content:
            attributes["gen_ai.tool.call.result"] = result.text
            attributes |= {"gen_ai.tool.call.arguments": call.arguments} if call else {}
        return Span("execute_tool", result.tool, started, now, attributes, "tool_error" if result.failed else "")


def _finish(span: Span) -> None:
    for child in span.children:
        _finish(child)
        span.start, span.end = min(span.start, child.start), max(span.end, child.end)
    if span.operation.startswith("invoke_"):
        span.attributes[f"gen_ai.{span.operation.removeprefix('invoke_')}.name"] = span.subject
    named = span.attributes | {"gen_ai.operation.name": span.operation, "error.type": span.error or None}
    span.attributes = {name: value for name, value in named.items() if value is not None}


def _messages(messages: list[ChatMessage], **more: str) -> str:
    return _json([{"role": message.role, "parts": _parts(message), **more} for message in messages])


def _parts(message: ChatMessage) -> list[dict[str, Any]]:
    if message.role == "tool":
        return [{"type": "tool_call_response", "id": message.call_id, "response": message.text}]
    calls = [
        {"type": "tool_call", "id": call.id, "name": call.name, "arguments": call.parsed()} for call in message.calls
    ]
    return [{"type": "text", "content": message.text}, *calls] if message.text else calls


def _json(value: object) -> str:
    return encodable(json.dumps(value, ensure_ascii=False))
