"""A board of notes that several agents write to and search. It is kept in the log."""

from functools import lru_cache
from typing import Any

from scrimmage.core.conversation import Context
from scrimmage.core.errors import ToolError
from scrimmage.core.notes import SHARED_MEMORY, SharedNote
from scrimmage.core.tools.tool import Tool
from scrimmage.util.ranking import best_matches

LONGEST_NOTE = 2000
MOST_FOUND = 5


@lru_cache(maxsize=64)  # Agents on one board hold the same tools, which `single` then offers once.
def board_tools(board: str) -> tuple[Tool, Tool]:
    async def save_note(context: Context[Any], topic: str, text: str) -> str:
        """Save a note that your teammates can find. It replaces any earlier note on the same topic."""
        if len(topic) + len(text) > LONGEST_NOTE:
            raise ToolError(f"a note holds at most {LONGEST_NOTE} characters. Shorten it, or save it as several.")
        data = SharedNote(board=board, topic=topic, text=text)
        context.turn.log.append(SHARED_MEMORY.note(context.turn.address, data))
        return "Saved."

    async def search_notes(context: Context[Any], query: str) -> str:
        """Search the notes that you and your teammates have saved."""
        notes = (e for e in context.turn.log.events if SHARED_MEMORY.matches(e))
        latest = {note.data["topic"]: note for note in notes if note.data["board"] == board}
        lines = [f"{topic} (from {note.agent}): {note.data['text']}" for topic, note in latest.items()]
        found = [lines[index] for index in best_matches(query, lines, MOST_FOUND)]
        return "\n".join(found) or f"No note matches. The latest topics: {', '.join(list(latest)[-20:]) or 'none'}."

    tools = Tool(save_note), Tool(search_notes)
    for tool in tools:
        tool.routing = True  # They leave the environment alone, so they cost a team none of its steps.
    return tools
