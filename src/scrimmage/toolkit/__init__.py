"""Ready-made tools, and the links to what you already have: tools, agents and a trace collector."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from scrimmage.toolkit.documents import document_search
    from scrimmage.toolkit.foreign.for_langchain import for_langchain
    from scrimmage.toolkit.foreign.member import foreign_agent
    from scrimmage.toolkit.images import image_generator
    from scrimmage.toolkit.mcp.tools import mcp_tools
    from scrimmage.toolkit.shell_tool import shell
    from scrimmage.toolkit.web.pages import page_reader
    from scrimmage.toolkit.web.search import web_search
    from scrimmage.tracing.exporter import trace

# Imported on first use, so that one tool does not load the libraries of the others.
_HOMES = {
    "document_search": "toolkit.documents",
    "for_langchain": "toolkit.foreign.for_langchain",
    "foreign_agent": "toolkit.foreign.member",
    "image_generator": "toolkit.images",
    "mcp_tools": "toolkit.mcp.tools",
    "page_reader": "toolkit.web.pages",
    "shell": "toolkit.shell_tool",
    "trace": "tracing.exporter",
    "web_search": "toolkit.web.search",
}

__all__ = [
    "document_search",
    "for_langchain",
    "foreign_agent",
    "image_generator",
    "mcp_tools",
    "page_reader",
    "shell",
    "trace",
    "web_search",
]


def __dir__() -> list[str]:
    return __all__


if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'scrimmage.toolkit' has no attribute {name!r}")
        return getattr(import_module(f"scrimmage.{_HOMES[name]}"), name)
