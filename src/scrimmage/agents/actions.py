"""Running the tool calls of one reply. Whatever happens, each call gets exactly one result."""

import asyncio
import warnings
from collections.abc import Awaitable, Callable, Mapping
from contextlib import nullcontext, suppress
from functools import partial
from typing import Any, TypeVar

import msgspec
from msgspec.structs import asdict, replace

from scrimmage.agents.approvals.approval import when_approved
from scrimmage.agents.approvals.journal import JOURNAL, Paused, once, split, with_journal
from scrimmage.agents.approvals.ledger import CompletedCall
from scrimmage.core.conversation import TurnContext
from scrimmage.core.errors import LimitReached, RunStopped, ToolError, ToolOutage
from scrimmage.core.events import Message, ToolResult
from scrimmage.core.messages import ToolCall, encodable
from scrimmage.core.tools.crashes import crash_of
from scrimmage.core.tools.handoff import HandoffRequest, HandoffTool
from scrimmage.core.tools.slow_calls import watched
from scrimmage.core.tools.tool import Tool, as_text
from scrimmage.util.errors import InputError

NOT_TAKEN = "Not taken: an earlier call in the same reply has already passed the conversation on."
INTERRUPTED = "Error: the run stopped before this call finished, so it may or may not have taken effect."
NOT_RUN = "Error: the run stopped before this call started."


Value = TypeVar("Value")
_Answer = CompletedCall | HandoffRequest


async def run_calls(turn: TurnContext, tools: Mapping[str, Tool], calls: tuple[ToolCall, ...]) -> list[HandoffRequest]:
    """Run the calls together, or one by one if `after_tool_call` is set. Results are logged in order."""
    batch = _Batch(turn, tools)
    after_call = turn.conversation.after_tool_call
    together = len(calls) > 1 and not after_call
    journals = zip(calls, split(turn, len(calls)), strict=True) if together else ()
    tasks = {call.id: asyncio.create_task(with_journal(journal, batch.execute, call)) for call, journal in journals}
    paused = False
    try:
        for call in calls:
            try:
                result = batch.record(call, await (tasks[call.id] if together else batch.execute(call)))
            except Paused:  # The others finish first, so that none is cut off and all requests come out together.
                paused = True
                continue
            if after_call and result:
                after_call(result)
    except BaseException as error:
        try:
            # Other workers stop at their next model call, and replies that were paid for belong in the log.
            workers = [tasks[call.id] for call in calls if together and call.name in tools and tools[call.name].routing]
            if workers and isinstance(error, LimitReached):
                await asyncio.wait(workers)
        finally:
            await batch.abandon(calls, tasks)
        raise
    if paused:
        raise Paused
    return batch.taken


async def run_for_code(turn: TurnContext, tool: Tool, call: ToolCall, arguments: dict[str, Any]) -> Any:
    """Run a call that a snippet made, and return the value itself, or raise `ToolError`.

    It is logged like any other call, but no model sees it, unless an architecture has yet to answer it.
    """
    from scrimmage.sandbox.guest.values import loads
    from scrimmage.sandbox.interpreter import pack

    deferred = isinstance(tool, HandoffTool) and tool.result == "deferred"
    turn.log.append(Message(sender=turn.address, audience=(turn.address,) if deferred else (), text="", calls=(call,)))
    answer = partial(
        ToolResult, sender=turn.address, audience=(), call_id=call.id, tool=tool.name, routing=tool.routing
    )
    live: list[Any] = []

    def finish(value: Any) -> CompletedCall:
        if turn.conversation.run_tool and isinstance(value, str) and tool.result_type() is not str:
            with suppress(msgspec.DecodeError, RecursionError):  # A recording holds text, and code expects the value.
                value = msgspec.json.decode(value)
        live.append(replace(value, call_id=call.id) if isinstance(value, HandoffRequest) else value)
        done = CompletedCall(value.note if isinstance(value, HandoffRequest) else as_text(value))
        if not isinstance(value, str | HandoffRequest):
            with suppress(ValueError):
                done.packed = pack(value)
        return done

    try:
        done = await _perform(turn, tool, call, arguments, finish)
    except Paused:
        raise
    except BaseException:
        turn.log.append(answer(text=INTERRUPTED, failed=True))
        raise
    if not (deferred and live):
        result = turn.log.append(answer(**asdict(done)))
        if after_call := turn.conversation.after_tool_call:
            after_call(result)
    if done.failed:
        raise ToolError(done.text.removeprefix("Error: "))
    return live[0] if live else loads(done.packed) if done.packed else done.text


async def _perform(
    turn: TurnContext, tool: Tool, call: ToolCall, arguments: dict[str, Any], finish: Callable[[Any], CompletedCall]
) -> CompletedCall:
    """Run a tool, if it is allowed and has not been run before a pause."""

    async def invoke() -> CompletedCall:
        with nullcontext() if tool.routing else watched(tool.name):
            run = turn.conversation.run_tool
            return finish(await (run(tool, arguments, turn) if run else tool.invoke(arguments, turn)))

    work = partial(_contained, turn, tool, invoke)
    # A routing tool leaves the environment alone, and a resumed run has to find its way back into it.
    if tool.routing or not (tool.approval or JOURNAL.get()):
        return await work()
    what = f"the call {call.name}({call.arguments})"
    if tool.approval:
        check = partial(_contained, turn, tool, partial(tool.needs_approval, arguments, turn))
        if needed := await once(turn, f"the rule for {what}", check, CompletedCall | bool, alone=False):
            return needed if isinstance(needed, CompletedCall) else await when_approved(turn, tool, call, work)
    return await once(turn, what, work, CompletedCall, alone=False)


