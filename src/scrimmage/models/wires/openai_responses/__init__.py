"""OpenAI's Responses API, used without state: the server stores nothing, and each request carries the history."""

from dataclasses import dataclass, field

from scrimmage.core.model import Reply, Request
from scrimmage.models.quirks import Quirk
from scrimmage.models.wires.base import Assembler, Json, OnText, Wire
from scrimmage.models.wires.openai_responses.reply import read_reply
from scrimmage.models.wires.openai_responses.request import own_items, write_request
from scrimmage.models.wires.openai_responses.stream import ResponseAssembler


@dataclass
class OpenAIResponsesFormat(Wire):
    _unreadable: set[str] = field(default_factory=set)

    def encode(self, request: Request, quirks: frozenset[Quirk], *, stream: bool) -> Json:
        return write_request(self, request, quirks, self._unreadable, stream=stream)

    def decode(self, body: Json, request: Request) -> Reply:
        return read_reply(body, self.origin)

    def assembler(self, on_text: OnText) -> Assembler:
        return ResponseAssembler(on_text)

    def forget_reasoning(self, request: Request) -> bool:
        """Stop sending this history's reasoning, which the server cannot decrypt. False when it holds none."""
        items = [item for message in request.messages for item in own_items(message, self.origin)]
        encrypted = {item["id"] for item in items if item.get("encrypted_content")}
        self._unreadable |= encrypted
        return bool(encrypted)
