"""Tools that end an agent's turn and leave the next step to the architecture."""

from collections.abc import Callable
from typing import Any, Literal

from msgspec import Struct

from scrimmage.core.tools.tool import Tool


class HandoffRequest(Struct, frozen=True):
    """An agent's request to pass the conversation on, which a handoff tool's function returns."""

    handoff: "HandoffTool"
    """The tool that was called."""
    to: object
    """Whatever tells the architecture where to go next, such as a member."""
    note: str
    """The call's result, as the model reads it."""
    call_id: str = ""
    """Filled in once the handoff is taken."""


class HandoffTool(Tool):
    """A tool that ends the agent's turn, and leaves the next step to the architecture.

    Args:
        function: Takes the model's arguments, and returns a `HandoffRequest`.
        name: What the model calls it.
        description: When the model should call it.
        parameters: The JSON schema of its arguments.
        exclusive: It cannot be taken together with another handoff of the same reply.
        result: Once it is taken, its result is `shared` like any tool's, `hidden` from every view, or `deferred`
            for the architecture to log when it has one.
        target: The name of the member that it always leads to, if there is one. A forecast routes by it.
        purpose: What a forecast calls it for: to pass the conversation on (`handoff`), to send a member's answer on
            unchanged (`forward`), or to `search` for tools.
    """

    routing = True

    def __init__(
        self,
        function: Callable[..., Any],
        *,
        name: str,
        description: str,
        parameters: dict[str, Any],
        exclusive: bool,
        result: Literal["shared", "hidden", "deferred"],
        target: str = "",
        purpose: Literal["handoff", "forward", "search"] = "handoff",
    ) -> None:
        super().__init__(function, name=name, description=description, parameters=parameters)
        self.target = target
        self.purpose = purpose
        self.exclusive = exclusive
        self.result = result
