"""Claude's prompt cache, which is written only where a request has a mark, and read only at the end of a block."""

import re

from scrimmage.core.messages import ChatMessage
from scrimmage.models.wires.base import Json

MARK = {"cache_control": {"type": "ephemeral"}}
LOOK_BACK = 20
"""How many blocks before a mark are searched for an earlier request's entry."""
MARKS_IN_HISTORY = 3
"""A request may have four, and one follows the instructions."""

_NEXT_SPEAKER = re.compile(r"(?=\n\n\[[^\]\n]{1,100}\]: )")


def text_blocks(message: ChatMessage) -> list[Json]:
    """A block for each speaker in a user message and one for its postscript, so that it grows by whole blocks."""
    end = len(message.text) - message.postscript
    pieces = [*_NEXT_SPEAKER.split(message.text[:end]), message.text[end:]]
    return [{"type": "text", "text": piece} for piece in pieces if piece.strip()]


def mark_history(messages: list[Json], last: ChatMessage) -> None:
    """Mark the end of what the next request will repeat, and earlier blocks in case much has been added."""
    blocks = [block for message in messages if isinstance(message["content"], list) for block in message["content"]]
    lasting = blocks[:-1] if last.postscript else blocks
    for block in lasting[::-LOOK_BACK][:MARKS_IN_HISTORY]:
        if "thinking" not in block["type"]:
            block |= MARK
