"""A conversation with an agent or a team, and the result of each of its runs."""

import asyncio
import dataclasses
from collections.abc import AsyncGenerator, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Generic, Self

from typing_extensions import TypeVar

from scrimmage.agents import workspace as code_workspace
from scrimmage.agents.approvals import approval as approvals
from scrimmage.agents.approvals.approval import Approval, Approved
from scrimmage.agents.approvals.journal import Diverged, Journal, Replay
from scrimmage.agents.approvals.resumed_log import ResumedLog
from scrimmage.agents.chat.recovery import SandboxRecovery, uses_code
from scrimmage.agents.chat.run import give_up_pause, run
from scrimmage.agents.chat.saved import Saved, plain_part, within_room
from scrimmage.agents.chat.stream import Listener, streamed
from scrimmage.agents.messaging import tell
from scrimmage.agents.turn import TurnTaker
from scrimmage.agents.workspace import Variables
from scrimmage.core.addresses import USER, address_of, name_of
from scrimmage.core.conversation import Conversation, TurnContext
from scrimmage.core.errors import Status
from scrimmage.core.events import Event, Message
from scrimmage.core.limits import DEFAULT_LIMITS, Budget, Limits, Meter
from scrimmage.core.log import Log, team_usage, usage_by_agent
from scrimmage.core.messages import Image, encodable
from scrimmage.core.observers import observed
from scrimmage.core.usage import Usage
from scrimmage.util.atomic import write_whole
from scrimmage.util.errors import InputError, ScrimmageError
from scrimmage.util.event_loop import run_to_end

Output = TypeVar("Output", default=Any, covariant=True)
Images = Iterable[bytes | str | Path]


@dataclasses.dataclass(frozen=True)
class Result(Generic[Output]):
    """How one run ended: its answer, its status, its events and what it used."""

    output: Output
    """The answer: text, an instance of the agent's `output_type`, or what code gave. None unless the status is ok."""
    status: Status
    """`ok`, `paused`, `limit`, `rejected`, `agent_error`, `provider_error` or `cancelled`."""
    events: list[Event] = dataclasses.field(repr=False)
    """What this run or `send` added to the log."""
    reason: str = ""
    """A short name for the cause of a failure, such as `handoff_loop`, or `max_steps` for a forced answer."""
    variables: dict[str, Any] = dataclasses.field(default_factory=dict, repr=False, compare=False)
    """Copies of the code agents' variables: JSON values, tables, images and figures."""
    files: dict[str, bytes] = dataclasses.field(default_factory=dict, repr=False)
    """What the conversation's work folder held, by relative path."""
    approvals: tuple[Approval, ...] = ()
    """When it is paused, the calls that wait for a decision."""
    chat: "Chat[Output] | None" = dataclasses.field(default=None, repr=False, compare=False)
    """When it is paused, the chat to resume or save."""

    @cached_property
    def usage(self) -> Usage:
        """The calls, tokens and cost of the whole team."""
        return team_usage(self.events)

    @cached_property
    def usage_by_agent(self) -> dict[str, Usage]:
        """The same, by each agent's name."""
        return usage_by_agent(self.events)


class RunError(ScrimmageError):
    """A run that did not end in an answer. `result` keeps everything up to that point."""

    def __init__(self, message: str, result: Result) -> None:
        super().__init__(message)
        self.result = result

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (str(self), self.result)


