"""The user's `context(request)`, which makes each request's `Context.state`, and who the caller then is."""

import logging
from collections.abc import AsyncIterator, Callable, Iterable, Iterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from typing import Any

from scrimmage.core.state import open_state
from scrimmage.serve.history import Refusal

ContextFunction = Callable[["ServedRequest"], Any]
LOGGER = logging.getLogger("scrimmage.serve")
# These change from one request of a caller to the next, so they cannot say who it is.
_PER_REQUEST = (
    *("accept", "baggage", "connection", "content-", "idempotency-key", "traceparent", "tracestate", "user-agent"),
    *("x-amzn-trace-id", "x-correlation-id", "x-request-id", "x-stainless-"),
)


class MissingHeader(KeyError):
    pass


class Headers(Mapping[str, str]):
    """Names are matched in any case. It remembers which were asked for."""

    def __init__(self, pairs: Iterable[tuple[str, str]]) -> None:
        self._values: dict[str, str] = {}
        for name, value in ((name.lower(), value) for name, value in pairs):
            self._values[name] = f"{self._values[name]}, {value}" if name in self._values else value
        self._asked: set[str] = set()

    def __getitem__(self, name: str) -> str:
        self._asked.add(name.lower())
        if name.lower() not in self._values:
            raise MissingHeader(name)
        return self._values[name.lower()]

    def __iter__(self) -> Iterator[str]:
        self._asked.update(self._values)
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def __repr__(self) -> str:
        return f"<Headers {', '.join(self._values)}>"  # Without their values, which hold keys.

    def identifying(self) -> list[tuple[str, str]]:
        """Those that were read. If none was, tools may yet read any."""
        names = self._values.keys() & (self._asked or self._values)
        return sorted((name, self._values[name]) for name in names if not name.startswith(_PER_REQUEST))


class ServedRequest:
    """What an agents file's `context(request)` is given by `serve` and `chat`.

    Args:
        headers: Pairs of a name and a value.
        user: The request's `safety_identifier` or `user`, or nothing.
    """

    def __init__(self, headers: Iterable[tuple[str, str]] = (), user: str = "") -> None:
        self._headers, self._is_read = Headers(headers), False
        self.user = user
        """Whom the request's body names."""
        self.caller: object = None
        """Whose conversations it may go on with. Unless this is set, the headers that were read decide."""

    @property
    def headers(self) -> Mapping[str, str]:
        """Their names are matched in any case. Asking for a missing one with `[]` refuses the request."""
        self._is_read = True
        return self._headers

    def identity(self) -> list[str]:
        """What keeps callers apart who share a key, once the context has been made."""
        if self.caller is not None:
            return [ascii(str(self.caller))]
        return [ascii(self._headers.identifying())] if self._is_read else []


@asynccontextmanager
async def caller_context(make: ContextFunction | None, request: ServedRequest) -> AsyncIterator[Any]:
    """The request's state, or None. It is released in the same way however the run ends, as an episode's is."""
    stack = AsyncExitStack()
    try:
        state = make and await open_state(make, request, stack)
    except MissingHeader as error:
        raise Refusal(400, "missing_header", f"Send the header {error.args[0]}.") from None
    except Exception as error:
        if isinstance(error, PermissionError) and error.errno is None:  # Not the system's, which names our files.
            raise Refusal(403, "forbidden", str(error) or "This caller may not use the team.") from None
        raise _failed("made") from None
    try:
        yield state
    finally:
        try:
            await stack.aclose()
        except Exception:
            raise _failed("released") from None


def _failed(verb: str) -> Refusal:
    LOGGER.exception("The context could not be %s.", verb)
    return Refusal(500, "context_failed", f"The caller's context could not be {verb}. The log says why.")