async def _contained(turn: TurnContext, tool: Tool, work: Callable[[], Awaitable[Value]]) -> Value | CompletedCall:
    """Run a tool's code, whose failure ends only this call. One that is not the model's business is raised again."""
    try:
        return await work()
    except ToolError as error:
        return CompletedCall(encodable(f"Error: {error}"), failed=True, outage=isinstance(error, ToolOutage))
    except (Exception, SystemExit, asyncio.CancelledError) as error:
        task = asyncio.current_task()
        we_cancelled = isinstance(error, asyncio.CancelledError) and task and task.cancelling()
        # An agent called as a tool that was set up wrongly is the caller's business.
        if we_cancelled or isinstance(error, RunStopped) or (tool.routing and isinstance(error, InputError)):
            raise
        return await _crashed(turn, tool, error)


async def _crashed(turn: TurnContext, tool: Tool, error: BaseException) -> CompletedCall:
    crash = crash_of(error)
    if crash.advice:
        warnings.warn(f"The tool {tool.name} raised {crash.type}. {crash.advice}", RuntimeWarning, stacklevel=1)
    text = f"{crash.type}: {crash.message}".removesuffix(": ")
    if tool.on_error is not None:
        try:
            text = as_text(await tool.error_text(error, turn))
        except ToolError as planned:
            text = encodable(str(planned))
        except Exception as second:  # Its traceback holds both.
            text, crash = crash.type, replace(crash, traceback=crash_of(second).traceback)
        crash = replace(crash, message="")
    return CompletedCall(f"Error: {text}", failed=True, crash=crash)


def _failure(text: str) -> CompletedCall:
    return CompletedCall(text, failed=True)


class _Batch:
    def __init__(self, turn: TurnContext, tools: Mapping[str, Tool]) -> None:
        self._turn, self._tools = turn, tools
        self._started: set[str] = set()
        self._recorded: set[str] = set()
        self.taken: list[HandoffRequest] = []

    async def execute(self, call: ToolCall) -> _Answer:
        self._started.add(call.id)
        tool, arguments = self._tools.get(call.name), call.parsed()
        if tool is None and (wording := self._turn.conversation.unknown_tool_error):
            return _failure(wording.replace("{name}", call.name))
        if tool is None:
            choice = f"Your tools are: {', '.join(self._tools)}." if self._tools else "You have no tools."
            return _failure(f"Error: there is no tool named {call.name!r}. {choice}")
        if arguments is None:
            return _failure(
                f"Error: the tool did not run, because its arguments were not one whole JSON object: "
                f"{call.arguments[:300]!r}. Call it again."
            )
        requests: list[HandoffRequest] = []

        def finish(value: Any) -> CompletedCall:
            if isinstance(value, HandoffRequest):
                requests.append(value)
            return CompletedCall("" if requests else as_text(value))

        try:
            done = await _perform(self._turn, tool, call, arguments, finish)
        except Paused:
            if not tool.routing:
                self._started.remove(call.id)
            raise
        return requests[0] if requests else done

    def record(self, call: ToolCall, answer: _Answer) -> ToolResult | None:
        turn, tool = self._turn, self._tools.get(call.name)
        audience = (turn.address, *turn.overheard_by)
        done = CompletedCall(answer.note) if isinstance(answer, HandoffRequest) else answer
        if isinstance(tool, HandoffTool):
            taken = isinstance(answer, HandoffRequest) and self._take(replace(answer, call_id=call.id))
            if taken and tool.result == "deferred":
                return None
            if isinstance(answer, HandoffRequest) and not taken:
                done = CompletedCall(NOT_TAKEN)
            if tool.result != "shared":  # Its caller still has to learn that it failed.
                audience = () if taken else (turn.address,)
        self._recorded.add(call.id)
        result = ToolResult(
            sender=turn.address,
            audience=audience,
            call_id=call.id,
            tool=tool.name if tool else call.name,
            routing=bool(tool and tool.routing),
            unknown_tool=tool is None,
            **asdict(done),
        )
        return turn.log.append(result)

    def _take(self, request: HandoffRequest) -> bool:
        handoff = request.handoff
        if any(handoff.exclusive or earlier.handoff.exclusive or earlier.handoff is handoff for earlier in self.taken):
            return False
        self.taken.append(request)
        return True

    async def abandon(self, calls: tuple[ToolCall, ...], tasks: dict[str, asyncio.Task[_Answer]]) -> None:
        """Stop what is running and answer what is owed, so that the conversation can go on later."""
        for task in tasks.values():
            task.cancel()
        try:
            await asyncio.gather(*tasks.values(), return_exceptions=True)
        finally:
            for call in (call for call in calls if call.id not in self._recorded):
                ended = tasks.get(call.id)
                answer = ended.result() if ended and ended.done() and _succeeded(ended) else None
                if answer is None or isinstance(answer, HandoffRequest):
                    answer = _failure(INTERRUPTED if call.id in self._started else NOT_RUN)
                self.record(call, answer)


def _succeeded(task: asyncio.Task[_Answer]) -> bool:
    return not task.cancelled() and task.exception() is None
