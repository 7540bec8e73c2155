"""`for_langchain`, kept apart from the adapters, which cannot be imported without LangGraph."""

from collections.abc import Callable, Iterable
from importlib.util import find_spec
from typing import Any

from scrimmage.core.model import Model
from scrimmage.core.tools.foreign import tool_of
from scrimmage.core.tools.tool import Tool
from scrimmage.models.registry import get_model
from scrimmage.util.errors import InputError


def for_langchain(ours: Model | str | Iterable[Tool | Callable[..., Any]]) -> Any:
    """Wrap a model as a LangChain chat model, or a list of tools as LangChain tools.

    They work in a graph that runs as a `foreign_agent`, where tools get that conversation's `Context`.

    Args:
        ours: A model, its name, or a list of tools.
    """
    if not find_spec("langgraph"):
        raise InputError("for_langchain needs LangGraph. Run: pip install langgraph")
    from scrimmage.toolkit.foreign.langchain_adapter import LangChainModel, adapted_tools

    if isinstance(ours, Model | str):
        return LangChainModel(wrapped=get_model(ours))
    if not isinstance(ours, Iterable):
        raise InputError(f"for_langchain takes a model or a list of tools, such as agent.all_tools, not {ours!r:.80}.")
    return adapted_tools(map(tool_of, ours))
