"""A conversation of several turns with an agent or a team."""

import asyncio
from collections.abc import AsyncGenerator, Callable, Coroutine, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeVar

from scrimmage.agents import belongings
from scrimmage.agents.belongings import Variables
from scrimmage.agents.result import Result, RunError
from scrimmage.agents.speech import tell
from scrimmage.agents.turn import Answer
from scrimmage.core import log
from scrimmage.core.addresses import USER, address_of, name_of
from scrimmage.core.conversation import Conversation, Seat
from scrimmage.core.errors import Halt, InputError, LimitReached
from scrimmage.core.events import Event, Handoff, Message, RunEnded
from scrimmage.core.limits import Budget, Limits
from scrimmage.core.messages import Image, encodable
from scrimmage.core.observers import observed
from scrimmage.core.usage import Usage

if TYPE_CHECKING:
    from scrimmage.agents.member import Member

Images = Iterable[bytes | str | Path]
Value = TypeVar("Value")


class Chat:
    """Made by `team.chat()`. Messages sent at the same time are answered one after the other.

    Close it, or use `async with`, to end its code agents' workers. Otherwise they last until it is collected.
    """

    def __init__(self, member: "Member", conversation: Conversation, limits: Limits | None = None) -> None:
        self._member = member
        self._seat = Seat(
            conversation=conversation, address=address_of(member.name), reply_to=(USER,), model=conversation.model
        )
        self._budget = Budget(limits) if limits else None
        self._lock = asyncio.Lock()
        self._closed = False
        self.result: Result | None = None
        """How the latest message ended, which is how to get at that after `stream`."""

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *error: object) -> None:
        await self.aclose()

    async def aclose(self) -> None:
        """End the sandbox workers and delete the work folder, once any message under way is answered."""
        self._closed = True
        async with self._lock:
            await belongings.close(self._seat.conversation)

    def close(self) -> None:
        run_to_end(self.aclose())

    @property
    def events(self) -> list[Event]:
        return self._seat.log.events[:]

    @property
    def usage(self) -> Usage:
        return log.team_usage(self._seat.log.events)

    async def send(
        self, text: str, *, images: Images = (), variables: Variables = None, limits: Limits | None = None
    ) -> Result:
        return await self._exchange(self._from_user(text, images), variables, limits, None)

    def send_sync(
        self, text: str, *, images: Images = (), variables: Variables = None, limits: Limits | None = None
    ) -> Result:
        return run_to_end(self.send(text, images=images, variables=variables, limits=limits))

    async def stream(
        self, text: str, *, images: Images = (), variables: Variables = None, limits: Limits | None = None
    ) -> AsyncGenerator[Event]:
        """Like `send`, yielding each event as it is logged, and pieces of text as they are written."""
        queue: asyncio.Queue[Event | None] = asyncio.Queue()
        task = asyncio.create_task(self._exchange(self._from_user(text, images), variables, limits, queue.put_nowait))
        task.add_done_callback(lambda _: queue.put_nowait(None))
        try:
            while (event := await queue.get()) is not None:
                yield event
            await task
        finally:
            task.cancel()
            await asyncio.gather(task, return_exceptions=True)

    def _from_user(self, text: str, images: Images) -> Message:
        if not isinstance(text, str):
            raise InputError(f"A message must be text, not {type(text).__name__}.")
        pictures = tuple(Image.of(image) for image in images)
        return Message(sender=USER, audience=(self._seat.address,), text=encodable(text), images=pictures)

    async def _exchange(
        self, message: Message, variables: Variables, limits: Limits | None, listener: Callable[[Event], None] | None
    ) -> Result:
        seat = self._seat
        budgets = [self._budget] if self._budget else []
        if limits or not budgets:
            budgets.append(Budget(limits or Limits()))
        async with self._lock:
            with observed(seat.conversation, seat.address):
                return await self._answer(message, variables, budgets, listener)

    async def _answer(
        self, message: Message, variables: Variables, budgets: list[Budget], listener: Callable[[Event], None] | None
    ) -> Result:
        seat = self._seat
        if self._closed:
            raise InputError("This chat is closed. Start another with .chat().")
        notice = "" if variables is None else self._give(variables)
        start, self.result = len(seat.log.events), None
        seat.log.listener = listener
        try:
            seat.log.append(message)
            if notice:
                tell(seat, notice)
            async with seat.conversation.meter.running(budgets):
                answer = await self._member.turn(seat)
            assert isinstance(answer, Answer), "the outermost seat offers no routes"
            kept = await belongings.collect(seat.conversation, seat.address, answer.message.sender)
        except Halt as halt:
            reason, detail = _explain(halt, seat.log.events[start:])
            seat.log.append(RunEnded(sender=seat.address, status=halt.status, reason=reason, detail=detail))
            kept = await belongings.collect(seat.conversation, seat.address, "")
            self.result = Result(None, halt.status, seat.log.events[start:], reason, *kept)
            raise RunError(detail, self.result) from halt.__cause__
        except asyncio.CancelledError:
            seat.log.append(RunEnded(sender=seat.address, status="cancelled"))
            raise
        else:
            reason = "max_steps" if answer.forced else ""
            seat.log.append(RunEnded(sender=seat.address, status="ok", reason=reason))
            self.result = Result(answer.output, "ok", seat.log.events[start:], reason, *kept)
            return self.result
        finally:
            seat.log.listener = None

    def _give(self, variables: Mapping[str, Any]) -> str:
        if isinstance(variables, Mapping) and not variables:
            return ""
        if not self._member.takes_variables():
            raise InputError(f"Variables are for code agents, and {self._member.name!r} is none. Try context= instead.")
        return belongings.give(self._seat.conversation, self._seat.address, variables)


def run_to_end(work: Coroutine[Any, Any, Value]) -> Value:
    """`asyncio.run`, also where a loop is running already, as in a notebook."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        with ThreadPoolExecutor(1) as thread:
            return thread.submit(asyncio.run, work).result()
    return asyncio.run(work)


def _explain(halt: Halt, events: list[Event]) -> tuple[str, str]:
    """The halt's reason and message, unless a limit only put an end to agents going round in a circle."""
    if isinstance(halt, LimitReached):
        hops = [(event.sender, event.to) for event in events if isinstance(event, Handoff)]
        for length in range(1, len(hops) // 2 + 1):
            if hops[-length:] == hops[-2 * length : -length]:
                path = [name_of(address) for hop in hops[-length:] for address in hop]
                names = [name for index, name in enumerate(path) if not index or name != path[index - 1]]
                cycle = names if names[0] == names[-1] else [*names, names[0]]
                return "handoff_loop", f"{halt} The agents were handing off in a loop: {' -> '.join(cycle)}."
    return halt.reason, str(halt)
