"""LangChain's and smolagents' tools as ours. They are known by their shape, so neither library is imported."""

import re
from collections.abc import Container
from typing import Any

import pydantic

from scrimmage.core.conversation import TurnContext
from scrimmage.core.errors import ToolError
from scrimmage.core.prompt import digest
from scrimmage.core.tools.signatures import problems, schema_of
from scrimmage.core.tools.tool import MAX_NAME_LENGTH, Tool, call_function
from scrimmage.util.errors import InputError
from scrimmage.util.json_schema import written_out


def tool_of(item: Any) -> Tool:
    """Whatever may stand in an agent's `tools`."""
    if isinstance(item, Tool):
        return item
    if isinstance(item, list | tuple):
        raise InputError("tools holds a list, where a tool should be. Unpack it: tools=[*some_tools, another].")
    if comes_from(item, "langchain_core", "BaseTool"):
        return _LangChainTool(item)
    if comes_from(item, "smolagents", "Tool"):
        return _SmolagentsTool(item)
    return Tool(item)


def comes_from(value: object, package: str, name: str) -> bool:
    """`isinstance`, for a class that is not imported."""
    return any(kind.__name__ == name and kind.__module__.partition(".")[0] == package for kind in type(value).__mro__)


class ForeignTool(Tool):
    """One whose name and schema were written for another library. A subclass says how to `invoke` it."""

    def __init__(self, name: str, description: str, schema: dict[str, Any], taken: Container[str] = ()) -> None:
        legal = re.sub(r"[^A-Za-z0-9_-]", "_", name)
        if not (name.isascii() and 0 < len(legal) <= MAX_NAME_LENGTH) or legal in taken:
            legal = f"{legal[: MAX_NAME_LENGTH - 7].strip('_') or 'tool'}_{digest(name)[:6]}"
        kept = {
            key: value for key, value in written_out(schema).items() if key not in ("title", "description", "$schema")
        }
        parameters = {"type": "object", "properties": {}} | kept
        super().__init__(lambda: None, name=legal, description=description, parameters=parameters)


class _LangChainTool(ForeignTool):
    def __init__(self, original: Any) -> None:
        schema = original.tool_call_schema
        if not isinstance(schema, dict):
            if injected := _required(original.get_input_schema()) - _required(schema) - {"tool_call_id"}:
                raise InputError(
                    f"The tool {original.name!r} needs {', '.join(sorted(injected))} from a graph. "
                    "Bring the whole graph with foreign_agent, or write the tool with a Context."
                )
            schema = schema_of(schema) if issubclass(schema, pydantic.BaseModel) else schema.schema()
        if original.args_schema is None and "tool_input" in original.args:  # The old kind, of one string.
            schema = {"properties": original.args, "required": ["tool_input"]}
        super().__init__(original.name, original.description, schema)
        self._original = original
        self.function = getattr(original, "func", None) or getattr(original, "coroutine", None) or original._run

    async def invoke(self, arguments: dict[str, Any], turn: TurnContext) -> Any:
        # Only a whole call gets back a message, which says whether the tool handled an error.
        call = {"type": "tool_call", "id": "call", "name": self._original.name, "args": arguments}
        try:
            message = await self._original.ainvoke(call)
        except pydantic.ValidationError as error:
            raise ToolError(f"invalid arguments. {problems(error)}") from None
        if getattr(message, "status", "") == "error":
            raise ToolError(message.content)
        return getattr(message, "content", message)


class _SmolagentsTool(ForeignTool):
    def __init__(self, original: Any) -> None:
        properties = {
            name: {key: value for key, value in field.items() if key != "nullable" and _is_json(key, value)}
            for name, field in original.inputs.items()
        }
        required = [name for name, field in original.inputs.items() if not field.get("nullable")]
        super().__init__(original.name, original.description, {"properties": properties, "required": required})
        self._original, self.function = original, original.forward

    async def invoke(self, arguments: dict[str, Any], turn: TurnContext) -> Any:
        return await call_function(self._original, **arguments)


def _required(model: Any) -> set[str]:
    return {name for name, field in getattr(model, "model_fields", {}).items() if field.is_required()}


def _is_json(key: str, value: object) -> bool:
    return key != "type" or value not in ("any", "image", "audio")
