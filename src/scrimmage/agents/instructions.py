"""Instructions, which are text or a function of the `Context`, and how several are put together."""

import inspect
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from scrimmage.core.conversation import Context, TurnContext
from scrimmage.core.messages import encodable
from scrimmage.core.tools.tool import call_function
from scrimmage.util.errors import InputError

Instructions = str | Callable[[Context[Any]], str | Awaitable[str]]


@dataclass(frozen=True)
class JoinedInstructions:
    """Paragraphs of which some are functions."""

    parts: tuple[Instructions, ...]

    async def __call__(self, context: Context[Any]) -> str:
        return "\n\n".join(filter(None, [await instructions_text(part, context.turn) for part in self.parts]))


def checked_instructions(instructions: Instructions, agent: str) -> Instructions:
    if isinstance(instructions, str):
        return encodable(instructions)
    try:
        inspect.signature(instructions).bind(None)
    except (TypeError, ValueError):
        raise InputError(f"The instructions function of {agent!r} must take one argument, the Context.") from None
    return instructions


def join_instructions(*parts: Instructions) -> Instructions:
    """One after the other, as paragraphs. Texts stay a text."""
    texts = [part for part in parts if isinstance(part, str)]
    return "\n\n".join(filter(None, texts)) if len(texts) == len(parts) else JoinedInstructions(parts)


def parts_of(instructions: Instructions) -> list[Instructions]:
    """The texts and the user's own functions in them."""
    if isinstance(instructions, JoinedInstructions):
        return [inner for part in instructions.parts for inner in parts_of(part)]
    return [instructions]


def fixed_text(instructions: Instructions) -> str:
    """What is known of them outside a conversation."""
    return "\n\n".join(part for part in parts_of(instructions) if part and isinstance(part, str))


async def instructions_text(instructions: Instructions, turn: TurnContext) -> str:
    if isinstance(instructions, str):
        return instructions
    text = await call_function(instructions, Context.of(turn))
    if not isinstance(text, str):
        name = getattr(instructions, "__name__", type(instructions).__name__)
        raise InputError(f"The instructions function {name!r} must return text, not {type(text).__name__}.")
    return encodable(text)