class Chat(Generic[Output]):
    """A conversation of several messages, made by `team.chat()` or `team.restore(...)`.

    Messages sent at the same time are answered one after the other.
    Close it, or use `async with`, to end its code agents' workers. Otherwise they last until it is collected.
    """

    def __init__(
        self,
        member: TurnTaker,
        conversation: Conversation,
        limits: Limits | None = None,
        *,
        context: Any = None,
    ) -> None:
        self._member, self._conversation = member, conversation
        self._turn = TurnContext(
            conversation=conversation, address=address_of(member.name), reply_to=(USER,), model=conversation.model
        )
        self._budget = Budget(limits) if limits else None
        self._context = context
        if context is not None:
            conversation.state = context
        self._lock = asyncio.Lock()
        self._closed = False
        self.result: Result[Output] | None = None
        """How the latest message ended, which is how to get at that after `stream`."""
        self.lost: list[str] = []
        """What could not be brought back, in words. The sandbox is rebuilt, and adds to this, with the next run."""
        self._recovery = SandboxRecovery(member, self._turn, self.lost)

    @classmethod
    def restored(cls, member: TurnTaker, saved: Saved, conversation: Conversation, context: Any = None) -> Self:
        if saved.team != member.name:
            raise InputError(f"This chat was with {saved.team!r}, not {member.name!r}. Restore it with that one.")
        conversation.log, conversation.state = Log(saved.events, saved.prompts), saved.state
        chat = cls(member, conversation, context=context)
        chat._budget = saved.budget
        if saved.files or uses_code(saved.events):
            chat._recovery.files = saved.files
        chat.lost += saved.losses({inner.name for inner in member.walk()}, has_context=context is not None)
        return chat

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *error: object) -> None:
        await self.aclose()

    async def aclose(self) -> None:
        """End the sandbox workers and delete the work folder, once any message under way is answered."""
        self._closed = True
        async with self._lock:
            await code_workspace.close(self._conversation)

    def close(self) -> None:
        """`aclose`, for code that is not async."""
        run_to_end(self.aclose())

    @property
    def events(self) -> list[Event]:
        """A copy of the whole log."""
        return self._turn.log.events[:]

    @property
    def usage(self) -> Usage:
        """The team's calls, tokens and cost over the whole conversation."""
        return team_usage(self._turn.log.events)

    @property
    def approvals(self) -> list[Approval]:
        """The calls that wait for a decision. Empty unless it is paused."""
        return approvals.pending(self._turn.log.events)

    async def send(
        self, text: str, *, images: Images = (), variables: Variables = None, limits: Limits | None = None
    ) -> Result[Output]:
        """Send the user's next message, with the arguments of `run`. On a pause, this refuses the calls that wait."""
        return await self._send(self._from_user(text, images), variables, limits, None)

    def send_sync(
        self, text: str, *, images: Images = (), variables: Variables = None, limits: Limits | None = None
    ) -> Result[Output]:
        """`send`, for code that is not async."""
        return run_to_end(self.send(text, images=images, variables=variables, limits=limits))

    def stream(
        self, text: str, *, images: Images = (), variables: Variables = None, limits: Limits | None = None
    ) -> AsyncGenerator[Event]:
        """Like `send`, yielding each event as it is logged, and pieces of text as they are written."""
        return streamed(partial(self._send, self._from_user(text, images), variables, limits))

    async def resume(self, approve: Approved, *, reason: str = "", limits: Limits | None = None) -> Result[Output]:
        """Go on from a pause.

        Args:
            approve: True or False for all the calls that wait, or those to approve. The others are refused.
            reason: What the agents whose calls are refused are told.
            limits: What the rest of this run may use.
        """
        return await self._resume(approvals.refusals(self.approvals, approve, reason), limits, None)

    def resume_sync(self, approve: Approved, *, reason: str = "", limits: Limits | None = None) -> Result[Output]:
        """`resume`, for code that is not async."""
        return run_to_end(self.resume(approve, reason=reason, limits=limits))

    def resume_stream(
        self, approve: Approved, *, reason: str = "", limits: Limits | None = None
    ) -> AsyncGenerator[Event]:
        """Like `resume`, yielding events as `stream` does."""
        return streamed(partial(self._resume, approvals.refusals(self.approvals, approve, reason), limits))

    def save(self, path: str | Path | None = None) -> bytes:
        """The chat as JSON for `team.restore`, which is also written to the path if one is given."""
        content = self.snapshot().encode()
        if path is not None:
            try:
                write_whole(Path(path), content)
            except OSError as error:
                raise InputError(f"Cannot save the chat to {path}: {error.strerror}. Give another path.") from None
        return content

    def fork(self, *, context: Any = None) -> Self:
        """A copy that goes its own way. It shares a context that was given, unless it is given another."""
        conversation = dataclasses.replace(self._conversation, meter=Meter(), scratch={})
        context = self._context if context is None else context
        return self.restored(self._member, self.snapshot(), conversation, context)

    @contextmanager
    def using(self, context: Any) -> Iterator[None]:
        """Give tools this context for a while, such as one request to a server. None leaves them the chat's own."""
        before = self._conversation.state
        self._conversation.state = before if context is None else context
        try:
            yield
        finally:
            self._conversation.state = before

    def snapshot(self) -> Saved:
        if self._lock.locked():
            raise InputError("A message is being answered. Save or fork the chat once that has ended.")
        log = self._turn.log
        members = list(self._member.walk())
        opaque = {inner.name for inner in members if inner.opaque and self._conversation.scratch}
        spoke = {name_of(sender) for sender in {event.sender for event in log.events}} if opaque else set()
        state, left_out = plain_part(self._conversation.state if self._context is None else {})
        return Saved(
            team=self._member.name,
            members=list(dict.fromkeys(inner.name for inner in members)),
            opaque=sorted(spoke & opaque),
            events=log.events[:],
            prompts=dict(log.prompts),
            budget=self._budget and dataclasses.replace(self._budget),
            state=state,
            state_left_out=left_out,
            context_type="" if self._context is None else type(self._context).__name__,
            files=within_room(self._recovery.work_folder()),
        )

    def _from_user(self, text: str, images: Images) -> Message:
        if not isinstance(text, str):
            raise InputError(f"A message must be text, not {type(text).__name__}.")
        pictures = tuple(map(Image.of, [images] if isinstance(images, bytes | str | Path) else images))
        return Message(sender=USER, audience=(self._turn.address,), text=encodable(text), images=pictures)

    async def _send(
        self, message: Message, variables: Variables, limits: Limits | None, listener: Listener
    ) -> Result[Output]:
        turn = self._turn
        async with self._lock:
            self._check_open()
            with observed(self._conversation, turn.address, listener):
                start, self.result = len(turn.log.events), None
                if approvals.waiting(turn.log.events):
                    await give_up_pause(turn)
                if self._recovery.files is not None:
                    await self._recovery.rebuild(self._recovery.files, turn.log.events)
                    self._recovery.check_files()
                notice = "" if variables is None else self._give(variables)
                turn.log.append(message)
                if notice:
                    code_workspace.log_variables(self._conversation, turn.address, variables or {})
                    tell(turn, notice)
                return await self._run(Journal() if self._conversation.attended else None, limits, start)

    async def _resume(
        self, refusals: Mapping[str, str | None], limits: Limits | None, listener: Listener
    ) -> Result[Output]:
        conversation = self._conversation
        async with self._lock:
            self._check_open()
            if refusals.keys() != {approval.id for approval in self.approvals}:
                raise InputError("These calls have been decided in the meantime. See chat.approvals.")
            paused, log = conversation.log, ResumedLog(conversation.log)
            replay = Replay(log.pause.steps, refusals, self._recovery.check_files)
            if uses_code(paused.events[log.pause.start :]):
                self._recovery.files = self._recovery.work_folder()
            conversation.log, self.result, files = log, None, self._recovery.files
            try:
                with observed(conversation, self._turn.address, listener):
                    if files is not None:
                        await self._recovery.rebuild(files, paused.events)
                    return await self._run(Journal(log.pause.steps, replay), limits, log.pause.start)
            except Diverged as error:
                raise InputError(
                    f"The paused run cannot be resumed, as it now goes another way: {error}. Nothing was run.\n"
                    "Resume it with the team as it was, or send a message, which refuses the calls."
                ) from None
            finally:
                stays_paused = bool(replay.left or replay.problem)
                conversation.log = paused if stays_paused else Log(log.events, log.prompts)
                self._recovery.files = files if stays_paused else None

    async def _run(self, journal: Journal | None, limits: Limits | None, start: int) -> Result[Output]:
        budgets = [self._budget] if self._budget else []
        if limits or not budgets:
            budgets.append(Budget(limits or DEFAULT_LIMITS))
        end = await run(self._member, self._turn, journal, budgets, start)
        self.result = Result(end.output, end.status, end.events, end.reason, *end.workspace or ({}, {}))
        if end.error:
            raise RunError(end.detail, self.result) from end.error.__cause__
        if end.status == "paused":
            self.result = dataclasses.replace(self.result, approvals=tuple(self.approvals), chat=self)
        return self.result

    def _check_open(self) -> None:
        if self._closed:
            raise InputError("This chat is closed. Start another with .chat().")

    def _give(self, variables: Mapping[str, Any]) -> str:
        if isinstance(variables, Mapping) and not variables:
            return ""
        if not self._member.takes_variables():
            raise InputError(f"Variables are for code agents, and {self._member.name!r} is none. Try context= instead.")
        return code_workspace.give(self._conversation, self._turn.address, variables)
