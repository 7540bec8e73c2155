"""A conversation's workspace. Nothing of the sandbox is imported until a conversation needs one."""

import asyncio
import re
import reprlib
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from scrimmage.core import notes
from scrimmage.core.conversation import Conversation
from scrimmage.util.errors import InputError

if TYPE_CHECKING:
    from scrimmage.sandbox.workspace import Workspace

Variables = Mapping[str, Any] | None

_KEY = "scrimmage.workspace"


def existing(conversation: Conversation) -> "Workspace | None":
    return conversation.scratch.get(_KEY)


def workspace_of(conversation: Conversation) -> "Workspace":
    workspace = existing(conversation)
    if workspace is None:
        from scrimmage.sandbox.workspace import Workspace

        workspace = conversation.scratch[_KEY] = Workspace()
    return workspace


def give(conversation: Conversation, audience: str, variables: Mapping[str, Any]) -> str:
    """Set variables for the code agents that hear the address, and return the words that tell them so."""
    if not isinstance(variables, Mapping):
        raise InputError(f"Variables must be a dict from names to values, not {type(variables).__name__}.")
    workspace_of(conversation).give(audience, variables)
    lines = [f"- {name} ({type(value).__name__}): {_preview(value)}" for name, value in variables.items()]
    return "\n".join(["These variables are set in your Python interpreter:", *lines])


def log_variables(conversation: Conversation, audience: str, variables: Mapping[str, Any]) -> None:
    """Log variables that were given, from which the sandbox can be rebuilt."""
    from scrimmage.sandbox.interpreter import pack

    packed = {name: pack(value) for name, value in variables.items()}
    conversation.log.append(notes.VARIABLES.note(audience, packed))


def is_passing(address: str) -> bool:
    """It is on the thread of one delegated task, and its interpreter ends with that."""
    return bool(re.search(r"#\d", address))


async def collect(conversation: Conversation, audience: str, speaker: str) -> tuple[dict[str, Any], dict[str, bytes]]:
    """Copies of the variables and the files, which outlive the sandbox."""
    workspace = existing(conversation)
    if workspace is None:
        return {}, {}
    return await workspace.variables(audience, speaker), await asyncio.to_thread(workspace.folder.files)


async def close(conversation: Conversation) -> None:
    if workspace := conversation.scratch.pop(_KEY, None):
        # Shielded, because a thread that has not started yet can be cancelled.
        await asyncio.shield(asyncio.get_running_loop().run_in_executor(None, workspace.close))


def _preview(value: Any) -> str:
    if hasattr(value, "columns") and hasattr(value, "shape"):
        return f"{value.shape[0]} rows, columns {str(list(value.columns))[:500]}"
    return reprlib.repr(value)
