"""Code as actions: run a reply's snippet in the sandbox, and serve its calls on the host."""

import asyncio
from dataclasses import dataclass
from functools import partial
from typing import Any

import pydantic
import pydantic_core
from msgspec.structs import replace

from scrimmage.agents.actions import run_for_code
from scrimmage.agents.approvals.journal import Paused, once
from scrimmage.agents.code.blocks import find_code, stated_answer
from scrimmage.agents.messaging import say, tell
from scrimmage.agents.turn_spec import WAS_CUT, Draft, Fault, Progress, TurnSpec
from scrimmage.agents.workspace import workspace_of
from scrimmage.core import notes
from scrimmage.core.conversation import TurnContext
from scrimmage.core.errors import ToolError
from scrimmage.core.messages import ToolCall, encodable
from scrimmage.core.model import Reply
from scrimmage.core.tools.handoff import HandoffRequest
from scrimmage.core.tools.signatures import problems
from scrimmage.core.tools.tool import as_text
from scrimmage.sandbox.interpreter import Function, SnippetResult, StopSnippet
from scrimmage.sandbox.settings import Sandbox

NO_CODE = """\
Your reply held no code, so nothing ran and no one heard it. Write one block. To answer:

```python
final_answer("...")
```"""
INTERRUPTED = "The run stopped before this code finished."
WAITING = "This code stopped at a call that needs approval. Neither that call nor the rest of the code ran."


@dataclass(frozen=True, kw_only=True)
class CodeTurnSpec(TurnSpec):
    sandbox: Sandbox
    imports: tuple[str, ...]
    timeout: float

    async def act(self, turn: TurnContext, reply: Reply) -> Progress:
        if reply.is_empty:
            return "empty_reply"
        code, text = find_code(reply.text)
        if text.strip():
            say(turn, replace(reply, text=text), turn.overheard_by if code else ())
        if not code:
            tell(turn, NO_CODE)
            return "no_code"
        snippet = _RunningSnippet(self, turn)
        interpreter = workspace_of(turn.conversation).interpreter(turn.address, self.sandbox)
        turn.log.append(notes.SNIPPET.note(turn.address, code))
        try:
            step = await interpreter.run(code, self.timeout, snippet.functions(), self.imports)
        except BaseException as error:
            tell(turn, WAITING if isinstance(error, Paused) else INTERRUPTED, turn.overheard_by)
            raise
        # Run again after a pause, it may print something else than the model read.
        step = await once(turn, "the end of a snippet", lambda: asyncio.sleep(0, step), SnippetResult)
        output = notes.SnippetOutput(output=step.output, error=step.error, lost=step.lost)
        if isinstance(snippet.ending, list):
            output["transferred"] = True
        turn.log.append(notes.SNIPPET_OUTPUT.note(turn.address, output))
        if observation := _observation(step, snippet.ending):
            tell(turn, observation, turn.overheard_by)
        return snippet.ending

    def act_on_cut(self, turn: TurnContext, reply: Reply) -> Draft | Fault:
        if not reply.text.strip():
            return super().act_on_cut(turn, reply)
        say(turn, reply)
        tell(turn, WAS_CUT)
        return "reply_cut"

    def read_answer(self, turn: TurnContext, reply: Reply) -> Draft | Fault:
        code, _ = find_code(reply.text)
        if not code:
            return super().read_answer(turn, reply)
        try:
            return self.draft(stated_answer(code))
        except (ValueError, ToolError):
            say(turn, reply)
            return "invalid_output"

    def draft(self, value: object) -> Draft:
        if self.output_type:
            try:
                value = self.output_type.model_validate(value)
            except pydantic.ValidationError as error:
                raise ToolError(f"the answer does not fit the schema ({problems(error)}).") from None
        text = as_text(value)
        return Draft(Reply(text=text if text.strip() else repr(text)), value)


class _RunningSnippet:
    """The host's side of one snippet."""

    def __init__(self, spec: CodeTurnSpec, turn: TurnContext) -> None:
        self._spec, self._turn = spec, turn
        self.ending: Draft | list[HandoffRequest] | None = None

    def functions(self) -> dict[str, Function]:
        return {name: partial(self._call, name) for name in self._spec.tools} | {"final_answer": self._answer}

    async def _answer(self, positional: list[Any], named: dict[str, Any]) -> None:
        given = [*positional, *named.values()]
        if len(given) != 1:
            raise ToolError("final_answer takes exactly one value.")
        self.ending = self._spec.draft(given[0])
        raise StopSnippet

    async def _call(self, name: str, positional: list[Any], named: dict[str, Any]) -> Any:
        tool = self._spec.tools[name]
        parameters = list(tool.parameters.get("properties", ()))
        arguments = dict(zip(parameters, positional, strict=False))
        if len(positional) > len(parameters) or not arguments.keys().isdisjoint(named):
            raise ToolError(f"{name} takes ({', '.join(parameters)}), each at most once.")
        arguments |= named
        call = self._turn.log.with_unique_id(ToolCall("", name, _logged(arguments)))
        value = await run_for_code(self._turn, tool, call, arguments)
        if isinstance(value, HandoffRequest):
            self.ending = [value]
            raise StopSnippet
        return value


def _logged(arguments: dict[str, Any]) -> str:
    try:
        return pydantic_core.to_json(arguments, fallback=str, bytes_mode="base64").decode()
    except pydantic_core.PydanticSerializationError as error:
        raise ToolError(f"these arguments cannot be sent: {encodable(str(error))}") from None


def _observation(step: SnippetResult, ending: Draft | list[HandoffRequest] | None) -> str:
    parts = [
        step.output.strip() and f"Output:\n{step.output.rstrip()}",
        step.error and f"Error: {step.error}",
        step.lost,
    ]
    if isinstance(ending, list) and ending[0].handoff.result == "shared":
        parts.append(ending[0].note)
    return "\n".join(filter(None, parts)) or ("" if ending else "The code ran and printed nothing.")
