"""A `FunctionTool` of the OpenAI Agents SDK, with its approval, guardrails, timeout and error text."""

import copy
from typing import Any, cast

import pydantic_core

from scrimmage.core.addresses import name_of
from scrimmage.core.conversation import TurnContext
from scrimmage.core.errors import ToolError
from scrimmage.core.tools.adapters.base import ForeignTool
from scrimmage.core.tools.results import read_out
from scrimmage.core.tools.tool import awaited
from scrimmage.util.errors import InputError

_CALL_ID = "call"


class SdkTool(ForeignTool):
    def __init__(self, original: Any) -> None:
        from agents.tool import resolve_function_tool_failure_error_function, set_function_tool_failure_error_function

        if getattr(original, "_is_agent_tool", False):
            raise InputError(
                f"The tool {original.name!r} runs an agent, whose tokens would go uncounted. "
                "Use foreign_agent(the_agent).as_tool()."
            )
        super().__init__(original.name, original.description, original.params_json_schema)
        self.function = getattr(original, "__wrapped__", original.on_invoke_tool)
        self.approval = original.needs_approval
        explain: Any = resolve_function_tool_failure_error_function(original)
        self.on_error = explain
        self._error_function: Any = explain
        # The SDK would turn an exception or a timeout into a result like any other.
        self._original = set_function_tool_failure_error_function(copy.copy(original), None)
        self._original.timeout_behavior = "raise_exception"

    def result_type(self) -> Any:
        return super().result_type() if hasattr(self._original, "__wrapped__") else Any

    async def needs_approval(self, arguments: dict[str, Any], turn: TurnContext) -> bool:
        rule = self._original.needs_approval
        if self.approval is not rule or not callable(rule):
            return await super().needs_approval(arguments, turn)
        return bool(await awaited(rule(self._context(arguments, turn), arguments, _CALL_ID)))

    async def error_text(self, error: BaseException, turn: TurnContext) -> object:
        if self.on_error is not self._error_function:
            return await super().error_text(error, turn)
        return await awaited(cast(Any, self._error_function)(self._context({}, turn), error))

    async def invoke(self, arguments: dict[str, Any], turn: TurnContext) -> Any:
        from agents import ToolInputGuardrailData, ToolOutputGuardrailData, ToolOutputText

        original, context = self._original, self._context(arguments, turn)
        is_enabled = original.is_enabled
        if not (await awaited(is_enabled(context, context.agent)) if callable(is_enabled) else is_enabled):
            raise ToolError("this tool is not available now.")
        await _guard(original.tool_input_guardrails, ToolInputGuardrailData(context, context.agent))
        output = read_out(await self._run(context))
        await _guard(original.tool_output_guardrails, ToolOutputGuardrailData(context, context.agent, output))
        return output.text if isinstance(output, ToolOutputText) else output

    async def _run(self, context: Any) -> Any:
        from agents.exceptions import ModelBehaviorError, ToolTimeoutError
        from agents.tool import invoke_function_tool

        original = self._original
        try:
            return await invoke_function_tool(function_tool=original, context=context, arguments=context.tool_arguments)
        except ModelBehaviorError as error:
            raise ToolError(f"invalid arguments. {error}") from None
        except ToolTimeoutError as error:
            explain = original.timeout_error_function
            raise ToolError(await awaited(explain(context, error)) if explain else str(error)) from None

    def _context(self, arguments: dict[str, Any], turn: TurnContext) -> Any:
        from agents import Agent
        from agents.tool_context import ToolContext

        return ToolContext(
            turn.conversation.state,
            tool_name=self._original.name,
            tool_call_id=_CALL_ID,
            tool_arguments=pydantic_core.to_json(arguments, fallback=str).decode(),
            agent=Agent(name_of(turn.address)),
        )


async def _guard(guardrails: list[Any] | None, data: object) -> None:
    for guardrail in guardrails or ():
        behavior = (await guardrail.run(data)).behavior
        if behavior["type"] != "allow":
            raise ToolError(behavior.get("message") or f"the guardrail {guardrail.get_name()} refused this call.")
