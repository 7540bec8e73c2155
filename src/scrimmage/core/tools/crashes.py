"""The record of an exception that a tool's author did not plan for."""

import re
import traceback
from pathlib import Path

from scrimmage.core.events import ToolCrash
from scrimmage.core.messages import encodable
from scrimmage.util.secrets import environment_secrets, secrets_in, shorten, without_secrets

MAX_MESSAGE = 10_000
MAX_TRACEBACK = 20_000

_PACKAGE = Path(__file__).parents[2]
_URL = re.compile(r"\b[\w+]{1,30}://[^\s\[\]'\"<>]+")
_ADVICE = {
    r"created in a thread can only be used in that same thread": (
        "Sync tools run in threads. Open the connection inside the tool, or with check_same_thread=False and a lock."
    ),
    r"(bound|attached) to a different (event )?loop|Event loop is closed": (
        "A connection or lock belongs to the event loop that first used it. Create it inside the tool or the suite's "
        "environment, or stay on its loop with `await agent.run(...)` and `await acompare(...)`."
    ),
    r"cannot be called from a running event loop|event loop is already running": (
        "An async tool runs on an event loop already. Await the work, or make the tool a plain `def`."
    ),
    r"signal only works in main thread": "Sync tools run in threads. Use a timeout that needs no signal.",
}


def crash_of(error: BaseException) -> ToolCrash:
    """The exception as it is logged: without keys, and with the fix if its cause is the way that tools are run."""
    described = traceback.TracebackException.from_exception(error)
    while described.stack and Path(described.stack[0].filename).is_relative_to(_PACKAGE) and described.stack[1:]:
        del described.stack[0]  # Our frames above the tool say nothing to its author.
    trace = "".join(described.format())
    if len(trace) > MAX_TRACEBACK:
        trace = f"{shorten(trace, MAX_TRACEBACK // 2)}\n{shorten(trace[::-1], MAX_TRACEBACK // 2)[::-1]}"
    message = f"it called sys.exit({error.code!r})" if isinstance(error, SystemExit) else str(described)
    message = shorten(message, MAX_MESSAGE)
    advice = next((advice for sign, advice in _ADVICE.items() if re.search(sign, message)), "")
    return ToolCrash(type(error).__name__, _without_keys(message), _without_keys(trace), advice)


def _without_keys(text: str) -> str:
    # Of a query, only what is named like a key: the rest is often what the reader needs.
    addresses = [url.partition("?")[0] for url in _URL.findall(text)]
    named = dict(re.findall(r"[?&]([\w-]{1,40})=([^\s&'\"]+)", text))
    return encodable(without_secrets(text, [*environment_secrets(), *secrets_in(addresses), *secrets_in(named)]))
