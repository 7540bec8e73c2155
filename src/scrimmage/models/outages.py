"""Whose fault an exception from a foreign agent, or from a user's own model, is."""

from collections.abc import Iterator

from scrimmage.core.errors import AgentError, OutOfSteps, ProviderError, RunStopped
from scrimmage.core.messages import encodable
from scrimmage.models.faults import Fault
from scrimmage.util.errors import InputError
from scrimmage.util.secrets import environment_secrets, hide

# By class name, so that no client library is imported: the providers' SDKs, httpx, aiohttp, requests and botocore.
NO_REPLY = {
    "APIError",
    "ClientConnectionError",
    "ConnectionError",
    "EndpointConnectionError",
    "ModelTimeoutError",
    "Timeout",
    "TransportError",
    "URLError",
}
OWN_BOUNDS = {"GraphRecursionError", "MaxTurnsExceeded"}


def blame(error: BaseException, name: str) -> RunStopped | InputError:
    """Libraries wrap what went wrong, so all the causes are read."""
    causes = list(_causes(error))
    stop = next(filter(None, (_verdict(cause, name) for cause in causes)), None)
    stop = stop or AgentError("crash", f"{name} failed with {type(error).__name__}: {error}")
    if stop not in causes:
        hide(stop, environment_secrets())
        stop.args = (encodable(str(stop)),)
    return stop


def _verdict(error: BaseException, name: str) -> RunStopped | InputError | None:
    if isinstance(error, RunStopped | InputError):
        return error
    kinds = {kind.__name__ for kind in type(error).__mro__}
    if kinds & OWN_BOUNDS:
        return OutOfSteps("max_steps", f"{name} ran out of steps. ({error})")
    if status := _status(error):
        reason = "rate_limited" if status == 429 else "server_error"
        fault = Fault(status, str(error))
        verdict = fault.verdict(f"the service behind {name}", "its key")
        return verdict or ProviderError(reason, f"The service behind {name} failed. ({fault})")
    if kinds & NO_REPLY:
        return ProviderError("no_reply", f"The service behind {name} gave no reply. ({type(error).__name__}: {error})")
    return None


def _status(error: BaseException) -> int:
    places = (error, getattr(error, "response", None))
    found = (getattr(place, field, None) for place in places for field in ("status_code", "status", "code"))
    return next((status for status in found if isinstance(status, int) and 400 <= status < 600), 0)


def _causes(error: BaseException) -> Iterator[BaseException]:
    seen = [error]
    for each in seen:
        yield each
        inner = each.exceptions if isinstance(each, BaseExceptionGroup) else [each.__cause__]
        seen += [cause for cause in inner if cause and cause not in seen]
