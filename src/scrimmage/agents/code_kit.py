"""Code as actions: run a reply's snippet in the sandbox, and serve its calls on the host."""

import asyncio
from dataclasses import dataclass
from functools import partial
from typing import Any

import pydantic
import pydantic_core
from msgspec.structs import replace

from scrimmage.agents.actions import run_for_code
from scrimmage.agents.belongings import workspace_of
from scrimmage.agents.code_blocks import find_code, stated_answer
from scrimmage.agents.journal import Paused, once
from scrimmage.agents.kit import Draft, Fault, Kit, Progress
from scrimmage.agents.speech import say, tell
from scrimmage.core.conversation import Seat
from scrimmage.core.errors import ToolError
from scrimmage.core.events import Note
from scrimmage.core.messages import ToolCall, encodable
from scrimmage.core.model import Reply
from scrimmage.core.routes import Transfer
from scrimmage.core.signatures import problems
from scrimmage.core.tools import as_text
from scrimmage.sandbox.interpreter import Function, Step, StopSnippet
from scrimmage.sandbox.settings import Sandbox

NO_CODE = """\
Your reply held no code, so nothing ran and no one heard it. Write one block. To answer:

```python
final_answer("...")
```"""
INTERRUPTED = "The run stopped before this code finished."
WAITING = "This code stopped at a call that needs approval. Neither that call nor the rest of the code ran."


@dataclass(frozen=True, kw_only=True)
class CodeKit(Kit):
    sandbox: Sandbox
    imports: tuple[str, ...]
    timeout: float

    async def act(self, seat: Seat, reply: Reply) -> Progress:
        if reply.is_empty:
            return "empty_reply"
        code, text = find_code(reply.text)
        if text.strip():
            say(seat, replace(reply, text=text), seat.overheard_by if code else ())
        if not code:
            tell(seat, NO_CODE)
            return "no_code"
        snippet = _Snippet(self, seat)
        interpreter = workspace_of(seat.conversation).interpreter(seat.address, self.sandbox)
        seat.log.append(Note(sender=seat.address, kind="snippet", data=code))
        try:
            step = await interpreter.run(code, self.timeout, snippet.functions(), self.imports)
        except BaseException as error:
            tell(seat, WAITING if isinstance(error, Paused) else INTERRUPTED, seat.overheard_by)
            raise
        # Run again after a pause, it may print something else than the model read.
        step = await once(seat, "the end of a snippet", lambda: asyncio.sleep(0, step), Step)
        transferred = {"transferred": True} if isinstance(snippet.ending, list) else {}
        seat.log.append(Note(sender=seat.address, kind="snippet_output", data=vars(step) | transferred))
        if observation := _observation(step, snippet.ending):
            tell(seat, observation, seat.overheard_by)
        return snippet.ending

    def read_answer(self, seat: Seat, reply: Reply) -> Draft | Fault:
        code, _ = find_code(reply.text)
        if not code:
            return super().read_answer(seat, reply)
        try:
            return self.draft(stated_answer(code))
        except (ValueError, ToolError):
            say(seat, reply)
            return "invalid_output"

    def draft(self, value: object) -> Draft:
        if self.output_type:
            try:
                value = self.output_type.model_validate(value)
            except pydantic.ValidationError as error:
                raise ToolError(f"the answer does not fit the schema ({problems(error)}).") from None
        text = as_text(value)
        return Draft(Reply(text=text if text.strip() else repr(text)), value)


class _Snippet:
    """The host's side of one snippet."""

    def __init__(self, kit: CodeKit, seat: Seat) -> None:
        self._kit, self._seat = kit, seat
        self.ending: Draft | list[Transfer] | None = None

    def functions(self) -> dict[str, Function]:
        return {name: partial(self._call, name) for name in self._kit.tools} | {"final_answer": self._answer}

    async def _answer(self, positional: list[Any], named: dict[str, Any]) -> None:
        given = [*positional, *named.values()]
        if len(given) != 1:
            raise ToolError("final_answer takes exactly one value.")
        self.ending = self._kit.draft(given[0])
        raise StopSnippet

    async def _call(self, name: str, positional: list[Any], named: dict[str, Any]) -> Any:
        tool = self._kit.tools[name]
        parameters = list(tool.parameters.get("properties", ()))
        arguments = dict(zip(parameters, positional, strict=False))
        if len(positional) > len(parameters) or not arguments.keys().isdisjoint(named):
            raise ToolError(f"{name} takes ({', '.join(parameters)}), each at most once.")
        arguments |= named
        call = self._seat.log.with_unique_id(ToolCall("", name, _logged(arguments)))
        value = await run_for_code(self._seat, tool, call, arguments)
        if isinstance(value, Transfer):
            self.ending = [value]
            raise StopSnippet
        return value


def _logged(arguments: dict[str, Any]) -> str:
    try:
        return pydantic_core.to_json(arguments, fallback=str, bytes_mode="base64").decode()
    except pydantic_core.PydanticSerializationError as error:
        raise ToolError(f"these arguments cannot be sent: {encodable(str(error))}") from None


def _observation(step: Step, ending: Draft | list[Transfer] | None) -> str:
    parts = [
        step.output.strip() and f"Output:\n{step.output.rstrip()}",
        step.error and f"Error: {step.error}",
        step.lost,
    ]
    if isinstance(ending, list) and ending[0].route.result == "shared":
        parts.append(ending[0].note)
    return "\n".join(filter(None, parts)) or ("" if ending else "The code ran and printed nothing.")
