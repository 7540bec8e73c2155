"""An agent or a team, called as a tool."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from scrimmage.agents import workspace as code_workspace
from scrimmage.agents.chat.chat import Result
from scrimmage.agents.checks import Rejected
from scrimmage.agents.turn import Answer, OutOfSteps, TurnTaker
from scrimmage.core.addresses import address_of, is_within
from scrimmage.core.conversation import TurnContext
from scrimmage.core.errors import ToolError
from scrimmage.core.events import Event, Message, ToolResult
from scrimmage.core.tools.tool import Tool, as_text, awaited, legal_name
from scrimmage.util.errors import InputError

Filter = Callable[[Event], object]
MAX_PROGRESS_LINE = 2000


async def _plain_task(task: str) -> str:
    """Pass the task on as it is.

    Args:
        task: What to do, with every name, id and value needed. The agent sees nothing else.
    """
    return task


async def _task_with_values(task: str, additional_args: dict[str, Any] | None = None) -> tuple[str, dict[str, Any]]:
    """Pass the task on, with values.

    Args:
        task: What to do, in full. The agent sees nothing else, and remembers no earlier task.
        additional_args: Values that it needs, by name.
    """
    return task, additional_args or {}


class Delegation(Tool):
    routing = True

    def __init__(
        self,
        member: TurnTaker,
        name: str | None = None,
        description: str | None = None,
        arguments: Callable[..., Any] | None = None,
        output: Callable[[Result], Any] | None = None,
        progress: Filter | None = None,
    ) -> None:
        super().__init__(
            arguments or _plain_task,
            name=name or legal_name(member.name),
            description=description or member.description or f"Give a task to {member.name}.",
        )
        for option, function in (("output", output), ("progress", progress)):
            if function is not None and not callable(function):
                raise InputError(f"{option}= takes a function, not {function!r}.")
        self.member, self.target = member, member.name
        self._output, self._progress = output, progress

    def same_as(self, other: Tool) -> bool:
        return isinstance(other, Delegation) and other.member is self.member and super().same_as(other)

    async def invoke(self, arguments: dict[str, Any], turn: TurnContext) -> Any:
        task = await super().invoke(arguments, turn)
        task, values = task if self.function is _task_with_values else (task, {})
        return await delegate(self.member, turn, as_text(task), values, self._output, self._progress)


def managed(member: TurnTaker) -> Delegation:
    """A name that code can call is kept as it is, capitals included."""
    callable_as_it_is = member.name.isidentifier() and member.name.isascii() and len(member.name) <= 64
    return Delegation(member, member.name if callable_as_it_is else None, arguments=_task_with_values)


async def delegate(
    member: TurnTaker,
    turn: TurnContext,
    task: str,
    values: Mapping[str, Any],
    output: Callable[[Result], Any] | None,
    progress: Filter | None,
) -> Any:
    """Run the member on a fresh thread, and return what its caller receives."""
    conversation, start = turn.conversation, len(turn.log.events)
    # The task's place in the log tells this thread from any other, however many run at once.
    thread = f"{address_of(member.name, turn.address)}#{start}"
    try:
        if values:
            task = f"{task}\n\n{_hand_over(member, turn, thread, values)}"
        turn.log.append(Message(sender=turn.address, audience=(thread,), text=task, is_task=True))
        if values and member.takes_variables():
            code_workspace.log_variables(conversation, thread, values)
        answer = await member.take_turn(
            TurnContext(conversation=conversation, address=thread, reply_to=(), model=turn.model)
        )
        assert isinstance(answer, Answer), "a fresh thread offers no handoffs"
        if not (output or progress):
            return answer.output
        events = [event for event in turn.log.events[start + 1 :] if _on_thread(event, thread)]
        value = answer.output
        if output:
            kept = await code_workspace.collect(conversation, thread, answer.message.sender)
            value = await awaited(output(Result(value, "ok", events, "max_steps" if answer.forced else "", *kept)))
    except (Rejected, OutOfSteps) as failure:  # A worker's own bounds end its task, not its caller's run.
        raise ToolError(str(failure).replace(thread, member.name)) from None
    finally:
        if workspace := code_workspace.existing(conversation):
            workspace.release(thread)
    if progress is None:
        return value
    lines = _report(event for event in events if event is not answer.message and progress(event))
    return "\n".join([*lines, f"{member.name} answered: {as_text(value)}"])


def _hand_over(member: TurnTaker, turn: TurnContext, thread: str, values: Mapping[str, Any]) -> str:
    if not member.takes_variables():
        return f"Values for this task: {as_text(values)}"
    try:
        return code_workspace.give(turn.conversation, thread, values)
    except InputError as error:  # A model chose these, so it is the one to hear of it.
        raise ToolError(str(error)) from None


def _on_thread(event: Event, thread: str) -> bool:
    return is_within(event.sender, thread) or (
        isinstance(event, Message) and any(is_within(listener, thread) for listener in event.audience)
    )


def _report(events: Iterable[Event]) -> Iterator[str]:
    for event in events:
        if isinstance(event, ToolResult):
            yield f"{event.tool} returned: {event.text}"[:MAX_PROGRESS_LINE]
        elif isinstance(event, Message):
            if event.text.strip():
                yield f"{event.agent}: {event.text}"[:MAX_PROGRESS_LINE]
            yield from (
                f"{event.agent} called {call.name}({call.arguments})"[:MAX_PROGRESS_LINE] for call in event.calls
            )
