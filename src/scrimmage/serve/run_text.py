"""A run as a person reads it, and a person's answer to a request for approval."""

import asyncio
import json
import time
from collections.abc import AsyncGenerator, Sequence

from scrimmage.agents.approvals.approval import Approval
from scrimmage.agents.chat.chat import Result
from scrimmage.core.events import Event, ModelCall, Retry, TextDelta
from scrimmage.core.log import replies_to_user
from scrimmage.core.tools.tool import as_text

HOLD_SECONDS = 0.5
STALL_SECONDS = 1
"""Longer, since a model is also silent while it writes the call that follows a remark."""
_DECISIONS = dict.fromkeys(("y", "yes", "approve"), True) | dict.fromkeys(("n", "no", "refuse"), False)


def decision_in(text: str) -> bool | None:
    """None for anything but a bare yes or no."""
    return _DECISIONS.get(text.strip().rstrip(".!").casefold())


def described(approval: Approval) -> str:
    """Whole, and with any invisible character spelt out: this is what a person decides on."""
    text = f"{approval.agent} wants to call {approval.tool} with {json.dumps(approval.arguments, ensure_ascii=False)}"
    return "".join(mark if mark.isprintable() else json.dumps(mark)[1:-1] for mark in text)


def answer_of(result: Result) -> str:
    if result.approvals:
        return _request(result.approvals)
    replies = replies_to_user(result.events)
    return replies[-1] if replies else as_text(result.output)


def _request(approvals: Sequence[Approval]) -> str:
    # With the ids in it, no two conversations that wait for approval have the same history.
    lines = [f"- {described(approval)} (id {approval.id})" for approval in approvals]
    return "\n".join(["This needs your approval:", *lines, "", "Reply yes to approve, or no to refuse."])


class Relay:
    """Picks out the answer as it is written.

    Only the end of a reply shows whether it is the answer or a remark before a tool call. Such remarks are short, so
    the start of each reply is held back.
    """

    def __init__(self) -> None:
        self.sent = ""
        self._reply: list[str] = []
        self._released = 0
        self._began = 0.0
        self._is_over = False

    async def follow(self, events: AsyncGenerator[Event]) -> AsyncGenerator[list[str]]:
        """The pieces of each event, and what is held back if the model then stalls."""
        while True:
            coming = asyncio.ensure_future(anext(events, None))
            try:
                await asyncio.wait([coming], timeout=STALL_SECONDS)
                if not (coming.done() or self._is_over):
                    yield self._release([])
                event = await coming
            finally:
                if coming.cancel():
                    await asyncio.wait([coming])
            if event is None:
                return
            yield self.pieces(event)

    def pieces(self, event: Event) -> list[str]:
        if isinstance(event, ModelCall | Retry):
            self._is_over = True
        if not (isinstance(event, TextDelta) and event.to_user):
            return []
        if self._is_over or not self._reply:
            self._reply, self._released, self._began, self._is_over = [], 0, time.monotonic(), False
        self._reply.append(event.text)
        return self._release([]) if time.monotonic() - self._began >= HOLD_SECONDS else []

    def rest(self, answer: str) -> list[str]:
        written = "".join(self._reply)
        if written.strip() == answer.strip() and self._released:
            return self._release([])
        if not answer.startswith(written):
            self._reply, self._released, written = [], 0, ""
        return self._release([answer[len(written) :]])

    def _release(self, more: list[str]) -> list[str]:
        gap = ["\n\n"] if self.sent and not self._released else []
        pieces = list(filter(None, [*gap, *self._reply[self._released :], *more]))
        self._released = len(self._reply)
        self.sent += "".join(pieces)
        return pieces
