"""What can go wrong, sorted by whose fault it is."""

from collections.abc import Iterable
from difflib import get_close_matches
from typing import Literal, Self

Status = Literal["ok", "paused", "limit", "rejected", "agent_error", "provider_error", "cancelled"]


class ScrimmageError(Exception):
    """A failure whose message is fit to show as it is."""


class InputError(ScrimmageError, ValueError):
    """Bad input. The message names the cause and the fix in a line or two."""

    @classmethod
    def unknown(cls, kind: str, name: str, known: Iterable[str]) -> Self:
        names = list(known)
        close = get_close_matches(name, names, n=1)
        hint = f" Did you mean {close[0]!r}?" if close else ""
        return cls(f"Unknown {kind} {name!r}.{hint} Choose from: {', '.join(names)}.")


class ToolError(Exception):
    """Raised by a tool to tell the model what went wrong. The model reads `Error: ` and the message."""


class Halt(ScrimmageError):
    """Ends the whole run. Unlike other exceptions, it is never shown to a model as a tool's error."""

    status: Status = "agent_error"

    def __init__(self, reason: str, message: str) -> None:
        super().__init__(message)
        self.reason = reason
        """A short, stable name for the cause, such as `context_overflow`, which reports count."""


class AgentError(Halt):
    """The team's own fault."""


class LimitReached(Halt):
    status: Status = "limit"


class ProviderError(Halt):
    """The model's server failed, which says nothing about the team."""

    status: Status = "provider_error"


class AccessRefused(ProviderError):
    """The key, the account or the model's name is refused, so no other request would do better."""


class Finished(Halt):
    """The environment ended the episode by its own rules."""

    status: Status = "ok"
