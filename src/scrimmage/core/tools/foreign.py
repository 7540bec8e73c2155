"""Telling other libraries' tools by their shape, so that no library is imported to ask."""

from collections.abc import Callable
from typing import Any

from scrimmage.core.tools.adapters.agents_sdk import SdkTool
from scrimmage.core.tools.adapters.base import ForeignTool
from scrimmage.core.tools.adapters.langchain import LangChainTool
from scrimmage.core.tools.adapters.smolagents import SmolagentsTool
from scrimmage.core.tools.tool import Tool
from scrimmage.util.errors import InputError

_ADAPTERS: dict[tuple[str, str], Callable[[Any], ForeignTool]] = {
    ("langchain_core", "BaseTool"): LangChainTool,
    ("smolagents", "Tool"): SmolagentsTool,
    ("agents", "FunctionTool"): SdkTool,
}


def tool_of(item: Any) -> Tool:
    """Whatever may stand in an agent's `tools`."""
    if isinstance(item, list | tuple):
        raise InputError("tools holds a list, where a tool should be. Unpack it: tools=[*some_tools, another].")
    return existing_tool(item) or Tool(item)


def existing_tool(item: Any) -> Tool | None:
    """The item as a tool of ours, if it is a tool already, here or in another library."""
    if isinstance(item, Tool):
        return item
    return next((adapter(item) for kind, adapter in _ADAPTERS.items() if comes_from(item, *kind)), None)


def comes_from(value: object, package: str, name: str) -> bool:
    """`isinstance`, for a class that is not imported."""
    return any(kind.__name__ == name and kind.__module__.partition(".")[0] == package for kind in type(value).__mro__)
