"""What can go wrong, sorted by whose fault it is."""

from typing import Literal

from scrimmage.util.errors import ScrimmageError

Status = Literal["ok", "paused", "limit", "rejected", "agent_error", "provider_error", "cancelled"]


class ToolError(Exception):
    """Raised by a tool to tell the model what went wrong. The model reads `Error: ` and the message."""


class ToolOutage(ToolError):
    """The service behind a tool is down or refuses us. The model is told, and the episode is left unscored."""


class RunStopped(ScrimmageError):
    """Ends the whole run. Unlike other exceptions, it is never shown to a model as a tool's error."""

    status: Status = "agent_error"

    def __init__(self, reason: str, message: str) -> None:
        super().__init__(message)
        self.reason = reason
        """A short, stable name for the cause, such as `context_overflow`, which reports count."""


class AgentError(RunStopped):
    """The team's own fault."""


class LimitReached(RunStopped):
    status: Status = "limit"


class OutOfSteps(LimitReached):
    """One agent's `max_steps`, as opposed to a limit on the whole run."""


class ProviderError(RunStopped):
    """The model's server failed. That says nothing about the team, so the episode is left unscored.

    Args:
        reason: A short, stable name for the cause, such as `server_error`, which reports count.
        message: What happened, in a sentence.
        retry: False when sending the same request again cannot help.
    """

    status: Status = "provider_error"

    def __init__(self, reason: str, message: str, *, retry: bool = True) -> None:
        super().__init__(reason, message)
        self.retry = retry


ACCESS_REASONS = ("key_refused", "no_credit", "not_found", "certificate", "not_configured")
"""The reasons of `AccessRefused`: every other episode would end the same way."""


class AccessRefused(ProviderError):
    """The key, the account or the model's name is refused, so no other request would do better."""


class Finished(RunStopped):
    """The environment ended the episode by its own rules."""

    status: Status = "ok"
