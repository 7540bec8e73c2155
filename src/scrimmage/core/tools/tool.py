"""Tools: functions that a model may call."""

import asyncio
import contextvars
import inspect
import re
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from functools import partial
from typing import TYPE_CHECKING, Any, Generic, Literal

from typing_extensions import TypeVar

from scrimmage.core.conversation import Context, TurnContext
from scrimmage.core.prompt import digest
from scrimmage.core.tools.results import as_text as as_text
from scrimmage.core.tools.results import listed, read_out
from scrimmage.core.tools.signatures import Signature
from scrimmage.util.errors import InputError

MAX_NAME_LENGTH = 64

# Not a ParamSpec: a type checker would take a list of tools that differ in their parameters for a list of objects.
Function = TypeVar("Function", default=Any, covariant=True)
NeedsApproval = bool | Callable[[dict[str, Any]], object]
OnError = str | Callable[[Any], object] | None
Unattended = Literal["run", "refuse"] | None


class Tool(Generic[Function]):
    """A function, with the name, description and parameters that a model is shown.

    These come from the function's signature and docstring, and arguments are validated against its types.
    With `parameters`, a raw JSON schema, the model is shown that instead and its arguments are passed on unchecked.

    With `approval`, True or a function of the dict of arguments, a call pauses the run until someone decides.
    `unattended` says what happens instead where nobody can be asked, as in a comparison.

    `on_error` is what the model reads when the function raises anything but a `ToolError`: a text, or a function from
    the exception to one. By default it reads the exception's type and message.

    `writes` marks a tool that changes something. In a comparison, a call to it that the task does not expect fails
    the task.
    """

    routing = False
    simulated = False
    """It acts on a world of our own making, so it runs even when the user's tools do not."""
    target = ""
    """For a routing tool that always leads to one member, that member's name."""
    owner = ""
    """The agent it came from, when that is not the one holding it now."""
    approval: NeedsApproval = False
    unattended: Unattended = None
    on_error: OnError = None
    writes = False
    result_schema: dict[str, Any] | None = None
    """For a tool that has a JSON schema of its result, in place of a type."""

    def __init__(
        self,
        function: Function,
        *,
        name: str | None = None,
        description: str | None = None,
        parameters: dict[str, Any] | None = None,
        approval: NeedsApproval = False,
        unattended: Unattended = None,
        on_error: OnError = None,
        writes: bool = False,
    ) -> None:
        if not callable(function):
            raise InputError(f"A tool must be a function, not {function!r}. For an agent, use agent.as_tool().")
        inner = function.func if isinstance(function, partial) else function
        self.function: Callable[..., Any] = function
        self.name: str = checked_name(name or str(getattr(inner, "__name__", type(inner).__name__)))
        self._signature = Signature(function, self.name)
        self._is_async = inspect.iscoroutinefunction(inner) or inspect.iscoroutinefunction(type(inner).__call__)
        self._validates = parameters is None
        documented = ""
        if parameters is None:
            documented, parameters = self._signature.describe()
        self.description = documented if description is None else description
        self.parameters = parameters
        self.set_approval(approval, unattended)
        self.on_error = checked_on_error(on_error)
        self.writes = writes

    def set_approval(self, approval: NeedsApproval, unattended: Unattended) -> None:
        if not (isinstance(approval, bool) or callable(approval)):
            raise InputError(f"approval= takes True, False or a function of the arguments, not {approval!r}.")
        if unattended not in (None, "run", "refuse"):
            raise InputError(f'unattended= takes "run" or "refuse", not {unattended!r}.')
        if approval and self.routing:
            raise InputError(f"{self.name!r} only passes work on. Ask for approval on the tools that do the work.")
        self.approval, self.unattended = approval, unattended

    async def needs_approval(self, arguments: dict[str, Any], turn: TurnContext) -> bool:
        """Nobody is asked about arguments that the tool would refuse."""
        checked = self._signature.validated(arguments) if self._validates else arguments
        return bool(await call_function(self.approval, checked) if callable(self.approval) else self.approval)

    async def error_text(self, error: BaseException, turn: TurnContext) -> object:
        """What `on_error` makes of the exception."""
        return await awaited(self.on_error(error)) if callable(self.on_error) else self.on_error

    def result_type(self) -> Any:
        """The type of what `invoke` gives."""
        return self._signature.returns

    if TYPE_CHECKING:

        @property
        def __call__(self) -> Function: ...

    else:

        def __call__(self, *args, **kwargs):
            """Call the function directly, as in a test."""
            return self.function(*args, **kwargs)

    def __repr__(self) -> str:
        return f"<Tool {self.name}>"

    def same_as(self, other: "Tool") -> bool:
        """A plain function given to two agents is wrapped twice, and is still one tool."""
        parts = ("function", "description", "parameters", "approval", "on_error")
        return all(getattr(self, part) == getattr(other, part) for part in parts)

    async def invoke(self, arguments: dict[str, Any], turn: TurnContext) -> Any:
        if self._validates:
            arguments = self._signature.validated(arguments)
        if self._signature.context:
            arguments = arguments | dict.fromkeys(self._signature.context, Context.of(turn))
        positional, named = self._signature.split(arguments) if self._validates else ([], arguments)
        call = partial(self.function, *positional, **named)
        return read_out(await call()) if self._is_async else await _off_the_loop(partial(_read_in_thread, call))


