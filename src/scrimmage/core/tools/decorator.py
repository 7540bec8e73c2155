"""The `@tool` decorator."""

import copy
from collections.abc import Callable
from functools import partial
from typing import Any, TypedDict, TypeVar, Unpack, overload

from scrimmage.core.tools.foreign import existing_tool
from scrimmage.core.tools.tool import NeedsApproval, OnError, Tool, Unattended, checked_name, checked_on_error

Function = TypeVar("Function", bound=Callable[..., Any])


class _Options(TypedDict, total=False):
    name: str | None
    description: str | None
    approval: NeedsApproval
    unattended: Unattended
    on_error: OnError
    writes: bool


@overload
def tool(function: Function, /, **options: Unpack[_Options]) -> Tool[Function]: ...
@overload
def tool(**options: Unpack[_Options]) -> Callable[[Function], Tool[Function]]: ...
def tool(
    function: Callable[..., Any] | None = None, /, **options: Unpack[_Options]
) -> Tool | Callable[[Callable[..., Any]], Tool]:
    """Make a tool of a typed function: `@tool`, or with `Tool`'s options.

    Those are `name`, `description`, `approval`, `unattended`, `on_error` and `writes`.
    Given a tool, such as an MCP server's, it makes a copy with those options changed.
    """
    if function is None:
        return partial(tool, **options)
    if not (existing := existing_tool(function)):
        return Tool(function, **options)
    changed = copy.copy(existing)
    changed.name = checked_name(options.get("name") or changed.name)
    changed.description = options.get("description") or changed.description
    changed.set_approval(options.get("approval", changed.approval), options.get("unattended", changed.unattended))
    changed.on_error = checked_on_error(options.get("on_error", changed.on_error))
    changed.writes = options.get("writes", changed.writes)
    return changed
