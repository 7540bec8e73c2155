"""Putting a streamed message together."""

from scrimmage.models.faults import Fault
from scrimmage.models.wires.base import Assembler, Json, OnText


class EventAssembler(Assembler):
    def __init__(self, on_text: OnText) -> None:
        self._on_text = on_text
        self._blocks: list[Json] = []
        self._by_index: dict[int, Json] = {}
        self._usage: Json = {}
        self._stop: str | None = None

    def feed(self, event: Json) -> None:
        match event.get("type"):
            case "error":
                raise Fault.from_error_field(event.get("error"))
            case "message_start":
                self._usage = event["message"].get("usage") or {}
            case "content_block_start":
                self._by_index[event["index"]] = event["content_block"]
                self._blocks.append(event["content_block"])  # Gateways give one index to several blocks.
            case "content_block_delta":
                block, delta = self._by_index[event["index"]], event["delta"]
                for key in delta.keys() & {"text", "thinking", "signature", "partial_json"}:
                    block[key] = (block.get(key) or "") + delta[key]
                if self._on_text and delta.get("text"):
                    self._on_text(delta["text"])
            case "message_delta":
                self._stop = event["delta"].get("stop_reason") or self._stop
                self._usage |= {key: value for key, value in (event.get("usage") or {}).items() if value}

    def body(self) -> Json:
        if not self._stop:
            raise Fault(0, "the stream broke off")
        return {"content": self._blocks, "stop_reason": self._stop, "usage": self._usage}