async def call_function(function: Callable[..., Any], /, *positional: Any, **named: Any) -> Any:
    """Call a user's function, sync or async, without holding up the event loop."""
    call = partial(function, *positional, **named)
    try:
        return await (call() if inspect.iscoroutinefunction(function) else _off_the_loop(call))
    except SystemExit as error:  # A script's way to give up, which must not end a whole sweep.
        raise RuntimeError(f"it called sys.exit({error.code!r})") from error


async def awaited(value: Any) -> Any:
    """What a user's function gave, whether it is sync or async."""
    return await value if inspect.isawaitable(value) else value


def legal_name(text: str, prefix: str = "") -> str:
    """A tool name for any text. Texts that differ only in other scripts than Latin keep different names."""
    name = prefix + re.sub(r"[^a-z0-9]+", "_", text.lower()).strip("_")
    if text.isascii() and name != prefix and len(name) <= MAX_NAME_LENGTH:
        return name
    return f"{name[: MAX_NAME_LENGTH - 7].rstrip('_') or 'agent'}_{digest(text)[:6]}"


def prefixed_name(owner: str, tool: str) -> str:
    """What a tool is called when another has the same name."""
    return f"{legal_name(owner)[:24]}_{tool}"[:MAX_NAME_LENGTH]


def name_tools(owned: Iterable[tuple[str, Tool]]) -> dict[str, Tool]:
    """Tools by the name a model calls them, in order, from (owner, tool) pairs.

    The same tool is offered once. Different tools with one name are all kept, each behind its owner's name.
    """
    by_name: dict[str, list[tuple[str, Tool]]] = {}
    for owner, item in owned:
        namesakes = by_name.setdefault(item.name, [])
        if not any(item.same_as(other) for _, other in namesakes):
            namesakes.append((item.owner or owner, item))
    named: dict[str, Tool] = {}
    for name, namesakes in by_name.items():
        if len(namesakes) == 1:
            named[name] = namesakes[0][1]
            continue
        for owner, item in namesakes:
            prefixed = candidate = prefixed_name(owner, name)
            number = 1
            while candidate in named or candidate in by_name:
                number += 1
                candidate = f"{prefixed[: MAX_NAME_LENGTH - 4]}_{number}"
            named[candidate] = item
    return named


def checked_name(name: str) -> str:
    if not re.fullmatch(rf"[A-Za-z0-9_-]{{1,{MAX_NAME_LENGTH}}}", name):
        raise InputError(
            f"{name!r} cannot name a tool: providers take up to {MAX_NAME_LENGTH} ASCII letters, digits, "
            "_ and -. Choose a name with tool(function, name=...)."
        )
    return name


def checked_on_error(on_error: OnError) -> OnError:
    if not (on_error is None or isinstance(on_error, str) or callable(on_error)):
        raise InputError(f"on_error= takes a text, or a function from the exception to a text, not {on_error!r}.")
    return on_error


def _read_in_thread(call: Callable[[], Any]) -> Any:
    return read_out(call())


async def _off_the_loop(call: Callable[[], Any]) -> Any:
    """Not in a pool: slow tools would queue for its threads, and one that hangs would keep the program from exiting."""
    future: Future[tuple[Any, BaseException | None]] = Future()
    future.set_running_or_notify_cancel()
    threading.Thread(target=contextvars.copy_context().run, args=(_call_in_thread, call, future), daemon=True).start()
    value, error = await asyncio.wrap_future(future)
    if isinstance(error, StopIteration):  # No coroutine can raise this one.
        raise RuntimeError("StopIteration") from error
    if error is not None:
        raise error
    return [item async for item in value] if inspect.isasyncgen(value) else await awaited(value)


def _call_in_thread(call: Callable[[], Any], future: Future[tuple[Any, BaseException | None]]) -> None:
    """An exception travels as a value: a future would drop the traceback of some, and hang on others."""
    try:
        value = call()
        future.set_result((listed(value) if inspect.isgenerator(value) else value, None))  # Its body has yet to run.
    except BaseException as error:
        future.set_result((None, error))
