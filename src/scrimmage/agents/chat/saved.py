"""A chat as one JSON document: its log, and the little that the log does not hold."""

import json
from collections.abc import Collection
from pathlib import Path
from typing import Any

import msgspec

from scrimmage.agents.approvals.resumed_log import Pause
from scrimmage.core import notes
from scrimmage.core.events import Event, RunEnded
from scrimmage.core.limits import Budget
from scrimmage.core.prompt import Prompt
from scrimmage.util.errors import InputError

FORMAT = "scrimmage.chat"
VERSION = 1
MAX_BYTES = 1 << 30
MAX_FILE_BYTES = 32 << 20

Files = dict[str, bytes | None]
"""The work folder. None for a file that there was no room for."""


class Saved(msgspec.Struct, kw_only=True):
    format: str = FORMAT
    version: int = VERSION
    team: str
    members: list[str]
    opaque: list[str] = []
    """Members of other libraries that have spoken."""
    events: list[Event]
    prompts: dict[str, Prompt] = {}
    budget: Budget | None = None
    state: dict[str, Any] = {}
    """What tools put in `Context.state`, unless the caller gave a context."""
    state_left_out: list[str] = []
    context_type: str = ""
    """A caller's context may hold connections and keys, so only its type is kept."""
    files: Files = {}

    def encode(self) -> bytes:
        return msgspec.json.encode(self, enc_hook=str)

    def losses(self, present: Collection[str], *, has_context: bool) -> list[str]:
        """In words, what does not come back when it is restored with members of these names."""
        lost = [f"{name} is no longer in the team." for name in self.members if name not in present]
        lost += [f"{name} keeps what was said, but not its library's own state." for name in self.opaque]
        if not has_context:
            lost += [f"Context.state[{key!r}] was not saved, as it is not JSON." for key in self.state_left_out]
            if self.context_type:
                lost.append(f"The context, a {self.context_type}, is never saved. Give it again with context=.")
        return lost


class _Head(msgspec.Struct):
    format: Any = None
    version: int = 0


def read(source: bytes | str | Path) -> Saved:
    """From the bytes, or from the file of that name."""
    if not isinstance(source, bytes | str | Path):
        raise InputError(f"A chat is restored from the bytes of chat.save(), or from a path, not from {source!r:.60}.")
    name, content = ("This", source) if isinstance(source, bytes) else (f"{source!s:.200}", _file(Path(source)))
    try:
        head = msgspec.json.decode(content, type=_Head)
        if head.format != FORMAT:
            raise InputError(f"{name} is not a saved chat. Give what chat.save() wrote.")
        if head.version > VERSION:
            raise InputError(f"{name} is a chat of format {head.version}, and this reads {VERSION}. Upgrade scrimmage.")
        saved = msgspec.json.decode(content, type=Saved)
        match saved.events[-2:]:
            case [note, RunEnded(status="paused")]:
                msgspec.convert(note.data if notes.PAUSE.matches(note) else None, Pause)
        return saved
    except (msgspec.MsgspecError, RecursionError, UnicodeError) as error:
        raise InputError(f"{name} is damaged or is not a saved chat ({error}). Give what chat.save() wrote.") from None


def plain_part(state: dict[Any, Any]) -> tuple[dict[str, Any], list[str]]:
    """Copies of the entries that come back from JSON as they are, and the keys of the rest."""
    kept, left_out = {}, []
    for key, value in state.items():
        try:
            copy = json.loads(json.dumps(value, allow_nan=False, ensure_ascii=False).encode())
            is_plain = isinstance(key, str) and type(copy) is type(value) and copy == value
        except (TypeError, ValueError, RecursionError):
            is_plain = False
        if is_plain:
            kept[key] = copy
        else:
            left_out.append(str(key))
    return kept, left_out


def within_room(files: Files) -> Files:
    room, kept = MAX_FILE_BYTES, Files()
    for name, content in files.items():
        kept[name] = content if content is not None and len(content) <= room else None
        room -= len(kept[name] or b"")
    return kept


def _file(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is over {MAX_BYTES >> 30} GB, which is more than a saved chat may be.")
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read the saved chat {path!s:.200}: {error.strerror}.") from None
