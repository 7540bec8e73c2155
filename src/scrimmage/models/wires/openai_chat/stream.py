"""Putting a streamed chat completion together."""

import json
from dataclasses import dataclass, field
from typing import Any

from scrimmage.models.faults import Fault
from scrimmage.models.wires.base import Assembler, Json, OnText
from scrimmage.models.wires.openai_chat.markup import safe_to_show, split_thinking
from scrimmage.models.wires.openai_chat.reply import (
    CALL_FIELDS,
    CAME_IN,
    OPAQUE_FIELDS,
    text_and_reasoning,
    usage_field,
)


@dataclass
class _PartialCall:
    index: object
    id: str = ""
    name: str = ""
    pieces: list[str] = field(default_factory=list)
    opaque: Json = field(default_factory=dict)

    def arguments(self) -> str:
        joined = "".join(self.pieces)
        if len(self.pieces) < 2 or _is_whole(joined):
            return joined
        # Some servers open with an empty object, send ever longer snapshots, or send the whole again at the end.
        *earlier, last = self.pieces
        if earlier[0] == "{}" and _is_whole(joined[2:]):
            return joined[2:]
        repeated = last == "".join(earlier) or all(map(last.startswith, earlier))
        return last if repeated and _is_whole(last) else joined

    def ends_before(self, call_id: str, name: str, piece: str) -> bool:
        """Whether a fragment that names a tool starts another call: some servers give every call one index."""
        if not name or not self.name:
            return False
        if call_id and self.id:
            if call_id != self.id:
                return name != self.name or not self.pieces or _is_whole(self.arguments())
            return name != self.name or (_is_whole(self.arguments()) and piece not in ("", self.arguments()))
        return _is_whole(self.arguments()) and (name != self.name or bool(piece))


class ChunkAssembler(Assembler):
    def __init__(self, on_text: OnText, *, starts_in_thinking: bool = False) -> None:
        self._on_text, self._starts_in_thinking = on_text, starts_in_thinking
        self._text = self._reasoning = self._refusal = ""
        self._shown, self._holds_back = "", False
        self._calls: list[_PartialCall] = []
        self._opaque: Json = {}
        self._usage: Any = None
        self._finish: str | None = None
        self._done = False

    def feed(self, event: Json) -> None:
        if not isinstance(event, dict):
            return
        self._done = self._done or event.get("type") == "[DONE]"
        choice = (event.get("choices") or [{}])[0]
        if error := event.get("error") or choice.get("error") or (event if event.get("object") == "error" else None):
            raise Fault.from_error_field(error)
        self._usage = usage_field(event) or self._usage
        self._finish = choice.get("finish_reason") or self._finish
        # A whole reply may come as one event. After deltas, it would only repeat them.
        delta = choice.get("delta") or (not (self._text or self._calls) and choice.get("message")) or {}
        text, reasoning, came_in = text_and_reasoning(delta)
        if reasoning:
            self._reasoning += reasoning
            self._opaque[CAME_IN] = came_in
        self._refusal += delta.get("refusal") or ""
        if text:
            self._text += text
            self._show(text)
        for fragment in delta.get("tool_calls") or ([{"function": old}] if (old := delta.get("function_call")) else []):
            self._add(fragment)
        for name in OPAQUE_FIELDS:
            if value := delta.get(name):
                self._opaque[name] = _extended(self._opaque.get(name, []), value) if isinstance(value, list) else value

    def body(self) -> Json:
        if not (self._finish or self._done):
            raise Fault(0, "the stream broke off")
        calls = [
            {"id": call.id, "function": {"name": call.name, "arguments": call.arguments()}, **call.opaque}
            for call in self._calls
            if call.name or call.pieces
        ]
        message = {"content": self._text, "reasoning": self._reasoning, "refusal": self._refusal, "tool_calls": calls}
        return {"choices": [{"message": message | self._opaque, "finish_reason": self._finish}], "usage": self._usage}

    def _show(self, piece: str) -> None:
        """Pass on new text, holding back what is, or may turn out to be, reasoning or a call."""
        if not self._on_text or (self._starts_in_thinking and "</think>" not in self._text):
            return
        if (
            self._shown and not self._holds_back and {"<", "[", "`"}.isdisjoint(piece)
        ):  # No need to search it all again.
            public = self._shown + piece
        else:
            written = split_thinking(self._text)[1]
            public = safe_to_show(written)
            self._holds_back = public != written or not public.startswith(self._shown)
        if len(public) > len(self._shown) and public.startswith(self._shown):
            self._on_text(public[len(self._shown) :])
            self._shown = public

    def _add(self, fragment: Json) -> None:
        function = fragment.get("function") or {}
        index, call_id, name = fragment.get("index"), str(fragment.get("id") or ""), function.get("name") or ""
        piece = function.get("arguments")
        piece = piece if isinstance(piece, str) else "" if piece is None else json.dumps(piece, ensure_ascii=False)
        candidates = [call for call in self._calls if index is None or call.index == index]
        if not candidates and not name and not call_id:  # A new index on what can only be a continuation.
            candidates = self._calls
        call = next((call for call in reversed(candidates) if call_id and call.id == call_id), None)
        call = call or (candidates[-1] if candidates else None)
        if call is None or call.ends_before(call_id, name, piece):
            self._calls.append(call := _PartialCall(index))
        call.id = call.id or call_id
        if name != call.name:
            call.name += name
        if piece:
            call.pieces.append(piece)
        call.opaque |= {key: value for key, value in fragment.items() if key not in CALL_FIELDS and value is not None}


def _is_whole(arguments: str) -> bool:
    try:
        return isinstance(json.loads(arguments), dict)
    except (ValueError, RecursionError):
        return False


def _extended(blocks: list[Json], more: list[Json]) -> list[Json]:
    """Blocks of reasoning arrive in pieces, and their signatures hold only for the whole."""
    for block in more:
        last = blocks[-1] if blocks else {}
        same = all(last.get(key) == block.get(key) for key in ("type", "index"))
        words = next((key for key in ("text", "summary", "thinking") if isinstance(last.get(key), str)), None)
        if same and words and not last.get("signature"):
            blocks[-1] = last | {k: v for k, v in block.items() if v} | {words: last[words] + (block.get(words) or "")}
        else:
            blocks.append(block)
    return blocks
