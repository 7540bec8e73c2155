"""Which of a call's cache reads its own episode accounts for.

A provider's prompt cache is shared by the whole account, so a second trial, or a second team, reads what the first
paid to write. No real traffic would, so a comparison prices those reads as if the cache had been empty.
"""

import time
from collections import defaultdict, deque
from collections.abc import Hashable, Sequence
from os.path import commonprefix
from typing import NamedTuple

from scrimmage.core.messages import ChatMessage
from scrimmage.core.model import Request
from scrimmage.core.usage import Usage

CALLS_KEPT = 32
"""For each model and prompt. A call shares most with one of the latest."""
SHORTEST_CACHED = 1024
"""OpenAI and Anthropic cache no prefix of fewer tokens."""


class _Call(NamedTuple):
    ended: float
    usage: Usage
    characters: int
    messages: Sequence[ChatMessage]


class EpisodeCache:
    """What the provider's cache would hold if the episode were alone in using it."""

    def __init__(self) -> None:
        self._calls: defaultdict[Hashable, deque[_Call]] = defaultdict(lambda: deque(maxlen=CALLS_KEPT))
        self.has_unpriced_reads = False
        """A cost that the provider stated holds outside reads, and no price says what they saved."""

    def outside_reads(self, key: Hashable, usage: Usage, started: float, request: Request | None = None) -> int:
        """Take note of a call, and return how many of its cached tokens only another episode can have written.

        Only calls with the same `key` share a prefix. A call whose request is unseen is taken to extend the others.
        """
        calls, outside = self._calls[key], 0
        if usage.cached_tokens:
            earlier = [(*_shared(call, request), call) for call in calls if call.ended <= started]
            if not earlier:
                outside = usage.cached_tokens
            else:
                tokens, is_whole, call = max(earlier, key=lambda each: each[0])
                was_cached = is_whole and (call.usage.cached_tokens or call.usage.cache_write_tokens)
                if usage.cached_tokens > tokens:
                    outside = usage.cached_tokens - (tokens if was_cached or tokens >= SHORTEST_CACHED else 0)
        characters, messages = (request.characters, tuple(request.messages)) if request else (0, ())
        calls.append(_Call(time.monotonic(), usage, characters, messages))
        return outside


def _shared(call: _Call, request: Request | None) -> tuple[int, bool]:
    """How many of the earlier call's tokens the request starts with, and whether that is all of them."""
    tokens = call.usage.input_tokens or 0
    if request is None:
        return tokens, True
    characters = request.prompt.characters
    for before, now in zip(call.messages, request.messages, strict=False):
        if before != now:
            characters += len(commonprefix([before.text, now.text])) if before.role == now.role else 0  # noqa: RUF071
            break
        characters += len(now.text) + sum(len(each.name) + len(each.arguments) for each in now.calls)
    return tokens * characters // call.characters, characters == call.characters
