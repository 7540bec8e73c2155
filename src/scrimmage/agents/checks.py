"""Checks that an answer must pass before anyone hears it."""

import asyncio
import inspect
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from msgspec.structs import replace

from scrimmage.agents import workspace as code_workspace
from scrimmage.agents.approvals.journal import once
from scrimmage.agents.view import view
from scrimmage.core import notes
from scrimmage.core.conversation import Context, TurnContext
from scrimmage.core.errors import RunStopped, Status, ToolError
from scrimmage.core.messages import encodable
from scrimmage.core.model import Model
from scrimmage.core.tools.tool import call_function
from scrimmage.util.errors import InputError

_OFFERED = ("memory", "agent", "files", "context")
_BY_POSITION = {1: "memory", 2: "agent"}


class Rejected(RunStopped):
    """An agent's checks or a team's guards let nothing through."""

    status: Status = "rejected"

    @classmethod
    def by_checks(cls, turn: TurnContext, reason: str) -> "Rejected":
        return cls("rejected", f"{turn.address} gave no answer that its checks accept. {reason}")


class Check:
    """A function of the answer, and of whichever of `memory`, `agent`, `files` and `context` it asks for."""

    def __init__(self, function: Callable[..., Any], agent: object) -> None:
        self._function, self._agent = function, agent
        self.name = str(getattr(function, "__name__", type(function).__name__)).strip("<>")
        try:
            parameters = list(inspect.signature(function).parameters.values())
        except ValueError:  # A built-in such as `bool`.
            parameters = []
        except TypeError:
            raise InputError(f"A check must be a function of the answer, not {function!r}.") from None
        else:
            if not parameters:
                raise InputError(f"The check {self.name!r} must take the answer as its first parameter.")
        self._wants: dict[str, str] = {}
        for position, parameter in enumerate(parameters[1:], 1):
            if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
                continue
            if parameter.name in _OFFERED:
                self._wants[parameter.name] = parameter.name
            elif parameter.default is parameter.empty:
                if position not in _BY_POSITION:
                    raise InputError(
                        f"The check {self.name!r} asks for {parameter.name!r}. "
                        f"After the answer, it may take: {', '.join(_OFFERED)}."
                    )
                self._wants[parameter.name] = _BY_POSITION[position]

    @property
    def takes_context(self) -> bool:
        return "context" in self._wants

    async def objection(self, answer: object, turn: TurnContext) -> str:
        """Why the answer fails, or nothing."""
        arguments = {name: await self._supply(wanted, turn) for name, wanted in self._wants.items()}
        try:
            return "" if await call_function(self._function, answer, **arguments) else f"It failed {self.name}."
        except (RunStopped, InputError):
            raise
        except Exception as error:
            kind = "" if isinstance(error, ToolError | AssertionError) else f"{type(error).__name__}: "
            return encodable(f"It failed {self.name}: {kind}{error}"[:4000])

    async def _supply(self, wanted: str, turn: TurnContext) -> object:
        if wanted == "memory":
            return view(turn.log.events, turn.address, turn.tools_since)
        if wanted == "files":
            workspace = code_workspace.existing(turn.conversation)
            return await asyncio.to_thread(workspace.folder.files) if workspace else {}
        return self._agent if wanted == "agent" else Context.of(turn)


async def objection(checks: Iterable[Check], answer: object, model: Model | None, turn: TurnContext) -> str:
    """The first check's that has one."""
    turn = replace(turn, model=model)
    for check in checks:
        reason = await once(turn, f"the check {check.name}", partial(check.objection, answer, turn), str)
        data = notes.AnswerCheck(check=check.name, passed=not reason, reason=reason)
        turn.log.append(notes.ANSWER_CHECK.note(turn.address, data))
        if reason:
            return reason
    return ""
